"""How the files differ between two points of a conversation."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from dsh_tui.actions.files.history import History
from dsh_tui.checkpoints.moves import Carrier
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.checkpoints.working import Working
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_
from dsh_tui.model.files import carry, diffs
from dsh_tui.model.files.carry import Operation, Step, Swap
from dsh_tui.model.files.diffs import Sides, Status
from dsh_tui.model.files.parts import Part, Point
from dsh_tui.model.files.position import Way, way_between
from dsh_tui.model.files.records import Change
from dsh_tui.progress import tracked

_AT_ONCE = 200
"""How many files are held in memory while they are counted or printed."""


@dataclass
class FileChange:
    path: str
    status: Status
    added: int
    removed: int
    parts: list[Part]
    """Those that changed it, in the order of the way."""


class Changes:
    """From one point to another. A file's bytes are read only when they are asked for."""

    def __init__(self, history: History, start: Point, end: Point) -> None:
        self._history, self._start = history, start
        self._way = way_between(start.path(), end.path(), history.parts)
        self.known = history.steps(self._way)
        self._recorded = self._changes_of(self._way)
        self._operations = carry.operations(self.known.steps, self._recorded)
        self._parts: dict[str, list[Part]] = {}
        self._counts: dict[str, tuple[int, int]] = {}
        """Those of the last recorded part that changed each path."""
        for (part, forwards), step in zip(self._way, self.known.steps, strict=True):
            paths = [edit.path for edit in step.edits or ()]
            for change in self._recorded.get(part.key, ()):
                paths.append(change.path)
                counts = change.added, change.removed
                self._counts[change.path] = counts if forwards else counts[::-1]
            for path in dict.fromkeys(paths):
                self._parts.setdefault(path, []).append(part)

    @property
    def complete(self) -> bool:
        return not self.known.partial

    def _changes_of(self, way: Way) -> dict[str, list[Change]]:
        records = ((part.key, self._history.record(part)) for part, _ in way)
        return {key: record.changes for key, record in records if record}

    @cached_property
    def files(self) -> list[FileChange]:
        found: dict[str, FileChange] = {}
        uncounted = []
        for path, (first, *later) in self._operations.items():
            if isinstance(first, Swap) and not later and len(self._parts[path]) == 1:
                status = diffs.status_of(first.old is not None, first.new is not None)
                found[path] = FileChange(path, status, *self._counts[path], self._parts[path])
            else:
                uncounted.append(path)
        for path, pieces in self.read(uncounted):
            old, new = pieces[0].old, pieces[-1].new
            if (old or new) and (old != new or pieces[1:]):
                status = diffs.status_of(old is not None, new is not None)
                found[path] = FileChange(path, status, *diffs.counted(pieces), self._parts[path])
        return [found[path] for path in sorted(found)]

    def read(self, paths: Sequence[str]) -> Iterator[tuple[str, list[Sides]]]:
        """Yield each file before and after. Where only hunks of it are known, those come apart."""
        for start in tracked(N_("Comparing…"), range(0, len(paths), _AT_ONCE)):
            some = paths[start : start + _AT_ONCE]
            recorded: dict[ProjectStore, dict[str, Swap]] = {}
            for path in some:
                first, last = self._operations[path][0], self._operations[path][-1]
                if isinstance(first, Swap) and isinstance(last, Swap):
                    recorded.setdefault(self._store(path), {})[path] = Swap(first.old, last.new)
            found: dict[str, list[Sides]] = {}
            for store, swaps in recorded.items():
                files = store.files(blob for swap in swaps.values() for blob in swap)
                found |= {
                    path: [Sides(files[old], files[new])] for path, (old, new) in swaps.items()
                }
            for path in some:
                yield path, found.get(path) or self._from_log(path)

    def _store(self, path: str) -> ProjectStore:
        return self._history.store_of(self._parts[path][-1].session)

    def _from_log(self, path: str) -> list[Sides]:
        store, operations = self._store(path), self._operations[path]
        pieces: list[Sides] = []
        for each in operations:
            if isinstance(each, Swap):
                files = store.files(each)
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
            if not (conflict or misfit) and (old != new or pieces[0].whole):
                return [Sides(old, new)]
        return pieces

    @cached_property
    def _from_disk(self) -> dict[str, list[Operation]]:
        """What would bring the files to the start. A hunk has no line numbers, and a file has."""
        history = self._history
        store = history.store_of(self._start.session)
        names = {PurePath(path).name for path in self._operations}
        way = [
            (part, forwards)
            for part, forwards in history.way_to(self._start, store, store.last_move()[1])
            if history.record(part) or any(PurePath(path).name in names for path in part.turn.files)
        ]
        steps: list[Step] = history.steps(way).steps
        return carry.operations(steps, self._changes_of(way))
