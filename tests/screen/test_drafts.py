"""Text stays a draft through two screens, a command and an outside editor."""

import shlex
import sys
import threading

import pytest
from msgspec.structs import replace

from dsh_tui.actions.home import Home
from dsh_tui.userdata import editor_files, files
from dsh_tui.userdata.drafts import Draft, for_session
from tests.support.logs import Log
from tests.support.terminal import at_a_terminal
from tests.support.visit import visit

TARGET = for_session("a")


def another(home):
    return Home(home.places, home.environ)


def on_disk(home):
    return sorted(draft.text for draft in another(home).drafts.all())


@pytest.fixture
def waiting(opened_home, home, tmp_path):
    Log("a", tmp_path).turns("one").write(home)
    another(opened_home).drafts.save(draft := Draft(TARGET, "begun"))
    return draft


@pytest.mark.parametrize(
    ("typing", "left"), [("", ["begun, there"]), ("!", ["begun!", "begun, there"])]
)
async def test_two_screens_keep_each_others_typing(opened_home, waiting, typing, left):
    async with visit(opened_home, "a") as user:
        await user.press("i")
        await user.see("begun")
        async with visit(another(opened_home), "a") as other:
            await other.press("i", *", there", "escape")
        await user.press(*typing, "escape")
    assert on_disk(opened_home) == left


async def test_a_screen_that_opens_anothers_typing_leaves_what_that_one_types_next(
    opened_home, waiting
):
    async with visit(opened_home, "a") as user, visit(another(opened_home), "a") as other:
        await user.press("i", "1")
        await user.until(lambda: on_disk(opened_home) == ["begun1"])
        await other.press("i")
        await other.see("begun1")
        await user.press("2", "escape")
        await user.until(lambda: on_disk(opened_home) == ["begun12"])
        await other.press("3", "escape")
        await other.until(lambda: on_disk(opened_home) == ["begun12", "begun13"])
        await other.press("i")
        await other.see("draft 1 of 2", "begun13")
        await other.press("ctrl+l", "escape", "i")
        await other.see("begun12")


@pytest.mark.parametrize("keys", [["escape"], [], ["left", "escape"]])
async def test_a_draft_that_has_run_does_not_come_back(opened_home, waiting, keys):
    async with visit(opened_home, "a") as user:
        await user.press("i")
        await user.see("begun")
        another(opened_home).drafts.discard(waiting)
        await user.press(*keys)
    assert on_disk(opened_home) == []


async def test_typing_outlasts_a_command_that_sends_what_was_there_before(opened_home, waiting):
    command = another(opened_home).drafts
    async with visit(opened_home, "a") as user:
        await user.press("i", "!")
        await user.until(lambda: on_disk(opened_home) == ["begun!"])
        command.save(replace(waiting, sent_as="prompt"))
        command.discard(waiting)
    assert on_disk(opened_home) == ["begun!"]


async def test_a_change_to_a_draft_that_was_handed_over_does_not_go_with_it(opened_home, waiting):
    another(opened_home).drafts.save(replace(waiting, sent_as="prompt"))
    async with visit(opened_home, "a") as user:
        await user.press("i", "!")
    assert [(each.text, each.sent_as) for each in opened_home.drafts.all()] == [("begun!", "")]


async def test_a_slow_disk_holds_up_no_key(opened_home, waiting, monkeypatch):
    gate, write = threading.Event(), files.write
    monkeypatch.setattr(files, "write", lambda *given: gate.wait(60) and write(*given))
    async with visit(opened_home, "a") as user:
        await user.press("i", "1", "escape", "i", "2", "escape", "i")
        await user.see("begun12")
        assert on_disk(opened_home) == ["begun"]
        gate.set()
    assert on_disk(opened_home) == ["begun12"]


async def test_submitting_writes_the_text_once(opened_home, waiting, monkeypatch):
    written, write = [], files.write
    monkeypatch.setattr("dsh_tui.ui.widgets.editor.editor._SAVE_SECONDS", 600)
    monkeypatch.setattr(files, "write", lambda path, it: written.append(it) or write(path, it))
    async with visit(opened_home, "a") as user:
        await user.press("i", "!", "ctrl+s")
        await user.see("no-such-dsh")
    assert [each.text for each in written] == on_disk(opened_home) == ["begun!"]


