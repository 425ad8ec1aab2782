"""What is said about the files that calls changed."""

import pytest

from dsh_tui.model.calls.diffs import counts, diffs_of, unified
from dsh_tui.model.lookup import find_target
from dsh_tui.model.plan import plan_from
from dsh_tui.ui.widgets.transcript.layout import Layout, TurnDisplay
from dsh_tui.views.plan_wording import leftovers
from tests.support.logs import Log, text

PATCH = """*** Begin Patch
*** Add File: new.py
+one
+*** Delete File: quoted.py
*** Update File: old.py
*** Move to: moved.py
@@ def f():
 *** Add File: context.py
-a
+b
*** End of File
*** Delete File: gone.py
*** End Patch"""
PATCHED = ("new.py", "old.py", "moved.py", "gone.py")
UPDATED = "<path>/p/a.txt</path>\n<type>file</type>\n<content>\nUpdated file\n</content>"


def calling(*call, name="a", **data):
    log = Log(name).turn("one", calls=[call])
    last(log, "tool/result")["data"].update(data)
    return log


def last(log, kind):
    return next(event for event in reversed(log.events) if event["type"] == kind)


def plan(log, home):
    session = log.read(home)
    assert not session.faults
    return plan_from(session, find_target(session, "prompt", 1, None))


def shown(log, home, opened_home):
    turn = log.read(home).turns[0]
    return TurnDisplay(turn, opened_home.conversation("a").transcript("a", turn))


def row(what):
    pieces = Layout(what, set(), 80, 40).pieces()
    rows = ("".join(words for words, _ in piece.spans) for piece in pieces)
    return next(each for each in rows if what.body.calls[0].name in each)


@pytest.mark.parametrize("patch", [PATCH, PATCH.replace("\n", " \r\n"), f"\ufeff\n{PATCH}\n\n"])
def test_every_operation_of_a_patch_names_its_files(home, patch):
    assert plan(calling("apply_patch", {"input": patch}), home).files == PATCHED


@pytest.mark.parametrize(
    ("output", "error", "meta", "files", "doubtful"),
    [
        ("Patch stopped after 1 of 3 operations.", False, {}, PATCHED[:1], PATCHED[1:3]),
        ("Halted.", False, {"stopped": True}, (), PATCHED),
        ("Error: disk full", True, {}, (), PATCHED),
        ("Error: Patch rejected before any change (1 problems):", True, {}, (), ()),
    ],
)
def test_a_patch_that_fails_may_have_done_some(home, output, error, meta, files, doubtful):
    found = plan(calling("apply_patch", {"input": PATCH}, output, error, meta=meta), home)
    notes = " ".join(leftovers(found))

    assert (found.files, found.doubtful) == (files, doubtful)
    assert all(path in notes for path in files + doubtful)
    assert bool(notes) == bool(doubtful)


def test_a_patch_that_stopped_is_a_failed_call(home, opened_home):
    log = calling("apply_patch", {"input": PATCH}, "Patch stopped after 1 of 3 operations.")
    what = shown(log, home, opened_home)
    assert what.turn.failed_tools == 1
    assert row(what) == "▸ apply_patch failed new.py, old.py → moved.py, gone.py"


def test_a_patch_in_a_script_counts_and_so_does_the_script(home):
    dispatch = {"name": "apply_patch", "arguments": {"input": PATCH}, "content": text("Success.")}
    found = plan(calling("run_code", {"code": ""}).add("tool/ptc-dispatch", dispatch), home)
    assert (found.files, found.opaque) == (PATCHED, ("run_code",))


@pytest.mark.parametrize(
    "name",
    ["subagent", "subagent_fork", "workflow", "send_message", "mcp__db__dump", "apply_patch"],
)
def test_a_tool_that_is_not_known_to_only_read_is_named(home, name):
    notes = leftovers(plan(calling(name, {}), home))
    assert notes == [f"What calls of {name} changed is not known, and is not undone."]


