"""A search that a screen can wait for."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Collection

from dsh_tui.actions.home import Home
from dsh_tui.actions.search import Step, search
from dsh_tui.model.search import Query
from dsh_tui.progress import Meter
from dsh_tui.ui.workers import in_thread

_BATCH_SECONDS = 0.1


async def batches(
    home: Home, query: Query, only: Collection[str] | None = None
) -> AsyncIterator[tuple[list[Step], str]]:
    """Yield what was found in each tenth of a second, and how far the search is if it is slow."""
    steps: deque[Step] = deque()
    share = ""

    def tell(meter: Meter) -> None:
        nonlocal share
        share = f"{meter.share:.0%}"

    task = asyncio.create_task(in_thread(lambda: steps.extend(search(home, query, only)), tell))
    try:
        while not task.done():
            await asyncio.wait([task], timeout=_BATCH_SECONDS)
            yield [steps.popleft() for _ in range(len(steps))], share
        task.result()
    finally:
        task.cancel()
