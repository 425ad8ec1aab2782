"""What is left of deleted sessions is listed and removed, and nothing else is."""

import fcntl
import json
import shutil

import pytest

from dsh_tui.actions.doctor import leftovers
from dsh_tui.actions.run.children import child_of
from dsh_tui.errors import UserError
from dsh_tui.model.origins import Origin
from dsh_tui.userdata.drafts import Draft, for_new_session, for_prompt, for_reply, for_session
from dsh_tui.userdata.places import digest
from tests.support.logs import Log
from tests.support.terminal import at_a_terminal

EVERYTHING = ["draft"] * 3 + ["hidden", "label", "label", "note", "requests", "rewrites"]


def annotate(home, call, name, *more, text="secret"):
    """Store one of each kind about a session and its last turn."""
    turn = call("show", name, *more)["turns"][-1]
    call("rewrite", name, "--turn", "last", "--text", text, *more)
    call("label", name, text, *more)
    call("label", name, text, "--turn", "last", *more)
    call("hide", name, *more)
    home.notes.put(name, "source", Origin("edit", "dsh-tui", text, text))
    reply, prompt = turn["replies"][0]["id"], turn["prompts"][0]["id"]
    for target in (for_session(name), for_reply(name, reply), for_prompt(prompt)):
        home.drafts.save(Draft(target, text))
    (home.places.ours / "sent").mkdir(exist_ok=True)
    (home.places.ours / "sent" / f"{digest(name)}.jsonl").write_text(text)


def stored(home):
    paths = [*home.places.ours.rglob("*.json*"), *home.drafts.directory.rglob("*.json")]
    return {path: path.read_text() for path in paths}


def kinds(result):
    return sorted(each["kind"] for each in result["leftovers"])


@pytest.fixture
def log(home, opened_home, call):
    """The path of the session "gone", about which all is stored, as it is about "kept"."""
    Log("kept").turns("one").write(home)
    path = Log("gone").turns("two").write(home)
    annotate(opened_home, call, "kept", text="wanted")
    opened_home.drafts.save(Draft(for_new_session("/p"), "wanted"))
    annotate(opened_home, call, "gone")
    return path


def test_doctor_lists_what_forget_removes(log, opened_home, call):
    assert call("doctor")["leftovers"] == []
    shutil.rmtree(log.parent)
    before = stored(opened_home)

    listed = call("doctor")
    assert (kinds(listed), listed["problems"]) == (EVERYTHING, [])
    assert {each["session"] for each in listed["leftovers"]} == {"gone", None}
    assert "`dsh-tui forget` removes them." in call("doctor", plain=True)
    assert call("forget", "--dry-run")["leftovers"] == listed["leftovers"]
    assert call("forget", status=1)["error"]["code"] == "confirmation-needed"
    assert stored(opened_home) == before

    assert call("forget", "--yes")["leftovers"] == listed["leftovers"]
    after = "".join(stored(opened_home).values())
    assert "secret" not in after
    assert "gone" not in after
    assert after.count("wanted") == "".join(before.values()).count("wanted")
    assert opened_home.hidden.all() == {"kept"}
    assert call("forget", plain=True) == "There is nothing to remove.\n"


def cut_short(log):
    log.write_bytes(log.read_bytes()[:20])


def being_mended(log):
    log.rename(log.with_suffix(".bak"))


def renamed(log):
    log.parent.rename(log.parent.with_name("other"))


def misplaced(log):
    log.rename(log.parents[1] / log.name)


def linked_to_nowhere(log):
    log.unlink()
    log.symlink_to(log.parents[3] / "unmounted")


@pytest.mark.parametrize("harm", [cut_short, renamed, misplaced, linked_to_nowhere, being_mended])
def test_a_log_that_is_only_out_of_order_is_not_deleted(log, call, harm):
    harm(log)
    assert call("forget", "--yes")["leftovers"] == []


def test_a_lock_counts_only_while_it_is_held(log, call):
    log.unlink()
    with log.with_name("session.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert call("forget", "--dry-run")["leftovers"] == []
    assert kinds(call("forget", "--dry-run")) == EVERYTHING


def patch(directory, text):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "cordis.patch.yml").write_text(text)


def root_row(root):
    return f"- {{id: session-persistence-jsonl, config: {{root: {root}}}}}"


@pytest.mark.parametrize(
    "hide",
    [
        lambda home: shutil.rmtree(home / "sessions"),
        lambda home: shutil.rmtree(home / "sessions/--p--"),
        lambda home: (home / "sessions/--q--").symlink_to(home / "unmounted"),
        lambda home: (home / "sessions/.segments").mkdir(),
        lambda home: patch(home, "- insert: [{id: session-persistence-sqlite}]"),
        lambda home: patch(home, root_row("!!js root")),
        lambda home: patch(home / "profiles/desktop", root_row("!!js root")),
        lambda home: patch(home / "profiles/desktop", root_row(home / "unmounted")),
    ],
)
def test_nothing_is_removed_while_some_sessions_cannot_be_seen(log, home, opened_home, call, hide):
    shutil.rmtree(log.parent)
    hide(home)
    before = stored(opened_home)
    error = call("forget", "--yes", status=1)["error"]
    assert (error["code"], stored(opened_home)) == ("cannot-tell", before)


