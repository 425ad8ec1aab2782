"""Finding the branch that SESSION or SESSION@TURN names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from dsh_tui.actions.workbench import Workbench
from dsh_tui.cli.output import remark
from dsh_tui.errors import UserError
from dsh_tui.model.branches import Branch, branch_to
from dsh_tui.model.session import Session
from dsh_tui.model.tree import Node, Tree
from dsh_tui.store.family import Family
from dsh_tui.text import short_id

_WITH_TURN = re.compile(r"(.+)@(\d{1,15}|last)", re.IGNORECASE)


class Named(NamedTuple):
    family: Family
    branch: Branch
    by_turn: bool
    """Whether the name gave a turn."""


def find_branch(bench: Workbench, name: str) -> Named:
    turn = ""
    try:
        # An id or a path may itself end like a turn.
        family = bench.family(name)
    except UserError as error:
        if error.code != "not-found" or not (parts := _WITH_TURN.fullmatch(name.strip())):
            raise
        family, turn = bench.family(parts[1]), parts[2]
    session = family.session(family.named)
    if session.faults and not session.turns:
        fault = session.faults[0]
        raise UserError(fault.code, f"{family.paths[session.id]}: {fault.message}")
    return Named(family, branch_to(session, int(turn) if turn.isdecimal() else None), bool(turn))


def whole_tree(bench: Workbench, named: Named) -> tuple[Tree, Node]:
    """Return a branch's conversation, and the node at which the branch ends."""
    family, (session, turns), by_turn = named
    family.look_everywhere()
    # A running session may have grown since the branch was chosen.
    others = [each for each in family.sessions() if each.id != session.id]
    tree = Tree([session, *others], bench.notes.origins(family.paths))
    return tree, tree.node_of(turns[-1]) if by_turn and turns else tree.heads[session.id]


def report_damage(sessions: Iterable[Session]) -> None:
    faults = ((session.id, fault) for session in sessions for fault in session.faults)
    for session_id, fault in dict.fromkeys(faults):
        remark(f"dsh-tui: {short_id(session_id)}: {fault.message}")