def test_a_background_job_of_a_kept_turn_is_named(home):
    notes = leftovers(plan(calling("job_output", {}), home))
    assert notes == ["What background jobs changed is not known, and is not undone."]


@pytest.mark.parametrize(
    "call",
    [
        ("read", {"file_path": "a"}),
        ("str_replace_editor", {"command": "view", "path": "a"}),
        ("edit", {"file_path": "a"}, "Error: not found", True),
    ],
)
def test_reading_and_a_refused_edit_change_nothing(home, call):
    assert leftovers(plan(calling(*call), home)) == []


def test_a_write_that_was_cut_short_may_have_happened(home):
    error = {"name": "ToolOutcomeUnknownError", "code": "TOOL_OUTCOME_UNKNOWN"}
    log = calling("write", {"file_path": "a"}, "Interrupted", True, error=error)
    assert plan(log, home).doubtful == ("a",)
    del log.events[last(log, "tool/result")["seq"] :]
    assert plan(log, home).doubtful == ("a",)


def test_a_file_is_named_from_the_directory_that_its_call_ran_in(home):
    write = ("write", {"file_path": "a", "content": "x"})
    log = calling(*write).add("working-directory/change", {"cwd": "/p/shed"})
    assert plan(log.turn("two", calls=[write]), home).files == ("a", "/p/shed/a")


def test_a_deleted_file_is_counted_only_if_the_log_has_its_text(home, opened_home):
    def counted(*diffs):
        log = calling("apply_patch", {"input": PATCH}, meta={"diffs": diffs})
        found = diffs_of(shown(log, home, opened_home).body.calls[0])
        return counts(found, unified(found))

    assert counted({"path": "/p/gone.py", "oldText": "x\ny\n", "newText": ""}) == (3, 3)
    assert counted() is None


def over(new, name="a"):
    hunks = [("l0\nl1\nl2\nl3", f"l0\n{new}\nB\nl3"), ("l9\nl10", "l9\nC")]
    diffs = [{"path": "/p/a.txt", "oldText": old, "newText": text} for old, text in hunks]
    arguments = {"file_path": "a.txt", "content": f"l0\n{new}\nB\nl3\nfar\nl9\nC\n"}
    return calling("write", arguments, UPDATED, name=name, meta={"diffs": diffs})


def test_a_write_over_a_file_shows_only_what_it_changed(home, opened_home, call):
    what = shown(over("A"), home, opened_home)
    diff = " l0\n-l1\n-l2\n+A\n+B\n l3\n@@\n l9\n-l10\n+C"
    opened = Layout(what, {str(what.body.parts.index(what.body.calls[0]))}, 80, 40).pieces()

    assert row(what) == "▸ write +3 −3 a.txt"
    assert [piece.text for piece in opened if piece.kind == "diff"] == [diff]
    assert diff in call("export", "a", plain=True)


def test_two_writes_over_a_file_are_compared_by_what_they_changed(home, call):
    over("A").write(home)
    over("Z", "b").write(home)
    compared = call("diff", "a", "b", "--file", "a.txt", plain=True)
    assert [line.split()[-2:] for line in compared.splitlines() if line[4:5] in ("-", "+")] == [
        ["-", "A"],
        ["+", "Z"],
    ]


def test_a_write_that_logged_no_difference_is_not_called_new(home, opened_home):
    log = calling("write", {"file_path": "a.txt", "content": "x\n"}, UPDATED, meta={"diffs": []})
    assert row(shown(log, home, opened_home)) == "▸ write a.txt"


def test_an_edit_of_every_occurrence_counts_them_all(home, opened_home):
    arguments = {"file_path": "a", "old_string": "x", "new_string": "y", "replace_all": True}
    diffs = [{"path": "/p/a", "oldText": "x\n-\nx", "newText": "y\n-\ny"}]
    assert row(shown(calling("edit", arguments, meta={"diffs": diffs}), home, opened_home)) == (
        "▸ edit +2 −2 a"
    )
