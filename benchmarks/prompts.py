"""How soon a prompt reaches the model, through dsh-tui and through a warm `dsh web`."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.homes import PROGRAM
from benchmarks.targets import WHOLE
from benchmarks.terminal import Terminal, since
from tests.support.world import World

PAUSE = 0.7
"""Seconds between a reply and the next prompt. Ours has let go of the session by then."""


@contextlib.contextmanager
def _world():
    """Yield a world, and the time at which its model got each prompt."""
    with tempfile.TemporaryDirectory() as root, contextlib.closing(World(Path(root))) as world:
        asked, script = {}, world.model.script

        def timing(request):
            if "tools" in request.body:
                asked.setdefault(request.prompts[-1], time.perf_counter())
            return script(request)

        world.model.script = timing
        yield world, asked


def _in_dsh_web(world, asked, texts):
    started = time.perf_counter()
    with world.stock() as dsh:
        yield "DSH starts", since(started)
        session, times = dsh.create(), []
        dsh.say(session, "first")
        for text in texts:
            time.sleep(PAUSE)
            sent = time.perf_counter()
            dsh.submit(session, text)
            time.sleep(PAUSE)
            world.until(lambda: world.has_answered(session, text))  # noqa: B023
            times.append((asked[text] - sent) * 1000)
    yield "A prompt in `dsh web`", statistics.median(times)


def _by_key(screen, asked, key, opened, texts):
    times = []
    for text in texts:
        screen.begin(key).until(opened)
        screen.type(f"\x15{text}").listen(PAUSE)
        screen.begin("\x13").until(f"Re: {text}")
        times.append((asked[text] - screen.started) * 1000)
        screen.listen(PAUSE)
    return statistics.median(times)


def prompting(homes):
    def texts(name):
        return [f"{name}{number}" for number in range(homes.few(9))]

    with _world() as (world, asked):
        # The first start in a home makes its profile.
        session = world.cli("new", "--text", "one")["session"]
        yield from _in_dsh_web(world, asked, texts("web"))
        times = []
        for text in texts("command"):
            time.sleep(PAUSE)
            started = time.perf_counter()
            command = [PROGRAM, "send", session, "--text", text]
            subprocess.run(command, env=world.environ, capture_output=True, check=True)
            times.append(since(started))
        yield "`send`, the whole command", statistics.median(times)
        with Terminal([PROGRAM, session], world.environ) as screen:
            screen.until(WHOLE)
            _by_key(screen, asked, "i", "New prompt", ["first"])
            later = _by_key(screen, asked, "i", "New prompt", texts("key"))
            yield "`ctrl+s` until the request, later prompts", later
            branch = _by_key(screen, asked, "e", "Editing", texts("branch"))
            yield "`ctrl+s` until the request, for a branch", branch


def starting(homes):
    loop = [sys.executable, "-c", "while True: pass"]
    with _world() as (world, _), contextlib.ExitStack() as stack:
        session, failed = world.cli("new", "--text", "one")["session"], 0
        for _ in range(homes.few(8)):
            stack.callback(stack.enter_context(subprocess.Popen(loop)).kill)
        for number in range(homes.few(20)):
            world.cli("host", "stop")
            failed += world.run("send", session, "--text", number).returncode != 0
    yield "Starts that fail beside eight busy loops, of 20", failed
