"""Where it is not plain whose a file is, or whether it may be recorded."""

import os
import shutil

import pytest

from dsh_tui.checkpoints import recorder
from dsh_tui.checkpoints.project import is_off_limits
from dsh_tui.checkpoints.recorder import Notice
from dsh_tui.model.files.secrets import is_secret
from tests.support.projects import commit_all, files_in, put

REWIND = ("checkout", "session-a", "--before")
SERVER = frozenset({"server"})


def refusal(call):
    return call(*REWIND, status=1)["error"]["message"]


def tell(played, **facts):
    played.recorder.follow(Notice("work", session="session-a", **facts))


def test_what_changes_beside_a_server_is_the_users(played, call, monkeypatch):
    put(played.project, {"app.py": "old"})
    played.turn(played.start(), {"begun": "x"}, leaving=SERVER)
    put(played.project, {"app.py": "mine"})
    tell(played, jobs=SERVER)
    monkeypatch.setattr(recorder, "GAP_SECONDS", 0)
    tell(played, jobs=SERVER)
    put(played.project, {"notes.md": "mine"})
    tell(played)
    result = call(*REWIND)
    assert result["moved"] == ["begun"]
    assert "its jobs were still at work" in result["notes"][-1]


def test_what_a_long_job_may_have_written_before_it_ended_is_asked_about(played, call, monkeypatch):
    played.turn(played.start(), {"begun": "x"}, leaving=SERVER)
    monkeypatch.setattr(recorder, "GAP_SECONDS", 0)
    put(played.project, {"report": "x"})
    tell(played, completed=SERVER)
    assert "by another run: report." in refusal(call)
    assert call(*REWIND, "--files", "overwrite")["moved"] == ["begun", "report"]


def test_a_file_that_came_from_an_ignored_place_is_asked_about_and_a_renamed_one_is_not(
    played, call
):
    put(played.project, {".gitignore": "data/\n", "data/only.csv": "mine", "old": "x"})
    for name in ("data/only.csv", "old"):
        os.utime(played.project / name, (1e9, 1e9))

    def work():
        (played.project / "data/only.csv").rename(played.project / "only.csv")
        (played.project / "old").rename(played.project / "new")

    played.turn(played.start(), work)
    assert "by another run: only.csv." in refusal(call)


def test_a_commit_in_a_nested_repository_is_asked_about(played, call):
    put(played.project, {"api/a": "old"})
    commit_all(played.project / "api")
    played.turn(played.start(), {"api/a": "new"})
    assert call(*REWIND, "--dry-run")["notes"] == ["This moves 1 file: api/a."]
    commit_all(played.project / "api")
    assert "Committed since: api/a." in refusal(call)


def test_what_a_rule_hid_is_not_recorded_once_a_move_has_taken_the_rule(played, call):
    first = played.turn(played.start(), {".gitignore": "local *.py\n"})
    put(played.project, {"local [1].py": "hush"})
    call(*REWIND)
    played.turn(played.fork(first, "session-b", 1), {"other": "plain"})
    held = played.store.objects.run("cat-file", "--batch-all-objects", "--batch")
    assert (b"plain" in held, b"hush" in held) == (True, False)


def test_a_branch_that_ran_beside_another_comes_back_with_it(played, call):
    first = played.turn(played.turn(played.start(), {"base": "x"}), {"a": "x"})
    second = played.turn(played.fork(first, "session-b", 2), {"b": "x"})
    prompt = next(each for each in reversed(second.events) if each["type"] == "user/message")
    played.store.keep(prompt["data"]["id"], {sorted(played.store.keys())[1]: True})
    then = files_in(played.project)
    assert call("checkout", "session-a@1")["moved"] == ["a", "b"]
    call("checkout", "session-b")
    assert files_in(played.project) == then


