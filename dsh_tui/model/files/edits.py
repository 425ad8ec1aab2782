"""Undoing and redoing what a file tool did, from its call in the log.

Each returns the file as it must then be, or raises MisfitError if it is not as the call left or
found it. Nothing is guessed: swapping an edit's two texts alone gives wrong text too often.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

_BOM = "\ufeff"


class MisfitError(Exception):
    pass


class Edit(Struct, frozen=True, omit_defaults=True):
    path: str
    kind: Literal["create", "write", "delete", "replace", "insert", "patch"]
    old: str = ""
    new: str = ""
    hunks: list[tuple[str | None, str]] = []
    """Whole lines before and after, without the last one's end. None is no line."""
    everywhere: bool = False
    line: int = 0
    """How many lines come before what was inserted."""

    @property
    def is_whole(self) -> bool:
        """Whether the call tells all of the file, before and after."""
        return self.kind in ("create", "write", "delete")


def _text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape").removeprefix(_BOM).replace("\r\n", "\n")


def _bytes(text: str) -> bytes:
    """Node writes a lone surrogate as U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _like(data: bytes, text: str) -> bytes:
    """Return text with the line ends that DSH finds in a file."""
    start = data[:4096]
    if 2 * start.count(b"\r\n") > start.count(b"\n"):
        text = text.replace("\n", "\r\n")
    return text.encode("utf-8", "surrogateescape")


def alike(one: bytes | None, other: bytes | None) -> bool:
    """Whether two files differ only in what no log records: line ends, and a byte order mark."""
    if one is None or other is None:
        return one is other
    return _text(one).removesuffix("\n") == _text(other).removesuffix("\n")


def _swapped(text: str, hunks: Sequence[tuple[str | None, str | None]]) -> str:
    """Put each hunk's second text in place of its first. Every line of the result is ended."""
    if not text:
        if len(hunks) != 1 or hunks[0][0]:
            raise MisfitError
        return "" if hunks[0][1] is None else f"{hunks[0][1]}\n"
    lines = "\n" + text.removesuffix("\n") + "\n"
    pieces, done = [], 0
    for wanted, instead in hunks:
        found = lines.find(f"\n{wanted}\n", done)
        if wanted is None or found < 0 or lines.find(f"\n{wanted}\n", found + 1) >= 0:
            raise MisfitError
        pieces += [lines[done:found], "" if instead is None else f"\n{instead}"]
        done = found + 1 + len(wanted)
    return "".join([*pieces, lines[done:]])[1:]


def _before_hunks(text: str, edit: Edit) -> list[str]:
    """Return what the text may have been: hunks do not say whether its last line was ended."""
    ended = _swapped(text, [(new, old) for old, new in edit.hunks])
    both = [ended, ended.removesuffix("\n")]
    return both if text.endswith("\n") or not text else both[::-1]


def _replaced(text: str, old: str, new: str, everywhere: bool) -> str:
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    found = text.count(old) if old else 0
    if not found or (found > 1 and not everywhere):
        raise MisfitError
    return text.replace(old, new)


def sides(edit: Edit) -> tuple[bytes | None, bytes | None]:
    """Return the file before and after an edit that `is_whole`."""
    if edit.kind == "delete":
        return _bytes(edit.old), None
    after = _bytes(edit.new)
    if edit.kind == "create":
        return None, after
    text = _text(after)
    # Where a hunk reaches the last line, it is not known how that ended. Most lines are ended.
    if edit.hunks and text.endswith(edit.hunks[-1][1]):
        text += "\n" if text else ""
    return _like(after, _before_hunks(text, edit)[0]), after


def in_style_of(model: bytes, data: bytes) -> bytes:
    """Return a file with what no log records taken from another version of it."""
    if alike(model, data):
        return model
    mark = _BOM if model.startswith(_BOM.encode()) else ""
    end = "\n" if model.endswith(b"\n") else ""
    return _like(model, mark + _text(data).removesuffix("\n") + end)


def _forwards(text: str, edit: Edit) -> str:
    if edit.kind == "replace":
        return _replaced(text, edit.old, edit.new, edit.everywhere)
    if edit.kind == "patch":
        return _swapped(text, edit.hunks)
    lines = text.split("\n")
    if edit.line > len(lines):
        raise MisfitError
    return "\n".join([*lines[: edit.line], edit.new, *lines[edit.line :]])


def _backwards(text: str, edit: Edit) -> str:
    if edit.hunks:
        guesses = _before_hunks(text, edit)
    elif edit.kind == "replace":
        guesses = [_replaced(text, edit.new, edit.old, everywhere=False)]
    else:
        lines = text.split("\n")
        del lines[edit.line : edit.line + edit.new.count("\n") + 1]
        guesses = ["\n".join(lines)]
    for guess in guesses:
        with contextlib.suppress(MisfitError):
            if _forwards(guess, edit) == text:
                return guess
    raise MisfitError


def undo(data: bytes | None, edit: Edit) -> bytes | None:
    if edit.is_whole:
        before, after = sides(edit)
        if not alike(data, after):
            raise MisfitError
        return before
    if data is None:
        raise MisfitError
    text = _text(data)
    mark = _BOM if data.startswith(_BOM.encode()) else ""
    # DSH evens line ends out, so mixed ones are the user's.
    if _like(data, mark + text) != data:
        raise MisfitError
    return _like(data, mark + _backwards(text, edit))


def redo(data: bytes | None, edit: Edit) -> bytes | None:
    if edit.is_whole:
        before, after = sides(edit)
        if not alike(data, before):
            raise MisfitError
        return after
    if data is None:
        raise MisfitError
    text = _forwards(_text(data), edit)
    # The hunks show whether this is the place where the call was made.
    if edit.hunks and not any(new in text for _, new in edit.hunks):
        raise MisfitError
    return _like(data, text)
