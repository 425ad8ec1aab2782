"""The changes view, on turns that a real recorder saw."""

import re
import shutil

import pytest

from dsh_tui import i18n
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.views.file_diff import FileDiff
from tests.support.visit import visit


def styled(user, text):
    """Return the style in which some text is drawn."""
    rows = user.app.screen._compositor.render_strips()
    return next((each.style for row in rows for each in row if text in each.text), None)


@pytest.mark.parametrize("size", [(80, 24), (160, 16)], ids=["narrow", "wide"])
@pytest.mark.parametrize("tongue", ["en", "zh"])
async def test_view(ledger, snapshot, tongue, size):
    i18n.use(tongue)
    async with visit(ledger.home, "b", size) as user:
        await user.press("f", "f")
        await user.see("split.py")
        await user.press("j")
        await user.see("divmod")
        await user.settle()
        assert "\n".join(line.rstrip() for line in user.text.splitlines()) == snapshot


async def test_one_key_goes_through_the_scopes(ledger):
    async with visit(ledger.home, "b") as user:
        await user.press("f")
        await user.see("1 file · +1 −1", "1   - 把账单平分。", "  1 + 把账单按分平分。")
        await user.press("f")
        await user.see("Since the fork", "turns 3–4", "2 files · +2 −2")
        await user.press("h", "h")
        await user.see("Whole branch", "3 files · +2 −2", "A README.md", "D old.txt")
        await user.press("f")
        await user.see("1 file", "+     return total // people")
        await user.press("escape", "k", "m", "h")
        await user.press("f")
        await user.see("Against the mark", "-     return divmod(", "+     return round(")
        await user.press("f")
        await user.see("-     return total // people", "+     return round(")


async def test_code_is_coloured_and_changed_words_are_marked(ledger):
    async with visit(ledger.home, "a") as user:
        await user.press("f")
        await user.see("def split")
        await user.until(
            lambda: styled(user, "def").color != styled(user, "(total, people):").color
        )
        word, line = styled(user, "round("), styled(user, "return")
        assert (word.bgcolor, word.reverse) != (line.bgcolor, line.reverse)


async def test_a_file_lists_its_turns_and_leads_to_one(ledger):
    async with visit(ledger.home, "b") as user:
        await user.press("k", "f")
        await user.see("divmod")
        await user.press("t")
        await user.see("Turns that changed ledger/split.py", "> Turn 3", "Turn 2")
        assert "Turn 4" not in user.text
        await user.choose("Turn 2")
        await user.at("2 Turn 2")
        await user.press("G", "k", "m", "h", "f")
        await user.see("- Turn 3", "+ Turn 3")
        await user.press("t")
        await user.choose("- Turn 3")
        await user.at("◆")


async def test_a_mark_in_another_project_is_read_from_its_own_store(ledger, tmp_path):
    (other := tmp_path / "other").mkdir()
    there = type(ledger)(ledger.home, other)
    there.turn(there.start("session-c"), {"README.md": "Another.\n"})
    async with visit(ledger.home, "c") as user:
        await user.press("m")
        await user.app.open_conversation("a")
        await user.at("3 Turn 3")
        await user.press("f")
        await user.see("- Another.", "+ 把账单平分。")


async def test_what_is_not_known_is_never_called_unchanged(played):
    log = played.turn(played.start(), {})
    played.turn(log, {".env": "KEY=hunter2\n"})
    calls = [("bash", {"command": "make"}), ("write", {"file_path": "x.py", "content": "x"})]
    log.turn("Build it.", calls=calls).write(played.home.places.home)
    async with visit(played.home, "a") as user:
        await user.press("f")
        await user.see("No change is known.", "in turn 3 was not recorded", "for a diff: x.py")
        await user.press("h")
        await user.see("No change is known.", "Not recorded", ".env")
        await user.press("h")
        await user.see("No file changed.")
        assert "recorded" not in user.text


async def test_only_what_is_shown_is_read_and_drawn(played, monkeypatch):
    many = {f"gen/{n:03}.txt": f"{n}\n" for n in range(300)}
    played.turn(played.start(), many | {"big.txt": "".join(f"row {n}\n" for n in range(50_000))})
    read, drawn, files, draw = [], [], ProjectStore.files, FileDiff.draw
    monkeypatch.setattr(ProjectStore, "files", lambda s, b: read.extend(b) or files(s, b))
    monkeypatch.setattr(FileDiff, "draw", lambda s, *a: drawn.append(a) or draw(s, *a))
    async with visit(played.home, "a") as user:
        await user.press("f")
        await user.see("301 files", "1 + row 0")
        await user.press("J")
        await user.lose("1 + row 0")
        await user.press("enter", "G")
        await user.see("50000 + row 49999")
        await user.press("z", "]")
        await user.see("gen/000.txt", "1 + 0")
        assert "301 files" not in user.text
    assert len(set(filter(None, read))) == 2
    assert len(drawn) < 15


async def test_names_and_lines_stay_text(played):
    played.turn(played.start(), {"[bold]\x1b[2J\n.py": b"[red]\x1b[31m\xff\tx\n"})
    async with visit(played.home, "a") as user:
        await user.press("f")
        await user.see("A [bold]␛[2J␊.py", "[red]␛[31m\ufffd")
        await user.press("t")
        await user.see("Turns that changed [bold]")
        assert not re.search("[\x1b\t]", user.text)


async def test_a_lost_checkpoint_is_an_error_and_no_empty_diff(ledger):
    shutil.rmtree(ledger.store.path / "git" / "objects")
    async with visit(ledger.home, "a") as user:
        await user.press("f")
        await user.see("M ledger/split.py", "damaged")
