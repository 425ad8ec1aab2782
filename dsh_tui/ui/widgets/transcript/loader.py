"""Loading the turn that the cursor is on, without ever holding a key up."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dsh_tui.actions.home import Home
from dsh_tui.actions.rewrite import overlays
from dsh_tui.errors import UserError
from dsh_tui.host.protocol import Stream
from dsh_tui.i18n import tr
from dsh_tui.log.events import Fault
from dsh_tui.model.origins import Origin
from dsh_tui.model.session import Turn
from dsh_tui.model.transcript import Transcript
from dsh_tui.ui.widgets.transcript.layout import TurnDisplay
from dsh_tui.ui.widgets.transcript.turn import TurnView
from dsh_tui.ui.workers import in_thread

_REST_SECONDS = 0.06
_QUICK_BYTES = 1 << 20
_QUICK_EVENTS = 300


class Loaded(NamedTuple):
    """What of a turn has to be read from its log."""

    body: Transcript
    origin: Origin | None = None
    raw: Sequence[bytes | Fault] | None = None


class TurnPane(TurnView):
    """A turn that is quick to read is shown in the same frame as the key that chose it."""

    _key: object = None
    _loaded: Loaded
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
        self,
        title: str,
        turn: Turn,
        key: object,
        read: Callable[[], Loaded],
        display: Callable[[Loaded], TurnDisplay],
    ) -> None:
        """Show what `read` returns, which is called only when `key` has changed.

        `display` adds what changes without the log changing.
        """
        self._display_of = display

        def done(loaded: Loaded) -> None:
            self._key, self._loaded = key, loaded
            self.retitle(title)
            self.show(self._display_of(loaded))

        async def in_time() -> None:
            await asyncio.sleep(_REST_SECONDS if hurried else 0)
            if not quick and not (self.shown and self.shown.turn.key == turn.key):
                self.retitle(title)
                self.say(tr("Reading the turn…"))
            try:
                done(await in_thread(read))
            except UserError as error:
                self.say(error.message)

        if self.shown and key == self._key:
            self._forget()
            done(self._loaded)
            return
        if key == self._wanted and self._reading and not self._reading.done():
            return
        self._forget()
        self._wanted = key
        # While a key is held, turns fly past and are not worth drawing.
        hurried, self._asked = time.monotonic() - self._asked < _REST_SECONDS, time.monotonic()
        quick = turn.read_cost < _QUICK_BYTES and turn.length < _QUICK_EVENTS
        if hurried or not quick:
            self._reading = asyncio.create_task(in_time())
            return
        try:
            done(read())
        except UserError as error:
            self.say(error.message)


class Preview(TurnPane, can_focus=False):
    """The pane beside a list."""

    def __init__(self, home: Home) -> None:
        super().__init__()
        self._home = home

    def preview(
        self,
        title: str,
        session_id: str,
        turn: Turn,
        read: Callable[[], Transcript],
        *,
        running: bool = False,
        stream: Stream | None = None,
        needle: str = "",
        in_tools: bool = False,
    ) -> None:
        def display(loaded: Loaded) -> TurnDisplay:
            rewrites = overlays(self._home, session_id)
            return TurnDisplay(
                turn, loaded.body, rewrites, running, stream, needle=needle, in_tools=in_tools
            )

        self.load(title, turn, (session_id, turn), lambda: Loaded(read()), display)
