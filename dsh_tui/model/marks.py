"""What the user has noted about turns and branches."""

from __future__ import annotations

from typing import Protocol

from msgspec import Struct

from dsh_tui.model.session import Session, Turn
from dsh_tui.model.tree import Node
from dsh_tui.text import one_line


class Mark(Struct, frozen=True):
    session: str
    """For a turn, the session in which it was marked."""
    turn: int | None
    label: str = ""
    star: bool = False

    def __str__(self) -> str:
        return " ".join(filter(None, ["★" if self.star else "", one_line(self.label, 40)]))


class Named(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def first_reply(self) -> str: ...


def name_of(turn: Named) -> str:
    """Two forks of a turn that had no reply yet share its key, but not their replies."""
    return f"{turn.key}-{turn.first_reply}" if turn.first_reply else turn.key


def start_in(name: str) -> str:
    """Return the number and the time with which a turn's key and name begin."""
    return "-".join(name.split("-", 2)[:2])


class Marks(Struct, frozen=True):
    turns: dict[str, Mark]
    """By the turn's name, so a turn has its mark in every session that shares it."""
    sessions: dict[str, Mark]

    def of(self, turn: Named) -> Mark | None:
        """A turn that was marked before its first reply is still found under its key."""
        return self.turns.get(name_of(turn)) or self.turns.get(turn.key)

    def on(self, session: Session, turn: Turn | None) -> Mark:
        """Return the mark of a turn or else of the branch, which is blank if there is none."""
        return (self.of(turn) if turn else self.sessions.get(session.id)) or Mark(session.id, None)

    def at(self, node: Node) -> tuple[Mark | None, Mark | None]:
        """Return the mark of a node's turn, and that of the branch that ends there."""
        own = next(filter(None, map(self.of, node.copies.values())), None) if self.turns else None
        return own, self.sessions.get(node.ends.id) if node.ends else None
