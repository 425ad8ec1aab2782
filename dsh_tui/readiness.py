"""When a key may answer a question: only once the question could have been read."""

from __future__ import annotations

import math

GLANCE_SECONDS = 0.4
"""Enough to take in a question that one has asked for."""
PAUSE_SECONDS = 0.8
"""Longer than a held key waits before it repeats, and than a hand takes to stop."""


class Repeats:
    """Tells which keys may come from one that is held. A terminal does not say."""

    def __init__(self) -> None:
        self._key, self._time = "", -math.inf

    def sees(self, key: str, time: float) -> bool:
        repeats = key == self._key and time - self._time < PAUSE_SECONDS
        self._key, self._time = key, time
        return repeats


class Gate:
    """Opens a while after a question is shown. A key that it refuses keeps it shut for a pause."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._read, self._quiet = math.inf, -math.inf
        self._passed = False

    @property
    def opens(self) -> float:
        return max(self._read, self._quiet)

    def show(self, time: float) -> None:
        self._read = time + self._seconds

    def hide(self) -> None:
        self._read, self._passed = math.inf, False

    def refuse(self, time: float) -> None:
        self._quiet, self._passed = time + PAUSE_SECONDS, False

    def admits(self, time: float, repeats: bool = False) -> bool:
        if not self._passed and (repeats or time < self.opens):
            self.refuse(time)
        else:
            self._passed = True
        return self._passed
