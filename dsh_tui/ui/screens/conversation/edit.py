"""Opening the editor on a prompt or a reply, and running a prompt again."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from dsh_tui.actions.rewrite import rewrite, rewritten
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.plan import Plan, find_target, plan_from
from dsh_tui.ui.screens.conversation.base import TurnsScreen
from dsh_tui.ui.widgets.editor import subject
from dsh_tui.ui.workers import in_order, in_thread

if TYPE_CHECKING:
    from dsh_tui.ui.runs.submitting import Submitter
    from dsh_tui.ui.widgets.editor.editor import Editor


class Editing(TurnsScreen):
    @cached_property
    def _submitter(self) -> Submitter:
        from dsh_tui.ui.runs.submitting import Submitter

        return Submitter(self)

    async def _open_editor(self, read: Callable[[], subject.Subject]) -> None:
        """Keys that are typed meanwhile wait, since they are for the editor."""
        from dsh_tui.ui.widgets.editor.editor import Editor

        edit = await in_thread(read, lambda _: self.notice.say(tr("Reading the turn…")))
        if self.editor is None:
            await self.query_one("#reading").mount(editor := Editor(self.home))
            self.editor = editor
        self.require_settled()
        self.notice.say("")
        self.remove_class("-zoom")
        self.add_class("-editing")
        self.editor.set_class(edit.plan is not None, "-above")
        self.editor.set_class(edit.reply is not None, "-half")
        self.editor.open(edit)
        self.set_focus(self.editor)
        self.turns.can_focus = self.turn_pane.can_focus = False
        self.turns.locked = True
        self.show_turn()
        # What submitting needs is loaded while the user types.
        self.call_after_refresh(lambda: self._submitter)

    def close_editor(self) -> None:
        if self.editor:
            self.editor.shut()
        self.remove_class("-editing")
        self.turns.can_focus = self.turn_pane.can_focus = True
        self.turns.locked = False
        self.set_focus(self.turns)
        self.show_turn()

    def on_editor_left(self) -> None:
        self.close_editor()

    def on_editor_paged(self, event: Editor.Paged) -> None:
        self.turn_pane.action_page(event.by)

    def on_editor_submitted(self, event: Editor.Submitted) -> None:
        self._submitter.submit(event)

    async def action_edit(self) -> None:
        with self.reporting():
            plan = self._plan()
            await self._open_editor(lambda: subject.of_prompt(self.home, self.conversation, plan()))

    def _plan(self) -> Callable[[], Plan]:
        return partial(subject.plan_at, self.turns.session, self.turn, self.turn_pane.message)

    def _reply_edit(self) -> Callable[[], subject.Subject]:
        session, message = self.turns.session, self.turn_pane.message
        return partial(subject.of_reply, self.home, self.conversation, session, self.turn, message)

    async def action_rewrite(self) -> None:
        with self.reporting():
            await self._open_editor(self._reply_edit())

    def action_restore(self) -> None:
        def restore() -> None:
            edit = read()
            if not (edit.session and edit.reply) or edit.plain == edit.reply.text:
                raise UserError("not-found", tr("This reply is the original."))
            rewrite(self.home, edit.session.id, edit.reply, "")

        async def tell() -> None:
            await restored
            self.notice.say(tr("The original reply is back."))
            await self.reload()

        read = self._reply_edit()
        restored = in_order(restore)
        self.attempt(tell())

    async def action_send(self) -> None:
        session = self.turns.session
        self.turns.select(self.turns.snapshot.tree.heads[session.id])
        with self.reporting():
            await self._open_editor(
                partial(subject.of_next, self.home, session, self.home.hosts.pending)
            )

    async def action_retry(self) -> None:
        with self.reporting():
            self._submitter.retry(await asyncio.to_thread(self._plan()))

    async def action_regenerate(self) -> None:
        def plan() -> Plan:
            return plan_from(session, find_target(session, "prompt", "last", None))

        session = self.turns.session
        with self.reporting():
            self._submitter.retry(await asyncio.to_thread(plan))

    def action_rewrites(self) -> None:
        from dsh_tui.ui.dialogs.managing import browse_rewrites

        home, conversation, session = self.home, self.conversation, self.turns.session
        self.converse(
            browse_rewrites(self.app, home, lambda: rewritten(home, conversation, session))
        )
