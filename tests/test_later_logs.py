"""Logs of a later DSH than can be run here, and sessions that change their directory."""

import pytest

from dsh_tui.model.plan import find_target, plan_from
from tests.logs import Log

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
