"""Ringing the bell, and saying so, when a run ends, needs an answer or has a fault."""

from __future__ import annotations

from textual.app import App

from dsh_tui.host.pool import HostPool
from dsh_tui.i18n import tr
from dsh_tui.ui.screens.base import topmost


class News:
    def __init__(self, app: App[None], hosts: HostPool) -> None:
        self._app, self._hosts = app, hosts
        self._working: set[str] = set()
        self._told: set[str] = set()

    def check(self) -> None:
        """Call this on every change, or a quick run would be missed."""
        runs = self._hosts.running.values()
        # A job that only renames or forks is no run to wait for.
        working = {run.session for run in runs if run.sent or run.stream}
        asks = {ask.ask for run in self._hosts.runs.values() for ask in run.questions}
        if self._working - working or asks - self._told:
            self._app.bell()
        if asks - self._told and (screen := topmost(self._app)).typing:
            screen.notice.say(tr("A run waits for your answer, once you are done here."), "warning")
        warnings = [each for each in self._hosts.warnings() if each not in self._told]
        if warnings:
            topmost(self._app).notice.say(" ".join(warnings), "warning")
        self._working = working
        self._told |= {*asks, *warnings}
