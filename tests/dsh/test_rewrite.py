"""Rewriting from the command line, judged by what real DSH sends the model."""

import json
import stat

from dsh_tui.userdata.places import digest


def test_the_next_request_has_the_new_text_and_its_tool_pairs(cart):
    before = cart.log(cart.id)
    with_call, last = cart.cli("show", cart.id)["turns"][1]["replies"]
    result = cart.cli(
        "rewrite", cart.id, "--turn", 2, "--text", "-", stdin=b"\xef\xbb\xbfA\r\nB\r\n"
    )
    cart.cli("rewrite", cart.id, "--message", with_call["id"], "--text", "好的。")

    assert result == {"session": cart.id, "message": last["id"], "rewrite": "A\nB"}
    assert cart.log(cart.id) == before
    assert cart.cli("show", cart.id)["turns"][1]["replies"][1] == last | {"rewrite": "A\nB"}
    context = cart.cli("context", cart.id)["messages"]

    cart.cli("send", cart.id, "--text", "four")
    request = cart.requests[0]
    assert request.texts("assistant") == ["Re: one", "好的。", "A\nB", "Re: three"]
    assert [m["text"] for m in context if m["role"] == "assistant"] == request.texts("assistant")
    assert [b["type"] for b in request.messages[3]["content"]] == ["thinking", "text", "tool_use"]
    assert request.messages[4]["content"][0]["type"] == "tool_result"
    assert "secret plan" not in json.dumps(request.messages)
    assert "Writing it." in cart.resume(cart.id).texts("assistant")


def test_restoring_and_blank_text_bring_the_original_back(cart):
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "A")
    cart.cli("rewrite", cart.id, "--turn", 3, "--text", "C")
    assert cart.cli("rewrite", cart.id, "--turn", 1, "--restore")["rewrite"] is None
    assert cart.cli("rewrite", cart.id, "--turn", 3, "--text", " \n")["rewrite"] is None

    cart.cli("send", cart.id, "--text", "four")
    replies = cart.requests[0].texts("assistant")
    assert (replies[0], replies[-1]) == ("Re: one", "Re: three")
    history = cart.open_home().rewrites.history(cart.id).values()
    assert [[revision.text for revision in past] for past in history] == [["A", None], ["C", None]]


def test_a_branch_starts_with_a_copy_of_the_rewrites(cart):
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "A")
    child = cart.cli("branch", cart.id, "--turn", 2, "--text", "two")["session"]
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "B")
    cart.cli("send", child, "--text", "three")

    assert [request.texts("assistant")[0] for request in cart.requests] == ["A", "A"]


def test_too_long_a_rewrite_is_refused_and_the_store_is_private(cart):
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "字" * 20_000)
    cart.fails("text-too-large", "rewrite", cart.id, "--turn", 1, "--text", "字" * 20_001)

    assert cart.cli("show", cart.id)["turns"][0]["replies"][0]["rewrite"] == "字" * 20_000
    ours = cart.home / "dsh-turns"
    assert {stat.S_IMODE(path.stat().st_mode) for path in (ours, *ours.rglob("*"))} == {
        0o700,
        0o600,
    }


def test_a_store_that_cannot_be_read_is_neither_overwritten_nor_ignored(cart):
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "A")
    path = cart.home / "dsh-turns" / "rewrites" / f"{digest(cart.id)}.json"
    path.write_text('{"version": 1, "sess')

    cart.fails("bad-store", "rewrite", cart.id, "--turn", 2, "--text", "B")
    cart.fails("bad-store", "send", cart.id, "--text", "four")
    assert (path.read_text(), cart.requests) == ('{"version": 1, "sess', [])
