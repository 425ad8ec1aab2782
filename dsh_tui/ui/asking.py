"""Putting a run's requests for approval, and its questions, to the user."""

from __future__ import annotations

import asyncio

from textual.app import App
from textual.content import Content

from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.host.questions import Ask
from dsh_tui.language import tr
from dsh_tui.text import one_line, short_id
from dsh_tui.ui.base import MainScreen
from dsh_tui.ui.ink import label


class Asker:
    def __init__(self, app: App[None], bench: Workbench) -> None:
        self._app = app
        self._bench = bench
        self._offered: set[str] = set()
        self._showing: Ask | None = None

    @property
    def waiting(self) -> list[tuple[str, Ask]]:
        runs = self._bench.hosts.runs.values()
        return [(run.session, ask) for run in runs for ask in run.questions]

    def offer(self, again: bool = False) -> None:
        """Open the next request, unless it was put off, or would take keys meant as text."""
        screen, waiting = self._app.screen, self.waiting
        if self._showing:
            from dsh_tui.ui.dialogs import Answer, Confirm

            answered_elsewhere = all(ask.ask != self._showing.ask for _, ask in waiting)
            if answered_elsewhere and isinstance(screen, Confirm | Answer):
                screen.dismiss(None)
            return
        fresh = [each for each in waiting if again or each[1].ask not in self._offered]
        if fresh and isinstance(screen, MainScreen) and not screen.typing:
            session_id, self._showing = fresh[0]
            self._offered.add(self._showing.ask)
            self._app.run_worker(self._put(session_id, self._showing))

    async def _put(self, session_id: str, ask: Ask) -> None:
        try:
            value = await self._dialogs(await asyncio.to_thread(self._name, session_id), ask)
            if value is not None:
                await self._bench.hosts.answer(session_id, ask, value)
        finally:
            self._showing = None

    def _name(self, session_id: str) -> str:
        try:
            return one_line(self._bench.family(session_id).session(session_id).label, 40)
        except UserError:
            return short_id(session_id)

    async def _dialogs(self, name: str, ask: Ask) -> object:
        from dsh_tui.ui.dialogs import Answer, Confirm

        if getattr(self._app.screen, "typing", True):
            # The user began something else just now. It will be offered again.
            self._offered.discard(ask.ask)
            return None
        if ask.kind == "approval":
            lead = label(tr("“{name}” asks: {reason}", name=name, reason=ask.reason)).stylize(
                "bold"
            )
            body = Content("\n\n").join([lead, label(ask.call)])
            hints = {"y": tr("Allow once"), "n": tr("Reject"), "esc": tr("Later")}
            allowed = await self._app.push_screen_wait(
                Confirm(tr("Allow {tool}?", tool=ask.tool), body, hints)
            )
            return None if allowed is None else ask.approval if allowed else ask.refusal
        answers = []
        for question in ask.questions:
            answers.append(
                await self._app.push_screen_wait(Answer(tr("{name} asks", name=name), question))
            )
            if answers[-1] is None:
                return None
        return {"answers": answers}
