"""Real diffs in comparisons, in exports and from the changes command."""

import os
import re
import shutil
import sys

import pytest
from rich.cells import cell_len

from tests.support.logs import Log
from tests.support.projects import files_in, git, put
from tests.support.visit import visit


@pytest.fixture
def terminal(call, monkeypatch):
    def run(width, *arguments, colour=False):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setenv("NO_COLOR", "" if colour else "1")
        return call(*arguments, plain=True)

    return run


def test_a_comparison_has_what_shell_commands_changed(ledger, call):
    found = call("diff", "a", "b")
    assert found["changes"] == call("changes", "b", "--against", "a")
    left, right = found["figures"].values()
    assert (left["files"], left["files_complete"]) == (["ledger/split.py"], True)
    assert right["files"] == ["README.md", "ledger/split.py"]
    assert [row["figures"] for row in call("diff", "b", "--rank", "files")] == [left, right]
    text = call("diff", "a", "b", plain=True)
    assert "── M README.md  +1 −1\n1   - 把账单平分。\n  1 + 把账单{+按分+}平分。\n" in text
    one = call("diff", "a", "b", "--file", "split.py", plain=True)
    assert "  5 +     return {+divmod+}(" in one
    assert "README" not in one


def test_a_file_that_both_sides_made_alike_does_not_differ(played, call):
    a = played.turn(played.turn(played.start(), {}), {"x.txt": "x\n"})
    put(played.project, {"x.txt": None})
    played.turn(played.fork(a, "session-b", 2), {"x.txt": "x\n"})
    assert "No file differs." in call("diff", "a", "b", "--file", "x.txt", plain=True)
    write = "write", {"file_path": "y.txt", "content": "y\n"}, "Created file\n</content>"
    for name in ("c", "d"):
        a.fork(name, 3).turn(name, calls=[write]).write(played.home.places.home)
    assert call("diff", "c", "d")["changes"] == {"files": [], "complete": True}


def test_a_session_below_the_top_names_a_file_once(played, call):
    git(played.project, "init", "--quiet")
    put(played.project, {"app/x.py": "b\n"})
    edit = "edit", {"file_path": "x.py", "old_string": "a", "new_string": "b"}
    log = Log(cwd=played.project / "app").turn("one").turn("two", calls=[edit])
    for each in (log, log.fork("session-b", 2).turn("other")):
        each.write(played.home.places.home)
    for name in ("x.py", "app/x.py", played.project / "app/x.py"):
        found = call("diff", "b", "a", "--file", name)
        assert (found["file"], len(found["right"])) == ("app/x.py", 1)
        assert "@@ -1,1 +1,1 @@\n-a\n+b\n" in found["changes"]["patch"]


async def test_the_screen_compares_the_files_and_leads_to_their_turns(ledger):
    async with visit(ledger.home, "b", (130, 40)) as user:
        await user.press("c")
        await user.see("The two differ in 2 files", "── M ledger/split.py  +1 −1")
        assert re.search(r"5 - +return round\(.*│5 \+ +return divmod\(", user.text)
        await user.press("f")
        await user.see("> M README.md", "+ Turn 4")
        await user.press("j", "t")
        await user.choose("- Turn 3")
        await user.at("3 Turn 3")
        assert user.app.screen.state.current == "session-a"


async def test_turns_are_still_compared_when_the_checkpoints_are_damaged(ledger):
    shutil.rmtree(ledger.store.path / "git" / "objects")
    async with visit(ledger.home, "b", (130, 40)) as user:
        await user.press("c")
        await user.see("are damaged", "+ Turn 4")


def test_an_export_has_the_final_diff_and_no_secret(played, call, tmp_path):
    put(played.project, before := {"a.py": "x = 1\n", "old.bin": b"\0\1"})
    hostile = "```\n</pre><script>\x1b[2J\n"
    log = played.turn(played.start(), {"a.py": "x = 2\n", "<b>.md": hostile, ".env": "K=hunter2"})
    played.turn(log, {"old.bin": b"\0\2", "odd.txt": b"\xff\r\n"})
    assert "changes" not in call("export", "a")
    assert "Final diff" not in call("export", "a", plain=True)
    md, html = (call("export", "a", "--diff", "--format", f, plain=True) for f in ("md", "html"))
    assert "## Final diff" in md
    assert "\n-x = 1\n+x = 2\n```" in md
    assert "````diff\n" in md
    assert '<span class="added">+x = 2\n</span>' in html
    assert not re.search("<script|<b>.md", html)
    for text in (md, html):
        assert "A binary file of 2 → 2 bytes" in text
        assert "Not recorded, as ignored, secret" in text
        assert not re.search("hunter2|\x1b", text)
    changes = call("export", "a", "--diff")["changes"]
    assert changes["files"] == call("changes", "a")["files"]
    put(copy := tmp_path / "copy", before)
    git(copy, "apply", given=os.fsencode(changes["patch"]))
    assert files_in(copy) == {k: v for k, v in files_in(played.project).items() if k != ".env"}


def test_a_secret_that_an_unrecorded_turn_edited_is_not_read_for_the_diff(played, call):
    put(played.project, {".env": "K=hunter2\nDEBUG=1\n"})
    edit = "edit", {"file_path": ".env", "old_string": "DEBUG=0", "new_string": "DEBUG=1"}
    played.start().turn("Debug.", calls=[edit]).write(played.home.places.home)
    text = call("export", "a", "--diff", plain=True)
    assert "No change is known." in text
    assert "hunter2" not in text


async def test_the_screen_exports_the_diff(ledger):
    async with visit(ledger.home, "b") as user:
        await user.press("S")
        await user.see("with its final diff")
        await user.press("G", "k", "enter")
        await user.see("Save as")
        await user.press("enter")
        await user.see("Wrote")
    assert "+    return divmod(" in (ledger.project / "session-b.md").read_text()


def test_the_list_and_the_patch_on_a_terminal(played, call, terminal):
    put(played.project, {"a.py": "x = round(1)\n"})
    long = "很长/" * 20 + "name.txt"
    played.turn(played.start(), {"a.py": "x = floor(1)\n", long: "\x1b[2J\n", "b.bin": b"\0"})
    assert f"A {long}  +1\n" in call("changes", "a", plain=True)
    *rows, total = terminal(40, "changes", "a").splitlines()
    assert total == "3 files · +2 −1"
    assert rows[1] == "A b.bin"
    assert re.fullmatch(r"A …\S+/name.txt +\+1", rows[2])
    assert len({cell_len(row.partition("+")[0]) for row in rows if "+" in row}) == 1
    assert max(map(cell_len, rows)) <= 40
    patch = terminal(80, "changes", "a", "--patch", colour=True)
    assert "\x1b[7;32mfloor" in patch
    assert "A binary file" in patch
    assert not re.search(r"\x1b\[2J|GIT binary", patch)


def test_the_part_of_a_shared_turn_that_one_side_cut_is_a_difference(played, call):
    log = played.start().turn("one", calls=[("read", {"file_path": "x.txt"})], steer="also")
    del log.events[-2:]
    log.call("write", {"file_path": "x.txt", "content": "x\n"}, "Created file\n</content>")
    log.add("step/end", {"turn": 1, "step": log.step})
    log.add("turn/end", {"turn": 1, "reason": {"kind": "completed"}})
    log.turn("two").turn("again", cutting="also").write(played.home.places.home)
    assert call("changes", "a", "--against", "a@2")["files"] == [
        {"path": "x.txt", "status": "deleted", "added": 0, "removed": 1}
    ]
