"""Every other feature, on a small and a large input. Each function yields figures by name."""

from benchmarks.targets import WHOLE


def commands(homes):
    for name in ("small", "big"):
        home = homes[name]
        log = home.log
        for command in ("show", "tree", "context", "doctor"):
            yield f"{name}: `{command} --json`", home.command(command, log, "--json")
        yield f"{name}: `diff` with its second turn", home.command("diff", f"{log}@2", log)
        yield f"{name}: `export`", home.command("export", log)


def views(homes):
    for name in ("small", "big"):
        home = homes[name]
        with home.screen(home.log) as screen:
            screen.until(WHOLE)
            yield f"{name}: the context view", screen.begin("v").until("characters")
            screen.begin("\x1b").until(WHOLE)
            screen.begin("gmG")
            yield f"{name}: comparing first and last", screen.begin("c").until("shared turn")
            screen.begin("\x1b").until(WHOLE)
            yield f"{name}: a resize", screen.resize(90, 30).until("Help")


def shapes(homes):
    def branches():
        first = homes.talk("s", 10)
        forks = (first.fork(f"f{n}", 2 + n % 9) for n in range(homes.scaled(500)))
        return [first, *(fork.turn(homes.prose(80)) for fork in forks)]

    def fork():
        turns = homes.scaled(2000)
        return [first := homes.talk("s", turns), first.fork("f", turns).turn("again")]

    for name, work, logs in (
        ("branches", "500 branches", branches),
        ("fork", "2,000 turns and their fork", fork),
        (
            "old",
            "2,000 turns in format v0",
            lambda: [homes.talk("s", homes.scaled(2000), version=0)],
        ),
    ):
        home = homes.of(name, logs).cold()
        with home.screen("s") as screen:
            yield f"{work}: the whole tree", screen.until(WHOLE)
        yield f"{work}: `tree --json`", home.cold().command("tree", "s", "--json")


def typing(homes):
    for size in (2000, 200_000):
        prompt = homes.prose(homes.scaled(size))
        home = homes.of(f"draft{size}", lambda: [homes.talk("s", 1).turn(prompt, "ok")])  # noqa: B023
        with home.screen("s") as screen:
            screen.until(WHOLE)
            yield f"{size // 1000} KB prompt: the editor opens", screen.begin("e").until("Editing")
            screen.rest()
            times = sorted(screen.press("§", 0.12, "§")[0] for _ in range(15))
            yield f"{size // 1000} KB prompt: a key in it, median", times[7]
