"""Commands in a deleted directory, with streams that are closed or full, and asking for JSON."""

import json
import os
import shlex
import subprocess

import pytest

from tests.support.logs import Log, noise
from tests.support.terminal import at_a_terminal

GONE = 'mkdir gone && cd gone && rmdir "$PWD" && {}'
LOST = "dsh-tui: The command ran, but its output could not be written: {}.\n"


@pytest.fixture
def small(world):
    Log("session-abc", world.project).turns("one", noise(100_000)).write(world.home)
    return world


def shell(world, line, *arguments, **environ):
    """Run a command as the `{}` of a line of the shell."""
    done = subprocess.run(
        ["sh", "-c", line.format(shlex.join(world.command(*arguments)))],
        env=world.environ | environ,
        cwd=world.root,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("arguments", [["list"], ["show", "ab"], ["search", "one"]])
def test_reading_needs_no_current_directory(small, arguments):
    assert shell(small, GONE, *arguments) == (0, small.run(*arguments).stdout.decode(), "")


def test_dsh_is_started_from_a_deleted_directory(cart):
    status, printed, _ = shell(cart, GONE, "send", cart.id[:12], "--text", "four")
    assert (status, printed) == (0, "Re: four\n")


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["new", "--text", "x"],
        ["list", "--home", "../home"],
        ["show", "../home/log.jsonl"],
        ["export", "abc", "-o", "out.md"],
        ["extract", "abc", "attachment"],
        ["search", "one", "--project", "."],
        ["send", "abc", "--image", "a.png"],
        ["settings", "rewrites.directory", "kept"],
    ],
)
def test_a_path_in_a_deleted_directory_is_refused(small, arguments):
    status, printed, said = shell(small, GONE, *arguments, "--json")
    assert (status, json.loads(printed)["error"]["code"]) == (1, "no-directory")
    assert said == "dsh-tui: The current directory has been deleted. Change to one that exists.\n"


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["show", "abc"], ["export", "abc"]])
@pytest.mark.parametrize(
    ("line", "why"),
    [("{} >/dev/full", "No space left on device"), ("{} >&-", "Bad file descriptor")],
)
def test_lost_output_is_a_failure(small, arguments, line, why):
    assert shell(small, line, *arguments) == (1, "", LOST.format(why))


def test_a_run_finishes_though_its_reply_cannot_be_printed(cart):
    status, _, said = shell(cart, "{} <&- >/dev/full", "send", cart.id, "--text", "x" * 20_000)
    assert (status, said.endswith(LOST.format("No space left on device"))) == (1, True)
    assert cart.session(cart.id).turns[-1].outcome == "completed"


def test_output_that_is_not_needed_is_not_missed(small):
    assert shell(small, "{} <&- >&- 2>&-", "labels") == (0, "", "")


@pytest.mark.parametrize("line", ["{} 2>&-", "{} 2>/dev/full"])
def test_without_standard_error_the_result_is_the_same(small, line):
    assert shell(small, line, "labels") == (0, "", "")
    status, printed, _ = shell(small, line, "show", "nope", "--json")
    assert (status, json.loads(printed)["error"]["code"]) == (1, "not-found")


@pytest.mark.parametrize("errors", ["2>&-", "2>/dev/full"])
def test_the_screen_needs_no_standard_error(small, errors):
    line = f"exec {shlex.join(small.command())} {errors}"
    small.command = lambda: ["sh", "-c", line]
    with at_a_terminal(small) as (_, keyboard):
        assert "1 conversation" in keyboard("1 conversation", "q")


def test_closed_input_is_not_taken_for_blank_text(small):
    small.cli("rewrite", "abc", "--turn", 1, "--text", "Mine")
    done = shell(small, "{} <&-", "rewrite", "abc", "--turn", 1, "--text", "-")
    assert done == (1, "", "dsh-tui: Cannot read standard input: Bad file descriptor.\n")
    assert small.cli("rewrites")[0]["rewrite"] == "Mine"
    assert "needs a terminal" in shell(small, "{} <&-")[2]


def test_a_closed_pipe_ends_a_command_quietly(small):
    done = shell(small, "({}; echo $? >&2) | head -c 1", "events", "abc", "--json")
    assert done == (0, "[", "141\n")


def test_a_pipe_that_does_not_block_gets_everything(small):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    command = small.command("events", "abc")
    with subprocess.Popen(command, env=small.environ, stdout=writing) as process:
        os.close(writing)
        with os.fdopen(reading, "rb") as pipe:
            printed = b"".join(iter(lambda: pipe.read1(64), b""))
    assert (process.returncode, printed) == (0, small.run("events", "abc").stdout)


def test_only_the_option_asks_for_json(home, call):
    Log().turns("one").write(home)

    assert call("list", "--js", status=2, plain=True) == ""
    assert call("rewrite", "nope", "--turn", 1, "--text", "--json", status=1, plain=True) == ""
    assert call("label", "nope", "--", "--json", status=1, plain=True) == ""
    assert call("label", "--json", "a", "--", "--text", plain=True).count('"--text"') == 1
    for text in ("--json", "--"):
        assert call("rewrite", "a", "--turn", 1, "--text", text)["rewrite"] == text
