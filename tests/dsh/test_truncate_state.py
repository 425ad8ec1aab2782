"""What the dropped turns set goes back with them, or the plan says that it does not."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from dsh_tui.demo.model import Answer
from tests.support.acting import LAST_JOB, bash, do, job, results

GOAL = ("create_goal", {"objective": "paint", "max_goal_rounds": 1})
TEA = ("schedule_create", {"title": "Tea", "prompt": "Tea", "after_seconds": 6000})


@pytest.fixture(params=["private", "connected"])
def anywhere(request, cart):
    """The cart, run by either kind of host. Afterwards its log must resume in a stock DSH."""
    with cart.stock() if request.param == "connected" else contextlib.nullcontext():
        if request.param == "connected":
            cart.cli("connect")
        yield cart
    cart.cli("disconnect")
    cart.resume(cart.id)


def truncate(world, turn, text):
    world.at_rest()
    world.cli("truncate", world.id, "--turn", turn, "--text", text, "--yes")
    return results(world.requests[-1])


def notes(world, turn):
    return " ".join(world.cli("truncate", world.id, "--turn", turn, "--dry-run")["notes"])


def command(world, line):
    return world.cli("send", world.id, "--text", line)["reply"]


def test_the_directory_the_modes_and_the_model_go_back(anywhere):
    cart = anywhere
    (cart.project / "shed").mkdir()
    cart.send(cart.id, "four")
    before = cart.requests[-1]
    command(cart, "/plan")
    command(cart, "/permission danger-full-access")
    other = next(each["model"] for each in cart.cli("models") if not each["default"])
    moving = do(("working_directory", {"cd": "shed"}))
    cart.cli("send", cart.id, "--text", moving, "--model", other)

    truncate(cart, 4, "write new.py")
    after = cart.requests[-1]
    assert [path.parent for path in cart.project.rglob("new.py")] == [cart.project]
    assert (after.body["system"], after.texts("system")) == (before.body["system"], [])
    assert after.body["model"] == before.body["model"]
    assert "preset workspace-write" in command(cart, "/permission")


def test_permissions_that_were_narrowed_stay_narrow(cart):
    command(cart, "/permission read-only")
    truncate(cart, 2, "two")
    assert "preset read-only" in command(cart, "/permission")


def test_a_goal_goes_or_is_as_it_was(anywhere):
    cart = anywhere
    cart.send(cart.id, do(GOAL))
    assert "paint" in truncate(cart, 4, do(GOAL))[-1]
    cart.at_rest()
    cart.send(cart.id, "later")
    turn, was = cart.session(cart.id).turns[-1].number, command(cart, "/goal").splitlines()[1:4]
    command(cart, "/goal clear")
    truncate(cart, turn, "later again")
    assert command(cart, "/goal").splitlines()[1:4] == was
    truncate(cart, 3, "three")
    assert "No goal" in command(cart, "/goal")


def test_jobs_of_the_dropped_turns_end_and_earlier_ones_go_on(anywhere):
    cart = anywhere
    cart.send(cart.id, do(job(cart.project / "kept")))
    cart.send(cart.id, do(bash("sleep 600", run_in_background=True)))
    assert "These background jobs are ended: “sleep 600”." in notes(cart, 5)

    cart.cli("truncate", cart.id, "--turn", 5, "--text", do(("job_list", {})), "--yes")
    [listed] = results(cart.requests[-1])[-1].splitlines()
    assert "running" in listed
    (cart.project / "kept").touch()
    cart.until(lambda: "finished" in cart.requests[-1].prompts[-1])
    assert "sleep 600" not in json.dumps(cart.requests[-1].messages)
    cart.at_rest()


def test_a_subagent_of_the_dropped_turns_is_stopped(anywhere):
    cart = anywhere
    task = {"description": "Dig", "prompt": do(bash("sleep 600")), "run_in_background": True}
    cart.send(cart.id, do(("subagent", task)))
    cart.until(lambda: any("sleep 600" in request.prompts[0] for request in cart.requests))
    assert "These subagents are stopped: “Dig”." in notes(cart, 4)
    cart.cli("truncate", cart.id, "--turn", 4, "--text", "four", "--yes")
    cart.at_rest()
    cart.send(cart.id, "five")
    assert cart.requests[-1].prompts[3:] == ["four", "five"]


def test_a_reminder_is_deleted_by_the_dsh_that_keeps_it(cart):
    with cart.stock() as dsh:
        dsh.say(cart.id, do(("schedule_create", TEA[1] | {"title": "Milk"})))
        dsh.say(cart.id, do(TEA))
    assert "These reminders stay, since only your own DSH can delete them: “Tea”." in notes(cart, 5)
    with cart.stock():
        cart.cli("connect")
        assert "These reminders are deleted: “Tea”." in notes(cart, 5)
        left = truncate(cart, 5, do(("schedule_list", {})))[-1]
        assert [each["title"] for each in json.loads(left)] == ["Milk"]
        cart.send(cart.id, do(("schedule_delete", {"id": json.loads(left)[0]["id"]})))
        assert "changed or deleted stay so" in notes(cart, "last")


@pytest.mark.parametrize("action", [["branch"], ["truncate", "--yes"]])
def test_a_goal_that_a_person_set_can_be_changed_and_run_again(world, action):
    script = world.model.script

    def finishing(request):
        """Complete a goal in its first round."""
        if "tools" not in request.body or "<goal_round>" not in request.prompts[-1]:
            return script(request)
        world.requests.append(request)
        if request.step == 0:
            return Answer(calls=[("get_goal", {})])
        goal = json.loads(results(request)[-1])["goal"]
        done = {"goal_id": goal["id"], "revision": goal["revision"], "action": "complete"}
        return Answer(calls=[("update_goal", done)])

    world.model.script = finishing
    world.id = world.cli("new", "--text", "/goal paint the fence")["session"]
    world.at_rest()
    world.id = world.cli(*action, world.id, "--turn", 1, "--text", "/goal mow")["session"]
    assert "fence" not in json.dumps(world.requests[-1].messages)
    assert "Objective: mow" in command(world, "/goal")

    world.id = world.cli(*action, world.id, "--turn", "last", "--text", "/gaol rest")["session"]
    assert (world.requests[-1].prompts, world.drafts()) == (["/gaol rest"], [])
    assert "No goal" in command(world, "/goal")
    world.resume(world.id)


def test_a_branch_leaves_its_sources_reminder_alone(cart):
    with cart.stock() as dsh:
        cart.cli("connect")
        dsh.say(cart.id, do(TEA))
        dsh.say(cart.id, "five")
        cart.id = cart.cli("branch", cart.id, "--turn", 5)["session"]
        assert "reminders" not in notes(cart, 4)


@pytest.mark.parametrize("meanwhile", ["narrows", "prompts"])
def test_what_the_web_page_does_while_jobs_are_ended_counts(cart, meanwhile):
    # It is slow to end, and says when it is asked to.
    lingering = "trap 'touch ending' TERM; touch began; until [ -e gate ]; do sleep 0.05; done"
    with cart.stock() as dsh, ThreadPoolExecutor() as pool:
        cart.cli("connect")
        dsh.command(cart.id, "/permission danger-full-access")
        dsh.say(cart.id, do(bash(lingering, run_in_background=True)))
        cart.until((cart.project / "began").exists)
        cutting = pool.submit(
            cart.run_json, "truncate", cart.id, "--turn", 2, "--text", "2", "--yes"
        )
        cart.until((cart.project / "ending").exists)
        if meanwhile == "narrows":
            dsh.command(cart.id, "/permission read-only")
        else:
            dsh.submit(cart.id, "five")
            dsh.submit(cart.id, "six")
        (cart.project / "gate").touch()
        if meanwhile == "narrows":
            assert cutting.result()["reply"] == "Re: 2"
            assert "preset read-only" in command(cart, "/permission")
        else:
            assert cutting.result()["error"]["code"] == "stale"
            cart.until(lambda: cart.has_answered(cart.id, "six"))
            assert cart.requests[-1].prompts[-2:] == ["five", "six"]


def test_the_output_of_a_job_of_a_kept_turn_stays(cart):
    cart.send(cart.id, do(job(cart.project / "gate")))
    (cart.project / "gate").touch()
    cart.at_rest()
    cart.send(cart.id, "typo")
    assert truncate(cart, "last", do(("job_output", {"job_id": LAST_JOB})))[-1].startswith("built")


def test_an_earlier_subagent_that_the_dropped_turns_set_to_work_is_stopped(cart):
    cart.send(cart.id, do(("subagent", {"description": "Dig", "prompt": "dig"})))
    cart.at_rest()
    [child] = [each["id"] for each in cart.cli("list", "--all") if each["id"] != cart.id]
    more = {"agent_id": child, "message": do(bash("touch began; sleep 600"))}
    cart.send(cart.id, do(("send_message", more)))
    cart.until((cart.project / "began").exists)
    assert "These subagents are stopped: “Dig”." in notes(cart, "last")
    cart.cli("truncate", cart.id, "--turn", "last", "--text", "rest", "--yes")
    cart.at_rest()
    assert cart.requests[-1].prompts[-1] == "rest"


def test_a_rerun_and_its_replay_are_in_plan_mode_where_that_was_asked_for(cart):
    def planning():
        prompts = ([each.body["system"], *each.texts("system")][-1] for each in cart.requests)
        return ["You are in plan mode" in str(each) for each in prompts]

    command(cart, "/plan design it")
    command(cart, "/plan off")
    cart.send(cart.id, "build it")
    assert planning() == [True, False]
    cart.requests.clear()
    cart.cli("branch", cart.id, "--turn", 3, "--replay")
    cart.cli("truncate", cart.id, "--turn", 3, "--text", "/plan rethink", "--yes")
    assert planning() == [False, True, False, True]
    assert "rethink" in cart.requests[-1].prompts
