"""Changes as a patch that `git apply` takes."""

from __future__ import annotations

import base64
import os
import re
import stat
import string
import zlib
from collections.abc import Iterator

from dsh_tui.model.files.diffs import Sides, hunks
from dsh_tui.model.files.records import File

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


def patch(path: str, sides: Sides) -> bytes:
    old, new, _ = sides
    if old and new and old.is_link != new.is_link:
        return patch(path, Sides(old, None)) + patch(path, Sides(None, new))
    return "".join(_lines(path, sides)).encode("utf-8", "surrogateescape")


def _lines(path: str, sides: Sides) -> Iterator[str]:
    old, new, whole = sides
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
        yield from ("GIT binary patch\n", *_literal(new), *_literal(old))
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
