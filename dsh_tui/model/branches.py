"""Choosing the turns to review: one branch, what two do not share, or those that leave a fork."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from dsh_tui.model.lookup import find_turn
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.tree import Node, Tree, ancestry


class Branch(NamedTuple):
    """Turns of one session, each of which continues the one before."""

    session: Session
    turns: list[Turn]


class Split(NamedTuple):
    shared: list[tuple[Turn, Turn]]
    """Each shared turn, as the left and the right have it."""
    left: Branch
    right: Branch


def branch_to(session: Session, number: int | None = None) -> Branch:
    """Return a turn, which may be cut, and all that led to it. The default is the session's tip."""
    index = session.tip if number is None else session.turns.index(find_turn(session, number))
    return Branch(session, session.lineage(index))


def split(left: Branch, right: Branch, ends_only: bool = False) -> Split:
    """Part what two branches share from what each has alone, or else from each one's last turn."""
    tree = Tree([left.session, right.session])
    ours, theirs = ({tree.node_of(turn): turn for turn in side.turns} for side in (left, right))
    shared = ours.keys() & theirs.keys()
    ends = [*list(ours)[-1:], *list(theirs)[-1:]]
    if ends_only and len(set(ends)) == 2:
        shared.difference_update(ends)
    start = -1 if ends_only else 0
    return Split(
        [(turn, theirs[node]) for node, turn in ours.items() if node in shared],
        Branch(left.session, [turn for node, turn in ours.items() if node not in shared][start:]),
        Branch(right.session, [t for node, t in theirs.items() if node not in shared][start:]),
    )


def alternatives(tree: Tree, node: Node | None, current: str) -> list[Branch]:
    """Return the branches that leave the nearest fork at or above a node, oldest first.

    Each runs to the end of the session that is current there. With no such fork there are none.
    """
    for each in ancestry(node):
        starts = [sibling for sibling in tree.siblings(each) if sibling.copies]
        if len(starts) > 1:
            sessions = ((start, tree.session_at(start, current)) for start in starts)
            return [Branch(s, list(_onwards(start, s.id))) for start, s in sessions]
    return []


def _onwards(node: Node | None, session_id: str) -> Iterator[Turn]:
    while node:
        yield node.copies[session_id]
        # Of several turns that continue one in the same session, all but the last were cut.
        later = {n.copies[session_id].index: n for n in node.children if session_id in n.copies}
        node = later[max(later)] if later else None