@pytest.fixture
def editor(monkeypatch):
    """Make the user's editor one that saves some bytes, and ends with a status."""
    monkeypatch.setattr("textual.drivers.headless_driver.HeadlessDriver.can_suspend", True)

    def use(expression, status=0):
        code = (
            "import sys, pathlib; path = pathlib.Path(sys.argv[1]); old = path.read_bytes(); "
            f"path.write_bytes({expression}); sys.exit({status})"
        )
        monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "-c", code]))

    return use


@pytest.mark.parametrize("status", [0, 1])
async def test_what_an_editor_saved_is_taken_clean_however_it_ends(
    opened_home, waiting, editor, status
):
    editor(repr("\ufeff甲\r\n乙\r\n".encode()), status)
    async with visit(opened_home, "a") as user:
        await user.press("i", "ctrl+g")
        await user.see("乙", "status 1" * status)
        await user.until(lambda: len(list(opened_home.drafts.directory.iterdir())) == 1)
        assert on_disk(opened_home) == ["甲\n乙"]
        await user.press("ctrl+z")
        await user.see("begun")


async def test_a_file_that_is_not_utf8_is_kept_and_opened_again(opened_home, waiting, editor, call):
    editor(repr("你好".encode("gbk")))
    async with visit(opened_home, "a", (200, 24)) as user:
        await user.press("i", "ctrl+g")
        await user.see("not UTF-8", "^g opens it again", "begun")
        (file,) = opened_home.drafts.directory.glob("*.md")
        await user.see(file.name)
        await user.press("!", "escape")
    assert (file.read_bytes(), on_disk(opened_home)) == ("你好".encode("gbk"), ["begun!"])

    editor("old.decode('gbk').encode()")
    async with visit(another(opened_home), "a", (200, 24)) as user:
        await user.press("i")
        await user.see("not UTF-8", file.name)
        await user.press("ctrl+g")
        await user.see("你好")
        await user.until(lambda: not file.exists())
    assert on_disk(opened_home) == ["begun!", "你好"]


def test_send_does_not_take_older_text_for_a_file_that_it_cannot_read(opened_home, waiting, call):
    file = editor_files.create(opened_home.drafts.directory, waiting)
    file.path.write_bytes("你好".encode("gbk"))
    error = call("send", "a", status=1)["error"]
    assert (error["code"], str(file.path) in error["message"]) == ("bad-text", True)


def test_an_editor_that_saves_again_after_its_text_was_sent_makes_a_new_draft(opened_home, waiting):
    drafts = opened_home.drafts
    file = editor_files.create(drafts.directory, waiting)
    assert on_disk(opened_home) == ["begun"]
    file.path.write_text("first")
    first = drafts.latest(TARGET, ())
    file.path.write_text("second")
    drafts.discard(first)
    assert on_disk(opened_home) == ["second"]
    drafts.discard(drafts.latest(TARGET, ()))
    assert on_disk(opened_home) == []
    file.path.write_text("third")
    assert on_disk(opened_home) == ["third"]


def test_what_an_editor_saved_before_the_terminal_dropped_is_sent_by_command(cart):
    script = cart.root / "editor"
    script.write_text('#!/bin/sh\nprintf "four\\r\\n" > "$1"\necho saved it\nread never\n')
    script.chmod(0o755)
    cart.environ["VISUAL"] = str(script)
    with at_a_terminal(cart, cart.id) as (_, expect):
        expect("Rewrite", "i")
        expect("Keep draft", "fo\x07")
        expect("saved it")
    assert cart.drafts() == ["four"]
    assert cart.cli("send", cart.id)["reply"] == "Re: four"
    assert cart.drafts() == []


async def test_a_steer_that_waits_for_its_step_is_not_offered_again(cart):
    cart.cli("send", cart.id, "--text", "slow", "--no-wait")
    async with visit(cart.open_home(), cart.id) as user:
        await user.see("x Stop")
        await user.press("i", *"left", "ctrl+s")
        await user.lose("New prompt to")
        await user.press("i", *"right", "escape")
        await user.until(lambda: cart.drafts() == ["right", "left"])


async def test_editing_on_after_a_refusal_leaves_one_draft(cart):
    home = cart.open_home()
    del home.environ["DEEPSEEK_API_KEY"]
    async with visit(home, cart.id) as user:
        await user.press("i", *"four ", "ctrl+s")
        await user.see("no API key")
        await user.press(*"more")
    assert cart.drafts() == ["four more"]
