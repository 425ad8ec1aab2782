"""Putting a run's requests for approval, and its questions, to the user."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from textual.content import Content

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.host.questions import Ask
from dsh_tui.i18n import tr
from dsh_tui.text import one_line, short_id
from dsh_tui.ui.screens.base import MainScreen
from dsh_tui.ui.widgets.lines import label
from dsh_tui.ui.workers import in_thread

if TYPE_CHECKING:
    from dsh_tui.ui.app import TurnsApp
    from dsh_tui.ui.dialogs.answer import Reply
    from dsh_tui.ui.dialogs.base import Guarded

T = TypeVar("T")


class Asker:
    def __init__(self, app: TurnsApp, home: Home) -> None:
        self._app = app
        self._home = home
        self._offered: set[str] = set()
        self._showing: Ask | None = None
        self._dialog: Guarded[Any] | None = None
        self._replies: dict[str, list[Reply]] = {}

    @property
    def waiting(self) -> list[tuple[str, Ask]]:
        runs = self._home.hosts.runs.values()
        return [(run.session, ask) for run in runs for ask in run.questions]

    def offer(self, again: bool = False) -> None:
        """Open the next request, unless it was put off, or would take keys meant as text."""
        screen, waiting = self._app.screen, self.waiting
        if self._showing:
            answered_elsewhere = all(ask.ask != self._showing.ask for _, ask in waiting)
            if answered_elsewhere and screen is self._dialog:
                self._app.expect_stray_keys()
                screen.dismiss(None)
            return
        fresh = [each for each in waiting if again or each[1].ask not in self._offered]
        if fresh and isinstance(screen, MainScreen) and not screen.typing:
            session_id, self._showing = fresh[0]
            self._offered.add(self._showing.ask)
            self._app.run_worker(self._put(session_id, self._showing))

    async def _put(self, session_id: str, ask: Ask) -> None:
        try:
            value = await self._dialogs(await in_thread(lambda: self._name(session_id)), ask)
            if value is not None:
                await self._home.hosts.answer(session_id, ask, value)
                self._replies.pop(ask.ask, None)
        finally:
            self._showing = self._dialog = None

    def _name(self, session_id: str) -> str:
        try:
            return one_line(self._home.conversation(session_id).session(session_id).label, 40)
        except UserError:
            return short_id(session_id)

    async def _show(self, dialog: Guarded[T]) -> T | None:
        self._dialog = dialog
        return await self._app.push_screen_wait(dialog)

    async def _dialogs(self, name: str, ask: Ask) -> object:
        from dsh_tui.ui.dialogs.base import Confirm

        if getattr(self._app.screen, "typing", True):
            # The user began something else just now. It will be offered again.
            self._offered.discard(ask.ask)
            return None
        if ask.kind == "approval":
            lead = label(tr("“{name}” asks: {reason}", name=name, reason=ask.reason))
            body = Content("\n\n").join([lead.stylize("bold"), label(ask.call)])
            hints = {"y": tr("Allow once"), "n": tr("Reject"), "esc": tr("Later")}
            title = tr("Allow {tool}?", tool=ask.tool)
            allowed = await self._show(Confirm(title, body, hints, invited=False))
            return None if allowed is None else ask.approval if allowed else ask.refusal
        return await self._answers(name, ask)

    async def _answers(self, name: str, ask: Ask) -> object:
        from dsh_tui.ui.dialogs.answer import Answer, Reply

        replies = self._replies.setdefault(ask.ask, [Reply() for _ in ask.questions])
        answers = []
        for number, (question, reply) in enumerate(zip(ask.questions, replies, strict=True), 1):
            title = tr("{name} asks", name=name)
            title += f" · {number}/{len(replies)}" if replies[1:] else ""
            if (answer := await self._show(Answer(title, question, reply))) is None:
                return None
            answers.append(answer)
        return {"answers": answers}
