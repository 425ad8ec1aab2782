"""All that a controller may do to the conversation screen, and the base of the controllers."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator

from dsh_tui.actions.watch import Snapshot, Watch
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.log.events import Fault
from dsh_tui.model.tree import Node
from dsh_tui.ui import keymap
from dsh_tui.ui.screens.base import MainScreen, cancellable
from dsh_tui.ui.screens.conversation.state import ConversationState
from dsh_tui.ui.screens.conversation.turn import show_turn
from dsh_tui.ui.widgets.transcript.turn import TurnPane
from dsh_tui.ui.widgets.tree import TreeView
from dsh_tui.ui.workers import in_thread


class Shell:
    """Keeps the state abreast of the disk, and the panes abreast of the state."""

    def __init__(self, screen: MainScreen, state: ConversationState) -> None:
        self.screen, self.state = screen, state
        self.app, self.say = screen.turns_app, screen.notice.say
        self.watch = Watch(state.home, state.conversation)
        self.tree = TreeView(state, lambda: self.app.marked[0] if self.app.marked else "")
        self.turn_pane = TurnPane()
        self.all_read = asyncio.Event()
        """For those who wait until the snapshot is whole."""
        self._polling = asyncio.Lock()
        self._notice_at = ""
        """The node on which the notice stands. Leaving it clears the notice."""
        self._keys_shown: list[bool] = []

    async def reload(self, thorough: bool = True) -> None:
        async with self._polling:
            snapshot = await in_thread(lambda: self.watch.poll(thorough), self.tree.show_progress)
        if snapshot and self.screen.is_attached:
            self.take(snapshot)

    def take(self, snapshot: Snapshot) -> None:
        if snapshot.trouble and snapshot.trouble != self.state.snapshot.trouble:
            self.say(snapshot.trouble, "error")
        node, fault = self.state.take(snapshot)
        self.go(node, fault=fault)
        self.tree.styles.height = len(snapshot.rows) + 2
        if snapshot.whole:
            self.all_read.set()

    async def reveal(self, session_id: str, prompt_id: str = "") -> None:
        """Put the cursor on the turn of a prompt, or else at the end of its session."""
        await self.reload()
        tree = self.state.tree
        node = tree.find_prompt(session_id, prompt_id) or tree.heads.get(session_id)
        # An editor that was opened meanwhile keeps its turn in view.
        if node and self.screen.is_attached and not self.screen.typing:
            self.go(node, session_id)

    def go(self, node: Node, session_id: str | None = None, fault: Fault | None = None) -> None:
        """Move the cursor, and leave the notice standing."""
        self.tree.select(node, session_id, fault)
        self._notice_at = node.id

    def cursor_moved(self) -> None:
        if self.state.node.id != self._notice_at:
            self.say("")
        self._notice_at = self.state.node.id
        self.show_turn()

    def show_turn(self) -> None:
        """Show the turn under the cursor, and the keys that apply to it."""
        keys = [each.is_enabled(self.state) for each in keymap.COMMANDS.values()]
        if keys != self._keys_shown:
            self._keys_shown = keys
            self.screen.refresh_bindings()
        edit = self.screen.editor.subject if self.screen.editor else None
        show_turn(self.turn_pane, self.state, edit.message if edit else None)

    def highlight(self, needle: str, in_tools: bool = False) -> None:
        self.state.needle, self.state.in_tools, self.state.matches = needle, in_tools, set()
        self.tree.redraw()
        self.show_turn()

    def require_settled(self) -> None:
        """Text that was typed now would go to the session that is about to be left."""
        if self.app.runs.is_starting("session", self.state.conversation):
            raise UserError("busy", tr("A new session is being made. Try again in a moment."))

    @contextlib.contextmanager
    def making(self, message: str) -> Iterator[None]:
        """Wait for a new session, and let nothing be typed for the old one meanwhile."""
        self.require_settled()
        self.say(cancellable(message))
        with self.app.runs.owning("session", self.state.conversation):
            yield


class Controller:
    """One group of keys. A `keymap.command` names the method that its key calls."""

    def __init__(self, shell: Shell) -> None:
        self.shell, self.screen, self.app, self.say = shell, shell.screen, shell.app, shell.say
        self.state = state = shell.state
        self.home, self.conversation = state.home, state.conversation
