"""The ways in which other tools' users have lost work to a rewind. None may happen here."""

import os
import shutil
import signal
import stat

from dsh_tui.checkpoints import snapshot
from tests.support.acting import read
from tests.support.agent import prompt
from tests.support.projects import commit_all, files_in, git, put


def test_a_checkpoint_that_fails_is_marked_and_no_older_one_passes_for_it(agent):
    session = agent.new("echo one > a.txt")
    put(agent.project, {"a.txt": "two days of work\n"})
    objects = agent.store.path / "git/objects"
    objects.rename(aside := objects.with_name("aside"))
    objects.write_text("not a directory")
    assert agent.send(session, "echo two > b.txt")["reply"] == "Done."
    objects.unlink()
    aside.rename(objects)

    assert agent.cli("changes", session, "--turn", 2) == {"files": [], "complete": False}
    result = agent.rewind(session, 2)
    assert result["moved"] == []
    assert "its checkpoint failed" in result["notes"][-1]
    assert agent.text("a.txt") == "two days of work\n"
    agent.send(session, "echo three > c.txt")
    assert agent.changed(session, "--turn", 3) == ["c.txt"]


def test_a_lost_object_is_an_error_and_never_an_absent_file(agent):
    put(agent.project, {"a.txt": "mine\n"})
    session = agent.new("echo edited > a.txt; echo new > b.txt")
    before = files_in(agent.project)
    shutil.rmtree(agent.store.path / "git")
    assert "damaged" in agent.refusal("bad-store", "checkout", session, "--before")
    agent.refusal("bad-store", "branch", session, "--turn", 1)
    assert files_in(agent.project) == before
    agent.cli("branch", session, "--turn", 1, "--text", prompt("touch c"), "--files", "keep")


def test_nothing_is_deleted_that_the_targets_rules_hid(agent):
    put(agent.project, {".gitignore": "data/\nlocal.cfg\n", "data/x": "x", "local.cfg": "mine"})
    put(agent.project, {"notes": "mine"})
    commit_all(agent.project)
    before = files_in(agent.project)
    session = agent.new("echo notes > .gitignore; echo new > new.txt")
    assert agent.rewind(session)["moved"] == [".gitignore", "new.txt"]
    assert files_in(agent.project) == before
    # Nor is a file taken for deleted because the turn began to ignore it.
    assert agent.cli("checkout", session)["moved"] == [".gitignore", "new.txt"]
    assert agent.text("notes") == "mine"


def test_what_no_checkpoint_holds_is_not_touched(agent):
    put(agent.project, {".gitignore": "out/\n"})
    size = snapshot.MAX_FILE + 1
    session = agent.new(f"mkdir out; echo a > out/a; echo b > b; head -c {size} /dev/zero > big")
    put(agent.project, {"out/later": "mine", "untracked": "mine"})
    result = agent.rewind(session)
    assert result["moved"] == ["b"]
    assert result["notes"][-1].endswith(": big.")
    assert sorted(files_in(agent.project)) == [
        ".gitignore",
        "big",
        "out/a",
        "out/later",
        "untracked",
    ]


def test_a_rewind_keeps_another_conversations_work(agent):
    put(agent.project, {"shared": "".join(f"{n}\n" for n in range(20))})
    first = agent.new("sed -i s/^2$/first/ shared; touch first")
    agent.new("sed -i s/^17$/second/ shared; touch second")
    assert agent.rewind(first)["moved"] == ["first", "shared"]
    assert agent.text("shared").split() == [*map(str, range(17)), "second", "18", "19"]
    assert (agent.project / "second").exists()


def test_work_of_another_conversation_during_a_turn_is_asked_about(agent):
    waiting = prompt("touch begun; until [ -e second ]; do sleep 0.05; done")
    first = agent.cli("new", "--text", waiting, "--no-wait")["session"]
    agent.world.until((agent.project / "begun").exists)
    agent.new(("write", {"file_path": "second", "content": "theirs"}))
    agent.world.at_rest()
    message = agent.refusal("files-unsafe", "checkout", first, "--before")
    assert "Perhaps changed by you or by another run: second." in message


def test_what_the_shell_changed_is_seen_and_unrecorded_is_not_unchanged(agent):
    put(agent.project, {"a.txt": "one\n", "b.txt": "two\n"})
    before = files_in(agent.project)
    session = agent.new("sed -i s/one/1/ a.txt; mkdir d; mv b.txt d/")
    assert agent.changed(session) == ["a.txt", "b.txt", "d/b.txt"]
    agent.rewind(session)
    assert files_in(agent.project) == before
    agent.cli("forget", "--files", agent.project, "--yes")
    assert agent.cli("changes", session) == {"files": [], "complete": False}


def test_the_projects_commits_index_and_stash_stay(agent):
    put(agent.project, {"a.txt": "one\n", "staged": "one\n"})
    commit_all(agent.project)
    put(agent.project, {"a.txt": "stashed\n"})
    git(agent.project, "stash")
    session = agent.new("echo two > a.txt")
    git(agent.project, "commit", "--all", "--message", "Two")
    put(agent.project, {"staged": "two\n"})
    git(agent.project, "add", "staged")
    repository = files_in(agent.project / ".git")

    message = agent.refusal("files-unsafe", "branch", session, "--turn", 1, "--text", "again")
    assert "Committed since: a.txt." in message
    assert "--files overwrite" in message
    assert "--files keep" in message
    assert (agent.text("a.txt"), agent.world.drafts()[-1:]) == ("two\n", ["again"])
    assert len(agent.cli("versions", session)) == 1
    agent.cli("branch", session, "--turn", 1, "--text", "again", "--files", "overwrite")
    assert agent.text("a.txt") == "one\n"
    agent.cli("checkout", "--undo")
    assert agent.text("a.txt") == "two\n"
    assert files_in(agent.project / ".git") == repository


