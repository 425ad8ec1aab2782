"""Truncating from the command line, judged by what real DSH sends the model."""

import pytest

from tests.support.world import AGENTS


def conversation(request):
    """Return the system prompt in force and the messages, less DSH's occasional clock reading."""
    return [request.body["system"], *request.texts("system")][-1], [
        (message["role"], block)
        for message in request.messages
        for block in message["content"]
        if message["role"] != "system" and not block.get("text", "").startswith("Time sampled")
    ]


@pytest.mark.parametrize("turn", [1, 2, 3])
def test_the_model_gets_what_a_branch_would_give_it(cart, turn):
    cart.cli("branch", cart.id, "--turn", turn, "--text", "new")
    result = cart.cli("truncate", cart.id, "--turn", turn, "--text", "new", "--yes")

    branched, truncated = cart.requests
    assert conversation(truncated) == conversation(branched)
    assert AGENTS in "".join(truncated.texts("user"))
    assert result["session"] == cart.id
    assert result["cut"] == list(range(turn, 4))
    assert (result["history_changed"], result["accepted"], result["reply"]) == (
        True,
        True,
        "Re: new",
    )
    assert result["edited_seq"] < result["marker_seq"]
    states = {each["turn"]: each["state"] for each in cart.cli("show", cart.id)["turns"]}
    assert states == {n: "cut" if turn <= n <= 3 else "active" for n in (1, 2, 3, 5)}
    kept = ["one", "write cart.py"][: turn - 1]
    assert cart.resume(cart.id).prompts == [*kept, "new", "again"]


def test_cuts_can_be_cut_and_cut_turns_branched(cart):
    cart.cli("truncate", cart.id, "--turn", 3, "--text", "3", "--yes")
    cart.cli("truncate", cart.id, "--turn", 2, "--text", "2", "--yes")
    cart.fails("not-in-context", "truncate", cart.id, "--turn", 3, "--yes")
    revived = cart.cli("branch", cart.id, "--turn", 3)["session"]
    after = cart.cli("branch", cart.id, "--turn", "last", "--text", "ii")["session"]

    nodes = cart.cli("tree", cart.id)["nodes"]
    names = {node["id"]: node["prompt"] for node in nodes}
    assert sorted((names.get(node["parent"], ""), node["prompt"]) for node in nodes) == [
        ("", "one"),
        ("one", "2"),
        ("one", "ii"),
        ("one", "write cart.py"),
        ("write cart.py", "3"),
        ("write cart.py", "three"),
        ("write cart.py", "three"),
    ]
    assert [request.prompts for request in cart.resume(cart.id, revived, after)] == [
        ["one", "2", "again"],
        ["one", "write cart.py", "three", "again"],
        ["one", "ii", "again"],
    ]


def test_nothing_changes_without_confirmation_or_with_a_stale_expectation(cart):
    before = cart.log(cart.id)
    error = cart.fails("confirmation-needed", "truncate", cart.id, "--turn", 2)["error"]
    assert "turns 2–3" in error["message"]
    cart.fails("stale", "truncate", cart.id, "--turn", 2, "--yes", "--expect", "write")
    assert cart.cli("truncate", cart.id, "--turn", 2, "--dry-run")["files"] == ["cart.py"]
    assert b"not turns 2" in cart.run("truncate", cart.id, "--turn", 2, "--dry-run").stdout
    assert (cart.log(cart.id), cart.requests) == (before, [])

    cart.cli("truncate", cart.id, "--turn", 1, "--yes", "--expect", "\ufeffone \r\n")
    assert cart.requests[0].prompts == ["one"]


def test_a_repeated_request_id_changes_nothing_even_after_a_restart(cart):
    command = ("truncate", cart.id, "--turn", 2, "--text", "2", "--yes", "--request-id", "r-1")
    first = cart.cli(*command)
    cart.cli("host", "stop")
    before = cart.log(cart.id)

    assert cart.cli(*command) == first | {"repeated": True}
    assert (cart.log(cart.id), len(cart.requests)) == (before, 1)


def test_a_busy_session_is_refused_and_the_text_kept(cart):
    cart.cli("send", cart.id, "--text", "slow four", "--no-wait")
    cart.fails("busy", "truncate", cart.id, "--turn", 2, "--text", "2", "--yes")
    assert cart.drafts() == ["2"]

    cart.cli("stop", cart.id)
    assert cart.cli("truncate", cart.id, "--turn", 2, "--text", "2", "--yes")["cut"] == [2, 3, 4]
    assert cart.drafts() == []


def test_a_session_that_the_users_dsh_holds_is_refused(cart):
    with cart.stock() as dsh:
        dsh.say(cart.id, "four")
        cart.fails("held", "truncate", cart.id, "--turn", 2, "--yes")
        assert dsh.say(cart.id, "five").prompts == ["one", "write cart.py", "three", "four", "five"]


def test_when_the_resend_fails_the_user_is_told_and_keeps_the_text(cart):
    cart.refuse = 400
    result = cart.fails("run-failed", "truncate", cart.id, "--turn", 2, "--text", "2", "--yes")

    assert (result["history_changed"], result["session"]) == (True, cart.id)
    assert "History was cut" in result["error"]["message"]
    assert cart.drafts() == ["2"]
    cart.refuse = None
    assert cart.cli("send", cart.id)["reply"] == "Re: 2"
    assert cart.requests[-1].prompts == ["one", "2"]
    assert cart.resume(cart.id).prompts == ["one", "2", "again"]


def test_a_prompt_left_in_the_queue_becomes_a_draft_and_does_not_run(cart):
    with cart.stock() as dsh:
        dsh.submit(cart.id, "slow four")
        cart.until(lambda: cart.requests)
        dsh.submit(cart.id, "left behind")
        cart.until(lambda: cart.session(cart.id).queued)
        dsh.process.kill()
    cart.requests.clear()

    done = cart.run("truncate", cart.id, "--turn", 4, "--text", "4", "--yes")
    assert b"Moved 1 prompt from DSH's queue" in done.stderr
    assert [request.prompts[-2:] for request in cart.requests] == [["three", "4"]]
    assert cart.drafts() == ["left behind"]
    assert cart.resume(cart.id).prompts[-3:] == ["three", "4", "again"]
