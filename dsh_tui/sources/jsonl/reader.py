"""Reading DSH's logs. Nothing here writes, or takes a lock."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from dsh_tui.disk import stamp_of
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Fault, Header
from dsh_tui.log.frames import BATCH, Batch, Lines, Position, Read
from dsh_tui.log.parsing import parse_header
from dsh_tui.model.session import Turn
from dsh_tui.progress import tracked
from dsh_tui.sources.jsonl.layout import LOG_NAME, archive_of

T = TypeVar("T")

READING = N_("Reading the log…")
TURNS = N_("Reading the turns…")
_NEAR = 500  # Reading on through this many items is cheaper than seeking.


def is_compressed(path: str) -> bool:
    return path.endswith((".zstd", ".zst"))


def archived(archive: str) -> dict[str, bytes]:
    from dsh_tui.sources.jsonl.archive import logs_of

    return logs_of(archive, stamp_of(archive))


@contextlib.contextmanager
def opened(path: str) -> Iterator[Read]:
    if archive := archive_of(path):
        data = archived(archive).get(path, b"")
        yield lambda offset, size: data[offset : offset + size]
        return
    try:
        with open(path, "rb") as file:  # noqa: PTH123

            def read(offset: int, size: int) -> bytes:
                file.seek(offset)
                return file.read(size)

            yield read
    except FileNotFoundError as error:
        raise UserError("unreadable", tr("The log has been deleted or moved.")) from error
    except OSError as error:
        message = tr("The log cannot be read: {why}.", why=error.strerror)
        raise UserError("unreadable", message) from error


@contextlib.contextmanager
def lines_of(path: str, start: Position, batch: int = BATCH) -> Iterator[Lines]:
    with opened(path) as read:
        yield Lines(read, is_compressed(path), start, batch)


def through(path: str, lines: Lines) -> Iterator[Batch]:
    archive = archive_of(path)
    size = len(archived(archive).get(path, b"")) if archive else stamp_of(path)[1]
    return tracked(READING, lines, size, lambda _: lines.reached)


def presumed_header(path: str) -> Header:
    """Return what a log's path says of it, for when its header does not."""
    named = LOG_NAME.fullmatch(Path(path).name)
    return Header("session", int(named[1] or 0) if named else 0, Path(path).parent.name)


def first_batch(path: str) -> bytes:
    """Return the first frame of a compressed log, which should be its header alone."""
    with lines_of(path, Position(), batch=1) as lines:
        content = next((batch.content for batch in lines), b"")
    return content if isinstance(content, bytes) else b""


def _read(path: str, start: Position, cut: Callable[[bytes], Sequence[T]]) -> Iterator[T | Fault]:
    with lines_of(path, start) as lines:
        for _, content in lines:
            yield from [content] if isinstance(content, Fault) else cut(content)


def header_of(path: str) -> Header:
    try:
        return parse_header(first_batch(path))
    except UserError:
        return presumed_header(path)


def by_turn(
    path: str, turns: Sequence[Turn], cut: Callable[[bytes], Sequence[T]]
) -> Iterator[tuple[Turn, list[T | Fault]]]:
    """Read turns that are in log order. Neighbours are read in one pass, and gaps skipped."""
    items: Iterator[T | Fault] = iter(())
    previous: Turn | None = None
    for turn in tracked(TURNS, turns):
        if previous and (gap := turn.index - previous.index - previous.length) <= _NEAR:
            skip = gap
        else:
            items, skip = _read(path, turn.at, cut), turn.line
        yield turn, list(itertools.islice(items, skip, skip + turn.length))
        previous = turn
