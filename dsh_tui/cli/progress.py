"""A line on the terminal that says how far a command has got, once it has taken a while."""

from __future__ import annotations

import contextlib
import math
import sys
import time
from collections.abc import Iterator

from dsh_tui.progress import METER, Meter

_PATIENCE_SECONDS = 0.5
_FRAME_SECONDS = 0.1


class _Line:
    def __init__(self) -> None:
        self._meter, self._due, self._shown = Meter(self._moved), math.inf, False

    @contextlib.contextmanager
    def showing(self) -> Iterator[None]:
        self._due = time.monotonic() + _PATIENCE_SECONDS
        token = METER.set(self._meter if sys.stderr.isatty() else None)
        try:
            yield
        finally:
            METER.reset(token)
            self.end()

    def _moved(self) -> None:
        if (now := time.monotonic()) > self._due:
            self._due, self._shown = now + _FRAME_SECONDS, True
            print(f"\r{self._meter}\x1b[K", end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self._shown:
            self._shown = False
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def end(self) -> None:
        self._due = math.inf
        self.erase()

    def give_way(self) -> None:
        """End, unless the result goes into a file. From a pipe it may well reach the terminal."""
        if self._due < math.inf and (sys.stdout.isatty() or not sys.stdout.seekable()):
            self.end()


PROGRESS = _Line()