def times_in(directory):
    paths = [directory, *directory.rglob("*")]
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_ctime_ns) for path in paths}


def test_recording_only_reads_the_project_and_its_nested_repositories(agent):
    put(agent.project, {"lib/a.txt": "one\n", "empty/b.txt": "one\n", "c.txt": "one\n"})
    commit_all(agent.project / "lib")
    git(agent.project / "empty", "init", "--quiet")
    git(agent.project, "init", "--quiet")
    # An agent can set this, and the recorder is outside its sandbox.
    for repository in (agent.project, agent.project / "lib"):
        git(repository, "config", "core.fsmonitor", f"touch {agent.project}/ran; false")
    before = times_in(agent.project)
    # DSH's own look at the project would run it.
    recorder = snapshot.Snapshotter(agent.store, [])
    with agent.store.locked():
        recorder.take()
    assert times_in(agent.project) == before
    for repository in (agent.project, agent.project / "lib"):
        git(repository, "config", "--unset", "core.fsmonitor")

    nested = times_in(agent.project / "lib/.git")
    session = agent.new("echo two | tee lib/a.txt empty/b.txt lib/new.txt")
    assert agent.rewind(session)["moved"] == ["empty/b.txt", "lib/a.txt", "lib/new.txt"]
    assert agent.text("lib/a.txt") == "one\n"
    assert times_in(agent.project / "lib/.git") == nested


def test_gits_variables_send_nothing_to_another_repository(world, tmp_path):
    put(other := tmp_path / "other", {"theirs": "x"})
    commit_all(other)
    before = files_in(other, but=None)
    names = {"GIT_DIR": ".git", "GIT_WORK_TREE": "", "GIT_INDEX_FILE": ".git/index"}
    names["GIT_OBJECT_DIRECTORY"] = ".git/objects"
    world.environ |= {name: str(other / path) for name, path in names.items()}
    session = world.cli("new", "--text", prompt("echo one > a.txt"))["session"]
    assert world.cli("checkout", session, "--before")["moved"] == ["a.txt"]
    assert files_in(other, but=None) == before


def test_the_home_directory_is_not_recorded_and_that_is_said_once(agent):
    home = agent.world.environ["HOME"]
    agent.cli("new", "--cwd", home, "--text", prompt("true"))
    assert "home directory" in agent.said
    agent.cli("new", "--cwd", home, "--text", prompt("true"))
    assert "home directory" not in agent.said
    projects = agent.cli("doctor")["checkpoints"]["projects"]
    assert home not in [each["project"] for each in projects]


def test_bytes_names_and_modes_come_back_as_they_were(agent):
    odd = {"gbk.txt": "你好\r\n".encode("gbk"), "bom": b"\xef\xbb\xbfa\r\nb\n", "bin": b"\0\xff"}
    put(agent.project, odd | {os.fsdecode(b"caf\xe9\n"): "x", ".gitattributes": "* text=auto\n"})
    (agent.project / "bin").chmod(0o700)
    (agent.project / "link").symlink_to("nowhere")
    before = files_in(agent.project)
    session = agent.new("rm -f ./*; echo x > gbk.txt; mkdir bom; touch bom/x")
    after = files_in(agent.project)
    agent.rewind(session)
    assert files_in(agent.project) == before
    agent.cli("checkout", session)
    assert files_in(agent.project) == after


def test_secrets_and_ignored_files_are_in_no_checkpoint_and_the_store_is_private(agent):
    put(agent.project, {".gitignore": "!.env\nlocal/\n", ".env": "hush 1", "local/x": "hush 2"})
    put(agent.project, {"node_modules/x": "hush 3", "deploy/id_rsa": "hush 4"})
    session = agent.new("echo hush 5 > .env; echo sample > .env.example")
    assert agent.rewind(session)["moved"] == [".env.example"]
    assert agent.text(".env") == "hush 5\n"
    held = agent.store.objects.run("cat-file", "--batch-all-objects", "--batch")
    assert b"sample" in held
    assert b"hush" not in held
    for path in [agent.store.path.parent, *agent.store.path.parent.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_turn_of_file_tools_is_not_blamed_for_the_users_edits_meanwhile(agent):
    session = agent.cli("new", "--text", "slow one", "--no-wait")["session"]
    agent.world.until(
        lambda: agent.world.requests[-1:] and agent.world.requests[-1].prompts == ["slow one"]
    )
    put(agent.project, {"mine": "typed while the model thought"})
    steer = prompt(("write", {"file_path": "theirs", "content": "x"}), read("theirs"))
    agent.cli("send", session, "--text", steer, "--steer", "--no-wait")
    agent.world.gate.set()
    agent.world.at_rest()
    agent.world.gate.clear()
    assert agent.changed(session) == ["theirs"]


def test_a_turn_whose_dsh_is_killed_is_still_recorded(world):
    waiting = prompt("echo one > a.txt; sleep 5")
    session = world.cli("new", "--text", waiting, "--no-wait")["session"]
    world.until((world.project / "a.txt").exists)
    os.kill(world.hosts()[0]["pid"], signal.SIGKILL)
    world.until(lambda: world.cli("changes", session)["complete"])
    assert world.cli("checkout", session, "--before")["moved"] == ["a.txt"]