@pytest.mark.parametrize("again", [{"a": "x"}, {"a": "y"}, {"b": "x"}])
def test_an_undo_takes_back_the_rerun_with_its_move(played, call, again):
    first = played.turn(played.start(), {"a": "x"})
    before = files_in(played.project)
    call(*REWIND)
    played.turn(played.fork(first, "session-b", 1), again)
    after = files_in(played.project)
    played.turn(played.start("session-other"), {"theirs": "x"})
    theirs = {"theirs": files_in(played.project)["theirs"]}
    call("checkout", "--undo")
    assert files_in(played.project) == before | theirs
    call("checkout", "session-b")
    assert files_in(played.project) == after | theirs


def test_changes_that_were_taken_back_by_hand_are_restored_on_request(played, call):
    put(played.project, {"a": "0", "b": "0"})
    played.turn(played.turn(played.start(), {"a": "1", "b": "1"}), {"a": "2", "new": "x"})
    put(played.project, {"a": "0", "b": "mine", "new": None})
    result = call("checkout", "session-a")
    assert (result["moved"], result["notes"][1][-9:]) == ([], ": a, new.")
    assert call("checkout", "session-a", "--files", "overwrite")["moved"] == ["a", "new"]
    assert [(played.project / name).read_text() for name in ("a", "b", "new")] == ["2", "mine", "x"]
    assert call("checkout", "--undo")["moved"] == ["a", "new"]


def test_going_back_to_what_is_committed_is_safe(played, call):
    commit_all(played.project)
    played.turn(played.start(), {"a": "x"})
    commit_all(played.project)
    assert not call(*REWIND, "--dry-run")["safe"]
    call(*REWIND, "--files", "overwrite")
    assert call("checkout", "session-a")["moved"] == ["a"]


def test_a_branchs_changes_leave_out_the_users_edits_between_its_turns(played, call):
    lines = [f"{n}\n" for n in range(30)]

    def change(place, text):
        lines[place] = text
        return {"a": "".join(lines)}

    put(played.project, change(0, "start\n"))
    log = played.turn(played.start(), change(2, "first\n"))
    put(played.project, change(15, "mine\n"))
    played.turn(log, change(28, "second\n"))
    result = call("changes", "session-a", "--patch")
    assert (result["files"][0]["added"], "mine" in result["patch"]) == (2, False)


def test_the_changes_of_a_deleted_branch_are_named(played, call):
    first = played.turn(played.turn(played.start(), {"base": "x"}), {"a": "x"})
    call("checkout", "session-a@1")
    second = played.turn(played.fork(first, "session-b", 2), {"b": "x"})
    shutil.rmtree(second.path(played.home.places.home).parent)
    assert call("checkout", "session-a")["notes"][-1] == "What a deleted branch changed stays: b."


def test_a_branch_in_another_directory_says_that_nothing_is_undone_there(played, call, tmp_path):
    played.turn(played.start(), {"a": "x"})
    shutil.copytree(played.project, copy := tmp_path / "copy")
    plan = call("branch", "session-a", "--turn", 1, "--cwd", copy, "--dry-run")
    assert "is not undone here" in plan["notes"][-1]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_file_keeps_its_owner(played, call):
    put(played.project, {"a": "old"})
    os.chown(played.project / "a", 1234, 1234)
    played.turn(played.start(), {"a": "new"})
    call(*REWIND)
    assert (played.project / "a").stat().st_uid == 1234


def test_which_names_are_secrets_and_which_projects_are_never_recorded(played, tmp_path):
    secrets = [".ENV", "a/.env~", ".env-prod", "id_ed25519_work", ".docker/config.json", ".aws/x"]
    others = [".env.example", "id_rsa.pub", "env.py", ".environment/a", "config.json", "keys.py"]
    assert list(filter(is_secret, secrets + others)) == secrets
    places = played.home.places
    refused = [tmp_path, tmp_path.parent, tmp_path / ".ssh", places.home, places.ours / "files"]
    allowed = [played.project, places.home / "skills"]
    assert [each for each in refused + allowed if is_off_limits(each, places)] == refused
