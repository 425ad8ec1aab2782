"""A cheap sign that a store has changed, so that thousands of logs need not be looked at."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable, Iterable, Iterator

from dsh_tui.store import locks
from dsh_tui.store.layout import stamp_of

# A session's directory is made a moment before its log.
_ECHO_SECONDS = 1.5
_SELDOM_SECONDS = 0.5
_IDLE_SHARE = 200


class Glance:
    """Beats for a while after one of a few files has changed, and otherwise seldom."""

    def __init__(self) -> None:
        self._sign: object = None
        self._stirred = self._last = -math.inf

    def beats(self, paths: Iterable[str]) -> bool:
        sign, now = [stamp_of(path) for path in paths], time.monotonic()
        if sign != self._sign:
            self._sign, self._stirred = sign, now
        if due := now < self._stirred + _ECHO_SECONDS or now > self._last + _SELDOM_SECONDS:
            self._last = now
        return due


class Pulse:
    """A new session changes its project's directory, and DSH locks a session before writing."""

    def __init__(self, watched: Callable[[], Iterable[str]]) -> None:
        self._watched = watched
        self._sign: object = None
        self._stirred = -math.inf
        self._due = -math.inf

    def beats(self) -> bool:
        """Return whether it is time to look properly."""
        sign, now = (locks.taken(), [stamp_of(path) for path in self._watched()]), time.monotonic()
        if sign != self._sign:
            self._stirred = now if self._sign else -math.inf
            self._sign = sign
            return True
        return now < self._stirred + _ECHO_SECONDS or now > self._due

    @contextlib.contextmanager
    def looking(self) -> Iterator[None]:
        """Wrap a proper look. One is due now and then anyway, for writers that take no lock."""
        started = time.process_time()
        yield
        self._due = time.monotonic() + min(10, _IDLE_SHARE * (time.process_time() - started))
