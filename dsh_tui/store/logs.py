"""Finding and reading DSH's logs. Nothing here writes, or takes a lock."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from dsh_tui import codec
from dsh_tui.errors import UserError
from dsh_tui.log.events import NEWEST_FORMAT, Fault, Header, Item, parse_lines
from dsh_tui.log.frames import BATCH, Lines, Position
from dsh_tui.model.outline import Outliner
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.transcript import Transcript

_LOG_NAME = re.compile(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?")
_HEAD_BATCH = 8 << 10
_NEAR = 500  # Reading on through this many items is cheaper than seeking.

Stamp = tuple[int, int, int]
"""A file's inode, size and time of change."""


class LogFile(NamedTuple):
    # A string, because making thousands of Paths costs more than listing the home.
    path: str
    stamp: Stamp

    @classmethod
    def at(cls, path: str) -> LogFile:
        try:
            status = os.stat(path)  # noqa: PTH116
        except OSError:
            return cls(path, (0, 0, 0))
        return cls(path, (status.st_ino, status.st_size, status.st_mtime_ns))


def newest_log(directory: str) -> LogFile | None:
    """Return the log that DSH would use in a session's directory: the highest format."""
    found = [
        (int(match[1] or 0), entry.path)
        for entry in _entries(directory)
        if (match := _LOG_NAME.fullmatch(entry.name))
    ]
    return LogFile.at(max(found)[1]) if found else None


def logs_in(project: str) -> list[LogFile]:
    return [log for entry in _entries(project) if (log := newest_log(entry.path))]


def all_logs(root: Path) -> list[LogFile]:
    projects = (entry for entry in _entries(str(root)) if not entry.name.startswith("."))
    return [log for project in projects for log in logs_in(project.path)]


def _entries(directory: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(directory) as entries:
            return list(entries)
    except OSError:
        return []


@contextlib.contextmanager
def _lines(path: str, start: Position, batch: int = BATCH) -> Iterator[Lines]:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123

        def read(offset: int, size: int) -> bytes:
            file.seek(offset)
            return file.read(size)

        yield Lines(read, path.endswith(".zstd"), start, batch)


def _parsed(content: bytes | Fault) -> list[Item]:
    return [content] if isinstance(content, Fault) else parse_lines(content)


def read_items(path: str, start: Position | None = None) -> Iterator[Item]:
    try:
        with _lines(path, start or Position()) as lines:
            for batch in lines:
                yield from _parsed(batch.content)
    except OSError as error:
        raise UserError("unreadable", f"Cannot read {path}: {error.strerror}.") from error


def read_turns(path: str, turns: Iterable[Turn]) -> Iterator[tuple[Turn, Transcript]]:
    """Decode turns that are in log order. Neighbours are read in one pass, and gaps skipped."""
    items: Iterator[Item] = iter(())
    previous: Turn | None = None
    for turn in turns:
        if previous and (gap := turn.index - previous.index - previous.length) <= _NEAR:
            skip = gap
        else:
            items, skip = read_items(path, turn.at), turn.line
        yield turn, Transcript(itertools.islice(items, skip, skip + turn.length))
        previous = turn


class Follower:
    """Reads one log, and then only what is added to it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._stamp: Stamp | None = None
        self._session: Session | None = None
        self._outliner: Outliner | None = None
        self._end = Position()

    def read(self, head_only: bool = False) -> Session:
        """Return the session as it is now: the same object, if the file has not changed."""
        with self._lock:
            stamp = LogFile.at(self.path).stamp
            if self._session is None or stamp != self._stamp:
                if not self._only_grew(stamp):
                    self._outliner, self._end = None, Position()
                self._session = self._read_on(head_only)
                self._stamp = None if head_only else stamp
            return self._session

    def _only_grew(self, stamp: Stamp) -> bool:
        """DSH cuts off a torn frame or a failed append, so lines from those may be gone."""
        if self._stamp is None or self._session is None or self._session.faults or self._end.skip:
            return False
        return stamp[0] == self._stamp[0] and stamp[1] > self._stamp[1]

    def _read_on(self, head_only: bool) -> Session:
        try:
            with _lines(self.path, self._end, _HEAD_BATCH if head_only else BATCH) as lines:
                for at, content in lines:
                    if self._outliner:
                        self._outliner.feed(_parsed(content), at)
                    else:
                        self._outliner = Outliner(_header(content))
                        self._outliner.feed(_parsed(content), at, first_line=1)
                    if head_only and self._outliner.knows_kin:
                        break
                self._end = lines.end
        except OSError as error:
            return self._unreadable("unreadable", f"The log cannot be read: {error.strerror}.")
        except UserError as error:
            return self._unreadable(error.code, error.message)
        if self._outliner is None:
            return self._unreadable("empty", "The log is empty.")
        return self._outliner.session()

    def _unreadable(self, code: str, message: str) -> Session:
        path = Path(self.path)
        named = _LOG_NAME.fullmatch(path.name)
        header = Header("session", int(named[1] or 0) if named else 0, path.parent.name)
        return Session(
            header,
            kin=frozenset({f"session:{header.id}"}),
            updated=LogFile.at(self.path).stamp[2] / 1e6,
            faults=(Fault(code, message),),
        )


def _header(content: bytes | Fault) -> Header:
    if isinstance(content, Fault):
        raise UserError(content.code, content.message)
    try:
        header = codec.decode(content[: content.index(b"\n")], Header)
    except ValueError as error:
        raise UserError("bad-header", f"The first line is not a DSH header ({error}).") from error
    if header.version > NEWEST_FORMAT:
        message = f"The log has format {header.version}; this dsh-tui reads up to {NEWEST_FORMAT}."
        raise UserError("newer-format", message)
    return header
