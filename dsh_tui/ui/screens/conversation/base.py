"""Following one conversation on disk, and showing its tree beside the turn under the cursor."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.widgets import Input

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.grammar import refused
from dsh_tui.model.session import Turn
from dsh_tui.model.transcript import Detail
from dsh_tui.model.tree import Node
from dsh_tui.sources.conversation import Conversation
from dsh_tui.sources.jsonl.reader import read_raw
from dsh_tui.text import one_line
from dsh_tui.ui import keymap
from dsh_tui.ui.screens.base import MainScreen, cancellable
from dsh_tui.ui.screens.conversation.snapshot import Snapshot, Watch
from dsh_tui.ui.widgets.transcript.layout import TurnDisplay
from dsh_tui.ui.widgets.transcript.loader import TurnPane
from dsh_tui.ui.widgets.tree import TreeView
from dsh_tui.ui.workers import in_thread
from dsh_tui.views.plain import caption

if TYPE_CHECKING:
    from dsh_tui.ui.widgets.editor.editor import Editor
    from dsh_tui.ui.widgets.editor.subject import Subject

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 0.15
_DETAILS: dict[Detail, str] = {
    "all": "",
    "no-tools": N_("no tools"),
    "prompts": N_("prompts only"),
}
_OWN_ACTIONS = keymap.actions(keymap.CONVERSATION)


class TurnsScreen(MainScreen):
    AUTO_FOCUS = "TreeView"

    def __init__(self, home: Home, conversation: Conversation) -> None:
        super().__init__(home)
        self.conversation = conversation
        self.turns = TreeView(conversation.named)
        self.turn_pane = TurnPane()
        self.editor: Editor | None = None
        """It is made when it is first needed, since that takes as long as a frame or two."""
        self._watch = Watch(home, conversation)
        self.whole = asyncio.Event()
        """Set once all of the conversation has been read."""
        self._polling = asyncio.Lock()
        self.finder = Input(placeholder=tr("Find in this conversation"), compact=True, id="finder")
        self.needle, self.in_tools = "", False
        self.detail: Detail = "all"
        self._at = ""
        self._offers = dict.fromkeys(("stop", "rescue", "revive", "subagent"), False)
        """Whether each of the keys that come and go applies."""
        self._raw = self._too_early = False
        self.unsettled = False

    @property
    def edit(self) -> Subject | None:
        return self.editor.subject if self.editor else None

    @property
    def typing(self) -> bool:
        return self.edit is not None or self.focused is self.finder

    @property
    def commands(self) -> bool:
        return not self.typing or bool(self.editor and self.edit and self.editor.read_only)

    def first_help(self) -> list[BindingType]:
        return keymap.EDITOR if self.typing else keymap.CONVERSATION

    def compose_foot(self) -> ComposeResult:
        yield self.finder

    def compose_panes(self) -> ComposeResult:
        yield self.turns
        with Vertical(id="reading"):
            yield self.turn_pane

    async def on_mount(self) -> None:
        self.turns.empty = Text(tr("Reading the conversation…"), "muted")
        self.runs_changed()
        if tail := self._watch.tail_snapshot():
            self._take(tail)
        self.run_worker(self._follow())
        if not tail:
            # Most conversations are read at once, and are better shown whole than in two steps.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.whole.wait(), _PATIENCE_SECONDS)
            self.run_worker(self._show_named())

    async def _show_named(self) -> None:
        """While many branches are read, show the one that was asked for."""
        if not self.whole.is_set():
            snapshot = await in_thread(self._watch.named)
            if not self.turns.length:
                self._take(snapshot)

    async def _follow(self) -> None:
        if self.turns.length:
            # Reading competes with drawing, so the first frame goes first.
            await self.drawn.wait()
        await self.reload()
        self.whole.set()
        if self._too_early:
            self.notice.say("")
        self.refresh_bindings()
        await self.drawn.wait()
        self.run_worker(in_thread(self.conversation.look_everywhere))
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if self.is_current and self._watch.is_due(self.turns.current):
                await self.reload(thorough=False)

    async def reload(self, thorough: bool = True) -> None:
        async with self._polling:
            snapshot = await in_thread(lambda: self._watch.poll(thorough), self.turns.show_progress)
        if snapshot and self.is_attached:
            self._take(snapshot)

    def _take(self, snapshot: Snapshot) -> None:
        if snapshot.trouble and snapshot.trouble != self.turns.snapshot.trouble:
            self.notice.say(snapshot.trouble, "error")
        self.turns.take(snapshot)
        self._at = self.turns.node.id
        self.turns.styles.height = len(snapshot.rows) + 2

    def require_settled(self) -> None:
        """Text that was typed now would go to the session that is about to be left."""
        if self.unsettled:
            raise UserError("busy", tr("A new session is being made. Try again in a moment."))

    @contextlib.contextmanager
    def making(self, message: str) -> Iterator[None]:
        self.require_settled()
        self.unsettled = True
        self.notice.say(cancellable(message))
        try:
            yield
        finally:
            self.unsettled = False

    async def reveal(self, session_id: str, prompt_id: str = "") -> None:
        """Put the cursor on the turn of a prompt, or else at the end of its session."""
        await self.reload()
        tree = self.turns.snapshot.tree
        node = tree.find_prompt(session_id, prompt_id) or tree.heads.get(session_id)
        # An editor that was opened meanwhile keeps its turn in view.
        if node and self.is_attached and not self.typing:
            self.go(node, session_id)

    def go(self, node: Node, session_id: str | None = None) -> None:
        """Move the cursor, and leave the notice standing."""
        self.turns.select(node, session_id)
        self._at = node.id

    def save_draft(self) -> None:
        if self.editor:
            self.editor.save_now()

    def runs_changed(self) -> None:
        self.turns.show_runs(self.home.hosts.runs, bool(self.home.hosts.connected))
        if self.editor:
            self.editor.describe()
        if self.turns.length:
            self.show_turn()

    def on_screen_resume(self) -> None:
        self.turns.marked = self.shell.marked[0] if self.shell.marked else ""
        self.turns.redraw()

    def highlight(self, needle: str, in_tools: bool = False) -> None:
        self.needle, self.in_tools, self.turns.matches = needle, in_tools, set()
        self.turns.redraw()
        self.show_turn()

    def close_finder(self) -> None:
        self.finder.display = False
        self.set_focus(self.turn_pane if self.has_class("-reading") else self.turns)

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape" and self.focused is self.finder:
            self.close_finder()
            self.highlight("")
        bound = () if self.whole.is_set() else self._bindings.key_to_bindings.get(event.key, ())
        if any(not self.check_action(each.action.partition("(")[0], ()) for each in bound):
            self._too_early = True
            self.notice.say(tr("That has to wait until the whole conversation is read."))

    def on_rows_moved(self) -> None:
        turns = self.turns
        if turns.node.id != self._at:
            self.notice.say("")
        self._at = turns.node.id
        self.show_turn()

    @property
    def turn(self) -> Turn | None:
        return self.turns.node.copies.get(self.turns.current)

    @property
    def on_cut(self) -> bool:
        return self.turn is not None and self.turn.state == "cut"

    def show_turn(self) -> None:
        turns, turn = self.turns, self.turn
        node, session, snapshot = turns.node, turns.session, turns.snapshot
        offers = {
            "stop": self.stoppable_session() is not None,
            "rescue": bool(session.faults and session.turns),
            "revive": self.on_cut,
            "subagent": bool(turn and turn.subagents),
        }
        if offers != self._offers:
            self._offers = offers
            self.refresh_bindings()
        if fault := turns.fault:
            remedy = tr("{key} makes a new session of its sound turns.", key=keymap.of("rescue"))
            advice = (
                tr("DSH will refuse this log. {remedy}", remedy=remedy)
                if refused(fault)
                else remedy
            )
            advice = advice if session.turns else ""
            self.turn_pane.explain(one_line(session.label), f"{fault.message}\n\n{advice}")
            return
        if turn is None:
            hint = tr(
                "This session has no turn of its own yet. {key} sends it one.",
                key=keymap.of("prompt"),
            )
            faults = " ".join(each.message for each in session.damage)
            self.turn_pane.explain(one_line(session.label), faults or hint)
            return
        siblings = snapshot.tree.siblings(node)
        place = f"‹ {siblings.index(node) + 1}/{len(siblings)} ›" if len(siblings) > 1 else ""
        run, edit, raw = turns.runs.get(session.id), self.edit, self._raw
        raw = raw and edit is None
        source, copy = node.nearest_copy(session.id)
        conversation, running = (
            self.conversation,
            turns.is_live(session) and turn is session.turns[-1],
        )

        def read() -> TurnDisplay:
            spans = [session.preamble, turn] if turn is session.turns[0] else [turn]
            return TurnDisplay(
                turn,
                conversation.transcript(source, copy),
                origin=conversation.origin(snapshot.tree, node),
                raw=list(read_raw(conversation.path(session.id), spans)) if raw else None,
            )

        self.turn_pane.load(
            " · ".join(
                filter(
                    None,
                    [caption(turn, place), tr("raw events") if raw else tr(_DETAILS[self.detail])],
                )
            ),
            turn if raw else copy,
            read,
            (conversation.paths.get(session.id), turn, node.origin, raw),
            overlays=snapshot.overlays[session.id],
            queued=session.queued,
            detail=self.detail,
            needle=self.needle,
            in_tools=self.in_tools,
            running=running,
            stream=run.stream if run and running else None,
            editing=edit.message if edit else "",
            subagents=conversation.subagents,
        )

    def stoppable_session(self) -> str | None:
        """Return the current session if it runs, or else the only one here that does."""
        turns = self.turns
        sessions = turns.snapshot.tree.sessions.values()
        running = [s.id for s in sessions if s.id in turns.runs or turns.is_live(s)]
        if turns.current in running:
            return turns.current
        return running[0] if len(running) == 1 else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in _OWN_ACTIONS:
            return True
        if not self._offers.get(action, True):
            return False
        return not self.typing and (action in ("back", "pane", "zoom") or self.turns.snapshot.whole)

    def action_hidden(self) -> None:
        if not self.turns.snapshot.hidden:
            self.notice.say(
                tr(
                    "No branch of this conversation is hidden. {key} hides one.",
                    key=keymap.of("hide"),
                )
            )
        self._watch.hidden_too = bool(self.turns.snapshot.hidden) and not self._watch.hidden_too
        self.attempt(self.reload())

    def action_detail(self) -> None:
        levels = list(_DETAILS)
        self.detail = levels[(levels.index(self.detail) + 1) % len(levels)]
        self.show_turn()

    def action_raw(self) -> None:
        self._raw = not self._raw
        self.show_turn()

    async def action_subagent(self) -> None:
        with self.reporting():
            if not (child := self.turn_pane.subagent):
                raise UserError("not-found", tr("The subagent's log is not in this store."))
            conversation = await asyncio.to_thread(self.home.conversation, child)
            await self.app.push_screen(type(self)(self.home, conversation))

    def action_alternative(self, by: int) -> None:
        if not self.turns.step_alternative(by):
            self.notice.say(
                tr("No fork above this turn. {key} edits it into one.", key=keymap.of("edit"))
            )

    def action_fork(self, by: int) -> None:
        if not self.turns.step_fork(by):
            self.notice.say(tr("No other fork below.") if by > 0 else tr("No other fork above."))

    def action_pane(self) -> None:
        reading = self.focused is self.turns
        self.set_class(reading, "-reading")
        self.set_focus(self.turn_pane if reading else self.turns)

    def action_zoom(self) -> None:
        self.set_class(self.focused is self.turn_pane, "-reading")
        self.toggle_class("-zoom")

    async def action_back(self) -> None:
        if self.needle:
            self.workers.cancel_group(self, "find")
            self.highlight("")
            self.notice.say("")
        elif self.has_class("-zoom"):
            self.remove_class("-zoom")
        elif self.focused is self.turn_pane:
            self.action_pane()
        else:
            self.shell.go_back()
