"""Looking at files cheaply. What cannot be looked at counts as absent."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")

Stamp = tuple[int, int, int]
"""A file's inode, size and time of change."""

GONE: Stamp = (0, 0, 0)


def entries(directory: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(directory) as found:
            return list(found)
    except OSError:
        return []


def content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def stamp_of(path: str | Path) -> Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return GONE
    return status.st_ino, status.st_size, status.st_mtime_ns


class Fresh(Generic[T]):
    """What a file says, read again only when the file has changed."""

    def __init__(self, path: Path, read: Callable[[], T]) -> None:
        self._path, self._read = path, read
        self._last: tuple[Stamp, T] | None = None

    def get(self) -> T:
        stamp, last = stamp_of(self._path), self._last
        if last is None or last[0] != stamp:
            last = self._last = stamp, self._read()
        return last[1]
