"""Opening the editor on a prompt or a reply, and running a prompt again."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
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
    from dsh_tui.ui.widgets.editor.editor import Editor


class Editing(Controller):
    async def _open_editor(self, read: Callable[[], subject.Subject]) -> None:
        """Keys that are typed meanwhile wait, since they are for the editor."""
        from dsh_tui.ui.widgets.editor.editor import Editor

        screen = self.screen
        edit = await in_thread(read, lambda _: self.say(tr("Reading the turn…")))
        if (editor := screen.editor) is None:
            # It is made only now, since that takes as long as a frame or two.
            await screen.query_one("#reading").mount(editor := Editor(self.home))
            screen.editor = editor
        self.shell.require_settled()
        self.say("")
        screen.remove_class("-zoom")
        editor.set_class(edit.plan is not None, "-above")
        editor.set_class(edit.reply is not None, "-half")
        editor.open(edit)
        self._give_keys_to(editor)
        screen.call_after_refresh(self._look_ahead, editor, edit)

    def _look_ahead(self, editor: Editor, edit: subject.Subject) -> None:
        """What submitting needs is loaded, and what it would move is found, as the user types."""
        from dsh_tui.ui.runs.planning import keep_border_true

        import_module("dsh_tui.ui.runs.submitting")
        if not edit.reply:
            looking = partial(keep_border_true, editor, self.conversation, edit)
            self.screen.supersede("outlook", looking)

    def close_editor(self) -> None:
        if self.screen.editor:
            self.screen.editor.shut()
        self.screen.workers.cancel_group(self.screen, "outlook")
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
        message = self.shell.turn_pane.message
        return partial(subject.plan_at, self.state.session, self.state.turn, message)

    def _reply_edit(self) -> Callable[[], subject.Subject]:
        session, turn, message = self.state.session, self.state.turn, self.shell.turn_pane.message
        return partial(subject.of_reply, self.home, self.conversation, session, turn, message)

    async def rewrite(self) -> None:
        await self._open_editor(self._reply_edit())

    def restore(self) -> None:
        def restore() -> None:
            edit = read()
            if not (edit.session and edit.reply) or edit.plain == edit.reply.text:
                raise UserError("not-found", tr("This reply is the original."))
            rewrite(self.home, edit.session.id, edit.reply, "")

        async def tell() -> None:
            await in_order(restore)
            self.say(tr("The original reply is back."))
            await self.shell.reload()

        read = self._reply_edit()
        self.screen.attempt(tell())

    async def send(self) -> None:
        session = self.state.session
        self.shell.tree.select(self.state.tree.heads[session.id])
        pending = self.home.hosts.pending
        await self._open_editor(partial(subject.of_next, self.home, session, pending))

    async def _retry(self, plan: Callable[[], Plan]) -> None:
        from dsh_tui.ui.runs.submitting import Retry

        self.screen.attempt(Retry(self.shell, await in_thread(plan)).see_through())

    async def retry(self) -> None:
        await self._retry(self._plan())

    async def regenerate(self) -> None:
        session = self.state.session
        await self._retry(lambda: plan_from(session, find_target(session, "prompt", "last", None)))

    async def rewrites(self) -> None:
        from dsh_tui.ui.dialogs.rewrites import browse_rewrites

        find = partial(rewritten, self.home, self.conversation, self.state.session)
        await browse_rewrites(self.screen, find)