def test_a_session_in_another_root_is_not_deleted(log, home, opened_home, call, tmp_path):
    Log("far").turns("three").write(tmp_path / "disk")
    root = tmp_path / "disk/sessions"
    annotate(opened_home, call, "far", "--sessions", root)
    shutil.rmtree(opened_home.places.cache)
    assert call("forget", "--yes")["leftovers"] == []
    assert call("forget", "--yes", "--sessions", root)["leftovers"] == []

    root.rename(tmp_path / "unmounted")
    report = call("doctor")
    assert (report["leftovers"], str(root) in report["doubt"]) == ([], True)
    [record] = opened_home.places.state.glob("roots/*/*")
    assert str(record) in report["doubt"]
    record.unlink()
    assert kinds(call("forget", "--yes")) == EVERYTHING


def test_a_root_is_known_from_a_profile_or_from_having_been_read(log, home, call, tmp_path):
    (project := tmp_path / "disk/--p--").mkdir(parents=True)
    log.parent.rename(project / "gone")
    patch(home / "profiles/desktop", root_row(project.parent))
    assert call("forget", "--yes")["leftovers"] == []
    shutil.rmtree(home / "profiles")
    call("list", "--sessions", project.parent)
    assert call("forget", "--yes")["leftovers"] == []


def test_a_copy_of_the_home_keeps_only_the_rewrites_that_it_shares(log, home, call, tmp_path):
    call("list", "--home", shutil.copytree(home, tmp_path / "copy"))
    shutil.rmtree(log.parent)
    assert kinds(call("forget", "--dry-run")) == EVERYTHING
    call("settings", "rewrites.directory", tmp_path / "shared")
    assert "rewrites" not in kinds(call("forget", "--dry-run"))


def test_what_a_fork_shares_goes_with_its_last_session(home, opened_home, call):
    source = Log("source").turns("one")
    path, fork = source.write(home), source.fork("fork", before=2).turns("two").write(home)
    annotate(opened_home, call, "source")
    shutil.rmtree(path.parent)
    assert len(call("forget", "--yes")["leftovers"]) == len(EVERYTHING) - 2
    assert [each["turn"] for each in call("labels", "fork")] == [1]

    cut_short(fork)
    result = call("forget", "--yes")
    assert (result["leftovers"], "damaged session fork" in result["doubt"]) == ([], True)
    shutil.rmtree(fork.parent)
    assert kinds(call("forget", "--yes")) == ["draft", "label"]


def test_a_subagent_keeps_the_rewrites_of_its_parent(log, home, call):
    Log("sub", origin="subagent", parentSession="gone").turns("task").write(home)
    shutil.rmtree(log.parent)
    assert "rewrites" not in kinds(call("forget", "--yes"))


def test_a_file_from_a_newer_release_is_left(log, opened_home, call):
    shutil.rmtree(log.parent)
    note = opened_home.notes.directory / f"{digest('gone')}.json"
    note.write_text(json.dumps({"version": 2, "session": "gone"}))
    assert "note" not in kinds(call("forget", "--yes"))
    assert note.exists()


async def test_a_child_that_is_being_made_is_not_deleted(cart):
    home = cart.open_home()
    conversation, source = home.named(cart.id)
    async with child_of(home, conversation, source, 0, Origin("edit")):
        with pytest.raises(UserError, match="A branch is being made"):
            leftovers.find(home)
    home.hosts.close()


def test_a_session_that_is_put_back_during_the_question_keeps_its_data(world):
    paths = [Log(name).turns(name).write(world.home) for name in ("a", "b")]
    saved = paths[0].read_bytes()
    for path in paths:
        world.cli("label", path, f"About {path.parent.name}")
        path.unlink()
    with at_a_terminal(world, "forget") as (process, keyboard):
        assert "About a" in keyboard("Remove 2 items for good? [y/N]")
        paths[0].write_bytes(saved)
        keyboard.pause()
        keyboard("", "y\n")
        keyboard("Removed 1 item.")
        assert process.wait() == 0
    assert [each["label"] for each in world.cli("labels")] == ["About a"]


def test_a_real_branch_is_forgotten_and_its_source_goes_on(cart):
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "Mine")
    child = cart.cli("branch", cart.id, "--turn", 2, "--text", "secret")["session"]
    assert cart.cli("forget", "--yes")["leftovers"] == []
    shutil.rmtree(next(cart.home.glob(f"sessions/*/{child}")))
    result = cart.cli("forget", "--yes")
    assert kinds(result) == ["note", "requests", "rewrites"]
    assert not any(child in text or "secret" in text for text in stored(cart.open_home()).values())
    cart.cli("send", cart.id, "--text", "four")
    assert cart.requests[-1].texts("assistant")[0] == "Mine"
