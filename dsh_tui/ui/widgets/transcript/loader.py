"""Loading the turn that the cursor is on, without ever holding a key up."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.session import Turn
from dsh_tui.ui.widgets.transcript.layout import TurnDisplay
from dsh_tui.ui.widgets.transcript.turn import TurnView
from dsh_tui.ui.workers import in_thread

_REST_SECONDS = 0.06
_QUICK_BYTES = 1 << 20
_QUICK_EVENTS = 300


class TurnPane(TurnView):
    """A turn that is quick to read is shown in the same frame as the key that chose it."""

    _key: object = None
    _wanted: object = None
    _reading: asyncio.Task[None] | None = None
    _asked = 0.0

    def _forget(self) -> None:
        if self._reading:
            self._reading.cancel()
            self._reading = None

    def on_unmount(self) -> None:
        self._forget()

    def explain(self, title: str, message: str) -> None:
        self._forget()
        self.retitle(title)
        self.say(message)

    def load(
        self, title: str, turn: Turn, read: Callable[[], TurnDisplay], key: object, **live: Any
    ) -> None:
        """Show what `read` returns, which is called only when `key` has changed.

        `live` are the fields of `TurnDisplay` that change without the log changing.
        """
        self._live = live

        def done(shown: TurnDisplay) -> None:
            self._key = key
            self.retitle(title)
            self.show(shown)

        async def in_time() -> None:
            await asyncio.sleep(_REST_SECONDS * hurried)
            if not quick and not (self.shown and self.shown.turn.key == turn.key):
                self.retitle(title)
                self.say(tr("Reading the turn…"))
            try:
                done(replace(await in_thread(read), **self._live))
            except UserError as error:
                self.say(error.message)

        if self.shown and key == self._key:
            self._forget()
            done(replace(self.shown, **self._live))
            return
        if key == self._wanted and self._reading and not self._reading.done():
            return
        self._forget()
        self._wanted = key
        # While a key is held, turns fly past and are not worth drawing.
        hurried, self._asked = time.monotonic() - self._asked < _REST_SECONDS, time.monotonic()
        quick = turn.at.skip < _QUICK_BYTES and turn.length < _QUICK_EVENTS
        if hurried or not quick:
            self._reading = asyncio.create_task(in_time())
            return
        try:
            done(replace(read(), **self._live))
        except UserError as error:
            self.say(error.message)
