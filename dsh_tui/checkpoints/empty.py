"""Finding a project's empty directories, which git does not see."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from pathlib import Path

from dsh_tui.checkpoints.working import above
from dsh_tui.disk import entries

MAX_EMPTY = 2000
_SETTLED_NS = 2_000_000_000
"""A directory that is newer may change again and keep its time."""


class EmptyDirectories:
    """It looks in the directories of recorded files, and below them until it meets a file."""

    def __init__(self, project: Path, recorded: Iterable[str]) -> None:
        self._top = f"{project}/"
        self._recorded = {"", *recorded}
        self._seen: dict[str, tuple[int, bool, list[str]]] = {}
        """Each directory's time, whether it has a file, and the directories in it."""

    def note(self, files: Iterable[str]) -> bool:
        """Take in files that are being recorded, and say whether there is more to look in."""
        new = {path.rpartition("/")[0] for path in files} - self._recorded
        for directory in new:
            self._recorded.update([directory, *above(directory)])
        return bool(new)

    def find(self) -> list[str]:
        found, waiting, settled = [], [""], time.time_ns() - _SETTLED_NS
        for directory in waiting:
            try:
                changed = os.lstat(self._top + directory).st_mtime_ns
            except OSError:
                continue
            when, has_file, below = self._seen.get(directory) or (0, False, [])
            if not when or when != changed:
                has_file, below = self._read(directory)
                self._seen[directory] = changed if changed < settled else 0, has_file, below
            if directory and not (has_file or below):
                found.append(directory)
            elif below and (not has_file or directory in self._recorded):
                waiting += below
        return sorted(found)[:MAX_EMPTY]

    def _read(self, directory: str) -> tuple[bool, list[str]]:
        held = entries(self._top + directory)
        names = [each.name for each in held if each.is_dir(follow_symlinks=False)]
        below = [f"{directory}/{name}".lstrip("/") for name in names if name != ".git"]
        is_unreadable = not held and not os.access(self._top + directory, os.R_OK)
        return len(below) < len(held) or is_unreadable, below
