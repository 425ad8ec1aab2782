"""What the user has noted about turns and branches."""

from __future__ import annotations

from typing import NamedTuple

from msgspec import Struct

from dsh_tui.model.tree import Node
from dsh_tui.text import one_line


class Mark(Struct, frozen=True):
    session: str
    """For a turn, the session in which it was marked."""
    turn: int | None
    label: str = ""
    star: bool = False

    def __str__(self) -> str:
        return " ".join(filter(None, ["★" * self.star, one_line(self.label, 40)]))


class Marks(NamedTuple):
    turns: dict[str, Mark]
    """By the turn's key, so a turn has its mark in every session that shares it."""
    sessions: dict[str, Mark]

    def at(self, node: Node) -> tuple[Mark | None, Mark | None]:
        """Return the mark of a node's turn, and that of the branch that ends there."""
        turn = next(iter(node.copies.values()), None)
        own = self.turns.get(turn.key) if turn else None
        return own, self.sessions.get(node.ends.id) if node.ends else None
