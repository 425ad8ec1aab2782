"""Counting the lines that a turn's calls changed in one file, from their hunks alone."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

from dsh_tui.model.diff.align import align
from dsh_tui.model.session import FileLines

_SHARED = 4
"""Hunks have three lines of context, so two that touch one line have more in common."""
_NEAR = 16
"""How many earlier hunks a new one is held against, and at how many places of each."""


class _Hunk(NamedTuple):
    old: list[str]
    new: list[str]


class LineCount:
    """A line that was changed twice counts once, as in the diff of the whole turn."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._hunks: list[_Hunk] = []
        self._was_there, self._is_there, self._is_known = True, True, True
        self._is_new = True
        self._added = self._removed = 0

    def create(self, text: str) -> None:
        self._was_there &= not self._is_new
        self._is_there = True
        self.change("", text)

    def delete(self, text: str) -> None:
        self._is_there = False
        self.change(text, "")

    def lose_track(self) -> None:
        """The file was changed, and the log does not say how."""
        self._is_known = self._is_new = False

    def change(self, old: str, new: str) -> None:
        self._is_new = False
        hunk = _Hunk(_lines(old), _lines(new))
        if not self._was_there:
            self._added = max(0, self._added + len(hunk.new) - len(hunk.old))
            return
        for place in reversed(range(len(self._hunks))[-_NEAR:]):
            if both := _joined(self._hunks[place], hunk):
                self._count(self._hunks.pop(place), -1)
                hunk = both
        self._count(hunk, 1)
        self._hunks.append(hunk)

    def _count(self, hunk: _Hunk, sign: int) -> None:
        same = _unchanged(*hunk)
        self._added += sign * (len(hunk.new) - same)
        self._removed += sign * (len(hunk.old) - same)

    def result(self) -> FileLines | None:
        """Return nothing if the file is as it was."""
        path, added, removed, known = self._path, self._added, self._removed, self._is_known
        if not self._was_there:
            return FileLines(path, "added", added, 0, known) if self._is_there else None
        if not self._is_there:
            return FileLines(path, "deleted", 0, max(0, removed - added), known)
        differs = added or removed or not known
        return FileLines(path, "modified", added, removed, known) if differs else None


def _unchanged(old: list[str], new: list[str]) -> int:
    """As a rule the lines that both sides have are in the same order, and need no lining up."""
    shared = set(old).intersection(new)
    old, new = [line for line in old if line in shared], [line for line in new if line in shared]
    return len(old) if old == new else sum(len(each.left) for each in align(old, new) if each.same)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _joined(first: _Hunk, second: _Hunk) -> _Hunk | None:
    """Return one hunk that does the work of both, if the second begins on what the first left."""
    left, found = first.new, second.old
    if not (left and found):
        return None if left or found else _Hunk(first.old, second.new)
    if found[0] not in left and left[0] not in found:
        return None
    starts = [(place, 0) for place in _places(found[0], left)]
    starts += [(0, place) for place in _places(left[0], found)]
    for here, there in starts:
        size = min(len(left) - here, len(found) - there)
        is_enough = size >= min(_SHARED, len(left), len(found))
        if is_enough and left[here : here + size] == found[there : there + size]:
            old = [*found[:there], *first.old, *found[there + size :]]
            return _Hunk(old, [*left[:here], *second.new, *left[here + size :]])
    return None


def _places(line: str, lines: list[str]) -> list[int]:
    return list(islice((place for place, each in enumerate(lines) if each == line), _NEAR))
