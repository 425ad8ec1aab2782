"""Reading what a comparison or a ranking needs."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from dsh_tui.actions.files.changes import Changes, file_name, history_of
from dsh_tui.actions.files.history import History
from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.branches import Branch, alternatives, branch_to, split
from dsh_tui.model.diff.compare import Figures, FileEdit, Side, edits, figures, reworded
from dsh_tui.model.files.parts import Point, parts_of
from dsh_tui.model.files.position import may_change_files
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.tree import Node, Tree
from dsh_tui.progress import tracked
from dsh_tui.sources.conversation import Conversation
from dsh_tui.text import count, one_line, short_id
from dsh_tui.views.pairs import Pair, turn_pairs

_WITH_TURN = re.compile(r"(.+)@(\d{1,15}|last)", re.IGNORECASE)


class Chosen(NamedTuple):
    conversation: Conversation
    branch: Branch
    by_turn: bool = False
    """Whether a turn was asked for, and not a session."""

    @property
    def name(self) -> str:
        session, turns = self.branch
        return short_id(session.id) + (f"@{turns[-1].number}" if self.by_turn and turns else "")

    @property
    def point(self) -> Point:
        session, turns = self.branch
        return Point(session, turns[-1] if turns else None)

    def end_in(self, tree: Tree) -> Node:
        session, turns = self.branch
        return tree.node_of(turns[-1]) if self.by_turn and turns else tree.heads[session.id]


def chosen_end(conversation: Conversation, branch: Branch) -> Chosen:
    """Return an alternative with all that led to it."""
    session, last = branch.session, branch.turns[-1]
    return Chosen(conversation, branch_to(session, last.number), by_turn=last.state == "cut")


def find_branch(home: Home, name: str) -> Chosen:
    """Return what SESSION or SESSION@TURN names."""
    turn = ""
    try:
        # An id or a path may itself end like a turn.
        conversation, session = home.named(name, keep=True, readable=True)
    except UserError as error:
        if error.code != "not-found" or not (parts := _WITH_TURN.fullmatch(name.strip())):
            raise
        (conversation, session), turn = home.named(parts[1], keep=True, readable=True), parts[2]
    branch = branch_to(session, int(turn) if turn.isdecimal() else None)
    return Chosen(conversation, branch, by_turn=bool(turn))


def read_side(home: Home, conversation: Conversation, branch: Branch) -> Side:
    turns = list(conversation.turns(branch.session.id, branch.turns))
    return Side(branch.session, turns, home.rewrites.texts(branch.session.id))


def _figures(history: History, session: Session, turns: Sequence[Turn]) -> Figures:
    named = {path for turn in turns for path in turn.files}
    files, complete = {file_name(history, session, path) for path in named}, True
    for turn in filter(may_change_files, turns):
        for part in parts_of(session, turn):
            record = None
            # The other figures are worth having without the checkpoints.
            with contextlib.suppress(UserError):
                record = history.record(part)
            if record:
                files.update(change.path for change in record.changes)
                complete &= not record.unfinished
            elif turn.commands or turn.opaque or turn.doubtful or turn.broken:
                complete = False
    return figures(turns, files, complete)


@dataclass
class Comparison:
    shared: list[Turn]
    left: Side
    right: Side
    reworded: tuple[Side, Side]
    """The shared turns whose replies the two sides' rewrites make different."""
    history: History
    ends: tuple[Point, Point]

    @cached_property
    def figures(self) -> list[Figures]:
        sides = self.left, self.right
        return [_figures(self.history, s.session, [turn for turn, _ in s.turns]) for s in sides]

    @cached_property
    def changes(self) -> Changes:
        """From the files that the left side ends with to those of the right."""
        return Changes(self.history, *self.ends)

    @property
    def folded(self) -> str:
        shared, n = count(len(self.shared), "shared turn"), len(self.reworded[0].turns)
        if not n:
            return shared
        return tr("{shared}, {differing:,} with different rewrites", shared=shared, differing=n)

    def pairs(self) -> Iterator[Pair]:
        yield from turn_pairs(*self.reworded)
        total = max(len(self.left.turns), len(self.right.turns))
        yield from tracked(N_("Comparing…"), turn_pairs(self.left, self.right), total)

    def edits(self, side: Side, file: str) -> list[FileEdit]:
        return edits(side, lambda path: file_name(self.history, side.session, path) == file)

    def find_file(self, name: str) -> str:
        own = (file for sums in self.figures for file in sums.files)
        changed = sorted({*own, *(file.path for file in self.changes.listed)})
        names = [PurePath(name.strip()).as_posix()]
        if names[0] not in changed:
            names += [file_name(self.history, s.session, names[0]) for s in (self.left, self.right)]
        found = [file for file in changed if file in names]
        found = found or [file for file in changed if file.endswith(f"/{names[0]}")]
        if len(found) > 1:
            some = ", ".join(map(one_line, found[:3]))
            message = tr(
                "{name!r} fits {n} files, such as {some}.", name=name, n=len(found), some=some
            )
            raise UserError("ambiguous", message)
        if not found:
            listed = one_line(", ".join(changed))
            others = " " + tr("They changed {names}.", names=listed) if changed else ""
            message = tr(
                "Neither side's own turns changed {name!r}.{others}", name=name, others=others
            )
            raise UserError("not-found", message)
        return found[0]


def compare(home: Home, a: Chosen, b: Chosen, ends_only: bool) -> Comparison:
    parted = split(a.branch, b.branch, ends_only)
    left = read_side(home, a.conversation, parted.left)
    right = read_side(home, b.conversation, parted.right)
    _, ours, theirs = reworded(parted, left.rewrites, right.rewrites)
    differing = read_side(home, a.conversation, ours), read_side(home, b.conversation, theirs)
    history = history_of(home, *((side.conversation, side.branch.session) for side in (a, b)))
    shared = [turn for turn, _ in parted.shared]
    return Comparison(shared, left, right, differing, history, (a.point, b.point))


def attempts(home: Home, tree: Tree, node: Node, current: str) -> list[tuple[Branch, Figures]]:
    """Return the alternatives at the nearest fork above a node, oldest first, summed up."""
    branches = alternatives(tree, node, current)
    if not branches:
        raise UserError("not-found", tr("No turn on the way there has an alternative."))
    history = History(home, [])
    return [(branch, _figures(history, *branch)) for branch in branches]
