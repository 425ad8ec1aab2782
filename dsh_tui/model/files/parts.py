"""A turn's *parts*, which are what a move undoes: one, and one more for each steering prompt."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Container, Iterator
from typing import NamedTuple

from dsh_tui.model.session import MessageRef, Session, Turn


def key_of(started: float, number: int, prompt_id: str) -> str:
    """Name a part by what forks and rescues keep. It is also the name of the part's record."""
    # DSH invents these ids anew for each copy of an old log.
    lasting = "" if prompt_id.startswith("legacy-message:") else prompt_id
    # A rescue may renumber a turn, so the number serves only where a log has no times.
    name = lasting if lasting or started else str(number)
    mark = hashlib.sha256(name.encode("utf-8", "replace")).hexdigest()[:12]
    return f"{started:013.0f}-{mark}"


def time_in(key: str) -> float:
    """Return when a part's turn began."""
    return float(key.partition("-")[0])


class Part(NamedTuple):
    key: str
    session: Session
    turn: Turn
    steering: MessageRef | None
    """The prompt with which it begins, unless it is its turn's first."""
    end: float
    """The seq at which the turn's next part begins."""

    @property
    def start(self) -> int:
        return self.steering.seq if self.steering else self.turn.seq

    @property
    def step(self) -> int:
        return self.steering.step if self.steering else 1


def parts_of(session: Session, turn: Turn) -> list[Part]:
    first_of_step: dict[int, MessageRef] = {}
    for said in turn.prompts:
        if not said.command:
            first_of_step.setdefault(max(said.step, 1), said)
    opening = first_of_step.pop(1, None)
    steering = list(first_of_step.values())
    ends = [*(said.seq for said in steering), math.inf]
    first_key = key_of(turn.time, turn.number, opening.id if opening else "")
    parts = [Part(first_key, session, turn, None, ends[0])]
    for said, end in zip(steering, ends[1:], strict=True):
        parts.append(Part(key_of(turn.time, turn.number, said.id), session, turn, said, end))
    return parts


class Point(NamedTuple):
    """A place in a conversation: after a turn, or just before one of its prompts."""

    session: Session
    turn: Turn | None
    """None before the first turn."""
    before: MessageRef | None = None

    @classmethod
    def end_of(cls, session: Session) -> Point:
        return cls(session, session.turns[session.tip] if session.tip >= 0 else None)

    @classmethod
    def ahead_of(cls, session: Session, turn: Turn) -> Point:
        """Return the point just before a whole turn."""
        return cls(session, turn, MessageRef("", turn.lead, 0))

    def earlier(self) -> Iterator[Turn]:
        """Yield the turns that lead to this point's own, newest first."""
        turn = self.turn
        while turn and turn.parent >= 0:
            yield (turn := self.session.turns[turn.parent])

    def path(self, begun: Container[float] | None = None) -> list[Part]:
        """Return the parts that lead here, oldest first.

        With `begun`, the earlier turns are only those that began at one of these times.
        """
        session, turn, before = self
        if turn is None:
            return []
        parts = parts_of(session, turn)
        moment = turn.gone_at if turn.state == "cut" else math.inf
        if before:
            moment = before.seq
            parts = [part for part in parts if part.step < before.step]
        parts.reverse()
        for each in self.earlier():
            if begun is None or round(each.time) in begun:
                parts += reversed(parts_of(session, each))
        return [part for part in reversed(parts) if not _was_cut(part, moment)]


def _was_cut(part: Part, moment: float) -> bool:
    """A truncation at a steering prompt drops the rest of a turn, and keeps its start."""
    said = part.steering
    return said is not None and said.state == "cut" and said.gone_at < moment
