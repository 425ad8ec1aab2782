"""Hosts, approvals and failures, from the command line on real DSH."""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from dsh_tui.actions.run.prompts import outgoing
from dsh_tui.host.launch import socket_directory
from dsh_tui.host.protocol import Cutting, Job
from dsh_tui.userdata.drafts import Draft, for_session
from tests.support.logs import Log
from tests.support.terminal import at_a_terminal


def runs(world):
    return [run for host in world.cli("host", "status")["hosts"] for run in host["sessions"]]


def test_a_run_goes_on_without_its_command_and_can_be_stopped(cart):
    assert cart.cli("send", cart.id, "--text", "slow four", "--no-wait")["reply"] is None
    cart.until(lambda: cart.requests)
    assert runs(cart) == [{"id": cart.id, "running": True, "waiting": False}]
    cart.fails("busy", "send", cart.id, "--text", "five")

    assert cart.cli("stop", cart.id) == {"session": cart.id}
    assert cart.cli("show", cart.id)["turns"][-1]["outcome"] == "aborted"
    assert cart.resume(cart.id).prompts[-2:] == ["slow four", "again"]
    cart.until(lambda: not list(socket_directory().glob(f"{cart.places.tag}-*")))


def test_the_private_host_changes_only_the_session_that_it_runs(cart):
    def files():
        theirs = (p for p in cart.home.rglob("*") if "dsh-turns" not in p.parts and p.is_file())
        return {path: path.read_bytes() for path in theirs}

    before = files()
    child = cart.cli("branch", cart.id, "--turn", 2, "--text", "two")["session"]
    cart.cli("host", "stop")
    assert {path: data for path, data in files().items() if child not in path.parts} == before


@pytest.mark.parametrize("more", [(), ("--steer",)])
def test_a_person_sees_the_reply_stream_and_ctrl_c_stops_it(cart, more):
    with at_a_terminal(cart, "send", cart.id, "--text", "slow four", *more) as (process, expect):
        expect("Re: slow four")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert cart.cli("show", cart.id)["turns"][-1]["outcome"] == "aborted"


def test_truncate_asks_at_a_terminal(cart):
    command = ("truncate", cart.id, "--turn", 2, "--text", "2")
    with at_a_terminal(cart, *command) as (process, expect):
        question = expect("[y/N]", "\n")
        assert (process.wait(), cart.requests) == (1, [])
    assert "turns 2–3" in question
    assert "This moves 1 file: cart.py" in question
    with at_a_terminal(cart, *command) as (process, expect):
        expect("[y/N]", " Y\n")
        assert process.wait() == 0
    assert cart.requests[0].prompts == ["one", "2"]


def test_approval_is_asked_at_a_terminal_and_rejected_without_one(cart):
    cart.cli("send", cart.id, "--text", "escalate unasked")
    with at_a_terminal(cart, "send", cart.id, "--text", "escalate asked") as (process, expect):
        assert "touch asked" in expect("[y/N]", "y\n")
        assert process.wait() == 0

    assert not (cart.project / "unasked").exists()
    assert (cart.project / "asked").exists()


def test_approval_waits_when_the_terminal_is_lost(cart):
    with at_a_terminal(cart, "send", cart.id, "--text", "escalate x") as (process, expect):
        expect("[y/N]")
        process.send_signal(signal.SIGHUP)
    assert runs(cart) == [{"id": cart.id, "running": True, "waiting": True}]
    cart.cli("stop", cart.id)
    assert not (cart.project / "x").exists()
    assert cart.resume(cart.id).prompts[-2:] == ["escalate x", "again"]


def test_the_models_question_is_answered_at_a_terminal(cart):
    with at_a_terminal(cart, "send", cart.id, "--text", "ask me") as (process, expect):
        expect("2. Blue\r\n  3. Answer in your own words\r\n> ", "2\n")
        assert process.wait() == 0
    assert '"selected":["Blue"]' in cart.cli("show", cart.id)["turns"][-1]["tools"][0]["result"]


def test_a_missing_key_is_found_before_anything_changes(cart):
    before = cart.log(cart.id)
    for command in (["branch"], ["truncate", "--yes"]):
        arguments = (*command, cart.id, "--turn", 2, "--text", "two")
        result = cart.fails("no-api-key", *arguments, DEEPSEEK_API_KEY=None)
        assert "DEEPSEEK_API_KEY" in result["error"]["message"]
        assert "history_changed" not in result

    assert (cart.log(cart.id), len(cart.cli("list")), cart.drafts()) == (before, 1, ["two"])
    assert cart.cli("branch", cart.id, "--turn", 2, "--text", "two")["reply"] == "Re: two"
    assert cart.drafts() == []


def test_a_refused_key_says_so_and_keeps_the_text(cart):
    cart.refuse = 401
    result = cart.fails("run-failed", "branch", cart.id, "--turn", 2, "--text", "two")
    assert "Check the API key" in result["error"]["message"]
    assert cart.drafts() == ["two"]


