"""The quick way to a few kinds of event: no positions, and no going on after damage."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import BinaryIO

import zstandard

from dsh_tui.log.events import Event, Fault, Header
from dsh_tui.log.frames import FREE_BYTES, MAX_LINE, MAX_RATIO
from dsh_tui.log.parsing import each_line, parse_header, parse_lines

_STEP = 128 << 10
_TYPE = len('{"type":"')


class UnsoundError(Exception):
    """The log needs a full reading, which will say what is wrong."""


def _without_stream(line: bytes) -> bytes:
    """Most of a reply's line is its timed pieces, which DSH writes after its message.

    Were the key found deeper than in the event's `data`, what is left would not be JSON.
    """
    cut = line.find(b',"stream":[') if line.startswith(b'{"type":"assistant/message"') else -1
    return line[:cut] + b"}}\n" if cut > 0 and line.find(b',"message":{', 0, cut) > 0 else line


def skim(
    file: BinaryIO, compressed: bool, unwanted: frozenset[str]
) -> Iterator[tuple[Header, list[Event]]]:
    """Yield a log's events in batches. Most lines that begin with an unwanted type are left out."""
    starts = {f'{{"type":"{name}'.encode() for name in unwanted}
    lines, total, seen = file, 0, 0
    if compressed:
        frames = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        lines = io.BufferedReader(frames, _STEP)
    try:
        header = parse_header(lines.readline(MAX_LINE))
        yield header, []
        while some := each_line(lines.read(4 * _STEP)):
            some[-1] += b"" if some[-1].endswith(b"\n") else lines.readline(MAX_LINE)
            total += 4 * _STEP + len(some[-1])
            if len(some[-1]) >= MAX_LINE or total > FREE_BYTES + MAX_RATIO * file.tell():
                raise UnsoundError
            if not some[-1].endswith(b"\n"):
                # It is still being written.
                del some[-1]
            seen += len(some)
            kept = [line for line in some[:-1] if line[: line.find(b'"', _TYPE)] not in starts]
            items = parse_lines(b"".join([*map(_without_stream, kept), *some[-1:]]), header)
            if len(events := [item for item in items if not isinstance(item, Fault)]) < len(items):
                raise UnsoundError
            # Lost lines show in the last one's seq, but for formats in which a line has many.
            if events and header.version >= 2 and events[-1].seq != seen - 1:
                raise UnsoundError
            yield header, events
    except zstandard.ZstdError as error:
        raise UnsoundError from error
