"""Reruns start on the files that their history describes, as real DSH's tools find them."""

from tests.support.acting import bash, do, results
from tests.support.projects import commit_all, files_in, put


def fix(how):
    edit = {"file_path": "split.py", "old_string": "floor", "new_string": how}
    return do(("read", {"file_path": "split.py"}), ("edit", edit), bash(f"touch {how}.log; ls"))


def test_three_attempts_at_a_turn_each_start_clean_and_the_good_one_goes_on(world):
    put(world.project, {"split.py": "share = floor(total)\n", "notes.md": "one\n"})
    commit_all(world.project)
    first = world.cli("new", "--text", do(bash("echo plan > PLAN")))["session"]
    assert world.cli("send", first, "--text", fix("round"))["moved"] == []
    put(world.project, {"notes.md": "one\nmine\n"})

    second = world.cli("branch", first, "--turn", 2, "--text", fix("ceil"))
    assert second["moved"] == ["round.log", "split.py"]
    assert results(world.requests[-1])[-1].split() == [
        *("AGENTS.md", "PLAN", "ceil.log", "notes.md", "split.py")
    ]
    third = world.cli("truncate", first, "--turn", 2, "--text", fix("spread"), "--yes")
    assert third["moved"] == ["ceil.log", "split.py"]
    assert (world.project / "split.py").read_text() == "share = spread(total)\n"

    assert world.cli("send", second["session"], "--text", "/help")["moved"] == []
    assert world.cli("send", second["session"], "--text", "x", "--dry-run")["moved"] == [
        *("ceil.log", "split.py", "spread.log")
    ]
    assert world.send(second["session"], do(bash("cat split.py notes.md")))[-1].splitlines() == [
        *("share = ceil(total)", "one", "mine")
    ]
    assert world.cli("changes", second["session"]) == {
        "files": [
            {"path": "PLAN", "status": "added", "added": 1, "removed": 0},
            {"path": "ceil.log", "status": "added", "added": 0, "removed": 0},
            {"path": "split.py", "status": "modified", "added": 1, "removed": 1},
        ],
        "complete": True,
    }
    now = files_in(world.project)
    assert world.cli("checkout", f"{first}@2")["moved"] == ["ceil.log", "round.log", "split.py"]
    world.cli("checkout", "--undo")
    assert files_in(world.project) == now
    assert not world.problems()
    world.resume(first, second["session"])


def test_a_run_that_keeps_the_files_tells_the_model_once_which_differ(world):
    first = world.cli("new", "--text", do(bash("echo one > a.txt")))["session"]
    kept = world.cli("branch", first, "--turn", 1, "--text", "again", "--files", "keep")
    assert kept["moved"] == []
    assert world.cli("send", kept["session"], "--text", "more")["moved"] == []
    assert (world.project / "a.txt").exists()
    request = world.resume(kept["session"])
    assert str(request.messages).count("rely on them:\\n- a.txt") == 1
    assert [turn.preview for turn in world.session(kept["session"]).turns][:2] == ["again", "more"]


def test_a_session_that_was_never_recorded_is_moved_from_its_log(world):
    put(world.project, {"split.py": "one\r\nshare = floor(total)\r\nlast"})
    before = files_in(world.project)
    with world.stock() as dsh:
        session = dsh.create()
        dsh.say(session, "write new/cart.py")
        dsh.say(session, fix("round"))
    after = files_in(world.project)
    assert world.cli("changes", session, "--turn", 2) == {
        "files": [{"path": "split.py", "status": "modified", "added": 1, "removed": 1}],
        "complete": False,
    }
    result = world.cli("checkout", f"{session}@1", "--before")
    assert result["moved"] == ["new/cart.py", "split.py"]
    assert "Partial: what shell commands changed in turn 2 was not recorded." in result["notes"]
    assert files_in(world.project) == before | {"round.log": after["round.log"]}
    assert not (world.project / "new").exists()
    assert world.cli("send", session, "--text", "go on")["moved"] == result["moved"]
    assert files_in(world.project) == after
