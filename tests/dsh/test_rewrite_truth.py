"""What we say of a rewrite is what DSH sends."""

import contextlib
import shutil

from tests.support.acting import do
from tests.support.world import World


def replies(context):
    return [message["text"] for message in context["messages"] if message["role"] == "assistant"]


def test_a_copy_of_a_connected_home_has_its_own_rewrites(cart, tmp_path):
    cart.cli("connect")
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "First home")
    shutil.copytree(cart.home, tmp_path / "home")
    with contextlib.closing(World(tmp_path)) as copy, copy.stock() as dsh:
        copy.cli("rewrite", cart.id, "--turn", 1, "--text", "Second home")
        assert copy.cli("rewrites")[0]["effect"] == "applied"
        assert dsh.say(cart.id, "four").texts("assistant")[0] == "Second home"
        assert ([host["pid"] for host in copy.hosts()], cart.hosts()) == ([dsh.pid], [])


def test_a_past_request_is_shown_with_the_rewrites_that_it_had(cart):
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "Rewritten")
    with cart.stock() as dsh:
        dsh.say(cart.id, "four")
    cart.send(cart.id, "five")
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "Again")
    cart.send(cart.id, "six")
    child = cart.cli("branch", cart.id, "--turn", 6, "--text", "6")["session"]
    cart.cli("settings", "rewrites.apply", "off")

    had = [request.texts("assistant")[0] for request in cart.requests]
    assert had == ["Re: one", "Rewritten", "Again", "Again"]
    for session in (cart.id, child):
        assert [replies(cart.cli("context", session, "--turn", n))[0] for n in (4, 5, 6)] == had[:3]


def test_a_forked_subagent_has_its_parents_rewrites_and_its_own(cart):
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "Parent's")
    cart.send(cart.id, do(("subagent_fork", {"description": "Dig", "prompt": "dig"})))
    cart.at_rest()
    [child] = [each["id"] for each in cart.cli("list", "--all") if each["id"] != cart.id]
    cart.cli("rewrite", child, "--turn", "last", "--text", "Its own")
    said = [text for text in replies(cart.cli("context", child)) if text]
    assert (said[0], said[-1]) == ("Parent's", "Its own")

    cart.send(cart.id, do(("send_message", {"agent_id": child, "message": "deeper"})))
    cart.at_rest()
    [sent] = [
        r
        for r in cart.requests
        if any("dig" in p[:3] for p in r.prompts) and "deeper" in str(r.prompts)
    ]
    assert sent.texts("assistant") == said
