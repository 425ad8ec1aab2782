"""The store's limits, its expiry, and its format."""

import json
import time

import pytest

from dsh_tui.actions.files.storage import starred_parts
from dsh_tui.checkpoints import snapshot, upkeep
from dsh_tui.checkpoints.project import project_of
from tests.support.logs import noise
from tests.support.projects import commit_all, directories_in, files_in, git, put


@pytest.mark.parametrize(
    ("limit", "said"), [("MAX_FILES", "too many files"), ("MAX_BYTES", "too much")]
)
def test_a_project_over_a_limit_has_no_checkpoint_and_says_why(
    played, call, monkeypatch, limit, said
):
    monkeypatch.setattr(snapshot, limit, 2)
    played.turn(played.start(), {"a": "1", "b": "2", "c": "3"})
    assert call("changes", "session-a") == {"files": [], "complete": False}
    assert said in call("checkout", "session-a", "--before")["notes"][-1]
    assert len(files_in(played.project)) == 3


def test_a_repository_at_the_home_directory_is_no_project(played, tmp_path):
    git(tmp_path, "init", "--quiet")
    (below := played.project / "src").mkdir()
    assert project_of(str(below)) == below
    commit_all(played.project)
    assert project_of(str(below)) == played.project


def test_the_users_own_ignore_rules_hold_and_a_tracked_file_is_never_ignored(
    played, call, tmp_path
):
    put(tmp_path, {".gitconfig": "[core]\nexcludesFile = ~/ignore\n", "ignore": "*.mine\n"})
    put(played.project, {".gitignore": "*.log\n", "kept.log": "old"})
    commit_all(played.project)
    git(played.project, "add", "--force", "kept.log")
    put(played.project, {".git/info/exclude": "*.here\n"})
    log = played.turn(played.start(), dict.fromkeys(["a.mine", "a.here", "a.log", "kept.log"], "x"))
    played.turn(log, {"kept.log": None})
    played.turn(log, {"kept.log": "again"})
    for turn, status in enumerate(["modified", "deleted", "added"], 1):
        (file,) = call("changes", "session-a", "--turn", turn)["files"]
        assert (file["path"], file["status"]) == ("kept.log", status)


def three_branches(played, call):
    """Each has a large file of its own, and the last is on disk."""
    first = played.turn(played.start(), {"base": "x"})
    played.turn(first, {"a": noise(300_000)})
    for name in "bc":
        call("checkout", "session-a@1")
        played.turn(played.fork(first, f"session-{name}", 2), {name: noise(300_000)})
    # Sizes are compared from here on, and packing alone would halve them.
    played.store.objects.run("repack", "-dnq", "--geometric=2")


def recorded(call):
    return [name for name in "abc" if call("changes", f"session-{name}", "--turn", 2)["complete"]]


def test_old_checkpoints_expire_but_not_a_starred_branchs_or_the_last_undos(
    played, call, monkeypatch
):
    three_branches(played, call)
    call("star", "session-a")
    upkeep.expire(played.store, lambda: starred_parts(played.home))
    assert recorded(call) == ["a", "b", "c"]
    size, later = played.store.size(), time.time() + (upkeep.MAX_DAYS + 8) * 86_400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        upkeep.expire(played.store, lambda: starred_parts(played.home))
    assert recorded(call) == ["a", "b"]
    assert played.store.size() < size - 250_000
    assert call("checkout", "--undo")["moved"] == ["b"]
    assert call("checkout", "session-a")["moved"] == ["a", "b"]
    played.turn(played.logs["session-a"], {"more": "x"})
    assert call("changes", "session-a")["complete"]


def test_a_store_that_is_too_large_loses_its_oldest_first(played, call, monkeypatch):
    three_branches(played, call)
    monkeypatch.setattr(upkeep, "MAX_BYTES", played.store.size() - 500_000)
    upkeep.expire(played.store, set)
    assert played.store.size() <= upkeep.MAX_BYTES
    assert recorded(call) == ["b", "c"]


def test_doctor_gives_the_size_and_forget_removes_one_project(played, call):
    played.turn(played.start(), {"a": "x"})
    (project,) = call("doctor")["checkpoints"]["projects"]
    assert project == {"project": str(played.project), "bytes": played.store.size()}
    assert call("forget", "--files", ".", status=1)["error"]["code"] == "confirmation-needed"
    assert not call("forget", "--files", ".", "--dry-run")["removed"]
    assert call("forget", "--files", ".", "--yes")["removed"]
    assert (call("doctor")["checkpoints"]["projects"], list(files_in(played.project))) == (
        [],
        ["a"],
    )
    assert call("forget", "--files", ".", "--yes", status=1)["error"]["code"] == "not-found"
    played.turn(played.logs["session-a"], {"b": "x"})
    assert call("checkout", "session-a", "--before")["moved"] == ["b"]


def test_a_record_of_a_later_format_is_refused_and_left_alone(played, call):
    played.turn(played.start(), {"a": "x"})
    (record,) = played.store.turns.iterdir()
    record.write_text(later := json.dumps(json.loads(record.read_text()) | {"version": 2}))
    error = call("checkout", "session-a", "--before", status=1)["error"]
    assert (error["code"], record.read_text()) == ("bad-store", later)


def test_empty_directories_follow_the_turns_and_the_users_stay(played, call):
    for name in ("uploads", "old/deep", "src/logs"):
        (played.project / name).mkdir(parents=True)
    put(played.project, {"src/a": "x"})
    before = directories_in(played.project)

    def work():
        put(played.project, {"uploads/new": "x", "src/logs/new": "x", "new/file": "x"})
        (played.project / "old/deep").rmdir()
        (played.project / "made/empty").mkdir(parents=True)

    log = played.turn(played.start(), work)
    after = directories_in(played.project)
    call("checkout", "session-a", "--before")
    assert directories_in(played.project) == before
    call("checkout", "--undo")
    assert directories_in(played.project) == after
    played.turn(log, (played.project / "src/alone").mkdir)
    (played.project / "mine").mkdir()
    call("checkout", "session-a@1")
    assert directories_in(played.project).keys() == {*after, played.project / "mine"}


def test_nothing_is_written_through_a_link_or_over_what_is_in_the_way(played, call, tmp_path):
    put(played.project, {"d/a": "old", "b": "old"})
    played.turn(played.start(), {"d/a": None, "b": None})
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (played.project / "d").rmdir()
    (played.project / "d").symlink_to(elsewhere)
    put(played.project, {"b/mine": "x"})
    before = files_in(played.project)
    error = call("checkout", "session-a", "--before", status=1)["error"]
    assert "conflicts: b, d/a." in error["message"]
    result = call("checkout", "session-a", "--before", "--files", "overwrite")
    assert result["notes"] == ["These could not be moved: b, d/a."]
    assert (files_in(played.project), list(elsewhere.iterdir())) == (before, [])
