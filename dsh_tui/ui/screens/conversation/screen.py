"""The screen of one conversation. It follows the disk, and hands each key to its controller."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
from typing import TYPE_CHECKING

from rich.text import Text
from textual import actions, events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.widgets import Input

from dsh_tui.actions.home import Home
from dsh_tui.i18n import tr
from dsh_tui.sources.conversation import Conversation
from dsh_tui.ui import keymap
from dsh_tui.ui.screens.base import MainScreen
from dsh_tui.ui.screens.conversation.edit import Editing
from dsh_tui.ui.screens.conversation.files import Moving
from dsh_tui.ui.screens.conversation.find import Finding
from dsh_tui.ui.screens.conversation.manage import Managing
from dsh_tui.ui.screens.conversation.navigate import Navigating
from dsh_tui.ui.screens.conversation.review import Reviewing
from dsh_tui.ui.screens.conversation.share import Sharing
from dsh_tui.ui.screens.conversation.shell import Shell
from dsh_tui.ui.screens.conversation.state import ConversationState
from dsh_tui.ui.textual_patches.private import bindings_for
from dsh_tui.ui.workers import in_thread

if TYPE_CHECKING:
    from dsh_tui.ui.widgets.editor.editor import Editor

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 0.15


class ConversationScreen(MainScreen):
    AUTO_FOCUS = "TreeView"
    BINDINGS = keymap.CONVERSATION

    def __init__(self, home: Home, conversation: Conversation) -> None:
        super().__init__(home)
        self.state = ConversationState(home, conversation)
        self.shell = shell = Shell(self, self.state)
        self.finding, self._editing = Finding(shell), Editing(shell)
        self._controllers = {
            "edit": self._editing,
            "files": Moving(shell),
            "find": self.finding,
            "manage": Managing(shell),
            "navigate": Navigating(shell),
            "review": Reviewing(shell),
            "share": Sharing(shell),
        }
        self._too_early = False
        """Whether the notice says that a key has to wait."""

    @property
    def typing(self) -> bool:
        return bool(self.editor and self.editor.subject) or self.finding.is_open

    def first_help(self) -> list[BindingType]:
        return keymap.EDITOR if self.typing else keymap.CONVERSATION

    def compose_foot(self) -> ComposeResult:
        yield self.finding.field

    def compose_panes(self) -> ComposeResult:
        yield self.shell.tree
        with Vertical(id="reading"):
            yield self.shell.turn_pane

    async def on_mount(self) -> None:
        shell = self.shell
        shell.tree.empty = Text(tr("Reading the conversation…"), "muted")
        self.runs_changed()
        if tail := shell.watch.tail_snapshot():
            shell.take(tail)
        self.supersede("follow", self._follow)
        if not tail:
            # Most conversations are read at once, and are better shown whole than in two steps.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(shell.all_read.wait(), _PATIENCE_SECONDS)
            self.supersede("named", self._show_named)

    async def _show_named(self) -> None:
        """While many branches are read, show the one that was asked for."""
        if not self.state.snapshot.whole:
            snapshot = await in_thread(self.shell.watch.named)
            if not self.state.rows:
                self.shell.take(snapshot)

    async def _follow(self) -> None:
        if self.state.rows:
            # Reading competes with drawing, so the first frame goes first.
            await self.drawn.wait()
        await self.shell.reload()
        if self._too_early:
            self.notice.say("")
        self.refresh_bindings()
        await self.drawn.wait()
        self.supersede("look", lambda: in_thread(self.state.conversation.look_everywhere))
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if self.is_current and self.shell.watch.is_due(self.state.current):
                await self.shell.reload(thorough=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "command":
            return True
        return not self.typing and keymap.COMMANDS[str(parameters[0])].is_enabled(self.state)

    async def action_command(self, name: str) -> None:
        command = keymap.COMMANDS[name]
        controller, method, arguments = actions.parse(command.calls)
        with self.reporting():
            result = getattr(self._controllers[controller], method)(*arguments)
            if command.asks:
                self.attempt(result, asks=True)
            elif inspect.isawaitable(result):
                await result

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape" and self.finding.is_open:
            self.finding.close()
            self.shell.highlight("")
        bound = () if self.state.snapshot.whole else bindings_for(self, event.key)
        if any(not self.check_action(*actions.parse(each.action)[1:]) for each in bound):
            self._too_early = True
            self.notice.say(tr("That has to wait until the whole conversation is read."))

    def close_editor(self) -> None:
        self._editing.close_editor()

    def runs_changed(self) -> None:
        self.shell.tree.show_runs()
        super().runs_changed()
        if self.state.rows:
            self.shell.show_turn()

    def on_screen_resume(self) -> None:
        # The mark may have moved to another conversation.
        self.shell.tree.redraw()

    def on_rows_moved(self) -> None:
        self.shell.cursor_moved()

    def on_input_changed(self, event: Input.Changed) -> None:
        if self.finding.is_open:
            self.shell.highlight(event.value.strip().casefold())

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.finding.submit(event.value)

    def on_editor_paged(self, event: Editor.Paged) -> None:
        self.shell.turn_pane.action_page(event.by)

    def on_editor_submitted(self, event: Editor.Submitted) -> None:
        from dsh_tui.ui.runs.submitting import submit

        self.attempt(submit(self.shell, event))
