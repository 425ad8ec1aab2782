"""Work away from the screen's thread, which says how far it has got and can be cancelled."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from dsh_tui.progress import METER, Meter

T = TypeVar("T")

_PATIENCE_SECONDS = 0.4
_FRAME_SECONDS = 0.2
_WRITER = ThreadPoolExecutor(1)


def in_order(write: Callable[[], T]) -> asyncio.Future[T]:
    """Begin a change that may wait for a lock or the disk, behind those that were begun before."""
    return asyncio.wrap_future(_WRITER.submit(write))


async def in_thread(work: Callable[[], T], tell: Callable[[Meter], None] | None = None) -> T:
    """Unlike with `asyncio.to_thread`, cancelling this also stops the work, at its next step."""
    cancelled = False

    def moved() -> None:
        if cancelled:
            raise asyncio.CancelledError

    def run() -> T:
        METER.set(meter)
        return work()

    meter, seconds = Meter(moved), _PATIENCE_SECONDS
    task = asyncio.ensure_future(asyncio.to_thread(run))
    try:
        while not (await asyncio.wait([task], timeout=seconds))[0]:
            seconds = _FRAME_SECONDS
            if tell and meter.stages:
                tell(meter)
        return task.result()
    finally:
        cancelled = True
        task.cancel()
