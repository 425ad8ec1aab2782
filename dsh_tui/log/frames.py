"""Cutting a log's bytes into batches of whole lines, from any earlier position.

A compressed log is a series of zstd frames, and a plain one is its own lines. The end of
either may be half written, which is normal while DSH runs: it is held back, not reported.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import zstandard

from dsh_tui.i18n import N_, lazy
from dsh_tui.log.events import Fault

Read = Callable[[int, int], bytes]
"""Return up to so many bytes from an offset."""

MAX_LINE = 32 << 20
# Real logs expand about 5 times. Past the first FREE_BYTES, one may expand MAX_RATIO times.
MAX_RATIO = 200
FREE_BYTES = 64 << 20
BATCH = 192 << 10
_WINDOW = 64 << 10
# Small, because it bounds what one call can expand to: zstd reaches 32,768 to 1.
_FEED = 2 << 10


class Position(NamedTuple):
    """The start of a line: a place to read from, and the decoded bytes to pass over there."""

    offset: int = 0
    skip: int = 0


class Batch(NamedTuple):
    at: Position
    content: bytes | Fault


Pieces = Iterator[tuple[Position, bytes | Fault]]
"""Decoded bytes, or a fault in their place, each with the position just after it."""


class Lines:
    """Iterates over the batches of a log. Afterwards `end` is where to go on from."""

    def __init__(self, read: Read, compressed: bool, start: Position, batch: int = BATCH) -> None:
        self._read = read
        self._compressed = compressed
        self._batch = batch
        self._start = start
        self._reached = start.offset
        self.end = start

    @property
    def reached(self) -> int:
        """How far into the file it has got, which within a large frame is beyond `end`."""
        return max(self._reached, self.end.offset)

    def __iter__(self) -> Iterator[Batch]:
        pending = bytearray()
        whole = 0  # Bytes of `pending` that are whole lines.
        at = self._start
        for after, piece in self._bounded(self._frames() if self._compressed else self._plain()):
            if isinstance(piece, Fault):
                if whole:
                    yield Batch(at, bytes(pending[:whole]))
                yield Batch(self.end, piece)
                pending.clear()
                at, self.end, whole = after, after, 0
                continue
            if whole and after.skip == len(piece) == BATCH:
                # A large frame starts a batch, so that its lines can be told from the others.
                yield Batch(at, bytes(pending[:whole]))
                del pending[:whole]
                at, whole = self.end, 0
            if not pending and 2 * len(piece) >= self._batch and piece.endswith(b"\n"):
                # The usual case, which needs no copy.
                self.end = after
                yield Batch(at, piece)
                at = after
                continue
            pending += piece
            if (newline := piece.rfind(b"\n")) >= 0:
                rest = len(piece) - newline - 1
                whole, self.end = len(pending) - rest, self._back(after, rest)
            elif whole == len(pending):
                self.end = after
                at = at if pending else after
            if whole >= self._batch:
                yield Batch(at, bytes(pending[:whole]))
                del pending[:whole]
                at, whole = self.end, 0
        if whole:
            yield Batch(at, bytes(pending[:whole]))

    def _back(self, position: Position, by: int) -> Position:
        if self._compressed:
            return Position(position.offset, position.skip - by)
        return Position(position.offset - by)

    def _bounded(self, pieces: Pieces) -> Pieces:
        """Pass over the bytes before the start, and put a fault in place of too long a line."""
        skip, length = self._start.skip, 0
        for after, piece in pieces:
            if isinstance(piece, Fault):
                skip = length = 0
            elif skip:
                piece, skip = piece[skip:], max(0, skip - len(piece))
                if skip:
                    continue
            if isinstance(piece, bytes):
                first = piece.find(b"\n")
                if length + (first if first >= 0 else len(piece)) > MAX_LINE:
                    if first < 0:
                        length += len(piece)
                        continue
                    piece = piece[first + 1 :]
                    message = lazy("A line is longer than the limit of {n} MB.", n=MAX_LINE >> 20)
                    yield self._back(after, len(piece)), Fault("too-large", message)
                length = len(piece) - 1 - piece.rfind(b"\n") + (length if first < 0 else 0)
            yield after, piece

    def _plain(self) -> Pieces:
        offset = self._start.offset
        while piece := self._read(offset, _WINDOW):
            offset += len(piece)
            yield Position(offset), piece

    def _frames(self) -> Pieces:
        context = zstandard.ZstdDecompressor()
        buffer = memoryview(bytearray(16 * min(_WINDOW, self._batch)))
        offset, total, careful_until = self._start.offset, 0, 0
        while window := self._read(offset, min(_WINDOW, self._batch)):
            # Most frames are small, so a run of them is decoded in one call. If that fails
            # they are taken one by one, which finds the one at fault.
            size = _whole_frames(window) if offset >= careful_until else 0
            if size and (run := _decode_run(context, window[:size], buffer)):
                pieces: Pieces = iter([(Position(offset + size), run)])
            else:
                careful_until = max(careful_until, offset + size)
                pieces = self._frame(context, offset)
            start = offset
            for after, piece in pieces:
                total += len(piece) if isinstance(piece, bytes) else 0
                if total > FREE_BYTES + MAX_RATIO * max(self._reached, after.offset):
                    message = N_("From byte {start:,} the log expands more than {max_ratio} times.")
                    why = lazy(message, start=start, max_ratio=MAX_RATIO)
                    yield Position(start), Fault("too-large", why)
                    return
                offset = after.offset
                yield after, piece
            if offset == start:
                return

    def _frame(self, context: zstandard.ZstdDecompressor, frame: int) -> Pieces:
        """Decode one frame. It is held back until its checksum has passed, unless it is large."""
        decoder = context.decompressobj()
        self._reached, held, decoded = frame, b"", 0
        while True:
            feed = self._read(self._reached, _FEED)
            self._reached += len(feed)
            try:
                held += decoder.decompress(feed) if feed else b""
            except zstandard.ZstdError as error:
                message = lazy("The data at byte {frame:,} cannot be decoded.", frame=frame)
                if "checksum" in str(error):
                    message = lazy("The data at byte {frame:,} fails its checksum.", frame=frame)
                fault = Fault("bad-frame", message, taints_frame=decoded > 0)
                yield Position(next_frame(self._read, frame + 1)), fault
                return
            if decoder.eof or not feed or len(held) >= BATCH:
                for start in range(0, len(held), BATCH):
                    decoded += len(piece := held[start : start + BATCH])
                    yield Position(frame, decoded), piece
                held = b""
            if decoder.eof:
                yield Position(self._reached - len(decoder.unused_data)), b""
            if decoder.eof or not feed:
                return


def _header_size(flags: int) -> int:
    single = flags >> 5 & 1
    return 6 - single + (0, 1, 2, 4)[flags & 3] + (single, 2, 4, 8)[flags >> 6]


_HEADER_SIZES = bytes(map(_header_size, range(256)))


def _whole_frames(data: bytes) -> int:
    """Return how many bytes the complete frames at the start take, by their headers alone."""
    size, end, magic = len(data), 0, zstandard.FRAME_HEADER
    while data[end : end + 4] == magic and end + 5 <= size:
        flags = data[end + 4]
        at, last = end + _HEADER_SIZES[flags], 0
        while not last and at + 3 <= size:
            first = data[at]
            last, repeated = first & 1, first & 6 == 2
            at += 4 if repeated else 3 + (first >> 3) + data[at + 1] * 32 + data[at + 2] * 8192
        at += flags & 4  # The checksum.
        if not last or at > size:
            break
        end = at
    return end


def _decode_run(context: zstandard.ZstdDecompressor, frames: bytes, buffer: memoryview) -> bytes:
    """Return the lines of some frames, or nothing if they need a closer look."""
    try:
        size = context.stream_reader(frames, read_across_frames=True).readinto(buffer)
    except zstandard.ZstdError:
        return b""
    return bytes(buffer[:size]) if size < len(buffer) and buffer[size - 1] == ord("\n") else b""


def next_frame(read: Read, offset: int) -> int:
    """Return where the next frame seems to start, or the end of the file."""
    magic = zstandard.FRAME_HEADER
    while len(window := read(offset, _WINDOW)) >= len(magic):
        if (found := window.find(magic)) >= 0:
            return offset + found
        offset += len(window) - len(magic) + 1
    return offset + len(window)
