"""Which turns are recorded, and with which of the changes around them."""

import os
import shutil
import subprocess
import sys

from tests.support.acting import bash, job, read
from tests.support.agent import prompt
from tests.support.projects import files_in, put


def in_background(command):
    return bash(command, run_in_background=True)


def test_a_rerun_from_a_steering_prompt_keeps_the_start_of_its_turn(agent):
    waiting = prompt("touch early; until [ -e .cache/go ]; do sleep 0.05; done")
    session = agent.cli("new", "--text", waiting, "--no-wait")["session"]
    agent.world.until((agent.project / "early").exists)
    agent.cli("send", session, "--text", prompt("touch late"), "--steer", "--no-wait")
    put(agent.project, {".cache/go": ""})
    agent.world.at_rest()
    steering = agent.world.session(session).turns[0].prompts[1].id

    child = agent.cli("branch", session, "--message", steering, "--text", prompt("touch other"))
    assert child["moved"] == ["late"]
    assert agent.changed(child["session"]) == ["early", "other"]
    cut = agent.cli("truncate", session, "--message", steering, "--text", "no", "--yes")
    assert cut["moved"] == ["other"]
    assert agent.changed(session) == ["early"]


def test_a_job_counts_with_its_turn_and_holds_a_branch_back_until_it_ends(agent):
    late = "until [ -e .cache/go ]; do sleep 0.05; done; echo built > built"
    session = agent.new("touch begun", in_background(late))
    message = agent.refusal("files-unsafe", "branch", session, "--turn", 1, "--files", "overwrite")
    assert "background job" in message
    assert not agent.cli("changes", session)["complete"]
    put(agent.project, {".cache/go": ""})
    agent.world.until(lambda: len(agent.world.session(session).turns) == 2)
    agent.until_jobs_end()
    assert agent.changed(session, "--turn", 1) == ["begun", "built"]
    assert agent.rewind(session)["moved"] == ["begun", "built"]


def test_a_truncation_ends_the_job_first_and_then_undoes_what_it_wrote(agent):
    writing = (
        "until [ -e .cache/go ]; do sleep 0.05; done; while echo x >> out; do sleep 0.05; done"
    )
    session = agent.new(in_background(writing))
    put(agent.project, {".cache/go": ""})
    agent.world.until((agent.project / "out").exists)
    result = agent.cli("truncate", session, "--turn", 1, "--text", "calm", "--yes", "--no-send")
    assert (result["moved"], result["accepted"]) == (["out"], False)
    assert sorted(files_in(agent.project)) == [".cache/go"]
    assert agent.cli("send", session)["reply"] == "Re: calm"


def test_the_plan_of_a_truncation_names_what_a_job_has_written_since_its_turn(agent):
    writing = "until [ -e .cache/go ]; do sleep 0.05; done; touch out; sleep 600"
    session = agent.new(in_background(writing))
    put(agent.project, {".cache/go": ""})
    agent.world.until(lambda: agent.cli("truncate", session, "--turn", 1, "--dry-run")["moved"])
    agent.cli("stop", session)


def test_a_move_that_would_have_to_wait_is_refused_before_anything_is_cut(agent):
    session = agent.new("touch one")
    log = agent.world.log(session)
    with agent.store.locked():
        agent.refusal("locked", "truncate", session, "--turn", 1, "--text", "x", "--yes")
    assert (agent.world.log(session), (agent.project / "one").exists()) == (log, True)


def test_a_goal_on_another_branchs_files_is_warned_of(agent):
    session = agent.new("touch one")
    agent.cli("branch", session, "--turn", 1, "--text", "other")
    assert agent.cli("send", session, "--text", "/plan think")["moved"] == []
    assert "not as this branch left them: one." in agent.said


def test_a_server_of_an_earlier_turn_is_no_obstacle_and_takes_no_blame(agent):
    session = agent.new(job(".cache/go"))
    agent.send(session, "touch two")
    put(agent.project, {"mine": "x"})
    assert agent.cli("branch", session, "--turn", 2, "--text", "again")["moved"] == ["two"]
    agent.cli("stop", session)


def test_a_subagents_work_is_its_parents_with_a_record_and_without(agent):
    task = {
        "description": "Dig",
        "prompt": prompt(("write", {"file_path": "dug.txt", "content": "x"})),
    }
    session = agent.new(("subagent", task))
    agent.world.until((agent.project / "dug.txt").exists)
    agent.until_jobs_end()
    assert agent.changed(session, "--turn", 1) == ["dug.txt"]
    agent.cli("forget", "--files", agent.project, "--yes")
    assert agent.cli("changes", session)["complete"]
    assert agent.rewind(session)["moved"] == ["dug.txt"]


