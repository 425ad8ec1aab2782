"""Reading DSH's logs. Nothing here writes, or takes a lock."""

from __future__ import annotations

import contextlib
import functools
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from dsh_tui.errors import UserError
from dsh_tui.language import later, tr
from dsh_tui.log.events import HEADER, Event, Fault, Header, Item
from dsh_tui.log.frames import BATCH, Lines, Position, Read, next_frame
from dsh_tui.log.parsing import parse_header, parse_lines, split_lines
from dsh_tui.model.outline import Outliner
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.transcript import Transcript
from dsh_tui.store.layout import LOG_NAME, MOVED, LogFile, Stamp, stamp_of

T = TypeVar("T")
_Progress = tuple[Session, Stamp | None, Outliner | None, Position]

_HEAD_BATCH = 8 << 10
_TAIL = 256 << 10
_LARGE = 2 << 20
_KEPT_BYTES = 16 << 20
_NEAR = 500  # Reading on through this many items is cheaper than seeking.
_MOVED = Fault(
    "sqlite-store",
    later(
        "This session has moved to DSH's SQLite store, which dsh-tui cannot read. "
        "The file that it left behind is out of date, and is not shown."
    ),
)


@contextlib.contextmanager
def _opened(path: str) -> Iterator[Read]:
    try:
        with open(path, "rb") as file:  # noqa: PTH123

            def read(offset: int, size: int) -> bytes:
                file.seek(offset)
                return file.read(size)

            yield read
    except FileNotFoundError as error:
        raise UserError("unreadable", tr("The log has been deleted or moved.")) from error
    except OSError as error:
        raise UserError(
            "unreadable", tr("The log cannot be read: {why}.", why=error.strerror)
        ) from error


@contextlib.contextmanager
def _lines(path: str, start: Position, batch: int = BATCH) -> Iterator[Lines]:
    with _opened(path) as read:
        yield Lines(read, path.endswith((".zstd", ".zst")), start, batch)


def _presumed_header(path: str) -> Header:
    """Return what a log's path says of it, for when its header does not."""
    named = LOG_NAME.fullmatch(Path(path).name)
    return Header("session", int(named[1] or 0) if named else 0, Path(path).parent.name)


def first_batch(path: str) -> bytes:
    """Return the first frame of a compressed log, which should be its header alone."""
    with _lines(path, Position(), batch=1) as lines:
        content = next((batch.content for batch in lines), b"")
    return content if isinstance(content, bytes) else b""


def _read(path: str, start: Position, cut: Callable[[bytes], Sequence[T]]) -> Iterator[T | Fault]:
    with _lines(path, start) as lines:
        for _, content in lines:
            yield from [content] if isinstance(content, Fault) else cut(content)


def _parser(path: str) -> Callable[[bytes], list[Item]]:
    try:
        header = parse_header(first_batch(path))
    except UserError:
        header = _presumed_header(path)
    return lambda lines: parse_lines(lines, header)


def _by_turn(
    path: str, turns: Iterable[Turn], cut: Callable[[bytes], Sequence[T]]
) -> Iterator[tuple[Turn, list[T | Fault]]]:
    """Read turns that are in log order. Neighbours are read in one pass, and gaps skipped."""
    items: Iterator[T | Fault] = iter(())
    previous: Turn | None = None
    for turn in turns:
        if previous and (gap := turn.index - previous.index - previous.length) <= _NEAR:
            skip = gap
        else:
            items, skip = _read(path, turn.at, cut), turn.line
        yield turn, list(itertools.islice(items, skip, skip + turn.length))
        previous = turn


def read_items(path: str, turns: Iterable[Turn]) -> Iterator[tuple[Turn, list[Item]]]:
    return _by_turn(path, turns, _parser(path))


def read_turns(path: str, turns: Iterable[Turn]) -> Iterator[tuple[Turn, Transcript]]:
    return ((turn, Transcript(items)) for turn, items in read_items(path, turns))


def read_whole(path: str) -> tuple[Session, Iterator[tuple[Turn, Transcript]]]:
    """Return a session, and then its turns. Only a large log is decoded twice for that."""
    keeper = _Keeper(path)
    session, items = keeper.read(), keeper.items
    turns = [turn for turn in session.turns if not turn.hidden]
    if items is None:
        return session, read_turns(path, turns)
    return session, ((t, Transcript(items[t.index : t.index + t.length])) for t in turns)


@functools.cache
def _starts(types: frozenset[str]) -> frozenset[bytes]:
    return frozenset(f'{{"type":"{name}'.encode() for name in types)


def read_only(path: str, unwanted: frozenset[str]) -> Iterator[Item]:
    """Yield a log's items, but pass over, unparsed, the lines that begin with some types."""
    starts, parse = _starts(unwanted), _parser(path)

    def wanted(lines: bytes) -> list[Item]:
        kept, start = [], 0
        while end := lines.find(b"\n", start) + 1:
            if lines[start : lines.find(b'"', start + len('{"type":"'), end)] not in starts:
                kept.append(lines[start:end])
            start = end
        return parse(b"".join(kept))

    return _read(path, Position(), wanted)


