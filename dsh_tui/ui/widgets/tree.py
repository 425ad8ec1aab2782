"""The pane that shows a conversation's turns as a tree."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Fault
from dsh_tui.model.files.overview import Tally
from dsh_tui.model.lanes import Row, gutter
from dsh_tui.model.session import OPEN, Session, Turn
from dsh_tui.model.tree import Node
from dsh_tui.progress import Meter
from dsh_tui.text import count, escape_controls, one_line, short_id
from dsh_tui.ui import keymap
from dsh_tui.ui.screens.conversation.state import ConversationState
from dsh_tui.ui.widgets.lines import Span, clipped, fitted, line
from dsh_tui.ui.widgets.row_list import Rows
from dsh_tui.userdata.drafts import for_prompt, for_reply, for_session
from dsh_tui.views import tallies
from dsh_tui.views.wording import fault_row, origin_word, preview

_NO_MARKUP = str.maketrans("", "", "*`#>|")
_PROMPT_CELLS = 52
"""A prompt that is left so many cells gives way to the long form of its figures."""
_FEWEST_CELLS = 16
"""Figures that would leave a prompt fewer take the place of the word for its origin."""
_OUTCOMES = {
    "error": (N_("failed"), "error"),
    "aborted": (N_("stopped"), "warning"),
    "blocked": (N_("blocked"), "warning"),
    "max-tokens": (N_("cut off"), "warning"),
    "interrupted": (N_("interrupted"), "warning"),
}


class TreeView(Rows):
    BINDINGS = keymap.TREE

    def __init__(self, state: ConversationState, marked: Callable[[], str]) -> None:
        """`marked` gives the id of the node that is marked to compare with."""
        self._state, self._marked = state, marked
        super().__init__()
        self._activity: object = None
        self._reading = tr("Reading the conversation…")

    @property
    def cursor(self) -> int:
        return self._state.cursor

    @cursor.setter
    def cursor(self, index: int) -> None:
        self._state.cursor = index

    def show_runs(self) -> None:
        """As a rule only a reply has grown, and only its row is drawn anew."""
        runs, connected = self._state.runs, bool(self._state.home.hosts.connected)
        states = {key: (run.running, run.replay, bool(run.questions)) for key, run in runs.items()}
        if self._activity != (states, connected):
            self._activity = states, connected
            self.redraw()
        elif runs:
            turns = ((n, self._state.rows[n].node.copies.values()) for n in self.in_view)
            if live := [n for n, copies in turns if any(t.outcome == OPEN for t in copies)]:
                self.redraw(live)

    def show_progress(self, meter: Meter) -> None:
        if not self._state.snapshot.whole:
            self._reading = f"{tr('Reading the conversation…')} {meter.share:.0%}"
            self.retitle(self._reading)

    def select(self, node: Node, session_id: str | None = None, fault: Fault | None = None) -> None:
        state = self._state
        index = state.unfold_to(node, fault)
        state.current = session_id or state.current
        self.reset(len(state.rows), index)
        self.cursor_moved()

    def cursor_moved(self) -> None:
        state, before = self._state, self._state.current
        state.follow_cursor()
        if state.current != before:
            self._settle()
            self.redraw()
        self.retitle(self._heading() if state.snapshot.whole else self._reading)
        super().cursor_moved()

    def _heading(self) -> str:
        session, sessions = self._state.session, self._state.tree.sessions
        title = one_line(session.label)
        if len(sessions) > 1:
            title += " · " + tr("{branches} branches", branches=len(sessions))
        if hidden := len(self._state.snapshot.hidden - sessions.keys()):
            title += " · " + tr("{hidden} hidden", hidden=hidden)
        if session.header.subagent:
            return tr("Subagent {id} · {title}", id=short_id(session.id), title=title)
        return title

    def footnote(self) -> str:
        """Say where the disk is, unless a row in view does."""
        state = self._state
        marked = state.on_disk
        if not self.in_view or any(state.rows[n].node.id == marked for n in self.in_view):
            return ""
        return tallies.where(state.disk, state.tree, marked, state.current)

    def action_edge(self, end: int) -> None:
        self._state.wants_top = end < 0
        super().action_edge(end)

    def action_fold(self) -> None:
        state = self._state
        if state.rows and state.node.children:
            state.folded ^= {state.node.id}
            self.select(state.node)

    def draw(self, index: int, width: int) -> Text:
        state = self._state
        row, tree = state.rows[index], state.tree
        if row.fault:
            damage = line([(gutter(row), "faint"), (fault_row(tree, *row.fault), "error")])
            return fitted(damage, Text(), width)
        node = row.node
        session = tree.session_at(node, state.current)
        turn = node.copies.get(session.id)
        on_path = tree.on_path(node, state.current)
        mark = "◌" if turn is None else "○" if turn.state == "cut" else "●"
        lanes = gutter(row, first=index == 0)
        number = f" {turn.number} " if turn else " "
        left = line([(lanes, "faint"), (mark, "user" if on_path else "muted"), (number, "muted")])
        room = width - left.cell_len
        words = "bold" if on_path else "muted" if node.cut else ""
        left += line([self._words(session, turn, words)])
        tags = list(self._tags(row, session, turn))
        tally = state.tally(session, turn) if turn else Tally()
        short, long = (line(tallies.figures(tally, short)) for short in (True, False))
        if node.ends and len(tree.sessions) > 1:
            name = clipped(node.ends.label, max(14, room * 2 // 5 - _dotted(tags).cell_len))
            tags.append((f"@ {name}", "user") if node.ends is state.session else (name, "muted"))
        if branch := state.snapshot.marks.at(node)[1]:
            tags.append((str(branch), "good"))
        if short:
            room -= short.cell_len + 2
            if node.origin and room - _dotted(tags).cell_len < _FEWEST_CELLS:
                # The turn's pane says it too.
                tags.remove((origin_word(node.origin), "muted"))
        right = _dotted(tags)
        right.truncate(max(1, room - 8), overflow="ellipsis")
        tagged, right = right, _beside(right, short)
        if turn and (latest := self._arriving(session, turn)):
            space = width - right.cell_len - 5
            left.truncate(max(space // 2, space - cell_len(latest)), overflow="ellipsis")
            tail = set_cell_size(latest[::-1], max(0, space - left.cell_len))[::-1]
            left += line([(" → ", "accent"), (tail.lstrip(), "muted")])
        elif turn:
            # Counts are the first thing to give way, and then the number of files.
            counted, fuller = _beside(_dotted([*_counts(turn), *tags]), long), _beside(tagged, long)
            if left.cell_len + counted.cell_len < width:
                right = counted
            elif min(left.cell_len, _PROMPT_CELLS) + fuller.cell_len < width:
                right = fuller
        return fitted(left, right, width)

    def _words(self, session: Session, turn: Turn | None, role: str) -> Span:
        if turn is None:
            return tr("cannot be read") if session.damage else tr("no turn of its own yet"), "muted"
        return preview(turn) or tr("(no text)"), role if turn.prompts else "muted"

    def _tags(self, row: Row, session: Session, turn: Turn | None) -> Iterator[Span]:
        state = self._state
        drafts, ends = state.snapshot.drafts, row.node.ends
        own, _ = state.snapshot.marks.at(row.node)
        if row.node.id == state.on_disk:
            yield tr("on disk"), "assistant"
        if turn and turn.failed_tools:
            yield tr("{failed_tools} failed", failed_tools=turn.failed_tools), "error"
        if row.node.id == self._marked():
            yield "◆", "accent"
        if state.has_match(row.node):
            yield tr("match"), "match"
        if own:
            yield str(own), "good"
        if row.hidden:
            yield f"+{row.hidden}", "accent"
        if origin := row.node.origin:
            yield origin_word(origin), "muted"
        targets = [for_session(ends.id)] if ends else []
        if turn:
            targets += [for_prompt(prompt.id) for prompt in turn.prompts]
            targets += [for_reply(session.id, reply.id) for reply in turn.replies]
            rewrites = state.snapshot.overlays[session.id].rewrites
            if any(reply.id in rewrites for reply in turn.replies):
                yield tr("rewritten"), "warning"
            if turn.state != "active":
                yield tr(turn.state), "muted"
            if outcome := self._outcome(session, turn):
                yield tr(outcome[0]), outcome[1]
        if not drafts.isdisjoint(targets):
            yield tr("draft"), "warning"
        if ends and ends.id in state.snapshot.hidden:
            yield tr("hidden"), "muted"
        if ends and (run := state.runs.get(ends.id)):
            # Between the turns of a replay, and in a slash command, no turn is open.
            if run.running and run.replay:
                yield run.replay, "accent"
            elif not ends.is_open:
                yield tr("live") if run.running else tr("jobs"), "accent"
        elif ends and state.status(ends) == "held":
            yield tr("held"), "muted"

    def _outcome(self, session: Session, turn: Turn) -> Span | None:
        if turn.outcome != OPEN:
            return _OUTCOMES.get(turn.outcome)
        if not self._state.is_live(session):
            return _OUTCOMES["interrupted"]
        waiting = self._state.status(session) == "waiting"
        return (N_("waiting"), "warning") if waiting else (N_("live"), "accent")

    def _arriving(self, session: Session, turn: Turn) -> str:
        """Return the last words of the reply that is streaming into a turn."""
        run = self._state.runs.get(session.id)
        if run and run.stream and (turn.outcome, turn.number) == (OPEN, run.stream.turn):
            return " ".join(escape_controls(run.stream.text[-200:]).translate(_NO_MARKUP).split())
        return ""


def _dotted(tags: list[Span]) -> Text:
    return line([span for tag in tags for span in ((" · ", "faint"), tag)][1:])


def _beside(tags: Text, figures: Text) -> Text:
    return Text.assemble(tags, "  " if tags and figures else "", figures)


def _counts(turn: Turn) -> list[Span]:
    files, tools = turn.attachments - turn.images, turn.tools - turn.subagents
    counts = (
        turn.images and count(turn.images, "image"),
        files and count(files, "attachment"),
        tools and count(tools, "tool"),
        turn.subagents and count(turn.subagents, "subagent"),
    )
    return [(each, "faint") for each in counts if each]
