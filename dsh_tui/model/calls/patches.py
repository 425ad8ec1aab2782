"""The patches that `apply_patch` takes, and how far one got."""

from __future__ import annotations

import re
from typing import NamedTuple

from dsh_tui.log.events import Diff

_HEAD = re.compile(r"\s*\*\*\* (Add File|Update File|Delete File|Move to):(.*)")
_STOPPED = re.compile(r"Patch stopped after (\d{1,9}) of")
_REJECTED = re.compile(r"(Error: )?Patch rejected before any change")


class Operation(NamedTuple):
    kind: str
    paths: list[str]
    """Its file, and the new name if it is moved."""
    lines: list[str]

    def diffs(self) -> list[Diff]:
        hunks: list[list[str]] = [[]]
        for line in self.lines:
            if line.startswith("@@"):
                hunks.append([])
            elif not line.startswith("*** "):
                hunks[-1].append(line or " ")

        def side(hunk: list[str], sign: str) -> str:
            return "".join(f"{line[1:]}\n" for line in hunk if line[0] in (" ", sign))

        path = self.paths[-1]
        return [Diff(path, side(hunk, "-") or None, side(hunk, "+")) for hunk in hunks if hunk]


def operations(patch: str) -> list[Operation]:
    found: list[Operation] = []
    for line in patch.replace("\r\n", "\n").rstrip().split("\n"):
        # In a hunk, a line that begins with a space is the file's own text.
        in_hunk = bool(found) and found[-1].kind == "Update File" and line.startswith(" ")
        head = None if in_hunk else _HEAD.match(line)
        if head and head[1].endswith("File"):
            found.append(Operation(head[1], [head[2].strip()], []))
        elif found and head:
            found[-1].paths.append(head[2].strip())
        elif found:
            found[-1].lines.append(line)
    return found


def stopped_after(output: str) -> int | None:
    """Return how many operations were done, if the patch stopped. DSH calls that no error."""
    found = _STOPPED.match(output)
    return int(found[1]) if found else None


def was_rejected(output: str) -> bool:
    return _REJECTED.match(output) is not None