def test_a_host_that_is_killed_mid_run_is_reported_and_the_session_resumes(cart):
    command = cart.command("truncate", cart.id, "--turn", 2, "--text", "slow 2", "--yes")
    with subprocess.Popen(
        [*command, "--json"], env=cart.environ, stdout=subprocess.PIPE
    ) as process:
        cart.until(lambda: cart.requests)
        os.kill(cart.cli("host", "status")["hosts"][0]["pid"], signal.SIGKILL)
        result = json.load(process.stdout)
    assert "DSH ended unexpectedly" in result["error"]["message"]
    assert (result["history_changed"], result["accepted"]) == (True, True)
    assert cart.drafts() == ["slow 2"]
    assert cart.cli("send", cart.id, "--text", "on")["reply"] == "Re: on"
    assert cart.resume(cart.id).prompts == ["one", "slow 2", "on", "again"]
    cart.until(lambda: not list(socket_directory().glob(f"{cart.places.tag}-*")))


def test_a_host_that_cannot_start_and_a_lost_directory_keep_the_text(cart):
    broken = f"{sys.executable} -c 'exit(\"Error: no such profile\")'"
    arguments = ("branch", cart.id, "--turn", 2, "--text", "two")
    error = cart.fails("host-failed", *arguments, DSH_TURNS_DSH=broken)["error"]
    assert "no such profile" in error["message"]
    cart.fails("no-runtime", *arguments, DSH_TURNS_DSH="/no/such/dsh")

    shutil.rmtree(cart.project)
    cart.project = cart.root
    assert "is gone" in cart.fails("no-directory", *arguments)["error"]["message"]
    assert (cart.drafts(), len(cart.cli("list"))) == (["two"], 1)


def test_the_users_own_dsh_is_preferred(cart):
    own = cart.root / "bin" / "dsh"
    own.parent.mkdir()
    real = shutil.which("dsh", path=os.path.dirname(sys.executable))  # noqa: PTH120
    own.write_text(f'#!/bin/sh\ntouch "{own}.ran"\nexec "{real}" "$@"\n')
    own.chmod(0o755)
    path = os.pathsep.join([real.removesuffix("/dsh"), str(own.parent), os.defpath])

    assert cart.cli("send", cart.id, "--text", "four", PATH=path)["reply"] == "Re: four"
    assert own.with_suffix(".ran").exists()


def test_a_background_job_outlives_its_turn_until_it_is_stopped(cart):
    with cart.stock() as dsh:
        dsh.command(cart.id, "/permission danger-full-access")
        dsh.say(cart.id, "four")
    cart.cli("send", cart.id, "--text", "background sleep 100")
    assert runs(cart) == [{"id": cart.id, "running": False, "waiting": False}]
    assert cart.cli("send", cart.id, "--text", "six")["reply"] == "Re: six"
    cart.cli("stop", cart.id)
    assert runs(cart) == []


def test_a_branch_keeps_a_cut_that_another_plugin_made_inside_the_turn(world):
    log = Log(cwd=world.project).turns("one", "two", "three").turn("deux", cutting="two")
    log.write(world.home)

    child = world.cli("branch", "a", "--turn", 4, "--text", "zwei")["session"]
    assert world.requests[0].prompts == ["one", "zwei"]
    states = [(turn["turn"], turn["state"]) for turn in world.cli("show", child)["turns"]]
    assert states == [(1, "active"), (2, "cut"), (3, "cut"), (5, "active")]
    assert world.resume(child).prompts == ["one", "zwei", "again"]


def test_a_draft_that_reached_the_log_is_not_offered_again(cart):
    home = cart.open_home()
    logged = cart.session(cart.id).turns[-1].prompts[0].id
    home.drafts.save(Draft(for_session(cart.id), "three", sent_as=logged))
    cart.fails("not-found", "send", cart.id)
    assert cart.drafts() == []


def test_stopping_the_host_stops_its_runs_in_good_order(cart):
    command = cart.command("send", cart.id, "--text", "slow four", "--json")
    with subprocess.Popen(command, env=cart.environ, stdout=subprocess.PIPE, text=True) as process:
        cart.until(lambda: cart.requests)
        cart.cli("host", "stop")
        assert '"code": "stopped"' in process.stdout.read()


async def test_a_stop_that_comes_before_the_cut_leaves_history_alone(cart):
    home = cart.open_home()
    prompt = cart.session(cart.id).turns[1].prompts[0].id
    job = Job(cart.id, cut=Cutting(prompt, "m", 3), prompts=[outgoing("2")])
    with contextlib.closing(home.hosts):
        host = await home.hosts.hold()
        started = asyncio.create_task(host.start(job))
        while cart.id not in host.runs:  # noqa: ASYNC110
            await asyncio.sleep(0)
        await host.stop_started()
        assert (await (await started)[1]).reason.kind == "aborted"
    assert (cart.session(cart.id).cuts, cart.requests) == ((), [])


@pytest.mark.parametrize("signalled", [True, False])
def test_the_screen_leaves_with_its_terminal_and_keeps_the_draft(world, signalled):
    Log("a", world.project).turns("one").write(world.home)
    world.environ["DSH_TURNS_DSH"] = "no-such-dsh"
    with at_a_terminal(world, "a") as (process, expect):
        expect("Rewrite", "i")
        expect("Keep draft", "你好")
        expect("你好")
        if signalled:
            process.send_signal(signal.SIGHUP)
    assert (process.returncode, world.drafts()) == (129, ["你好"])
