"""Work away from the screen's thread, which says how far it has got and can be cancelled."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from aiofiles.base import wrap

from dsh_tui.progress import METER, Meter

T = TypeVar("T")

_PATIENCE_SECONDS = 0.4
_FRAME_SECONDS = 0.2
_WRITER = ThreadPoolExecutor(1)


async def in_order(write: Callable[[], T]) -> T:
    """Make a change that may wait for a lock or the disk, behind those that were begun before."""
    return await wrap(write)(executor=_WRITER)


async def in_thread(work: Callable[[], T], tell: Callable[[Meter], None] | None = None) -> T:
    """Do work that reads or waits. Cancelling this also stops the work, at its next step."""
    cancelled = False

    def moved() -> None:
        if cancelled:
            raise asyncio.CancelledError

    meter, context, seconds = Meter(moved), copy_context(), _PATIENCE_SECONDS
    context.run(METER.set, meter)
    task = asyncio.ensure_future(wrap(lambda: context.run(work))())
    try:
        while not (await asyncio.wait([task], timeout=seconds))[0]:
            seconds = _FRAME_SECONDS
            if tell and meter.stages:
                tell(meter)
        return task.result()
    finally:
        cancelled = True
        task.cancel()
