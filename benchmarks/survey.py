"""Every other feature. Each function yields what was taken by name, and is run at two sizes."""

import re
import statistics
import subprocess
import time

from benchmarks.homes import NEEDLE, PROGRAM
from benchmarks.targets import WHOLE, editing_on_dsh
from benchmarks.terminal import Probed, Taken, Terminal
from dsh_tui.demo.model import Answer
from tests.support.logs import Log

ESC = "\x1b"


def _command(home, *arguments):
    with Terminal([PROGRAM, *arguments], home.environ, subprocess.DEVNULL) as terminal:
        return terminal.to_the_end()


def commands(homes):
    home = homes["big"]
    for command in ("show", "tree", "context", "doctor"):
        yield f"big: `{command} --json`", _command(home, command, home.log, "--json")
    yield "big: `show`", _command(home, "show", home.log)
    yield "big: `diff` with its second turn", _command(home, "diff", f"{home.log}@2", home.log)
    for form in ("md", "html", "json"):
        yield f"big: `export` as {form}", _command(home, "export", home.log, "--format", form)
    home = homes["many"].cold()
    yield "many, cold: `list --json`", _command(home, "list", "--json")
    yield "many, cold: `search` for a common word", _command(home, "search", "the")
    yield "many, cold: `search --tools`", _command(home, "search", "--tools", NEEDLE)


def views(homes):
    home = homes["big"].cold()
    with Probed([home.log], home.environ) as screen:
        yield "big: opening", screen.opened().taken(WHOLE)
        yield "big: the context view", screen.begin("v").taken("characters")
        screen.begin(ESC).until(WHOLE)
        screen.begin("gmG")
        yield "big: comparing first and last", screen.begin("c").taken("shared turn")
        screen.begin(ESC).until(WHOLE)
        screen.begin("/the")
        yield "big: finding text", screen.begin("\r").taken("n and N step")
        yield "big: a resize", screen.resize(90, 30).taken("Help")


def browsing(homes):
    home = homes["many"].cold()
    with Probed([], home.environ) as screen:
        every = re.compile(r"\d conversations?( · \d+ hidden)? ─")
        yield "many, cold: the whole list", screen.opened().taken(every)
        yield "many: filtering it", screen.begin("/zzzz").taken("No title has")
        screen.begin(ESC).until("conversations")
        screen.begin("s").until("Type to search")
        yield "many, cold: the search view", screen.begin(NEEDLE).taken(re.compile(" hits? ─"))
        screen.begin(ESC).until("conversations")
        yield "many: opening one", screen.begin("\r").taken(WHOLE)
    with Probed([], homes["huge"].cold().environ) as screen:
        yield "huge, cold: in the list", screen.opened().taken(every)


def shapes(homes):
    def branches():
        first = homes.talk("s", 10)
        forks = (first.fork(f"f{n}", 2 + n % 9) for n in range(homes.scaled(500)))
        return [first, *(fork.turn(homes.prose(80)) for fork in forks)]

    def old():
        return [homes.talk("s", homes.scaled(2000), version=0)]

    for work, home, name in (
        ("500 branches", homes.of("branches", branches), "s"),
        ("A fork of big", homes.fork_of_big(), "fork"),
        ("2,000 turns in format v0", homes.of("old", old), "s"),
    ):
        with Probed([name], home.cold().environ) as screen:
            yield f"{work}: the whole tree", screen.opened().taken(WHOLE)
            screen.begin("k")
            yield f"{work}: the editor", screen.begin("e").taken("Editing")
        yield f"{work}: `tree --json`", _command(home.cold(), "tree", name, "--json")


def typing(homes):
    for shape, joint in (("draft", "\n"), ("line", " ")):
        prompt = homes.prose(homes.scaled(200_000)).replace("\n", joint)
        home = homes.of(shape, lambda: [Log("s").turn(prompt, "ok")])  # noqa: B023
        with Probed(["s"], home.cold().environ) as screen:
            screen.until(WHOLE)
            yield f"A 200 KB {shape}: the editor opens", screen.begin("e").taken("Editing")
            started = screen.begin().started
            times = [screen.press(key, 0.12, key)[0] for key in "αβγδεζηθικλμνξο"]
            key = Taken(statistics.median(times), max(times), screen.longest_block(started))
            yield f"A 200 KB {shape}: a key, median", key


def streaming(homes):
    reply = Answer(homes.prose(homes.scaled(80_000)) + "\n\nThe end.", pause=0.0005)
    with editing_on_dsh(lambda _: reply, Probed) as screen:
        before, started = screen.cpu_ms(), time.perf_counter()
        taken = screen.begin("\x13").taken("The end.")
        cpu, block = screen.cpu_ms() - before, screen.longest_block(started)
        yield "A 20,000-token reply streams in, CPU", Taken(cpu, taken.silence, block)
