"""A cheap sign that something has changed, so that thousands of logs need not be looked at."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Iterator

# A session's directory is made a moment before its log.
_ECHO_SECONDS = 1.5
_IDLE_SHARE = 400
_MAX_REST_SECONDS = 30


class ChangeDetector:
    """A look is due for a while after a sign has changed, and otherwise seldom if it is costly."""

    def __init__(self, rest: float = 0) -> None:
        """`rest` is the least time between two looks with no cause."""
        self._rest = rest
        self._sign: object = None
        self._stirred = self._due = -math.inf
        self._cost = 0.0

    def is_due(self, sign: object) -> bool:
        """Return whether it is time to look properly."""
        now = time.monotonic()
        if self._sign not in (None, sign):
            self._stirred = now
        self._sign = sign
        if due := now < self._stirred + _ECHO_SECONDS or now > self._due:
            self._due = now + self._rest
        return due

    @contextlib.contextmanager
    def looking(self) -> Iterator[None]:
        """Wrap a proper look. One is due now and then anyway, for changes that give no sign."""
        started = time.process_time()
        yield
        # A look that found something to read says nothing of the next, so the cheaper counts.
        before, self._cost = self._cost, time.process_time() - started
        rest = min(_MAX_REST_SECONDS, _IDLE_SHARE * min(before, self._cost))
        self._due = time.monotonic() + max(self._rest, rest)
