"""Logs of a later DSH than can be run here, and sessions that change their directory."""

import pytest

from dsh_tui.model.lookup import find_target
from dsh_tui.model.plan import plan_from
from tests.support.logs import Log, text

LATER = {
    "team/mode": {"enabled": True},
    "workspace-root/change": {"cwd": "/worktree"},
    "action-cards/decision": {"decision": "dismissed"},
}


def plan(session, turn):
    return plan_from(session, find_target(session, "prompt", turn, None))


@pytest.mark.parametrize("kind", ["working-directory/change", "workspace-root/change"])
def test_the_directory_follows_its_changes_and_a_cut_leaves_it(home, kind):
    log = Log().turn("one")
    assert log.read(home).cwd == "/p"
    log.add(kind, {"cwd": "/p/shed"}).turn("two").add(kind, {"cwd": "/p/yard"})
    session = log.turn("deux", cutting="two").read(home)

    assert (session.header.cwd, session.cwd) == ("/p", "/p/yard")
    assert [plan(session, turn).cwd for turn in (1, 2, 3)] == ["/p", "/p/shed", "/p/yard"]
    assert session.later == (kind == "workspace-root/change")


@pytest.mark.parametrize("kind", LATER)
def test_the_events_of_a_later_dsh_are_known(home, kind):
    session = Log().turn("one").add(kind, LATER[kind]).turn("two").read(home)
    assert (session.later, session.faults) == (True, ())
    assert not Log().turn("one").add(kind, LATER[kind], ignorable=True).read(home).later


def test_an_unknown_event_is_a_fault_but_is_not_shown_as_damage(home, call):
    session = Log().turn("one").add("garden/change", {}).turn("two").read(home)

    assert [fault.code for fault in session.faults] == ["unknown-event"]
    assert "damaged" not in call("list", plain=True)
    assert "✗" not in call("tree", "a", plain=True) + call("export", "a", plain=True)
    assert "garden/change" in call("show", "a", plain=True)


@pytest.mark.parametrize("content", [[], text("")])
def test_the_turn_of_an_empty_retry_message_is_named_a_retry(home, call, content):
    log = Log().turn("one").turn("again", "Done at last.")
    message = next(e["data"] for e in log.events if e["data"].get("content") == text("again"))
    message.update(content=content, source={"kind": "retry"})
    log.write(home)

    assert "2 Retry of the failed turn" in call("tree", "a", plain=True)
    assert "DSH tried a failed turn again." in call("show", "a", plain=True)
    assert [each["text"] for each in call("prompts", "a")["prompts"]] == ["one"]


def test_the_blocks_of_a_system_prompt_do_not_run_together(home, call):
    log = Log().turn("one")
    system = next(e for e in log.events if e["type"] == "system/message")
    system["data"]["message"]["content"] += text("Be brief.")
    log.write(home)

    assert call("context", "a")["messages"][0]["text"] == "Be good.\n\nBe brief."
