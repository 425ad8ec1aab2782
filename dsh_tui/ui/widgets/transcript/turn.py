"""The pane that shows one turn. It loads it without ever holding a key up."""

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
from dsh_tui.ui.widgets.transcript.layout import Layout, TurnDisplay
from dsh_tui.ui.widgets.transcript.view import Piece, PieceView
from dsh_tui.ui.workers import in_thread

_REST_SECONDS = 0.06
_QUICK_BYTES = 1 << 20
_QUICK_EVENTS = 300


class Loaded(NamedTuple):
    """What of a turn has to be read from its log."""

    body: Transcript
    origin: Origin | None = None
    raw: Sequence[bytes | Fault] | None = None


def _identity(shown: TurnDisplay) -> object:
    form = shown.editing, shown.raw is None, shown.detail
    return shown.turn.key, form, shown.needle, shown.in_tools


class TurnPane(PieceView):
    """A turn that is quick to read is shown in the same frame as the key that chose it."""

    shown: TurnDisplay | None = None
    _layout: tuple[object, Layout] | None = None
    _key: object = None
    _loaded: Loaded
    _wanted: object = None
    _reading: asyncio.Task[None] | None = None
    _asked = 0.0

    @property
    def grows(self) -> bool:
        return bool(self.shown and self.shown.running)

    @property
    def message(self) -> str:
        """The id of the prompt or reply under the cursor, if the reader is in this pane."""
        return self._pieces[self._cursor].message if self.has_focus and self._pieces else ""

    @property
    def part(self) -> int | None:
        """Likewise, the place of the part under the cursor."""
        return self._pieces[self._cursor].part if self.has_focus and self._pieces else None

    @property
    def subagent(self) -> str:
        """The subagent at or after the cursor, or else the turn's first."""
        start = self._cursor if self.has_focus else 0
        pieces = self._pieces[start:] + self._pieces[:start]
        return next((piece.subagent for piece in pieces if piece.subagent), "")

    def pieces(self) -> list[Piece]:
        if self.shown is None:
            return super().pieces()
        key = self.shown, set(self.toggled), self.size
        if self._layout is None or self._layout[0] != key:
            self._layout = key, Layout(self.shown, key[1], *self.size)
        return self._layout[1].pieces()

    def say(self, message: str) -> None:
        self.shown = None
        super().say(message)

    def show(self, shown: TurnDisplay) -> None:
        """Show a turn. If it is the one in view, the reader keeps their place."""
        before, self.shown, self.needle = self.shown, shown, shown.needle
        if before and _identity(before) == _identity(shown):
            # A stream grows in place.
            if shown.stream or before != shown:
                self.lay_out()
            return
        self.start()
        if self.needle:
            # The pane may not have its size yet.
            self.call_after_refresh(self.seek, 1, in_view=True)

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
