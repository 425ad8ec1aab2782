"""Carrying some parts' changes, forwards or backwards, onto files as they are now."""

from __future__ import annotations

import contextlib
import stat
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from dsh_tui.model.files import edits
from dsh_tui.model.files.edits import Edit, MisfitError
from dsh_tui.model.files.records import Blob, Change, File, Record

_RUNS = 0o111
_AS_DSH_CREATES = stat.S_IFREG | 0o600


class Step(Struct, frozen=True, omit_defaults=True):
    """One part, to be undone or redone."""

    key: str
    forwards: bool
    edits: list[Edit] | None = None
    """Those of its log, with paths in the project. None if it has a record."""


class Swap(NamedTuple):
    old: Blob | None
    new: Blob | None


class Call(NamedTuple):
    edit: Edit
    forwards: bool


Operation = Swap | Call


def operations(
    steps: Iterable[Step], changes: Mapping[str, Sequence[Change]]
) -> dict[str, list[Operation]]:
    """Return what the steps do to each path, given each recorded part's changes.

    Swaps that follow on each other become one, so no state in between can conflict.
    """
    found: dict[str, list[Operation]] = {}
    for key, forwards, logged in ((step.key, step.forwards, step.edits) for step in steps):
        if logged is not None:
            for edit in logged if forwards else reversed(logged):
                found.setdefault(edit.path, []).append(Call(edit, forwards))
            continue
        for change in changes[key]:
            old, new = (change.old, change.new) if forwards else (change.new, change.old)
            earlier = found.setdefault(change.path, [])
            if earlier and isinstance(last := earlier[-1], Swap) and last.new == old:
                old = last.old
                earlier.pop()
            if old != new:
                earlier.append(Swap(old, new))
    return {path: found[path] for path in sorted(found) if found[path]}


def empty_directories(
    steps: Iterable[Step], records: Mapping[str, Record]
) -> tuple[set[str], set[str]]:
    """Return the directories that the steps leave there although empty, and those that they end."""
    staying: set[str] = set()
    going: set[str] = set()
    for step in steps:
        if record := records.get(step.key):
            were, are = set(record.were_empty), set(record.are_empty)
            ended, begun = (were, are) if step.forwards else (are, were)
            staying, going = staying - ended | begun, going - begun | ended
    return staying, going


def _same(one: File | None, other: File | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.is_link == other.is_link and one.data == other.data


Merge = Callable[[bytes, bytes, bytes], tuple[bytes, bool]]
"""Given the present, old and new text, says what they make together, and whether they conflict."""


def merged(
    now: File | None, old: File | None, new: File | None, merge: Merge
) -> tuple[File | None, bool]:
    """Return a file with the change from `old` to `new`, and whether that overrode an edit."""
    if now is None or new is None or now.is_link or new.is_link:
        if _same(now, new) or (_same(old, new) and not _same(now, old)):
            return now, False
        return new, not _same(now, old)
    mode = now.mode
    # Only this bit is followed, since a checkpoint may not know that a file was made private.
    if old is None or (old.mode ^ new.mode) & stat.S_IXUSR or old.is_link:
        mode = mode & ~_RUNS | new.mode & _RUNS
    if _same(now, old) or _same(now, new):
        return File(mode, new.data), False
    if _same(old, new):
        return File(mode, now.data), False
    if old is None or old.is_link or not (old.is_text and new.is_text and now.is_text):
        return File(mode, new.data), True
    data, conflict = merge(now.data, old.data, new.data)
    return File(mode, data), conflict


def called(now: File | None, call: Call) -> tuple[File | None, bool]:
    """Return a file with a logged call undone or redone, and whether it did not fit.

    One that does not fit is left alone, unless the log has all of what it should be.
    """
    edit, forwards = call
    do, reverse = (edits.redo, edits.undo) if forwards else (edits.undo, edits.redo)
    if now and now.is_link:
        return now, True
    data, mode = (now.data, now.mode) if now else (None, _AS_DSH_CREATES)

    def file(result: bytes | None) -> File | None:
        return None if result is None else File(mode, result)

    with contextlib.suppress(MisfitError):
        return file(do(data, edit)), False
    with contextlib.suppress(MisfitError):
        # The user has done it already, as with `git restore`.
        reverse(data, edit)
        return now, False
    with contextlib.suppress(MisfitError):
        if edit.is_whole:
            return file(edits.sides(edit)[forwards]), True
    return now, True
