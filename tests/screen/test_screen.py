"""Browsing and editing on the screen. None of this starts DSH."""

import itertools
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

from dsh_tui.log.events import Block
from dsh_tui.sources.conversation import Conversation
from dsh_tui.sources.jsonl import follower
from dsh_tui.ui import keymap as keys
from dsh_tui.ui.textual_patches.paste import MisplacedTyping, PasteParser
from dsh_tui.userdata.drafts import Draft, for_session
from tests.support.logs import Log
from tests.support.visit import visit


@pytest.fixture
def forked(home):
    first = Log("a", home.parent).turns("one", "two", "three").title("Cart")
    first.write(home)
    first.fork("b", before=2).title("Cart (1)").turns("deux", "trois").write(home)
    return first


async def test_an_empty_home_says_where_it_looked_and_fills_in(opened_home, home):
    async with visit(opened_home, size=(200, 24)) as user:
        await user.see(f"No conversations in {home}", "dsh-tui demo")
        Log().turns("你好").write(home)
        await user.see("1 conversation", "Re: 你好")


async def test_the_list_puts_this_directory_first_and_filters(opened_home, home, monkeypatch):
    Log("a", home.parent).turns("old here").write(home)
    Log("b", "/blog").turns("部署 Script").write(home)
    Log("c", "/shop").turns("newest").write(home)
    monkeypatch.chdir(home.parent)
    async with visit(opened_home) as user:
        await user.at("old here")
        assert user.text.index("newest") < user.text.index("部署")
        await user.press("/", *"SCRIPT 部")
        await user.see("1 conversation ", "Re: 部署 Script")
        await user.press("q")
        await user.see("No title has “SCRIPT 部q”")
        await user.press("escape")
        await user.see("3 conversations")
        await user.press("/", *"shop", "enter")
        await user.at("● 1 newest")


async def test_moving_through_forks(opened_home, forked):
    async with visit(opened_home, "b") as user:
        await user.at("3 trois")
        await user.press("h")
        await user.at("2 two")
        await user.see("─ Cart · 2 branches", "‹ 1/2 ›", "Re: two")
        await user.press("l", "g")
        await user.at("1 one")
        await user.see("─ Cart (1) · 2 branches")
        await user.press("]")
        await user.at("2 two")
        await user.press("space")
        await user.at("+1")
        assert "three" not in user.text
        await user.press("escape")
        await user.see("1 conversation", "5 turns", "2 branches")


async def test_new_turns_and_branches_appear_without_moving_the_cursor(opened_home, forked, home):
    async with visit(opened_home, "a", (120, 30)) as user:
        await user.press("k")
        forked.turns("four").write(home)
        forked.fork("c", before=1).turns("uno").write(home)
        await user.see("4 four", "1 uno", "3 branches")
        assert "2 two" in user.cursor


async def test_a_busy_turn_keeps_its_reply_in_view_and_unfolds(opened_home, home):
    reads = [("read", {"file_path": f"f{number}.py"}) for number in range(30)]
    edit = ("edit", {"file_path": "a.py", "old_string": "old", "new_string": "new"})
    failing = ("bash", {"command": "make"}, "boom\n[exit code: 3]")
    Log().turn("long\n" * 80, "**Done** at last.", [edit, failing, *reads]).write(home)
    async with visit(opened_home, "a") as user:
        await user.see("32 tool calls · 1 failed", "Done at last.", "The whole prompt")
        await user.press("tab", "j", "j", "j", "j", "space")
        await user.see("Thinking  Use a tool.", "edit +1 −1 a.py", "bash exit 3 make", "boom")
        await user.press("j", "j", "space")
        await user.see("│ -old", "│ +new")
        await user.press("G")
        await user.see("Done at last.")


async def test_log_text_is_never_markup_and_never_reaches_the_terminal_raw(opened_home, home):
    odd = "[/b]\x1b[2J\x9b\u202e\ud83d<b>&#x202e;"
    safe = "[/b]␛[2J<U+009B><U+202E><U+D83D><b>&#x202e;"
    Log().turn(odd, odd, [(odd, {"path": odd}, odd, True)]).title(odd).write(home)
    async with visit(opened_home, size=(200, 40)) as user:
        for key, count in (("j", 4), ("enter", 5), ("e", 4)):
            await user.press(key)
            await user.until(lambda count=count: user.text.count(safe) >= count)
            assert not set("\x1b\x9b\u202e\ud83d") & set(user.text)


async def test_a_draft_survives_esc_and_quitting(opened_home, forked):
    async with visit(opened_home, "a") as user:
        await user.press("e", *" qr", "escape")
        await user.at("draft")
        await user.press("e", "tab", "!")
    async with visit(opened_home, "a") as user:
        await user.press("e")
        await user.see("your draft")
        assert [draft.text for draft in opened_home.drafts.all()] == ["three qr\t!"]
        await user.press("ctrl+l", "escape")
        await user.lose("draft")
    assert opened_home.drafts.all() == []


