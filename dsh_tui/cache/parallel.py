"""Work done in forked processes, on other cores. Threads would only take turns.

Whatever a child does not deliver, because it died or could not be made, its parent does itself.
"""

from __future__ import annotations

import contextlib
import contextvars
import os
import pickle
import select
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import Generic, TypeVar

from dsh_tui.sources.source import SessionRef

T = TypeVar("T")

_MANY, _MUCH = 32, 4 << 20
"""Fewer logs and bytes than these are not worth a fork."""
_MAX_CHILDREN = 8


def _may_fork() -> bool:
    # A fork copies no other thread, so a lock that one holds would never be let go.
    return hasattr(os, "fork") and threading.active_count() == 1


class _Child(Generic[T]):
    """Goes through some results in another process, and hands each over."""

    def __init__(self, results: Callable[[], Iterable[T]]) -> None:
        reading, writing = os.pipe()
        try:
            self._pid = os.fork() if _may_fork() else -1
        except OSError:
            self._pid = -1
        if self._pid == 0:
            try:
                for descriptor in (0, 1, 2, reading):
                    os.close(descriptor)
                contextvars.Context().run(_hand_over, results, writing)
            finally:
                os._exit(0)
        os.close(writing)
        self._pipe = os.fdopen(reading, "rb")

    def is_ready(self, seconds: float | None) -> bool:
        return self._pid < 0 or bool(select.select([self._pipe], [], [], seconds)[0])

    def take(self) -> T | None:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            result: T = pickle.load(self._pipe)
            return result
        return None

    def close(self) -> None:
        self._pipe.close()
        if self._pid > 0:
            with contextlib.suppress(ChildProcessError, ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)


def _hand_over(results: Callable[[], Iterable[object]], descriptor: int) -> None:
    with os.fdopen(descriptor, "wb") as pipe:
        for result in results():
            # Not `dump`, which would wait for the parent with most of its work still to do.
            pipe.write(pickle.dumps(result))
            pipe.flush()


def ahead(work: Callable[[], T], patience: float | None = None) -> Callable[[], T | None]:
    """Begin work, and return what waits for its result: None if it was not done, or not in time."""
    child = _Child(lambda: [work()])

    def wait() -> T | None:
        with contextlib.closing(child):
            return child.take() if child.is_ready(patience) else None

    return wait


def spread(
    work: Callable[[SessionRef], T],
    logs: Sequence[SessionRef],
    sharing: Callable[[int], None] = lambda _: None,
) -> Iterator[T]:
    """Yield each log's result, in order. `sharing` is first told among how many processes."""
    # A child cannot say how far it has got, so what takes long is done here.
    short = [log for log in logs if not log.is_large]
    worth_it = len(short) >= _MANY or sum(log.size for log in short) >= _MUCH
    if not (worth_it and _may_fork() and (cores := os.cpu_count() or 1) > 1):
        yield from map(work, logs)
        return
    # Results are taken in order, so a child often waits, and another can have its core.
    ways = min(2 * cores, _MAX_CHILDREN, len(short))
    sharing(ways + 1)
    with contextlib.ExitStack() as stack:
        shares = (partial(map, work, short[n::ways]) for n in range(ways))
        children = cycle([stack.enter_context(contextlib.closing(_Child(s))) for s in shares])
        for log in logs:
            result = None if log.is_large else next(children).take()
            yield work(log) if result is None else result
