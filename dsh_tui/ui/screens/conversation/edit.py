"""Opening the editor on a prompt or a reply, and running a prompt again."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from dsh_tui.actions.rewrite import rewrite, rewritten
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.lookup import find_target
from dsh_tui.model.plan import Plan, plan_from
from dsh_tui.ui.screens.conversation.shell import Controller
from dsh_tui.ui.widgets.editor import subject
from dsh_tui.ui.workers import in_order, in_thread

if TYPE_CHECKING:
    from dsh_tui.ui.runs.submitting import Submitter
    from dsh_tui.ui.widgets.editor.editor import Editor


class Editing(Controller):
    @cached_property
    def submitter(self) -> Submitter:
        from dsh_tui.ui.runs.submitting import Submitter

        return Submitter(self.shell)

    async def _open_editor(self, read: Callable[[], subject.Subject]) -> None:
        """Keys that are typed meanwhile wait, since they are for the editor."""
        from dsh_tui.ui.widgets.editor.editor import Editor

        shell, screen = self.shell, self.screen
        edit = await in_thread(read, lambda _: shell.say(tr("Reading the turn…")))
        if shell.editor is None:
            await screen.query_one("#reading").mount(editor := Editor(self.home))
            shell.editor = editor
        self.state.require_settled()
        shell.say("")
        screen.remove_class("-zoom")
        shell.editor.set_class(edit.plan is not None, "-above")
        shell.editor.set_class(edit.reply is not None, "-half")
        shell.editor.open(edit)
        self._give_keys_to(shell.editor)
        # What submitting needs is loaded while the user types.
        screen.call_after_refresh(lambda: self.submitter)

    def close_editor(self) -> None:
        if self.shell.editor:
            self.shell.editor.shut()
        self._give_keys_to(None)

    def _give_keys_to(self, editor: Editor | None) -> None:
        """While there is an editor, neither pane takes the focus or the mouse."""
        shell, editing = self.shell, editor is not None
        shell.screen.set_class(editing, "-editing")
        shell.tree.can_focus = shell.turn_pane.can_focus = not editing
        shell.tree.locked = editing
        shell.screen.set_focus(editor or shell.tree)
        shell.show_turn()

    async def edit(self) -> None:
        plan = self._plan()
        await self._open_editor(lambda: subject.of_prompt(self.home, self.conversation, plan()))

    def _plan(self) -> Callable[[], Plan]:
        return partial(
            subject.plan_at, self.state.session, self.state.turn, self.shell.turn_pane.message
        )

    def _reply_edit(self) -> Callable[[], subject.Subject]:
        session, message = self.state.session, self.shell.turn_pane.message
        return partial(
            subject.of_reply, self.home, self.conversation, session, self.state.turn, message
        )

    async def rewrite(self) -> None:
        await self._open_editor(self._reply_edit())

    def restore(self) -> None:
        def restore() -> None:
            edit = read()
            if not (edit.session and edit.reply) or edit.plain == edit.reply.text:
                raise UserError("not-found", tr("This reply is the original."))
            rewrite(self.home, edit.session.id, edit.reply, "")

        async def tell() -> None:
            await restored
            self.shell.say(tr("The original reply is back."))
            await self.shell.reload()

        read = self._reply_edit()
        restored = in_order(restore)
        self.screen.attempt(tell())

    async def send(self) -> None:
        session = self.state.session
        self.shell.tree.select(self.state.tree.heads[session.id])
        await self._open_editor(
            partial(subject.of_next, self.home, session, self.home.hosts.pending)
        )

    async def retry(self) -> None:
        self.submitter.retry(await asyncio.to_thread(self._plan()))

    async def regenerate(self) -> None:
        def plan() -> Plan:
            return plan_from(session, find_target(session, "prompt", "last", None))

        session = self.state.session
        self.submitter.retry(await asyncio.to_thread(plan))

    def rewrites(self) -> None:
        from dsh_tui.ui.dialogs.rewrites import browse_rewrites

        home, conversation, session = self.home, self.conversation, self.state.session
        self.screen.attempt(
            browse_rewrites(self.app, home, lambda: rewritten(home, conversation, session)),
            asks=True,
        )
