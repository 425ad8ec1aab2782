"""How the files differ between two points of a conversation."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from dsh_tui.actions.files.history import History
from dsh_tui.actions.home import Home
from dsh_tui.checkpoints.project import inside
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.files import carry, diffs
from dsh_tui.model.files.carry import Operation, Step, Swap
from dsh_tui.model.files.diffs import FileChange, Sides
from dsh_tui.model.files.parts import Part, Point
from dsh_tui.model.files.position import Way, may_change_files, way_between
from dsh_tui.model.files.records import Blob, Change, File
from dsh_tui.model.session import Session, Turn
from dsh_tui.progress import tracked
from dsh_tui.sources.conversation import Conversation
from dsh_tui.views import files as wording

_AT_ONCE = 200
"""How many files are held in memory while they are counted or printed."""


def history_of(home: Home, *sides: tuple[Conversation, Session]) -> History:
    """Return that of some sessions and their relatives, as these were last read."""
    relatives = [(c, session) for c in dict(sides) for session in c.sessions(only=())]
    return History(home, [*relatives, *sides])


def file_name(history: History, session: Session, path: str) -> str:
    """Return one name for a file, however a call gave it: if it can, its path in the project."""
    whole = PurePath(session.header.cwd or "/", path)
    return inside(history.store_of(session).project, str(whole)) or whole.as_posix()


def _way(history: History, start: Point, end: Point) -> Way:
    """Only the turns that may set the two apart are looked into, since they may share thousands."""
    ours, theirs = ({(t.key, t.length, t.time) for t in point.earlier()} for point in (start, end))
    times = {time for _, _, time in ours ^ theirs}
    for session, turn, _ in (start, end):
        # A truncation at a steering prompt drops a part of a turn that both keep.
        times.update(session.turns[cut.since].time for cut in session.cuts)
        times.update([turn.time] if turn else [])
    begun = set(map(round, times))
    paths = start.path(begun), end.path(begun)
    parts = {}
    for part in (part for path in paths for part in path if may_change_files(part.turn)):
        # The log of the session that ran it leads to its subagents.
        is_enough = part.session.owns(part.turn) or history.record(part)
        parts[part.key] = part if is_enough else history.parts.get(part.key, part)
    return way_between(*paths, parts)


class Touch(NamedTuple):
    """A turn that changed a file. Its lines are known only from a record."""

    turn: Turn
    forwards: bool
    """False if it leads to the start, and not to the end."""
    added: int
    removed: int


class Changes:
    """From one point to another. A file's bytes are read only when they are asked for."""

    def __init__(self, history: History, start: Point, end: Point) -> None:
        self.history, self._start = history, start
        way = _way(history, start, end)
        self.known = history.steps(way)
        recorded = self._changes_of(way)
        self._operations = carry.operations(self.known.steps, recorded)
        self._touches: dict[str, list[tuple[Part, bool, Change | None]]] = {}
        for (part, forwards), step in zip(way, self.known.steps, strict=True):
            for path in dict.fromkeys(edit.path for edit in step.edits or ()):
                self._touches.setdefault(path, []).append((part, forwards, None))
            for change in recorded.get(part.key, ()):
                self._touches.setdefault(change.path, []).append((part, forwards, change))

    @property
    def complete(self) -> bool:
        return not self.known.partial

    @cached_property
    def gaps(self) -> list[str]:
        """Sentences about what may have changed and is not listed."""
        if self.complete and not self.known.left_out:
            return []
        from dsh_tui.actions.files.moving import gaps_in

        lines = gaps_in(self.history, self.known)
        if untold := sorted(set(self._untold()) - self.known.left_out):
            sentence = N_("Changed, but the log has too little for a diff: {names}.")
            lines.append(tr(sentence, names=wording.listed(untold)))
        return lines

    def _untold(self) -> Iterator[str]:
        """Yield the files that a turn without a record wrote, and of which no edit is known."""
        for part in self.known.partial:
            for path in () if self.history.record(part) else part.turn.files:
                touches = self._touches.get(name := file_name(self.history, part.session, path), ())
                if all(each.turn.key != part.turn.key for each, _, _ in touches):
                    yield name

    def _changes_of(self, way: Way) -> dict[str, list[Change]]:
        records = ((part.key, self.history.record(part)) for part, _ in way)
        return {key: record.changes for key, record in records if record}

    def turns_of(self, path: str) -> list[Touch]:
        """Return the turns that changed a file: the start's and then the end's, oldest first."""
        found: dict[str, Touch] = {}
        for part, forwards, change in self._touches.get(path, ()):
            _, _, added, removed = found.get(part.turn.key) or (None, None, 0, 0)
            if change:
                added, removed = added + change.added, removed + change.removed
            found[part.turn.key] = Touch(part.turn, forwards, added, removed)
        return sorted(found.values(), key=lambda each: (each.forwards, each.turn.number))

    @cached_property
    def listed(self) -> list[FileChange]:
        """The files, by their paths. One that several recorded parts changed is not yet counted."""
        found, logged = [], []
        for path in self._operations:
            if (swap := self._swap(path)) is None:
                logged.append(path)
            elif swap.old != swap.new:
                status = diffs.status_of(swap.old is not None, swap.new is not None)
                (_, forwards, change), *later = self._touches[path]
                if change and not later:
                    counts = (change.added, change.removed)[:: 1 if forwards else -1]
                    found.append(FileChange(path, status, counts[0], counts[1]))
                else:
                    found.append(FileChange(path, status, counted=False))
        for path, pieces in self._read(logged):
            if pieces:
                status = diffs.status_of(pieces[0].old is not None, pieces[-1].new is not None)
                found.append(FileChange(path, status, *diffs.counted(pieces)))
        return sorted(found, key=lambda file: file.path)

    @cached_property
    def files(self) -> list[FileChange]:
        """The same, all counted."""
        for _ in self.diffs([file for file in self.listed if not file.counted]):
            pass
        return self.listed

    def diffs(self, files: Sequence[FileChange]) -> Iterator[tuple[FileChange, list[Sides]]]:
        """Yield some of the files, counted, each before and after or else as its known hunks."""
        for file, (_, pieces) in zip(files, self._read([f.path for f in files]), strict=True):
            if not file.counted:
                (file.added, file.removed), file.counted = diffs.counted(pieces), True
            yield file, pieces

    def _read(self, paths: Sequence[str]) -> Iterator[tuple[str, list[Sides]]]:
        files: dict[Blob | None, File | None] = {}
        for place, path in enumerate(tracked(N_("Comparing…"), paths)):
            if place % _AT_ONCE == 0:
                files = self._files(p for p in paths[place : place + _AT_ONCE] if self._swap(p))
            if swap := self._swap(path):
                yield path, [self._of_turns_alone(path, Sides(files[swap.old], files[swap.new]))]
            else:
                yield path, self._from_log(path)

    def _of_turns_alone(self, path: str, sides: Sides) -> Sides:
        """Leave out what the user changed between the turns, where it can be told apart."""
        if not (operations := self._operations[path])[1:] or not (sides.old and sides.new):
            return sides
        from dsh_tui.checkpoints.moves import Carrier

        store = self.history.store_of(self._start.session)
        with contextlib.suppress(UserError):
            new, conflict, _ = Carrier(store, [operations]).carry(sides.old, operations)
            if new and not conflict:
                return Sides(sides.old, new)
        return sides

    def _swap(self, path: str) -> Swap | None:
        """Return a file's first and last state, if checkpoints have both."""
        first, last = self._operations[path][0], self._operations[path][-1]
        if isinstance(first, Swap) and isinstance(last, Swap):
            return Swap(first.old, last.new)
        return None

    def _files(self, paths: Iterable[str]) -> dict[Blob | None, File | None]:
        """Read the states of some files that are needed. Two points may be of two projects."""
        wanted: dict[ProjectStore, set[Blob | None]] = {}
        for path in paths:
            ends = self._swap(path)
            for part, _, change in self._touches[path]:
                blobs = (change.old, change.new) if change else ()
                needed = (blob for blob in blobs if ends is None or blob in ends)
                wanted.setdefault(self.history.store_of(part.session), set()).update(needed)
        return {b: file for store, some in wanted.items() for b, file in store.files(some).items()}

    def _from_log(self, path: str) -> list[Sides]:
        from dsh_tui.checkpoints.moves import Carrier
        from dsh_tui.checkpoints.working import Working

        store, operations = self.history.store_of(self._start.session), self._operations[path]
        files = self._files([path])
        pieces: list[Sides] = []
        for each in operations:
            if isinstance(each, Swap):
                pieces.append(Sides(files[each.old], files[each.new]))
            else:
                pieces += diffs.pieces_of(each)
        with contextlib.suppress(OSError, UserError):
            old, conflict = pieces[0].old, False
            if not pieces[0].whole:
                back = self._from_disk.get(path, [])
                old, conflict, _ = Carrier(store, [back]).carry(
                    Working(store.project).read(path), back
                )
            new, misfit, _ = Carrier(store, [operations]).carry(old, operations)
            if old and new and not (old.is_link or new.is_link):
                # A log does not tell of modes.
                new = File(old.mode, new.data)
            if not (conflict or misfit) and (old != new or pieces[0].whole):
                pieces = [Sides(old, new)]
        return diffs.chained(pieces)

    @cached_property
    def _from_disk(self) -> dict[str, list[Operation]]:
        """What would bring the files to the start. A hunk has no line numbers, and a file has."""
        history = self.history
        store = history.store_of(self._start.session)
        names = {PurePath(path).name for path in self._operations}
        way = [
            (part, forwards)
            for part, forwards in history.way_to(self._start, store, store.last_move()[1])
            if history.record(part) or any(PurePath(path).name in names for path in part.turn.files)
        ]
        steps: list[Step] = history.steps(way).steps
        return carry.operations(steps, self._changes_of(way))
