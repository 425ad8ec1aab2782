"""Keys that were not meant for a dialog, bytes that are no text, and a screen that breaks."""

import asyncio
import os
import sys

import pytest
from textual.content import Content
from textual.events import Key

from dsh_tui.actions import clipboard
from dsh_tui.host.questions import Option, Question
from dsh_tui.readiness import GLANCE_SECONDS, PAUSE_SECONDS, Gate, Repeats
from dsh_tui.ui.dialogs.answer import Answer, Reply
from dsh_tui.ui.dialogs.base import Confirm
from tests.support.logs import Log
from tests.support.terminal import at_a_terminal
from tests.support.visit import visit


def admitted(seconds, *times):
    """Press y at these times, at a series of dialogs of which the first is shown at 0."""
    gate, repeats, taken = Gate(seconds), Repeats(), []
    gate.show(0)
    for time in times:
        if gate.admits(time, repeats.sees("y", time)):
            taken.append(time)
            gate = Gate(seconds)
            gate.show(time + 0.02)
    return taken


@pytest.mark.parametrize("seconds", [GLANCE_SECONDS, PAUSE_SECONDS])
@pytest.mark.parametrize("delay", [0.25, 0.5, 0.7])
@pytest.mark.parametrize("interval", [0.03, 0.5])
def test_a_held_key_answers_once(seconds, delay, interval):
    held = [delay + n * interval for n in range(100)]
    assert admitted(seconds, 2, *(2 + each for each in held)) == [2]
    assert admitted(seconds, -0.01, *held) == []


def test_a_reader_is_not_kept_waiting():
    assert admitted(PAUSE_SECONDS, 1, 2, 3) == [1, 2, 3]
    assert admitted(PAUSE_SECONDS, 0.3, 1.2) == [1.2]
    assert admitted(GLANCE_SECONDS, 0.5) == [0.5]


@pytest.mark.parametrize("keys", [["y"], ["n"], ["1", "enter"]])
async def test_a_key_from_before_a_dialog_answers_nothing_however_late_it_comes(
    opened_home, home, keys
):
    Log("a").turns("one").write(home)
    answers = []
    async with visit(opened_home, "a") as user:
        early = [Key(key, key if len(key) == 1 else None) for key in keys]
        dialog = Confirm("Sure?", Content(), {"y": "Yes", "n": "No"})
        if keys[1:]:
            dialog = Answer("Cart asks", Question("q", "Sure?", "", [Option("Yes")]), Reply())
        await user.app.push_screen(dialog, answers.append)
        await user.until(lambda: dialog.ready)
        for key in early:
            user.app.post_message(key)
        await user.see("too soon")
        assert answers == []
        await user.press_alone(keys[0])
        await user.press(*keys[1:])
        await user.until(lambda: answers)


async def test_a_key_held_over_three_approvals_allows_one_call(cart):
    names = ("first", "second", "third")
    sessions = [cart.cli("new", "--text", f"escalate {n}", "--no-wait")["session"] for n in names]
    home = cart.open_home()
    async with visit(home, sessions[0]) as user:
        await user.until(lambda: sum(len(r.questions) for r in home.hosts.runs.values()) == 3)
        await user.until(lambda: getattr(user.app.screen, "ready", False))
        first, pressed = user.app.screen, Key("y", "y").time

        async def hold(since):
            key = Key("y", "y")
            key.time = pressed + since
            user.app.post_message(key)
            await asyncio.sleep(0.05)

        await hold(0)
        await user.until(
            lambda: user.app.screen is not first and getattr(user.app.screen, "ready", False)
        )
        for n in range(40):
            await hold(0.7 + n * 0.05)
        await user.see("too soon")
        await user.until(lambda: any((cart.project / name).exists() for name in names))
        assert sum(len(run.questions) for run in home.hosts.runs.values()) == 2


def test_a_line_typed_before_a_prompt_is_no_answer(cart):
    with at_a_terminal(cart, "send", cart.id, "--text", "escalate x") as (process, expect):
        expect("", "y\ny")
        expect("[y/N]", "\n")
        assert process.wait() == 0
    assert not (cart.project / "x").exists()


@pytest.fixture
def plain(world):
    Log("a", world.project).turns("one").write(world.home)
    world.environ["DSH_TURNS_DSH"] = "no-such-dsh"
    return world


def test_a_byte_that_is_not_utf_8_is_one_odd_character(plain):
    with at_a_terminal(plain, "a") as (process, expect):
        expect("Rewrite", "i")
        expect("Keep draft", "caf\udce9 好\udcff!")
        expect("!", "\x1b")
        expect("Rewrite", "q")
        plain.until(lambda: expect.drain() or process.poll() is not None)
    assert (process.returncode, plain.drafts()) == (0, ["caf\ufffd 好\ufffd!"])


@pytest.mark.parametrize(
    "broken",
    [
        "from dsh_tui.ui.widgets.editor.editor import Editor\n"
        "Editor.action_reset = lambda *_: 1 / 0",
        "from dsh_tui.ui.textual_patches.paste import PasteParser as P; feed = P.feed\n"
        "P.feed = lambda self, data: 1 / 0 if '\\f' in data else feed(self, data)",
    ],
    ids=["a widget", "the input thread"],
)
def test_a_crash_keeps_the_draft_and_is_a_failure(plain, broken):
    program = f"{broken}\nimport dsh_tui.ui.widgets.editor.editor as e; e._SAVE_SECONDS = 999\n"
    program += "from dsh_tui.cli.main import main; raise SystemExit(main(['a']))"
    plain.command = lambda: [sys.executable, "-c", program]
    with at_a_terminal(plain) as (process, expect):
        expect("Rewrite", "i")
        expect("Keep draft", "宝贵的")
        expect("宝贵的", "\f")
        expect("ZeroDivisionError")
        plain.until(lambda: expect.drain() or process.poll() is not None)
    assert (process.returncode, plain.drafts()) == (1, ["宝贵的"])


@pytest.mark.parametrize("redirection", ["<&-", "</dev/null", ">/dev/null", "| cat"])
def test_the_screen_says_when_it_has_no_terminal(plain, redirection):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *plain.command()]
    plain.command = lambda: command
    with at_a_terminal(plain) as (_, expect):
        assert "Traceback" not in expect("The screen needs a terminal")


@pytest.mark.parametrize(
    ("program", "encoding"),
    [("pbcopy", "utf-8"), ("wl-copy", "utf-8"), ("xclip", "utf-8"), ("clip.exe", "utf-16-le")],
)
def test_copying_uses_this_machines_clipboard_unless_remote(
    tmp_path, monkeypatch, program, encoding
):
    taken, written = tmp_path / "taken", []
    for name, does in (("pbcopy", "exit 1"), (program, f"/bin/cat > {taken}")):
        (tmp_path / name).write_text(f"#!/bin/sh\n{does}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path), "SSH_CONNECTION": "elsewhere"})
    assert "If your terminal" in clipboard.copy("总价\n", written.append)
    assert not taken.exists()
    del os.environ["SSH_CONNECTION"]
    assert clipboard.copy("总价\n", written.append) == "Copied to the clipboard."
    assert taken.read_bytes().decode(encoding) == "总价\n"
    assert written == ["\x1b]52;c;5oC75Lu3Cg==\a"] * 2
