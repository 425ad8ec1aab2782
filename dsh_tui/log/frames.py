"""Cutting a log's bytes into batches of whole lines, from any earlier position.

A compressed log is a series of zstd frames, and a plain one is its own lines. The end of
either may be half written, which is normal while DSH runs: it is held back, not reported.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import zstandard

from dsh_tui.log.events import Fault

Read = Callable[[int, int], bytes]
"""Return up to so many bytes from an offset."""

MAX_LINE = 128 << 20
BATCH = 192 << 10
_WINDOW = 64 << 10
# Small, because it bounds what one call can expand to: zstd reaches 32,768 to 1.
_FEED = 4 << 10


class Position(NamedTuple):
    """The start of a line: a place to read from, and the decoded bytes to pass over there."""

    offset: int = 0
    skip: int = 0


class Batch(NamedTuple):
    at: Position
    content: bytes | Fault


class Lines:
    """Iterates over the batches of a log. Afterwards `end` is where to go on from."""

    def __init__(self, read: Read, compressed: bool, start: Position, batch: int = BATCH) -> None:
        self._read = read
        self._compressed = compressed
        self._batch = batch
        self._start = start
        self.end = start

    def __iter__(self) -> Iterator[Batch]:
        pending = bytearray()
        skip = self._start.skip
        whole = 0  # Bytes of `pending` that are known to be whole lines.
        at = self._start
        for origin, piece in self._frames() if self._compressed else self._plain():
            if isinstance(piece, Fault):
                if whole:
                    yield Batch(at, bytes(pending[:whole]))
                yield Batch(self.end, piece)
                pending.clear()
                at = self.end = origin
                whole = skip = 0
                continue
            if skip:
                piece, skip = piece[skip:], max(0, skip - len(piece))
            pending += piece
            # `origin` is the position just after the piece.
            if (newline := piece.rfind(b"\n")) >= 0:
                rest = len(piece) - newline - 1
                whole = len(pending) - rest
                self.end = self._back(origin, rest)
            elif whole == len(pending) and not skip:
                self.end = origin
                at = at if pending else origin
            if whole >= self._batch:
                yield Batch(at, bytes(pending[:whole]))
                del pending[:whole]
                at, whole = self.end, 0
            if len(pending) - whole > MAX_LINE:
                limit = f"A line is longer than the limit of {MAX_LINE >> 20} MB."
                if whole:
                    yield Batch(at, bytes(pending[:whole]))
                yield Batch(self.end, Fault("too-large", limit))
                return
        if whole:
            yield Batch(at, bytes(pending[:whole]))

    def _back(self, origin: Position, rest: int) -> Position:
        if self._compressed:
            return Position(origin.offset, origin.skip - rest)
        return Position(origin.offset - rest)

    def _plain(self) -> Iterator[tuple[Position, bytes | Fault]]:
        offset = self._start.offset
        while piece := self._read(offset, _WINDOW):
            offset += len(piece)
            yield Position(offset), piece

    def _frames(self) -> Iterator[tuple[Position, bytes | Fault]]:
        """Yield decoded pieces. A frame is held back until it is checked, unless it is large."""
        context = zstandard.ZstdDecompressor()
        frame = offset = window_at = self._start.offset
        window = memoryview(b"")
        decoder = context.decompressobj()
        held, decoded = b"", 0
        while True:
            if not window_at <= offset < window_at + len(window):
                window_at, window = offset, memoryview(self._read(offset, _WINDOW))
                if not window:
                    yield Position(frame, decoded + len(held)), held
                    return
            feed = window[offset - window_at : offset - window_at + _FEED]
            try:
                held += decoder.decompress(feed)
            except zstandard.ZstdError as error:
                cause = str(error).rpartition(": ")[2]
                fault = Fault("bad-frame", f"The data at byte {frame:,} is damaged ({cause}).")
                frame = offset = self._next_frame(frame + 1)
                yield Position(frame), fault
                decoder, held, decoded = context.decompressobj(), b"", 0
                continue
            offset += len(feed)
            if decoder.eof:
                yield Position(frame, decoded + len(held)), held
                frame = offset = offset - len(decoder.unused_data)
                yield Position(frame), b""
                decoder, held, decoded = context.decompressobj(), b"", 0
            elif len(held) >= self._batch:
                decoded += len(held)
                yield Position(frame, decoded), held
                held = b""

    def _next_frame(self, offset: int) -> int:
        """Return where the next frame seems to start, or the end of the file."""
        magic = zstandard.FRAME_HEADER
        while len(window := self._read(offset, _WINDOW)) >= len(magic):
            if (found := window.find(magic)) >= 0:
                return offset + found
            offset += len(window) - len(magic) + 1
        return offset + len(window)
