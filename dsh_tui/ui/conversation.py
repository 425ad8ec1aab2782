"""The screen of one conversation: it joins the tree, the turn and the editor."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical

from dsh_tui.actions.rewrite import rewrite, rewritten
from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.model.grammar import refused
from dsh_tui.model.plan import find_target, plan_from
from dsh_tui.model.session import Turn
from dsh_tui.model.tree import Node
from dsh_tui.store.family import Family
from dsh_tui.store.logs import read_raw
from dsh_tui.text import one_line
from dsh_tui.ui import edits, keys
from dsh_tui.ui.base import MainScreen
from dsh_tui.ui.branches import Branches
from dsh_tui.ui.editor import Editor
from dsh_tui.ui.managing import browse_rewrites
from dsh_tui.ui.pieces import Shown
from dsh_tui.ui.snapshot import Snapshot, Watch
from dsh_tui.ui.submitting import Submitter
from dsh_tui.ui.tree_view import TreeView
from dsh_tui.ui.turn_pane import TurnPane, caption

_POLL_SECONDS = 0.08
_PATIENCE_SECONDS = 0.15
_OWN_ACTIONS = keys.actions(keys.CONVERSATION)


class ConversationScreen(MainScreen):
    BINDINGS: ClassVar[list[BindingType]] = keys.CONVERSATION
    AUTO_FOCUS = "TreeView"

    def __init__(self, bench: Workbench, family: Family) -> None:
        super().__init__(bench)
        self.family = family
        self.turns = TreeView(family.named)
        self.turn_pane = TurnPane()
        self.editor = Editor(bench)
        self._watch = Watch(bench, family)
        self._read = asyncio.Event()
        self._polling = asyncio.Lock()
        self._submitter = Submitter(self)
        self._branches = Branches(self)
        self._at = ""
        self._offers = dict.fromkeys(("stop", "rescue", "revive", "subagent"), False)
        """Whether each of the keys that come and go applies."""
        self._raw = False

    @property
    def typing(self) -> bool:
        return self.editor.subject is not None

    @property
    def commands(self) -> bool:
        return not self.typing or self.editor.read_only

    @property
    def help_section(self) -> str:
        return "In the editor" if self.typing else "In a conversation"

    def compose_panes(self) -> ComposeResult:
        yield self.turns
        with Vertical(id="reading"):
            yield self.turn_pane
            yield self.editor

    async def on_mount(self) -> None:
        self.turns.empty = Text("Reading the conversation…", "muted")
        self.runs_changed()
        if glimpse := self._watch.glimpse():
            self._take(glimpse)
            # Reading competes with drawing, so the first frame goes first.
            self.call_after_refresh(lambda: self.run_worker(self._follow()))
            return
        self.run_worker(self._follow())
        # Most conversations are read at once, and are better shown whole than in two steps.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._read.wait(), _PATIENCE_SECONDS)

    async def _follow(self) -> None:
        await self.reload()
        self._read.set()
        self.refresh_bindings()
        self.run_worker(self._look_everywhere())
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if self.is_current:
                await self.reload(thorough=False)

    async def _look_everywhere(self) -> None:
        """In steps, so that quitting need not wait for thousands of logs to be looked at."""
        scan = self.bench.catalog.scan(whole=False)
        while await asyncio.to_thread(lambda: list(itertools.islice(scan, 100))):
            pass
        await asyncio.to_thread(self.family.look_everywhere)

    async def reload(self, thorough: bool = True) -> None:
        async with self._polling:
            snapshot = await asyncio.to_thread(self._watch.poll, thorough)
        if snapshot and self.is_attached:
            self._take(snapshot)

    def _take(self, snapshot: Snapshot) -> None:
        if snapshot.trouble and snapshot.trouble != self.turns.snapshot.trouble:
            self.notice.say(snapshot.trouble, "error")
        self.turns.take(snapshot)
        self._at = self.turns.node.id
        self.turns.styles.height = len(snapshot.rows) + 2

    async def reveal(self, session_id: str, prompt_id: str = "") -> None:
        """Put the cursor on the turn of a prompt, or else at the end of its session."""
        await self.reload()
        tree = self.turns.snapshot.tree
        node = tree.find_prompt(session_id, prompt_id) or tree.heads.get(session_id)
        # An editor that was opened meanwhile keeps its turn in view.
        if node and self.is_attached and not self.typing:
            self.go(node, session_id)

    def go(self, node: Node, session_id: str) -> None:
        """Move the cursor, and leave the notice standing."""
        self.turns.select(node, session_id)
        self._at = node.id

    def save_draft(self) -> None:
        self.editor.save()

    def runs_changed(self) -> None:
        self.turns.runs = self.bench.hosts.runs
        self.turns.connected = bool(self.bench.hosts.connected)
        self.editor.describe()
        if self.turns.length:
            self.turns.refresh()
            self._show_turn()

    def on_rows_moved(self) -> None:
        turns = self.turns
        if turns.node.id != self._at:
            self.notice.say("")
        self._at = turns.node.id
        self._show_turn()

    @property
    def turn(self) -> Turn | None:
        return self.turns.node.copies.get(self.turns.current)

    @property
    def on_cut(self) -> bool:
        return self.turn is not None and self.turn.state == "cut"

    def _show_turn(self) -> None:
        turns, turn = self.turns, self.turn
        node, session, snapshot = turns.node, turns.session, turns.snapshot
        offers = {
            "stop": self._stoppable_session() is not None,
            "rescue": bool(session.faults and session.turns),
            "revive": self.on_cut,
            "subagent": bool(turn and turn.subagents),
        }
        if offers != self._offers:
            self._offers = offers
            self.refresh_bindings()
        if fault := turns.fault:
            advice = "DSH will refuse this log. " if refused(fault) and session.turns else ""
            advice += "F makes a new session of its sound turns." if session.turns else ""
            self.turn_pane.explain(one_line(session.label), f"{fault.message}\n\n{advice}")
            return
        if turn is None:
            hint = "This session has no turn of its own yet. Press i to send it a prompt."
            faults = " ".join(each.message for each in session.faults)
            self.turn_pane.explain(one_line(session.label), faults or hint)
            return
        siblings = snapshot.tree.siblings(node)
        place = f"‹ {siblings.index(node) + 1}/{len(siblings)} ›" if len(siblings) > 1 else ""
        run, edit, raw = turns.runs.get(session.id), self.editor.subject, self._raw
        raw = raw and edit is None
        source, copy = node.nearest_copy(session.id)
        family, own_path = self.family, self.family.paths[session.id]

        def read() -> Shown:
            spans = [session.preamble, turn] if turn is session.turns[0] else [turn]
            return Shown(
                turn,
                family.transcript(source, copy),
                origin=family.origin(snapshot.tree, node),
                raw=list(read_raw(own_path, spans)) if raw else None,
            )

        self.turn_pane.load(
            caption(turn, place) + (" · raw events" if raw else ""),
            turn if raw else copy,
            read,
            (own_path, turn, node.origin, raw),
            overlays=snapshot.overlays[session.id],
            queued=session.queued,
            running=turns.is_live(session) and turn is session.turns[-1],
            stream=run.stream if run else None,
            editing=edit.message if edit else "",
            subagents=family.subagents,
        )

    def _stoppable_session(self) -> str | None:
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

    def _open_editor(self, edit: edits.Edit) -> None:
        self.notice.say("")
        self.remove_class("-zoom")
        self.add_class("-editing")
        self.editor.set_class(edit.plan is not None, "-above")
        self.editor.set_class(edit.reply is not None, "-half")
        self.editor.open(edit)
        self.set_focus(self.editor)
        self.turns.can_focus = self.turn_pane.can_focus = False
        self._show_turn()

    def close_editor(self) -> None:
        self.editor.shut()
        self.remove_class("-editing")
        self.turns.can_focus = self.turn_pane.can_focus = True
        self.set_focus(self.turns)
        self._show_turn()

    def on_editor_left(self) -> None:
        self.close_editor()

    def on_editor_paged(self, event: Editor.Paged) -> None:
        self.turn_pane.action_page(event.by)

    def on_editor_submitted(self, event: Editor.Submitted) -> None:
        self._submitter.submit(event)

    def action_edit(self) -> None:
        with self.reporting():
            plan = edits.plan_at(self.turns.session, self.turn, self.turn_pane.message)
            self._open_editor(edits.of_prompt(self.bench, self.family, plan))

    def _reply_edit(self) -> edits.Edit:
        session, message = self.turns.session, self.turn_pane.message
        return edits.of_reply(self.bench, self.family, session, self.turn, message)

    def action_rewrite(self) -> None:
        with self.reporting():
            self._open_editor(self._reply_edit())

    async def action_restore(self) -> None:
        with self.reporting():
            edit = self._reply_edit()
            if not edit.reply or edit.plain == edit.reply.text:
                raise UserError("not-found", "This reply is the original.")
            rewrite(self.bench, self.turns.current, edit.reply, "")
            await self.reload()
            self.notice.say("The original reply is back.")

    def action_send(self) -> None:
        session = self.turns.session
        self.turns.select(self.turns.snapshot.tree.heads[session.id])
        self._open_editor(edits.of_next(self.bench, session))

    def action_retry(self) -> None:
        with self.reporting():
            plan = edits.plan_at(self.turns.session, self.turn, self.turn_pane.message)
            self._submitter.retry(plan)

    def action_regenerate(self) -> None:
        with self.reporting():
            session = self.turns.session
            self._submitter.retry(plan_from(session, find_target(session, "prompt", "last", None)))

    def action_rewrites(self) -> None:
        bench, family, session = self.bench, self.family, self.turns.session
        self.attempt(browse_rewrites(self.app, bench, lambda: rewritten(bench, family, session)))

    def action_stop(self) -> None:
        if session_id := self._stoppable_session():
            self.attempt(self._branches.stop(session_id))

    def action_rescue(self) -> None:
        self.attempt(self._branches.rescue())

    def action_revive(self) -> None:
        self.attempt(self._branches.revive())

    def action_rename(self) -> None:
        self.attempt(self._branches.rename())

    def action_hide(self) -> None:
        self.attempt(self._branches.hide())

    def action_version(self, by: int) -> None:
        self._branches.step(by)

    async def action_hidden(self) -> None:
        if not self.turns.snapshot.hidden:
            self.notice.say("No branch of this conversation is hidden. X hides one.")
        self._watch.hidden_too = bool(self.turns.snapshot.hidden) and not self._watch.hidden_too
        await self.reload()

    def action_raw(self) -> None:
        self._raw = not self._raw
        self._show_turn()

    async def action_subagent(self) -> None:
        with self.reporting():
            if not (child := self.turn_pane.subagent):
                raise UserError("not-found", "The subagent's log is not in this store.")
            family = await asyncio.to_thread(self.bench.family, child)
            await self.app.push_screen(ConversationScreen(self.bench, family))

    def action_alternative(self, by: int) -> None:
        if not self.turns.step_alternative(by):
            self.notice.say("No fork above this turn. e edits it, and r retries it.")

    def action_fork(self, by: int) -> None:
        if not self.turns.step_fork(by):
            self.notice.say(f"No other fork {'below' if by > 0 else 'above'}.")

    def action_pane(self) -> None:
        reading = self.focused is self.turns
        self.set_class(reading, "-reading")
        self.set_focus(self.turn_pane if reading else self.turns)

    def action_zoom(self) -> None:
        self.set_class(self.focused is self.turn_pane, "-reading")
        self.toggle_class("-zoom")

    async def action_back(self) -> None:
        if self.has_class("-zoom"):
            self.remove_class("-zoom")
        elif self.focused is self.turn_pane:
            self.action_pane()
        else:
            self.dismiss()