async def test_a_paste_sends_nothing_and_without_dsh_the_text_stays(opened_home, forked):
    async with visit(opened_home, "a") as user:
        await user.press("i")
        user.app.post_message(events.Paste("甲\r乙\r\n丙"))
        await user.see("丙")
        await user.press("ctrl+s")
        await user.see("no-such-dsh", "New prompt", "丙")
    assert [draft.text for draft in opened_home.drafts.all()] == ["甲\n乙\n丙"]


async def test_an_earlier_reply_is_rewritten_from_the_turn_and_blank_text_restores(
    opened_home, home
):
    log = Log().turns("one")
    log.events[-2:] = []
    log.next_step().reply([{"type": "text", "text": "Second."}]).write(home)
    async with visit(opened_home, "a") as user:
        await user.press("tab", "j", "j", "w")
        await user.retype("First.")
        await user.press("ctrl+s")
        await user.see("┃ First.", "Second.")
        await user.press("tab", "j", "j", "w", "ctrl+u", "ctrl+s")
        await user.see("The reply is the original.")
    (history,) = opened_home.rewrites.history("session-a").values()
    assert [revision.text for revision in history] == ["First.", None]


async def test_the_users_own_editor_gets_the_text(opened_home, forked, monkeypatch):
    append = "import sys; open(sys.argv[1], 'a').write(' 好\\r\\n')"
    monkeypatch.setenv("VISUAL", f'{sys.executable} -c "{append}"')
    async with visit(opened_home, "a") as user:
        monkeypatch.setattr(user.app._driver.__class__, "can_suspend", True)
        await user.press("e", "ctrl+g")
        await user.see("three 好")


async def test_help_and_the_palette_come_from_the_keys(opened_home, forked):
    async with visit(opened_home, "a", (100, 220)) as user:
        await user.press("?")
        await user.see(*(key.tooltip for section in keys.SECTIONS.values() for key in section))
        await user.press("escape", "ctrl+p", *"rewrite")
        await user.see("Rewrite the reply")
        await user.press("enter")
        await user.see("Rewriting the reply of turn 3")


async def test_a_waiting_image_is_not_lost_by_looking_at_it(opened_home, forked):
    image = Block("image", attachment={"attachmentId": "sha256:00"})
    opened_home.drafts.save(Draft(for_session("a"), "", (image,)))
    async with visit(opened_home, "a") as user:
        await user.press("i")
        await user.see("1 attachment")
        await user.press("escape")
    assert [draft.attachments for draft in opened_home.drafts.all()] == [(image,)]


async def test_the_cursor_is_in_view_when_the_tree_opens_or_shrinks(opened_home, home):
    Log().turns(*(f"turn-{number}" for number in range(1, 31))).write(home)
    async with visit(opened_home, "a") as user:
        await user.at("turn-30")
        await user.see("↑ 23", "e Edit")
        await user.press("k", "e")
        await user.see("Editing turn 29")
        await user.at("turn-29")


async def test_going_back_lands_on_the_conversation_that_was_open(opened_home, home):
    Log("a").turns("older").write(home)
    Log("b").turns("newer").write(home)
    async with visit(opened_home, "a") as user:
        await user.press("escape")
        await user.see("2 conversations")
        await user.at("older")


def test_a_sentence_typed_outside_the_editor_gives_no_commands():
    stray, commands = MisplacedTyping(), set("rye ")
    passed = [c for n, c in enumerate("try  very") if not stray.swallows(c, n / 8, c in commands)]
    assert passed == ["t", " ", " "]
    assert not stray.swallows("y", 3, is_command=True)


@given(st.lists(st.integers(0, 60), max_size=5))
def test_a_paste_with_escapes_arrives_whole_however_it_is_split(cuts):
    data = "a\x1b[200~first \x1b[31mred\x1b[0m \x1blast\nline\x1b[201~b"
    ends = sorted({0, *cuts, len(data)})
    parser, pieces = PasteParser(), (data[a:b] for a, b in itertools.pairwise(ends))
    got = [event for piece in filter(None, pieces) for event in parser.feed(piece)]
    assert [getattr(e, "text", None) or e.key for e in got] == ["a", "first red last\nline", "b"]


@pytest.mark.parametrize(("keys", "turn"), [("", "turn-79 "), ("g", "turn-1 ")])
async def test_a_large_log_shows_its_end_first_and_the_cursor_stays(
    opened_home, home, monkeypatch, keys, turn
):
    monkeypatch.setattr(follower, "_TAIL", 4000)
    monkeypatch.setattr(follower, "_LARGE", 32_000)
    Log().turns(*(f"turn-{number}" for number in range(1, 81))).write(home)
    gate, sessions = threading.Event(), Conversation.sessions
    monkeypatch.setattr(Conversation, "sessions", lambda *given: gate.wait(60) and sessions(*given))
    async with visit(opened_home, "a") as user:
        await user.press("k")
        await user.see("Reading the conversation", "Re: turn-79")
        assert "Edit" not in user.text
        await user.press("e", *keys)
        await user.see("" if keys else "has to wait")
        gate.set()
        await user.see("─ turn-1 ", "e Edit")
        await user.lose("has to wait")
        assert turn in user.cursor
