"""The pane that shows a conversation's turns as a tree, and knows which session is current."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.text import Text
from textual.binding import BindingType

from dsh_tui.host.protocol import Run
from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Fault
from dsh_tui.model.lanes import Row, gutter, lay_out
from dsh_tui.model.marks import name_of
from dsh_tui.model.session import OPEN, Session, Turn
from dsh_tui.model.tree import Node, Tree, ancestry
from dsh_tui.progress import Meter
from dsh_tui.text import count, escape_controls, one_line, short_id
from dsh_tui.ui import keymap
from dsh_tui.ui.screens.conversation.snapshot import Snapshot
from dsh_tui.ui.widgets.lines import Span, clipped, fitted, line
from dsh_tui.ui.widgets.row_list import Rows
from dsh_tui.userdata.drafts import for_prompt, for_reply, for_session

_NO_MARKUP = str.maketrans("", "", "*`#>|")
_OUTCOMES = {
    "error": (N_("failed"), "error"),
    "aborted": (N_("stopped"), "warning"),
    "blocked": (N_("blocked"), "warning"),
    "max-tokens": (N_("cut off"), "warning"),
    "interrupted": (N_("interrupted"), "warning"),
}


class TreeView(Rows):
    BINDINGS: ClassVar[list[BindingType]] = keymap.TREE

    def __init__(self, current: str) -> None:
        super().__init__()
        self.snapshot = Snapshot(Tree([]), [], {}, frozenset(), frozenset(), whole=False)
        self.runs: Mapping[str, Run] = {}
        self.connected = False
        """Whether a session that the user's own DSH holds can be reached through it."""
        self._activity: object = None
        self._at_top = False
        """Whether the first turn was asked for, which may not have been read yet."""
        self._reading = tr("Reading the conversation…")
        self.current = current
        self.marked = ""
        self.matches: set[str] = set()
        """The keys of the turns in which text was found."""
        self._rows: list[Row] = []
        self._folded: set[str] = set()

    @property
    def node(self) -> Node:
        return self._rows[self.cursor].node

    @property
    def fault(self) -> Fault | None:
        """The fault whose row the cursor is on."""
        return fault[1] if (fault := self._rows[self.cursor].fault) else None

    @property
    def session(self) -> Session:
        return self.snapshot.tree.sessions[self.current]

    def is_live(self, session: Session) -> bool:
        run = self.runs.get(session.id)
        return run.running if run else session.is_open and session.id in self.snapshot.held

    def show_runs(self, runs: Mapping[str, Run], connected: bool) -> None:
        """As a rule only a reply has grown, and only its row is drawn anew."""
        self.runs, self.connected = runs, connected
        states = {key: (run.running, run.replay, bool(run.questions)) for key, run in runs.items()}
        if self._activity != (states, connected):
            self._activity = states, connected
            self.redraw()
        elif runs:
            turns = ((n, self._rows[n].node.copies.values()) for n in self.in_view)
            if live := [n for n, copies in turns if any(t.outcome == OPEN for t in copies)]:
                self.redraw(live)

    def show_progress(self, meter: Meter) -> None:
        if not self.snapshot.whole:
            self._reading = f"{tr('Reading the conversation…')} {meter.share:.0%}"
            self.retitle(self._reading)

    def take(self, snapshot: Snapshot) -> None:
        """Show a newer state with the cursor on the same turn, or at first on the last."""
        tree = snapshot.tree
        before = self.node if self._rows else None
        wanted = tree.nodes.get(before.id) if before else None
        if self.current not in tree.sessions:
            # The session was hidden or deleted: go to one that shares the most with it.
            near = (tree.nodes[node.id] for node in ancestry(before) if node.id in tree.nodes)
            self.current = next(key for node in (*near, *tree.roots) for key in _holders(node))
        run = self.runs.get(self.current)
        if run and run.total > 1 and before is self.snapshot.tree.heads.get(self.current):
            # A cursor that watches a replay goes along with it.
            wanted = None
        if self._at_top and not (self.snapshot.whole or self.cursor):
            wanted = snapshot.rows[0].node
        fault = self.fault if wanted else None
        self.snapshot = snapshot
        self.select(wanted or tree.heads[self.current], fault=fault)

    def select(self, node: Node, session_id: str | None = None, fault: Fault | None = None) -> None:
        tree = self.snapshot.tree
        if self._folded:
            self._folded -= {above.id for above in ancestry(node.parent)}
        self._rows = lay_out(tree, self._folded) if self._folded else self.snapshot.rows
        own = [n for n, row in enumerate(self._rows) if row.node is node]
        faults = (n for n in own if (here := self._rows[n].fault) and here[1] == fault)
        index = next(faults, own[0])
        self.current = session_id or self.current
        self.reset(len(self._rows), index)
        self.cursor_moved()

    def cursor_moved(self) -> None:
        tree = self.snapshot.tree
        fault = self._rows[self.cursor].fault
        session = tree.sessions[fault[0]] if fault else tree.session_at(self.node, self.current)
        if session.id != self.current:
            self.current = session.id
            self.redraw()
        branches = len(tree.sessions)
        title = one_line(session.label) + (
            " · " + tr("{branches} branches", branches=branches) if branches > 1 else ""
        )
        hidden = len(self.snapshot.hidden - tree.sessions.keys())
        title += " · " + tr("{hidden} hidden", hidden=hidden) if hidden else ""
        title = (
            tr("Subagent {id} · {title}", id=short_id(session.id), title=title)
            if session.header.subagent
            else title
        )
        self.retitle(title if self.snapshot.whole else self._reading)
        super().cursor_moved()

    def step_alternative(self, by: int) -> bool:
        """Go to another alternative at the nearest fork above. Return False if there is none."""
        tree = self.snapshot.tree
        for node in ancestry(self.node):
            if len(siblings := tree.siblings(node)) > 1:
                self.select(siblings[(siblings.index(node) + by) % len(siblings)])
                return True
        return False

    def step_fork(self, by: int) -> bool:
        siblings = self.snapshot.tree.siblings
        here = siblings(self.node)
        for index in range(self.cursor + by, self.length if by > 0 else -1, by):
            there = siblings(self._rows[index].node)
            if len(there) > 1 and there is not here and not self._rows[index].fault:
                self.go(index)
                return True
        return False

    def nearest(self, by: int, wanted: Callable[[Node], bool], around: bool = False) -> Node | None:
        """Return the next node down or up that is wanted, folded away or not."""
        nodes = [row.node for row in self.snapshot.rows if not row.fault][::by]
        after = nodes.index(self.node) + 1
        return next(filter(wanted, nodes[after:] + nodes[:after] * around), None)

    def action_edge(self, end: int) -> None:
        self._at_top = end < 0
        super().action_edge(end)

    def action_fold(self) -> None:
        if self._rows and self.node.children:
            self._folded ^= {self.node.id}
            self.select(self.node)

    def draw(self, index: int, width: int) -> Text:
        row, tree = self._rows[index], self.snapshot.tree
        if row.fault:
            damage = line([(gutter(row), "faint"), (tree.damage(*row.fault), "error")])
            return fitted(damage, Text(), width)
        node = row.node
        session = tree.session_at(node, self.current)
        turn = node.copies.get(session.id)
        on_path = tree.on_path(node, self.current)
        mark = "◌" if turn is None else "○" if turn.state == "cut" else "●"
        left = line(
            [
                (gutter(row, first=index == 0), "faint"),
                (mark, "user" if on_path else "muted"),
                (f" {turn.number} " if turn else " ", "muted"),
            ]
        )
        room = width - left.cell_len
        words = "bold" if on_path else "muted" if node.cut else ""
        left += line(self._words(session, turn, words))
        tags = list(self._tags(row, session, turn))
        if node.ends and len(tree.sessions) > 1:
            name = clipped(node.ends.label, max(14, room * 2 // 5 - _dotted(tags).cell_len))
            tags.append((f"@ {name}", "user") if node.ends is self.session else (name, "muted"))
        if branch := self.snapshot.marks.at(node)[1]:
            tags.append((str(branch), "good"))
        right = _dotted(tags)
        right.truncate(max(1, room - 8), overflow="ellipsis")
        if turn and (latest := self._arriving(session, turn)):
            space = width - right.cell_len - 5
            left.truncate(max(space // 2, space - cell_len(latest)), overflow="ellipsis")
            tail = set_cell_size(latest[::-1], max(0, space - left.cell_len))[::-1]
            left += line([(" → ", "accent"), (tail.lstrip(), "muted")])
        elif turn:
            # Counts are the first thing to give way.
            counted = _dotted([*_counts(turn), *tags])
            right = counted if left.cell_len + counted.cell_len < width else right
        return fitted(left, right, width)

    def has_match(self, node: Node) -> bool:
        return bool(self.matches) and not self.matches.isdisjoint(
            map(name_of, node.copies.values())
        )

    def _words(self, session: Session, turn: Turn | None, role: str) -> Iterator[Span]:
        if turn is None:
            yield tr("cannot be read") if session.damage else tr("no turn of its own yet"), "muted"
            return
        yield turn.preview or tr("(no text)"), role if turn.prompts else "muted"

    def _tags(self, row: Row, session: Session, turn: Turn | None) -> Iterator[Span]:
        drafts, ends = self.snapshot.drafts, row.node.ends
        own, _ = self.snapshot.marks.at(row.node)
        if turn and turn.failed_tools:
            yield tr("{failed_tools} failed", failed_tools=turn.failed_tools), "error"
        if row.node.id == self.marked:
            yield "◆", "accent"
        if self.has_match(row.node):
            yield tr("match"), "match"
        if own:
            yield str(own), "good"
        if row.hidden:
            yield f"+{row.hidden}", "accent"
        if origin := row.node.origin:
            yield origin.word, "muted"
        targets = [for_session(ends.id)] if ends else []
        if turn:
            targets += [for_prompt(prompt.id) for prompt in turn.prompts]
            targets += [for_reply(session.id, reply.id) for reply in turn.replies]
            if any(
                reply.id in self.snapshot.overlays[session.id].rewrites for reply in turn.replies
            ):
                yield tr("rewritten"), "warning"
            if turn.state != "active":
                yield tr(turn.state), "muted"
            if outcome := self._outcome(session, turn):
                yield tr(outcome[0]), outcome[1]
        if not drafts.isdisjoint(targets):
            yield tr("draft"), "warning"
        if ends and ends.id in self.snapshot.hidden:
            yield tr("hidden"), "muted"
        if ends and (run := self.runs.get(ends.id)) and run.running:
            # Between the turns of a replay, and in a slash command, no turn is open.
            if run.replay or not ends.is_open:
                yield run.replay or tr("live"), "accent"
        elif ends and not self.is_live(ends):
            if ends.id in self.runs and not ends.is_open:
                yield tr("jobs"), "accent"
            elif ends.id in self.snapshot.held and ends.id not in self.runs and not self.connected:
                yield tr("held"), "muted"

    def _outcome(self, session: Session, turn: Turn) -> Span | None:
        if turn.outcome != OPEN:
            return _OUTCOMES.get(turn.outcome)
        if not self.is_live(session):
            return _OUTCOMES["interrupted"]
        run = self.runs.get(session.id)
        return (N_("waiting"), "warning") if run and run.questions else (N_("live"), "accent")

    def _arriving(self, session: Session, turn: Turn) -> str:
        """Return the last words of the reply that is streaming into a turn."""
        run = self.runs.get(session.id)
        if run and run.stream and (turn.outcome, turn.number) == (OPEN, run.stream.turn):
            return " ".join(escape_controls(run.stream.text[-200:]).translate(_NO_MARKUP).split())
        return ""


def _holders(node: Node) -> list[str]:
    return [node.ends.id] if node.ends else list(node.copies)


def _dotted(tags: list[Span]) -> Text:
    return line([span for tag in tags for span in ((" · ", "faint"), tag)][1:])


def _counts(turn: Turn) -> list[Span]:
    files, tools = turn.attachments - turn.images, turn.tools - turn.subagents
    counts = (
        turn.images and count(turn.images, "image"),
        files and count(files, "file"),
        tools and count(tools, "tool"),
        turn.subagents and count(turn.subagents, "subagent"),
    )
    return [(each, "faint") for each in counts if each]
