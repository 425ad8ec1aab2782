"""A log's outline, kept up to date as the log grows."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from dsh_tui.disk import Stamp, stamp_of
from dsh_tui.errors import UserError
from dsh_tui.i18n import lazy
from dsh_tui.log.events import HEADER, Event, Fault, Header, Item
from dsh_tui.log.frames import BATCH, Lines, Position, next_frame
from dsh_tui.log.parsing import parse_header, parse_lines, split_lines
from dsh_tui.log.skimming import UnsoundError, skim
from dsh_tui.model.outline import Outliner
from dsh_tui.model.session import Session, Turn
from dsh_tui.progress import tracked
from dsh_tui.sources.jsonl import reader
from dsh_tui.sources.jsonl.layout import MOVED, log_at
from dsh_tui.views.wording import name_text

_Progress = tuple[Stamp | None, Outliner | None, Position]

_HEAD_BATCH = 8 << 10
_TAIL = 192 << 10
_LARGE = 2 << 20
_AHEAD_SECONDS = 0.9
"""Another process cannot say how far it has got, so it hands over after this long."""
_KEPT_BYTES = 256 << 20
_MOVED = lazy(
    "This session has moved to DSH's SQLite store, which dsh-tui cannot read. "
    "The file that it left behind is out of date, and is not shown."
)


class Follower:
    """Reads one log, and then only what is added to it.

    With `keep` it also keeps the events of all but the largest logs, which then need no second
    reading. That is for a command, which soon ends.
    """

    def __init__(self, path: str, keep: bool = False) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._stamp: Stamp | None = None
        self.last: Session | None = None
        self._outliner: Outliner | None = None
        self._end = Position()
        self._ahead: Callable[[], _Progress | None] | None = None
        self._keep = keep
        self._kept: list[Item] | None = None
        self._fed = 0
        """How many bytes of lines the outliner has been given."""

    def read_ahead(self) -> None:
        """Have another process begin on a large log. `read` goes on from where that gets to."""

        def begin() -> _Progress:
            stamp = log_at(self.path).version
            self._read(False, False, time.monotonic() + _AHEAD_SECONDS)
            return stamp, self._outliner, self._end

        if stamp_of(self.path)[1] >= _LARGE:
            from dsh_tui.cache.parallel import ahead

            self._ahead = ahead(begin)

    def read(self, head_only: bool = False) -> Session:
        with self._lock:
            wait, self._ahead = self._ahead, None
            if wait and (progress := wait()):
                self._stamp, self._outliner, self._end = progress
            stamp = log_at(self.path).version
            if self.last is None or stamp != self._stamp:
                going_on = self._only_grew(stamp)
                faults = len(self._outliner.session().faults) if self._outliner else 0
                # If the reading is cancelled, the next begins anew.
                self._stamp = None
                session = self._read(going_on, head_only or stamp == MOVED)
                if going_on and len(session.faults) > faults:
                    # What looks like damage may be an append that DSH took back and made again.
                    session = self._read(False, head_only)
                if stamp == MOVED:
                    session = self._without_turns(Fault("sqlite-store", _MOVED), session.header)
                self.last, self._stamp = self._completed(session), None if head_only else stamp
            return self.last

    def items(self, turns: Sequence[Turn]) -> Iterator[tuple[Turn, list[Item]]]:
        if (kept := self._kept) is None:
            header = reader.header_of(self.path)
            return reader.by_turn(self.path, turns, lambda lines: parse_lines(lines, header))
        return ((t, kept[t.index : t.index + t.length]) for t in tracked(reader.TURNS, turns))

    def tail(self) -> Session | None:
        size = log_at(self.path).size
        if size < _LARGE or not self.path.endswith(".zstd"):
            return None
        with contextlib.suppress(UserError), reader.opened(self.path) as read:
            outliner = Outliner(parse_header(reader.first_batch(self.path)), from_start=False)
            started = False
            for at, content in Lines(read, True, Position(next_frame(read, size - _TAIL))):
                if isinstance(content, Fault):
                    return None
                items = parse_lines(content, outliner.header)
                for index, item in enumerate(items):
                    started |= isinstance(item, Event) and item.type == "turn/start"
                    if started:
                        break
                    items[index] = HEADER
                outliner.feed(items, at)
            if (session := outliner.session()).tip >= 0:
                return self._completed(session)
        return None

    def raw(self, turns: Sequence[Turn] | None = None) -> Iterator[bytes | Fault]:
        if turns is not None:
            for _, stored in reader.by_turn(self.path, turns, split_lines):
                yield from stored
            return
        with reader.lines_of(self.path, Position()) as lines:
            for _, content in reader.through(self.path, lines):
                yield from [content] if isinstance(content, Fault) else split_lines(content)

    def skim(self, ignored: frozenset[str]) -> Iterator[tuple[Header, list[Event]]]:
        log = log_at(self.path)
        if log.version == MOVED:
            raise UnsoundError
        try:
            with open(self.path, "rb") as file:  # noqa: PTH123
                batches = skim(file, reader.is_compressed(self.path), ignored)
                yield from tracked(reader.READING, batches, log.size, lambda _: file.tell())
        except OSError as error:
            raise UnsoundError from error

    def _only_grew(self, stamp: Stamp) -> bool:
        """DSH cuts off a torn frame or a failed append, so lines from those may be gone."""
        if self._stamp is None or self._outliner is None:
            return False
        grew = stamp[0] == self._stamp[0] and stamp[1] > self._stamp[1]
        return stamp == self._stamp or (grew and not self._end.skip)

    def _read(self, going_on: bool, head_only: bool, until: float = math.inf) -> Session:
        if not going_on:
            self._outliner, self._end, self._fed = None, Position(), 0
            self._kept = [] if self._keep else None
        try:
            with reader.lines_of(
                self.path, self._end, _HEAD_BATCH if head_only else BATCH
            ) as lines:
                for at, content in reader.through(self.path, lines):
                    outliner = self._feed(at, content)
                    enough = time.monotonic() > until and isinstance(content, bytes)
                    if enough or outliner.given_up or (head_only and outliner.knows_kin):
                        break
                self._end = lines.end
        except UserError as error:
            self._outliner = None
            return self._without_turns(Fault(error.code, error.why))
        if self._outliner is None:
            size = stamp_of(self.path)[1]
            why = lazy("The log has no complete line.") if size else lazy("The log is empty.")
            return self._without_turns(Fault("empty", why))
        return self._outliner.session()

    def _completed(self, session: Session) -> Session:
        updated = session.updated or stamp_of(self.path)[2] / 1e6
        return replace(session, updated=updated, label=name_text(session.name))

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
                    first = [Fault(error.code, error.why)]
            self._outliner = Outliner(header or reader.presumed_header(self.path))
        header = self._outliner.header
        items = [content] if isinstance(content, Fault) else parse_lines(content, header)
        self._outliner.feed(items := first + items, at)
        self._fed += len(content) if isinstance(content, bytes) else 0
        if self._kept is not None:
            self._kept += items
            self._kept = self._kept if self._fed <= _KEPT_BYTES else None
        return self._outliner

    def _without_turns(self, fault: Fault, header: Header | None = None) -> Session:
        header = header or reader.presumed_header(self.path)
        kin = frozenset({f"session:{header.id}"})
        return Session(header, kin=kin, faults=(fault,))
