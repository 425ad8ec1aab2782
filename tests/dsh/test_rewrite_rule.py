"""Which rewrite is sent. Python and the bridge each have the rule, and are held to one table.

A case has our revisions of a reply, dsh-message-edit's record of it, and the text that is `sent`,
which is null for the original.
"""

import json
from pathlib import Path

import pytest

from dsh_tui.userdata.places import digest
from tests.support.logs import Log

CASES = json.loads((Path(__file__).parents[1] / "support/rewrite_cases.json").read_text())
PLUGIN_OFF = {"id": "message-edit", "config": {"enabled": False}}


def store(home, session, reply, case):
    ours = {reply: case["ours"]} if "ours" in case else {}
    theirs = {reply: case["theirs"]} if "theirs" in case else {}
    files = {
        f"dsh-turns/rewrites/{digest(session)}.json": {"session": session, "messages": ours},
        "dsh-turns/settings.json": {"rewrites": case.get("settings", {})},
        "message-edit/edits.json": {"sessions": {session: theirs}},
    }
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(json.dumps({"version": 1, **content}))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_what_python_says_is_sent(home, call, case):
    (turn,) = Log("a").turns("one").read(home).turns
    store(home, "a", turn.replies[0].id, case)
    if case.get("plugin_off"):
        (home / "cordis.patch.yml").write_text(json.dumps([PLUGIN_OFF]))
    assert call("context", "a")["messages"][-1]["text"] == (case["sent"] or "Re: one")


@pytest.mark.parametrize("plugin_off", [False, True])
def test_what_the_bridge_sends(cart, plugin_off):
    if plugin_off:
        cart.patch(PLUGIN_OFF)
    reply = cart.session(cart.id).turns[0].replies[0].id
    sent, wanted = {}, {}
    for name, case in CASES.items():
        if case.get("plugin_off", False) == plugin_off:
            store(cart.home, cart.id, reply, case)
            cart.cli("send", cart.id, "--text", name)
            sent[name] = cart.requests[-1].texts("assistant")[0]
            wanted[name] = case["sent"] or "Re: one"
    assert sent == wanted
