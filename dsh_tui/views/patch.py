"""Changes as a patch that `git apply` takes."""

from __future__ import annotations

import base64
import os
import re
import stat
import string
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Literal

from rich.text import Text

from dsh_tui.model.diff.words import by_words
from dsh_tui.model.files.diffs import Sides, hunks
from dsh_tui.model.files.records import File
from dsh_tui.text import escape_controls
from dsh_tui.views.file_diff import notes_on

Kind = Literal["head", "place", "added", "removed", "same"]

_KINDS: dict[str, Kind] = {"@": "place", "+": "added", "-": "removed", " ": "same", "\\": "place"}
_MARKED = 4000
_ODD = re.compile(rb'[\0-\x1f\x7f"\\]')
_LENGTHS = string.ascii_uppercase + string.ascii_lowercase
"""The letter that tells how many bytes a line of a binary patch holds."""


def _name(side: str, path: str) -> str:
    name = os.fsencode(f"{side}/{path}")
    if not _ODD.search(name):
        return name.decode("utf-8", "surrogateescape")
    quoted = _ODD.sub(lambda odd: b"\\%03o" % ord(odd[0]), name)
    return f'"{quoted.decode("utf-8", "surrogateescape")}"'


def _mode(file: File) -> str:
    if file.is_link:
        return "120000"
    return "100755" if file.mode & stat.S_IXUSR else "100644"


def patch(path: str, pieces: Iterable[Sides]) -> bytes:
    lines = (line for sides in pieces for line in _lines(path, sides, binary=True))
    return "".join(lines).encode("utf-8", "surrogateescape")


def readable(path: str, pieces: Iterable[Sides]) -> Iterator[tuple[Kind, str]]:
    """Yield a patch's lines for people: harmless, without their ends, and without binary data."""
    for sides in pieces:
        in_hunk = False
        for text in _lines(path, sides, binary=False):
            in_hunk = text.startswith("@@") or (in_hunk and not text.startswith("diff"))
            for line in text.removesuffix("\n").split("\n"):
                yield _KINDS[line[0]] if in_hunk else "head", escape_controls(line)


def coloured(path: str, pieces: Sequence[Sides]) -> Iterator[Text]:
    """Yield those lines with their kinds as roles, and with the words of short changes marked."""
    lines = readable(path, pieces)
    for is_change, group in groupby(lines, lambda each: each[0] in ("added", "removed")):
        some = list(group)
        old, new = ([line[1:] for kind, line in some if kind == k] for k in ("removed", "added"))
        if not (is_change and old and new) or sum(map(len, old + new)) > _MARKED:
            yield from (Text(line, kind) for kind, line in some)
            continue
        found = list(by_words(old, new))
        both = ("-", "removed", [h.left for h in found]), ("+", "added", [h.right for h in found])
        for sign, role, side in both:
            for words in chain.from_iterable(side):
                parts = ((text, f"{role}-words" if changed else "") for text, changed in words)
                yield Text.assemble(sign, *parts, style=role)
    if not all(sides.is_text for sides in pieces):
        yield from (Text(note, "accent") for note in notes_on(pieces))


def _lines(path: str, sides: Sides, binary: bool) -> Iterator[str]:
    old, new, whole = sides
    if old and new and old.is_link != new.is_link:
        yield from _lines(path, Sides(old, None), binary)
        yield from _lines(path, Sides(None, new), binary)
        return
    a, b = _name("a", path), _name("b", path)
    yield f"diff --git {a} {b}\n"
    if new and not old:
        yield f"new file mode {_mode(new)}\n"
    elif old and not new:
        yield f"deleted file mode {_mode(old)}\n"
    elif old and new and _mode(old) != _mode(new):
        yield f"old mode {_mode(old)}\nnew mode {_mode(new)}\n"
    if (old.data if old else b"") == (new.data if new else b""):
        return
    if not sides.is_text:
        yield f"index {old.id if old else '0' * 40}..{new.id if new else '0' * 40}\n"
        yield from ("GIT binary patch\n", *_literal(new), *_literal(old)) if binary else ()
        return
    # A tab ends a name that has a space.
    end = "\t\n" if " " in path else "\n"
    yield f"--- {a}{end}" if old else "--- /dev/null\n"
    yield f"+++ {b}{end}" if new else "+++ /dev/null\n"
    for old_start, new_start, lines in hunks(sides):
        olds, news = (sum(line[0] != sign for line in lines) for sign in "+-")
        # Git looks for a hunk anywhere, unless it is said to be at the first line.
        old_first = old_start + bool(olds) + (not whole)
        new_first = new_start + bool(news) + (not whole)
        yield f"@@ -{old_first},{olds} +{new_first},{news} @@\n"
        for line in lines:
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _literal(file: File | None) -> Iterator[str]:
    data = file.data if file else b""
    packed = zlib.compress(data)
    yield f"literal {len(data)}\n"
    for start in range(0, len(packed), len(_LENGTHS)):
        piece = packed[start : start + len(_LENGTHS)]
        yield f"{_LENGTHS[len(piece) - 1]}{base64.b85encode(piece, pad=True).decode()}\n"
    yield "\n"
