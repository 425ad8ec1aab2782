"""How one file differs between two points of a conversation."""

from __future__ import annotations

import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dsh_tui.model.diff.align import align
from dsh_tui.model.files import edits
from dsh_tui.model.files.carry import Call
from dsh_tui.model.files.records import File

CONTEXT = 3
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_PLAIN = stat.S_IFREG | 0o644

Status = Literal["added", "modified", "deleted"]


@dataclass
class FileChange:
    path: str
    status: Status
    added: int = 0
    removed: int = 0
    counted: bool = True
    """False while its lines are not known, since it has to be read for that."""


class Sides(NamedTuple):
    old: File | None
    new: File | None
    whole: bool = True
    """False for some lines of a file, of which it is not known where they stand."""

    @property
    def is_text(self) -> bool:
        return all(file.is_text for file in (self.old, self.new) if file)


class Hunk(NamedTuple):
    old_start: int
    new_start: int
    """How many lines come before it."""
    lines: list[str]
    """Each with its end, if it has one, and behind a space, a minus or a plus."""


def lines_of(file: File | None) -> list[str]:
    return _LINE.findall(file.data.decode("utf-8", "surrogateescape")) if file else []


def hunks(sides: Sides) -> Iterator[Hunk]:
    stretches = align(lines_of(sides.old), lines_of(sides.new))
    hunk, old, new = Hunk(0, 0, []), 0, 0
    for place, (same, left, right) in enumerate(stretches):
        old, new = old + len(left), new + len(right)
        is_last = place == len(stretches) - 1
        if not same:
            hunk.lines.extend([*_signed("-", left), *_signed("+", right)])
        elif place and not is_last and len(left) <= 2 * CONTEXT:
            hunk.lines.extend(_signed(" ", left))
        else:
            if place:
                yield Hunk(*hunk[:2], hunk.lines + _signed(" ", left[:CONTEXT]))
            lead = _signed(" ", left[-CONTEXT:])
            hunk = Hunk(old - len(lead), new - len(lead), lead)
    if stretches and not stretches[-1].same:
        yield hunk


def _signed(sign: str, lines: Sequence[str]) -> list[str]:
    return [sign + line for line in lines]


def counted(pieces: Sequence[Sides]) -> tuple[int, int]:
    """Return the lines added and removed."""
    texts = (sides for sides in pieces if sides.is_text)
    signs = [line[0] for sides in texts for hunk in hunks(sides) for line in hunk.lines]
    return signs.count("+"), signs.count("-")


def status_of(was_there: bool, is_there: bool) -> Status:
    if not was_there:
        return "added"
    return "modified" if is_there else "deleted"


def pieces_of(call: Call) -> list[Sides]:
    """Return what a logged call tells by itself, in the order in which it is applied."""
    edit, forwards = call
    pairs: list[tuple[bytes | None, bytes | None]] = [(None, None)]
    is_whole = edit.is_whole
    try:
        if is_whole:
            pairs = [edits.sides(edit)]
    except edits.MisfitError:
        is_whole = False
    if not is_whole:
        pairs = [(_ended(old), _ended(new)) for old, new in edit.hunks or [(edit.old, edit.new)]]
    files = [[None if data is None else File(_PLAIN, data) for data in pair] for pair in pairs]
    return [Sides(*((old, new) if forwards else (new, old)), is_whole) for old, new in files]


def chained(pieces: Sequence[Sides]) -> list[Sides]:
    """Join each piece to the one whose result it replaces, and drop those that change nothing."""
    found: list[Sides | None] = []
    ends: dict[tuple[File | None, bool], int] = {}
    for old, new, whole in pieces:
        place = ends.pop((old, whole), None) if whole or (old and old.data) else None
        if place is not None and (earlier := found[place]):
            old, found[place] = earlier.old, None
        ends[new, whole] = len(found)
        found.append(Sides(old, new, whole))
    return [sides for sides in found if sides and sides.old != sides.new]


def _ended(lines: str | None) -> bytes:
    return f"{lines}\n".encode("utf-8", "replace") if lines else b""
