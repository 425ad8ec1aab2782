"""Work done in a forked process, on another core. Threads would only take turns."""

from __future__ import annotations

import contextlib
import os
import pickle
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

S = TypeVar("S")
T = TypeVar("T")

_WORTH_A_FORK = 16


def ahead(work: Callable[[], T]) -> Callable[[], T | None]:
    """Begin work, and return what waits for its result: None if it was not done after all."""
    # A fork copies no other thread, so a lock that one holds would never be let go.
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return lambda: None
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = -1
    if child == 0:
        try:
            for descriptor in (0, 1, 2, reading):
                os.close(descriptor)
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(work(), pipe)
        finally:
            os._exit(0)
    os.close(writing)

    def wait() -> T | None:
        result: T | None = None
        with (
            os.fdopen(reading, "rb") as pipe,
            contextlib.suppress(EOFError, pickle.UnpicklingError),
        ):
            result = pickle.load(pipe)
        if child > 0:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(child, 0)
        return result

    return wait


def in_halves(work: Callable[[S], T], items: Sequence[S]) -> list[T]:
    """Return each item's result, in order."""
    half = len(items) // 2 if len(items) >= _WORTH_A_FORK else 0

    def first() -> list[T]:
        return [work(item) for item in items[:half]]

    wait = ahead(first) if half else first
    second = [work(item) for item in items[half:]]
    return [*(wait() or first()), *second]
