"""What the tree says of files: what each turn changed, and which turn's files are on disk."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from dsh_tui.model.files.parts import Part, parts_of
from dsh_tui.model.files.records import Change, Record
from dsh_tui.model.files.secrets import is_secret
from dsh_tui.model.session import FileLines, Session, Turn
from dsh_tui.model.tree import Node, Tree


class Tally(NamedTuple):
    """What one turn did to files. Paths are relative to the project."""

    files: Sequence[FileLines] = ()
    complete: bool = True
    """False if it may have changed more."""
    recorded: bool = False
    flawed: Record | None = None
    """A record of it that lacks a checkpoint, or whose jobs went on."""
    left_out: Sequence[str] = ()

    @property
    def has_failed(self) -> bool:
        """Whether its checkpoint did."""
        return bool(self.flawed and self.flawed.flaw)


class Disk(NamedTuple):
    """Where in a tree one project's files are."""

    state: Literal["turn", "start", "elsewhere"]
    """At a turn, before the first, or as no turn in the tree left them."""
    move: int
    """The number of the project's last move."""
    nodes: frozenset[str] = frozenset()
    """All that have these files. Turns that changed nothing make several."""
    deepest: Mapping[str, str] = {}
    """By session, the last of them on its path."""
    newest: str = ""

    def node_for(self, session_id: str) -> str:
        """Return the id of the node to mark while a session is the current one, if any."""
        return self.deepest.get(session_id, self.newest)


class Project(NamedTuple):
    path: str
    directory: str
    """A session's directory, with its links resolved as they are in `path`."""
    disk: Disk | None = None
    """None if nothing is known to have changed there, or the project or its store is not there."""


class Overview(NamedTuple):
    projects: Mapping[str, Project] = {}
    """By session. It is empty until the stores have been read."""
    records: Mapping[str, Record] = {}
    trouble: str = ""
    """Why a store cannot be read."""

    def disk(self, session_id: str) -> Disk | None:
        project = self.projects.get(session_id)
        return project.disk if project else None

    def marked(self, session_id: str) -> str:
        """Return the id of the node that is on disk as one session sees it, if any is."""
        disk = self.disk(session_id)
        return disk.node_for(session_id) if disk else ""

    def tally(self, session: Session, turn: Turn) -> Tally:
        if (project := self.projects.get(session.id)) is None:
            return Tally()
        parts = [part for part in parts_of(session, turn) if _cut_at(part) >= _gone_at(turn)]
        tried = [self.records.get(part.key) for part in parts]
        sound = [record for record in tried if record and is_sound(record, turn)]
        files = {each.path: each for each in _netted(sound)}
        left_out = {path for record in sound for path in record.left_out}
        complete = not any(record.unfinished for record in sound)
        if not (recorded := len(sound) == len(parts)):
            for each in turn.lines:
                path = _placed(each.path, session, project)
                if path is None or is_secret(path):
                    left_out.add(path or each.path)
                else:
                    files[path] = each._replace(path=path)
                complete &= each.known
            complete &= not (turn.commands or turn.opaque or turn.doubtful or turn.broken)
        flawed = (each for each in tried if each and (each.unfinished or not each.after))
        return Tally(
            sorted(files.values()), complete, recorded, next(flawed, None), sorted(left_out)
        )


def is_sound(record: Record, turn: Turn) -> bool:
    """Whether a record tells what its part did, so that the log need not."""
    return bool(record.after) and not (record.interrupted and turn.outcome == "completed")


def _netted(records: Sequence[Record]) -> Iterator[FileLines]:
    """The lines of a file that several parts changed are added up, since no file is read."""
    by_path: dict[str, list[Change]] = {}
    for record in records:
        for change in record.changes:
            by_path.setdefault(change.path, []).append(change)
    for path, changes in by_path.items():
        old, new = changes[0].old, changes[-1].new
        added, removed = sum(c.added for c in changes), sum(c.removed for c in changes)
        if old and new and old != new:
            yield FileLines(path, "modified", added, removed)
        elif new and not old:
            yield FileLines(path, "added", max(0, added - removed), 0)
        elif old and not new:
            yield FileLines(path, "deleted", 0, max(0, removed - added))


def _placed(path: str, session: Session, project: Project) -> str | None:
    """Return where in the project a tool's path leads, if it does."""
    cwd = os.path.normpath(session.header.cwd or "/").rstrip(os.sep) + os.sep
    path = os.path.normpath(os.path.join(project.directory, path.removeprefix(cwd)))  # noqa: PTH118
    top = project.path.rstrip(os.sep) + os.sep
    return path.removeprefix(top).replace(os.sep, "/") if path.startswith(top) else None


def _gone_at(turn: Turn) -> float:
    return turn.gone_at if turn.state == "cut" else math.inf


def _cut_at(part: Part) -> float:
    return part.steering.gone_at if part.steering and part.steering.state == "cut" else math.inf


Keys = Mapping[str, Sequence[str]]
"""By a turn's key, the keys of its parts."""


def find_disk(
    tree: Tree, sessions: Sequence[Session], keys: Keys, on_disk: Mapping[str, bool], move: int
) -> Disk:
    """Find the turns whose path has all the parts that are on disk, and none that is undone.

    `on_disk` has every part that changed files in the project. `sessions` are those shown of it.
    """
    total = sum(on_disk.values())
    # One part that is undone makes any path weigh too much.
    weights = {key: 1 if is_there else total + 1 for key, is_there in on_disk.items()}
    found: dict[str, Node] = {}
    deepest = {}
    for session in sessions:
        for turn in _weighing(total, session, keys, weights):
            node = tree.node_of(turn)
            found[node.id] = node
            if turn.state != "cut":
                deepest[session.id] = node.id
    if not found:
        return Disk("elsewhere" if total else "start", move)
    newest = max(reversed(found.values()), key=lambda node: node.time)
    return Disk("turn", move, frozenset(found), deepest, newest.id)


def _weighing(
    total: int, session: Session, keys: Keys, weights: Mapping[str, int]
) -> Iterator[Turn]:
    """Yield the turns whose path weighs so much."""
    sums = [0] * (len(session.turns) + 1)
    dropped: list[Part] = []
    """Those cut from the end of a turn. They lead only to what was cut with them, or earlier."""
    for index, turn in enumerate(session.turns):
        weight, own = sums[turn.parent], keys.get(turn.key, ())
        if len(own) == 1:
            weight += weights.get(own[0], 0)
        elif own:
            # A fork at a steering prompt has fewer parts than its source.
            for part in parts_of(session, turn):
                if _cut_at(part) < math.inf:
                    dropped.append(part)
                else:
                    weight += weights.get(part.key, 0)
        sums[index] = weight
        if turn.state == "cut":
            weight += sum(weights.get(p.key, 0) for p in dropped if _cut_at(p) >= turn.gone_at)
        if weight == total and turn.key:
            yield turn
