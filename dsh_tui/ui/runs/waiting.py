"""Waiting, in a way that Esc ends without losing anything or running it twice."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from dsh_tui.errors import UserError
from dsh_tui.host.handover import ON_HANDOVER
from dsh_tui.progress import METER, Meter

T = TypeVar("T")

_PATIENCE_SECONDS = 0.3


async def with_progress(
    action: Coroutine[Any, Any, T], tell: Callable[[Meter], None] = lambda _: None
) -> T:
    """Tell of an action while it is slow. Cancelling this stops its threads at their next step."""
    cancelled = False

    def moved() -> None:
        if cancelled:
            raise asyncio.CancelledError

    token = METER.set(meter := Meter(moved))
    task = asyncio.create_task(action)
    METER.reset(token)
    try:
        while not (await asyncio.wait([task], timeout=_PATIENCE_SECONDS))[0]:
            tell(meter)
        return task.result()
    finally:
        cancelled = True
        task.cancel()


class Waits:
    def __init__(self, cancelled: str) -> None:
        self._cancelled = cancelled
        """What is said of a wait that was given up."""
        self._open: set[asyncio.Future[None]] = set()

    def __bool__(self) -> bool:
        return bool(self._open)

    def give_up(self) -> bool:
        """End every wait, and return whether there was one."""
        waits, self._open = self._open, set()
        for wait in waits:
            wait.set_result(None)
        return bool(waits)

    async def see(
        self, action: Coroutine[Any, Any, T], too_late: Callable[[], None] = lambda: None
    ) -> T:
        """Return an action's result. Giving up cancels it, as long as DSH does not have its job.

        After that, giving up only calls `too_late`, and the result is still returned when it comes.
        """
        handed = False

        def note() -> None:
            nonlocal handed
            # A library may have swallowed the cancellation.
            if task.cancelling():
                raise asyncio.CancelledError
            handed = True

        token = ON_HANDOVER.set(note)
        task = asyncio.create_task(action)
        ON_HANDOVER.reset(token)
        self._open.add(given_up := asyncio.get_running_loop().create_future())
        try:
            await asyncio.wait([task, given_up], return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                if not handed:
                    raise UserError("cancelled", self._cancelled)
                too_late()
            return await task
        finally:
            # Its last steps are not waited for, since they may need the DSH that does not answer.
            task.cancel()
            self._open.discard(given_up)
