"""The debug log says what failed and where, and nothing of what anyone wrote."""

import re
import subprocess
import sys

import pytest

from dsh_tui.userdata.debug_log import MAX_BYTES
from tests.support.logs import Log
from tests.support.terminal import at_a_terminal

MAIN = "from dsh_tui.cli.main import main\n"


@pytest.fixture
def log(world):
    """The log's path, in a world that has it turned on."""
    Log("a").turns("A secret prompt").write(world.home)
    world.environ |= {"DSH_TURNS_DEBUG": "1", "TERM": "xterm-256color"}
    return world.places.state / "debug.log"


def python(world, program):
    command = [sys.executable, "-c", MAIN + program]
    return subprocess.run(command, env=world.environ, capture_output=True, text=True, check=False)


def entries(log):
    return re.findall(r"pid=\d+ (.*)", log.read_text())


def test_off_it_is_neither_written_nor_loaded(world, log):
    del world.environ["DSH_TURNS_DEBUG"]
    done = python(world, "import sys; print(main(['show', 'nope']), 'logging' in sys.modules)")
    assert (done.stdout, log.exists()) == ("1 False\n", False)


def test_an_error_is_there_without_its_message(world, log):
    assert (world.run("show", "a").returncode, log.exists()) == (0, False)
    assert b"secret" in world.run("show", "secret").stderr
    assert entries(log)[-1] == "error=not-found"
    assert "main.py" in log.read_text()
    assert "secret" not in log.read_text()
    assert log.stat().st_mode & 0o777 == 0o600


def test_so_is_one_that_was_suppressed(world, log):
    # Opening a session goes on without a file of hidden branches that cannot be read.
    (world.places.ours / "hidden.json").mkdir(parents=True)
    with at_a_terminal(world, "a") as (_, expect):
        expect("secret prompt")
        world.until(lambda: expect.drain() or (log.exists() and entries(log)))
    assert "error=bad-store during=IsADirectoryError(21)" in entries(log)


@pytest.mark.parametrize(
    "call",
    [
        "broken()",
        "import threading; threading.Thread(target=broken).start()",
        "import asyncio; loop = asyncio.new_event_loop()\n"
        "loop.call_soon(broken); loop.call_soon(loop.stop); loop.run_forever()",
    ],
    ids=["the command", "a thread", "the event loop"],
)
def test_a_crash_leaves_its_frames_and_is_still_printed(world, log, call):
    broken = "def broken():\n try: int('secret')\n except ValueError: {}['secret']\n"
    done = python(world, f"main(['list'])\n{broken}{call}")
    assert "KeyError: 'secret'" in done.stderr
    assert entries(log) == ["crash=KeyError", "cause=ValueError"]
    assert "<string>:5 broken\n" in log.read_text()
    assert "secret" not in log.read_text()


@pytest.mark.parametrize(
    "broken",
    [
        "from dsh_tui.ui.app import TurnsApp\nTurnsApp.action_help = lambda _: {}['secret']",
        "from dsh_tui.ui.textual_patches.paste import PasteParser as P; feed = P.feed\n"
        "P.feed = lambda self, data: {}['secret'] if '?' == data else feed(self, data)",
    ],
    ids=["an action", "the input thread"],
)
def test_so_does_a_crash_of_the_screen(world, log, broken):
    world.command = lambda: [sys.executable, "-c", f"{broken}\n{MAIN}main(['a'])"]
    with at_a_terminal(world) as (process, expect):
        expect("secret prompt", "?")
        expect("KeyError")
        world.until(lambda: expect.drain() or process.poll() is not None)
    assert "crash=KeyError" in entries(log)
    assert "<string>:2 <lambda>\n" in log.read_text()
    assert "secret" not in log.read_text()


def test_it_is_two_private_files_at_most(world, log):
    make = "from dsh_tui.errors import UserError\n"
    # An entry has more than 80 bytes, so these would fill three files.
    make += f"for _ in range({3 * MAX_BYTES // 80}): UserError('busy', '')"
    assert python(world, f"main(['list'])\n{make}").returncode == 0
    files = sorted(log.parent.glob("debug.log*"))
    assert [file.name for file in files] == ["debug.log", "debug.log.1"]
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600, 0o600]
    assert max(file.stat().st_size for file in files) <= MAX_BYTES


def test_a_log_that_cannot_be_written_changes_nothing(world, log):
    log.mkdir(parents=True)
    done, off = world.run("show", "nope"), world.run("show", "nope", DSH_TURNS_DEBUG="")
    assert (done.returncode, done.stderr) == (1, off.stderr)
