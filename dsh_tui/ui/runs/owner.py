"""The app's runs: it keeps those that the screen starts, and passes on the news of all."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from dsh_tui.actions.home import Home
from dsh_tui.i18n import tr
from dsh_tui.sources.conversation import Conversation
from dsh_tui.ui.runs.asking import Asker
from dsh_tui.ui.screens.base import topmost

if TYPE_CHECKING:
    from dsh_tui.ui.app import TurnsApp

_FRAME_SECONDS = 0.04

Kind = Literal["prompt", "retry", "session"]
"""A `session` is one that is revived or rescued, which the cursor will then go to."""


@dataclass(eq=False)
class OwnRun:
    kind: Kind
    conversation: Conversation | None
    starting: bool = True


class Runs:
    def __init__(self, app: TurnsApp, home: Home) -> None:
        self._app, self._home = app, home
        self.asker = Asker(app, home)
        self._own: list[OwnRun] = []
        self._working: set[str] = set()
        self._told: set[str] = set()

    @contextlib.contextmanager
    def owning(self, kind: Kind, conversation: Conversation | None) -> Iterator[OwnRun]:
        self._own.append(run := OwnRun(kind, conversation))
        try:
            yield run
        finally:
            self._own.remove(run)

    def is_starting(self, kind: Kind, conversation: Conversation) -> bool:
        here = (run for run in self._own if run.conversation is conversation)
        return any(run.starting and run.kind == kind for run in here)

    async def relay(self) -> None:
        """Pass on what hosts say, with each burst collapsed into one frame."""
        news, waiting = asyncio.Event(), 0
        self._home.hosts.watchers += [news.set, self._ring]
        while await news.wait() and self._app.is_running:
            news.clear()
            screen = topmost(self._app)
            screen.runs_changed()
            if waiting != len(self.asker.waiting):
                waiting = len(self.asker.waiting)
                screen.refresh_bindings()
            self.asker.offer()
            await asyncio.sleep(_FRAME_SECONDS)

    def _ring(self) -> None:
        """Tell of an end, a question or a fault. It sees each change, or would miss a quick run."""
        hosts = self._home.hosts
        # A job that only renames or forks is no run to wait for.
        working = {run.session for run in hosts.running.values() if run.sent or run.stream}
        asks = {ask.ask for _, ask in self.asker.waiting}
        if self._working - working or asks - self._told:
            self._app.bell()
        if asks - self._told and (screen := topmost(self._app)).typing:
            screen.notice.say(tr("A run waits for your answer, once you are done here."), "warning")
        if warnings := [each for each in hosts.warnings() if each not in self._told]:
            topmost(self._app).notice.say(" ".join(warnings), "warning")
        self._working = working
        self._told |= {*asks, *warnings}
