"""What a session is doing, as the list, the tree and the commands all tell it."""

from __future__ import annotations

from typing import Any, Literal, Protocol

Status = Literal["waiting", "running", "held", "idle"]


class Hosted(Protocol):
    """What a host that we can reach says of a session that it has open."""

    running: bool
    questions: list[Any]


def is_live(run: Hosted | None, is_open: bool, held: bool) -> bool:
    """A host's word counts. Without it, a turn that has not ended runs while a DSH holds it."""
    return run.running if run else is_open and held


def status_of(run: Hosted | None, is_open: bool, held: bool, connected: bool) -> Status:
    """Being held is no obstacle once the user's own DSH is `connected`, so it is not told."""
    if run and run.questions:
        return "waiting"
    if is_live(run, is_open, held):
        return "running"
    return "held" if held and not connected else "idle"
