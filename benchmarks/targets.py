"""The work that has a target. Each function yields figures by name."""

import contextlib
import itertools
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.homes import NEEDLE, PROGRAM, SIZES
from benchmarks.terminal import Terminal, since
from dsh_tui.demo.model import Answer
from tests.support.logs import Log
from tests.support.world import World

TARGETS = (
    ("big, cold: the last turn", "DSH opens big", 0.25),
    ("big, cold: the whole tree", "DSH opens big", 0.4),
    ("big: peak MB", "DSH's MB", 0.15),
    ("huge, cold: the last turn", "big, cold: the last turn", 1.2),
    ("huge: peak MB", "big: peak MB", 1.6),
    ("huge, cold: the whole tree", "big, cold: the whole tree", 11),
    ("many, warm: first screen", "DSH lists many", 0.5),
    ("many, warm: `list --json`", "DSH lists many", 0.5),
    ("many, cold: first screen", "DSH lists many", 0.7),
    ("many: `search`, cold", "`rg -z -l`", 0.5),
    ("many: `search`, warm", "`rg -z -l`", 0.1),
    ("many: `search --tools`, warm", "`rg -z -l`", 0.2),
    ("Cursor key, 95th percentile", None, 16),
    ("The same while huge loads", None, 16),
    ("The same while a reply streams", None, 16),
    ("Bytes for a held key", "Textual's `Tree`", 0.15),
    ("A 500 KB reply, CPU", "Rich, whole", 0.1),
    ("An append until paint, median", None, 100),
    ("Idle: % of a CPU", None, 1),
    ("Idle: bytes written", None, 0),
    ("`ctrl+s` until the request, the first time", "DSH starts", 0.25),
    ("`ctrl+s` until the request, later prompts", "A prompt in `dsh web`", 3),
    ("`send`, the whole command", "DSH starts", 0.15),
    ("Starts that fail beside eight busy loops, of 20", None, 0),
)
"""Our figure, the peer's, and the most that the ratio, or with no peer the figure, may be."""

WHOLE = "e Edit"
"""A key that is offered only once all is read."""


def _at(turn):
    return f"> ● {turn} "


def _p95(times):
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def _to_and_fro(screen, keys, turns, most, is_over):
    """Press keys by turns for as long as some work lasts."""
    times = []
    for key, turn in itertools.islice(itertools.cycle(zip(keys, turns, strict=True)), most):
        times.append(screen.press(key, 0.12, _at(turn))[0])
        if is_over() and times[1:]:
            break
    return _p95(times)


def opening(homes):
    for name in ("big", "huge"):
        home, last = homes[name].cold(), homes.scaled(SIZES[name][1])
        with home.screen(home.log) as screen:
            screen.until("You")
            yield f"{name}, cold: the last turn", screen.type("k").until(_at(last - 1))
            yield f"{name}, cold: the whole tree", screen.until(WHOLE)


def moving(homes):
    for name in ("big", "huge"):
        home, last = homes[name], homes.scaled(SIZES[name][1])
        with home.cold().screen(home.log) as screen:
            peak = screen.peak_mb_until(WHOLE)
            screen.rest()
            turns = range(last - 1, last - homes.scaled(201), -1)
            times = [screen.press("k", 0.12, _at(n), f"Turn {n} ")[:2] for n in turns]
            yield f"{name}: peak MB", max(peak, screen.peak_mb())
            if name == "big":
                cursor, turn = map(_p95, zip(*times, strict=True))
                yield "Cursor key, 95th percentile", cursor
                yield "Cursor key until its turn is drawn too, 95th percentile", turn
                turns = range(turns[-1] + 1, turns[-1] + homes.scaled(100))
                sizes = [screen.press("j", 0.033, _at(n))[1] for n in turns]
                yield "Bytes for a held key", statistics.mean(sizes)
    with home.screen(home.log) as screen:
        screen.until("You")
        keys = _to_and_fro(
            screen, "kj", [last - 1, last], homes.scaled(60), lambda: screen.drew(WHOLE)
        )
        yield "The same while huge loads", keys


def listing(homes):
    home = homes["many"].cold()
    with home.screen() as screen:
        yield "many, cold: first screen", screen.until(" turns")
    home.command("list")
    yield "many, warm: `list --json`", home.command("list", "--json")
    with home.screen() as screen:
        yield "many, warm: first screen", screen.until(" turns")


def searching(homes):
    home = homes["many"].cold()
    for state in ("cold", "warm"):
        yield f"many: `search`, {state}", home.command("search", NEEDLE)
    home.command("search", "--tools", NEEDLE)
    yield "many: `search --tools`, warm", home.command("search", "--tools", NEEDLE)


def long_reply(homes):
    size = homes.scaled(500_000)
    home = homes.of("reply", lambda: [Log("s").turn("long", homes.prose(size)).turn("short")])
    with home.screen("s") as screen:
        screen.until(WHOLE)
        screen.rest()
        before = screen.cpu_ms()
        screen.begin("k").until("Assistant")
        screen.rest()
        yield "A 500 KB reply, CPU", screen.cpu_ms() - before


def following(homes):
    log = homes.talk("s", 50)
    home = homes.of("live", lambda: [log])
    with home.screen(str(path := log.write(home.path))) as screen:
        screen.until(WHOLE)
        screen.listen(2)
        before, seconds = screen.cpu_ms(), homes.scaled(200) / 40
        yield "Idle: bytes written", screen.listen(seconds)
        yield "Idle: % of a CPU", (screen.cpu_ms() - before) / seconds / 10
        times = []
        for number in range(9):
            old = len(log.lines())
            frames = log.turn(f"appended{number}").frames(size=1)[old:]
            screen.listen(number * 0.011)
            screen.begin()
            with path.open("ab") as file:
                file.write(b"".join(frames))
            times.append(screen.until(f"appended{number}"))
        yield "An append until paint, median", statistics.median(times)


@contextlib.contextmanager
def editing_on_dsh(script, terminal):
    """Yield a screen whose editor has been open for 3 s, on real DSH and a scripted model."""
    with tempfile.TemporaryDirectory() as root, contextlib.closing(World(Path(root))) as world:
        session = world.cli("new", "--text", "one")["session"]
        world.cli("send", session, "--text", "two")
        world.cli("host", "stop")
        world.model.script = script
        with terminal([session], world.environ) as screen:
            screen.until(WHOLE)
            screen.begin("e").until("Editing")
            screen.type("!").listen(3)
            yield screen


def running(homes):
    asked, reply = [], Answer(homes.prose(homes.scaled(80_000)), pause=0.0005)

    def script(_):
        asked.append(time.perf_counter())
        return reply

    with editing_on_dsh(script, lambda words, env: Terminal([PROGRAM, *words], env)) as screen:
        pressed = time.perf_counter()
        screen.type("\x13").until("Branched")
        while not asked and since(pressed) < 60_000:
            screen.listen(0.005)
        yield "`ctrl+s` until the request, the first time", (asked[0] - pressed) * 1000
        screen.listen(0.5)
        # The row of a streaming turn has an arrow.
        keys = _to_and_fro(screen, "gG", [1, 2], 60, lambda: not screen.drew("→"))
        yield "The same while a reply streams", keys