def test_no_file_moves_under_a_run_and_a_stopped_turn_is_recorded(agent):
    first = agent.new("touch one")
    second = agent.cli("new", "--text", prompt("touch two; sleep 60"), "--no-wait")["session"]
    agent.world.until((agent.project / "two").exists)
    arguments = ("checkout", first, "--before", "--files", "overwrite")
    assert "Another run" in agent.refusal("files-unsafe", *arguments)
    assert "Another run" in agent.refusal("files-unsafe", "branch", second, "--turn", 1)
    agent.cli("stop", second)
    assert agent.rewind(second)["moved"] == ["two"]


def test_a_run_that_dsh_refuses_moves_nothing_and_nor_does_a_branch_that_waits(agent):
    session = agent.new("touch one")
    agent.refusal("not-found", "branch", session, "--turn", 1, "--model", "none")
    assert agent.cli("branch", session, "--turn", 1, "--dry-run")["moved"] == ["one"]
    child = agent.cli("branch", session, "--turn", 1, "--text", "later", "--no-send")
    assert (child["moved"], (agent.project / "one").exists()) == ([], True)
    assert agent.cli("send", child["session"])["moved"] == ["one"]


def test_a_conflict_changes_nothing_and_the_users_side_is_in_the_undo(agent):
    put(agent.project, {"a.txt": "one\n"})
    session = agent.new("echo two > a.txt; touch b.txt")
    put(agent.project, {"a.txt": "mine\n"})
    before, log = files_in(agent.project), agent.world.log(session)
    message = agent.refusal("files-unsafe", "truncate", session, "--turn", 1, "--yes")
    assert "conflicts: a.txt." in message
    assert (files_in(agent.project), agent.world.log(session)) == (before, log)
    agent.cli("truncate", session, "--turn", 1, "--text", "x", "--yes", "--files", " Overwrite")
    assert agent.text("a.txt") == "one\n"
    agent.cli("checkout", "--undo")
    assert files_in(agent.project) == before


def test_turns_on_the_page_of_a_connected_dsh_are_recorded_and_it_outlives_the_worker(cart):
    with cart.stock() as dsh:
        dsh.say(cart.id, prompt("touch unseen"))
        assert "dsh-tui connect" in cart.cli("checkout", cart.id, "--before")["notes"][-1]
        assert "dsh-tui connect" not in str(cart.cli("checkout", cart.id)["notes"])
        cart.cli("connect")
        dsh.say(cart.id, prompt("touch seen"))
        put(cart.project, {"mine": "at once"})
        assert cart.cli("branch", cart.id, "--turn", 5, "--text", "x")["moved"] == ["seen"]

        dsh.say(cart.id, prompt(in_background("sleep 600")))
        cart.fails("files-unsafe", "checkout", cart.id, "--before")
        cart.cli("stop", cart.id)
        cart.until(lambda: cart.cli("checkout", cart.id, "--before", "--dry-run")["safe"])

        children = ["pgrep", "-P", str(dsh.pid), "-f", "files.worker"]
        os.kill(int(subprocess.check_output(children)), 9)
        dsh.say(cart.id, prompt("touch after"))
        assert (cart.project / "after").exists()
    assert cart.session(cart.id).turns[-1].outcome == "completed"


def test_recording_can_be_turned_off_and_keeping_the_files_made_the_default(world):
    world.environ["XDG_CONFIG_HOME"] = str(world.root / "config")
    put(world.root, {"config/dsh-turns/config.toml": 'record = false\nfiles = "Keep"\n'})
    session = world.cli("new", "--text", "write a.txt")["session"]
    assert not (world.places.ours / "files").exists()
    assert world.cli("branch", session, "--turn", 1, "--text", "x")["moved"] == []
    again = ("branch", session, "--turn", 1, "--text", "x", "--files", "auto")
    assert world.cli(*again)["moved"] == ["a.txt"]


def test_with_an_old_git_that_is_said_once_and_the_logs_are_used(world):
    # Git's own version is asked for here, and no other work of it.
    (tools := world.root / "bin").mkdir()
    put(tools, {"git": f"#!{sys.executable} -S\nprint('git version 2.20.1')\n"})
    (tools / "git").chmod(0o755)
    (tools / "bwrap").symlink_to(shutil.which("bwrap"))
    world.environ["PATH"] = str(tools)
    put(world.project, {"a.txt": "one\nend\n"})
    editing = prompt(
        read("a.txt"), ("edit", {"file_path": "a.txt", "old_string": "one", "new_string": "two"})
    )
    done = world.run("new", "--text", editing)
    assert b"needs git 2.32" in done.stderr
    session = world.cli("list")[0]["id"]
    done = world.run("branch", session, "--turn", 1, "--text", "x")
    assert b"needs git" not in done.stderr
    assert (world.project / "a.txt").read_text() == "one\nend\n"
    assert world.cli("checkout", "--undo")["moved"] == ["a.txt"]
