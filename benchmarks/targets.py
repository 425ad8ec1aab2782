"""The work that has a target. Each function yields figures by name."""

import contextlib
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.homes import NEEDLE, PROGRAM
from benchmarks.terminal import Terminal, since
from dsh_tui.demo.model import Answer
from tests.logs import Log
from tests.world import World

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
    ("`ctrl+s` until the request", "DSH starts", 0.25),
)
"""Our figure, the peer's, and the most that the ratio, or with no peer the figure, may be."""

# The tree's cursor, and a key that is offered only once all is read.
_CURSOR, WHOLE = ">", "Edit"


def _percentile(screen, keys, sign=lambda _: _CURSOR):
    times = [screen.press(key, 0.12, sign(key))[0] for key in keys]
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def opening(homes):
    for name in ("big", "huge"):
        home = homes[name].cold()
        with home.screen(home.log) as screen:
            yield f"{name}, cold: the last turn", screen.until("You")
            yield f"{name}, cold: the whole tree", screen.until(WHOLE)
            screen.rest()
            percentile = _percentile(screen, "k" * (homes.scaled(200) - 1))
            yield f"{name}: peak MB", screen.peak_mb()
            if name == "big":
                yield "Cursor key, 95th percentile", percentile
                sizes = [screen.press("j", 0.033, _CURSOR)[1] for _ in range(homes.scaled(100) - 1)]
                yield "Bytes for a held key", statistics.mean(sizes)
    with home.screen(home.log) as screen:
        screen.until("You")
        yield "The same while huge loads", _percentile(screen, "kj" * 10)


def listing(homes):
    home = homes["many"].cold()
    with home.screen() as screen:
        yield "many, cold: first screen", screen.until(" turns")
    yield "many, cold: `list --json`", home.cold().command("list", "--json")
    yield "many, warm: `list --json`", home.command("list", "--json")
    with home.screen() as screen:
        yield "many, warm: first screen", screen.until(" turns")


def searching(homes):
    home = homes["many"].cold()
    for command in ("search", "search --tools"):
        for state in ("cold", "warm"):
            yield f"many: `{command}`, {state}", home.command(*command.split(), NEEDLE)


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


def running(homes):
    """Real DSH, in a private host, and a scripted model."""
    with tempfile.TemporaryDirectory() as root, contextlib.closing(World(Path(root))) as world:
        session = world.cli("new", "--text", "one")["session"]
        world.cli("send", session, "--text", "two")
        world.cli("host", "stop")
        asked, reply = [], Answer(homes.prose(homes.scaled(80_000)), pause=0.0005)
        world.model.script = lambda _: asked.append(time.perf_counter()) or reply
        with Terminal([PROGRAM, session], world.environ) as screen:
            screen.until(WHOLE)
            screen.begin("e").until("Editing")
            screen.begin("!").listen(3)
            screen.begin("\x13")
            while not asked and since(screen.started) < 60_000:
                screen.listen(0.005)
            yield "`ctrl+s` until the request", (asked[0] - screen.started) * 1000
            screen.until("Branched")
            screen.listen(0.5)
            # The stream draws the cursor too, so a key is known by the turn that it shows.
            signs = {"g": "Turn 1", "G": "Turn 2"}
            yield "The same while a reply streams", _percentile(screen, "gG" * 15, signs.get)