def read_raw(path: str, turns: Iterable[Turn]) -> Iterator[bytes | Fault]:
    """Yield the lines of turns as they stand in the log."""
    return (line for _, lines in _by_turn(path, turns, split_lines) for line in lines)


def read_tail(path: str) -> Session | None:
    """Return the last turns of a large log, to show while the whole is read. Never act on it."""
    size = LogFile.at(path).stamp[1]
    if size < _LARGE or not path.endswith(".zstd"):
        return None
    with contextlib.suppress(UserError), _opened(path) as read:
        outliner = Outliner(parse_header(first_batch(path)), from_start=False)
        started = False
        for at, content in Lines(read, True, Position(next_frame(read, size - _TAIL))):
            if isinstance(content, Fault):
                return None
            items = parse_lines(content, outliner.header)
            for index, item in enumerate(items):
                if started := started or (isinstance(item, Event) and item.type == "turn/start"):
                    break
                items[index] = HEADER
            outliner.feed(items, at)
        if (session := outliner.session()).tip >= 0:
            return session
    return None


class Follower:
    """Reads one log, and then only what is added to it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._stamp: Stamp | None = None
        self._session: Session | None = None
        self._outliner: Outliner | None = None
        self._end = Position()
        self._ahead: Callable[[], _Progress | None] | None = None

    def read_ahead(self) -> None:
        """Have another process begin on a large log. `read` goes on from where that gets to."""

        def read() -> _Progress:
            return self.read(), self._stamp, self._outliner, self._end

        if stamp_of(self.path)[1] >= _LARGE:
            from dsh_tui.store.ahead import ahead

            self._ahead = ahead(read)

    def read(self, head_only: bool = False) -> Session:
        """Return the session as it is now: the same object, if the file has not changed."""
        with self._lock:
            wait, self._ahead = self._ahead, None
            if wait and (progress := wait()):
                self._session, self._stamp, self._outliner, self._end = progress
            stamp = LogFile.at(self.path).stamp
            if self._session is None or stamp != self._stamp:
                going_on = self._only_grew(stamp)
                faults = len(self._session.faults) if self._session else 0
                self._session = self._read(going_on, head_only or stamp == MOVED)
                if going_on and len(self._session.faults) > faults:
                    # What looks like damage may be an append that DSH took back and made again.
                    self._session = self._read(False, head_only)
                if stamp == MOVED:
                    moved = Fault(_MOVED.code, tr(_MOVED.message))
                    self._session = self._without_turns(moved, self._session.header)
                self._stamp = None if head_only else stamp
            return self._session

    def _only_grew(self, stamp: Stamp) -> bool:
        """DSH cuts off a torn frame or a failed append, so lines from those may be gone."""
        if self._stamp is None or self._outliner is None or self._end.skip:
            return False
        return stamp[0] == self._stamp[0] and stamp[1] > self._stamp[1]

    def _read(self, going_on: bool, head_only: bool) -> Session:
        if not going_on:
            self._outliner, self._end = None, Position()
        try:
            with _lines(self.path, self._end, _HEAD_BATCH if head_only else BATCH) as lines:
                for at, content in lines:
                    outliner = self._feed(at, content)
                    if outliner.given_up or (head_only and outliner.knows_kin):
                        break
                self._end = lines.end
        except UserError as error:
            self._outliner = None
            return self._without_turns(Fault(error.code, error.message))
        if self._outliner is None:
            size = stamp_of(self.path)[1]
            why = tr("The log has no complete line.") if size else tr("The log is empty.")
            return self._without_turns(Fault("empty", why))
        session = self._outliner.session()
        return session if session.updated else replace(session, updated=self._changed_at())

    def _changed_at(self) -> float:
        return stamp_of(self.path)[2] / 1e6

    def _feed(self, at: Position, content: bytes | Fault) -> Outliner:
        first: list[Item] = []
        if self._outliner is None:
            header = None
            if isinstance(content, bytes) and content.strip():
                line, _, content = content.lstrip().partition(b"\n")
                try:
                    header, first = parse_header(line), [HEADER]
                except UserError as error:
                    if error.code != "bad-header":
                        raise
                    first = [Fault(error.code, error.message)]
            self._outliner = Outliner(header or _presumed_header(self.path))
        header = self._outliner.header
        items = [content] if isinstance(content, Fault) else parse_lines(content, header)
        self._outliner.feed(items := first + items, at)
        self._fed(items, len(content) if isinstance(content, bytes) else 0)
        return self._outliner

    def _fed(self, items: list[Item], size: int) -> None:
        """Called with each batch, and its bytes."""

    def _without_turns(self, fault: Fault, header: Header | None = None) -> Session:
        header = header or _presumed_header(self.path)
        kin = frozenset({f"session:{header.id}"})
        return Session(header, kin=kin, updated=self._changed_at(), faults=(fault,))


class _Keeper(Follower):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.items: list[Item] | None = []
        self._room = _KEPT_BYTES

    def _fed(self, items: list[Item], size: int) -> None:
        self._room -= size
        if self.items is None or self._room < 0:
            self.items = None
        else:
            self.items += items
