"""Text stays a draft until it is in a log, and a draft runs once."""

import contextlib
import os
import signal
import socket

import pytest

from dsh_tui.actions.run import carry_on
from dsh_tui.errors import UserError
from dsh_tui.userdata.drafts import Draft, for_new_session, for_session
from tests.dsh.test_faults import race
from tests.support.terminal import at_a_terminal


def waiting(world):
    drafts = world.open_home().drafts.unsent([world.session(world.id)])
    return [draft.text for draft in drafts if draft.target == for_session(world.id)]


def steering(world):
    world.cli("send", world.id, "--text", "slow four", "--no-wait")
    world.until(lambda: world.requests)
    world.cli("send", world.id, "--steer", "--text", "left", "--no-wait")


@pytest.mark.parametrize("end", ["host stop", "stop", "kill", "dropped stream"])
def test_a_steer_that_never_ran_waits_as_a_draft(cart, end):
    streams = []
    cart.model.verify_request = lambda stream, _: streams.append(stream) or True
    steering(cart)
    cart.fails("not-found", "send", cart.id, "--steer")
    if end == "kill":
        os.kill(cart.hosts()[0]["pid"], signal.SIGKILL)
    elif end == "dropped stream":
        cart.refuse = 400
        for each in streams:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
    else:
        cart.cli(*(["host", "stop"] if end == "host stop" else ["stop", cart.id]))
    cart.at_rest()
    assert waiting(cart).count("left") == 1

    cart.refuse = None
    while "left" in waiting(cart):
        cart.gate.set()
        cart.cli("send", cart.id)
    assert cart.resume(cart.id).prompts.count("left") == 1


def test_ctrl_c_in_the_command_that_a_steer_joined_keeps_the_steer(cart):
    with at_a_terminal(cart, "send", cart.id, "--text", "slow four") as (process, expect):
        expect("Re: slow four")
        cart.cli("send", cart.id, "--steer", "--text", "left", "--no-wait")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert waiting(cart) == ["left"]


def test_a_steer_that_ran_is_no_draft(cart):
    steering(cart)
    cart.gate.set()
    cart.at_rest()
    assert (waiting(cart), cart.requests[-1].prompts[-1]) == ([], "left")


@pytest.mark.parametrize(
    "action", [["send"], ["branch", "--turn", 2], ["truncate", "--turn", 2, "--yes"]]
)
def test_the_text_of_a_run_that_fails_unwatched_is_a_draft(cart, action):
    cart.id = cart.cli(action[0], cart.id, *action[1:], "--text", "fail now", "--no-wait")[
        "session"
    ]
    cart.at_rest()
    assert waiting(cart) == ["fail now"]

    # Sent again it takes the place of the first try, which is no loss of history.
    result = cart.fails("run-failed", "send", cart.id)
    assert "History was cut" not in result["error"]["message"]
    assert (waiting(cart), cart.requests[-1].prompts.count("fail now")) == (["fail now"], 1)


def test_a_draft_that_is_sent_three_times_at_once_runs_once(cart):
    cart.cli("send", cart.id, "--text", "slow four", "--no-wait")
    cart.open_home().drafts.save(Draft(for_session(cart.id), "left"))
    results = race(cart, *[["send", cart.id, "--steer", "--no-wait"]] * 3)
    assert sum("error" not in result for result in results) == 1
    cart.gate.set()
    cart.at_rest()
    assert (cart.requests[-1].prompts.count("left"), waiting(cart)) == (1, [])

    cart.open_home().drafts.save(Draft(for_new_session(str(cart.project)), "fresh"))
    race(cart, *[["new", "--cwd", cart.project]] * 3)
    assert [request.prompts for request in cart.requests].count(["fresh"]) == 1
    assert (len(cart.cli("list")), cart.drafts()) == (2, [])


async def test_a_draft_that_another_host_has_run_does_not_run_again(cart):
    home, draft = cart.open_home(), Draft(for_session(cart.id), "deploy")
    home.drafts.save(draft)
    opened = home.conversation(cart.id)
    session = opened.session(cart.id)
    cart.cli("send", cart.id, COLOUR="red")
    with contextlib.closing(home.hosts), pytest.raises(UserError, match="sent already"):
        await carry_on.send(home, opened, session, draft)
    assert (len(cart.requests), cart.drafts()) == (1, [])
