"""A search that a screen can wait for."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Collection

from dsh_tui.actions.search import Step, search
from dsh_tui.actions.workbench import Workbench
from dsh_tui.model.search import Query

_BATCH_SECONDS = 0.1


async def batches(
    bench: Workbench, query: Query, only: Collection[str] | None = None
) -> AsyncIterator[list[Step]]:
    """Search off the screen's thread, a tenth of a second at a time, so that it can be dropped."""
    steps = search(bench, query, only)

    def some() -> list[Step]:
        taken, deadline = [], time.monotonic() + _BATCH_SECONDS
        for step in steps:
            taken.append(step)
            if time.monotonic() > deadline:
                break
        return taken

    while taken := await asyncio.to_thread(some):
        yield taken
