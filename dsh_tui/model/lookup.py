"""Finding the turn, message or cut that a user names."""

from __future__ import annotations

from typing import Literal, NamedTuple

from dsh_tui.errors import UserError
from dsh_tui.i18n import Phrase, lazy
from dsh_tui.model.session import Cut, MessageRef, Session, Turn


class Target(NamedTuple):
    """A prompt or a reply, and the index of its turn."""

    turn_index: int
    said: MessageRef


def _no_such_turn(turn: int | str, last: int) -> Phrase:
    return lazy("This session has no turn {turn}; its last is {last}.", turn=turn, last=last)


def find_turn(session: Session, number: int | str) -> Turn:
    """Return the turn with a number, or for "last" the one that a new prompt would continue."""
    turns = [turn for turn in session.turns if turn.key]
    if number == "last" and session.tip >= 0:
        return session.turns[session.tip]
    if found := [turn for turn in turns if turn.number == number]:
        return found[-1]
    if not turns or number == "last":
        raise UserError("not-found", lazy("This session has no turn yet."))
    raise UserError("not-found", _no_such_turn(number, turns[-1].number))


def find_target(
    session: Session, kind: Literal["prompt", "reply"], turn: int | str | None, message: str | None
) -> Target:
    """Return the message with an id, or else a turn's first prompt or last reply."""
    targets = [
        Target(index, said)
        for index, each in enumerate(session.turns)
        for said in (each.prompts if kind == "prompt" else each.replies)
    ]
    if message is not None:
        found = [target for target in targets if target.said.id == message]
        missing = lazy(
            "This session has no {kind} with the id {message!r}.", kind=lazy(kind), message=message
        )
    else:
        if turn == "last":
            last = [target for target in targets if target.said.state != "cut"][-1:]
            turn = session.turns[last[0].turn_index].number if last else None
        found = [target for target in targets if session.turns[target.turn_index].number == turn]
        numbers = [each.number for each in session.turns]
        if turn is None or not numbers:
            missing = lazy("This session has no {kind}.", kind=lazy(kind))
        elif turn in numbers:
            missing = lazy("Turn {turn} has no {kind}.", turn=turn, kind=lazy(kind))
        else:
            missing = _no_such_turn(turn, numbers[-1])
    if not found:
        raise UserError("not-found", missing)
    return found[0 if kind == "prompt" else -1]


def own_cut(session: Session, marker_id: str) -> Cut | None:
    own = (cut for cut in session.cuts if cut.seq >= session.inherited)
    return next((cut for cut in own if cut.id == marker_id), None)


def find_cut(session: Session, turn: int | None) -> Cut:
    """Return the cut that dropped a turn, or else the last one."""
    seqs = {said.gone_at for t in session.turns if t.number == turn for said in t.prompts}
    cuts = [cut for cut in session.cuts if turn is None or turn in cut.turns or cut.seq in seqs]
    if cuts:
        return cuts[-1]
    if turn is None:
        raise UserError("not-found", lazy("This session has no cut turns."))
    raise UserError("not-found", lazy("Turn {turn} was not cut.", turn=turn))
