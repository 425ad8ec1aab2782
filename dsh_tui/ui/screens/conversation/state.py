"""What the conversation screen knows. Nothing here draws, or knows of Textual."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from dsh_tui.actions.home import Home
from dsh_tui.actions.watch import Snapshot
from dsh_tui.host.protocol import Run
from dsh_tui.log.events import NEWEST_FORMAT, Fault
from dsh_tui.model.files.overview import Disk, Tally
from dsh_tui.model.lanes import Row, lay_out
from dsh_tui.model.marks import name_of
from dsh_tui.model.session import OPEN, Session, Turn
from dsh_tui.model.status import Status, is_live, status_of
from dsh_tui.model.transcript import Detail
from dsh_tui.model.tree import Node, Tree, ancestry
from dsh_tui.sources.conversation import Conversation


class ConversationState:
    def __init__(self, home: Home, conversation: Conversation) -> None:
        self.home, self.conversation = home, conversation
        self.snapshot = Snapshot(Tree([]), [], {}, frozenset(), frozenset(), whole=False)
        self.current = conversation.named
        """The id of the session that keys act on."""
        self.folded: set[str] = set()
        self.rows: list[Row] = []
        """The snapshot's rows, less those that are folded away."""
        self.cursor = 0
        self.wants_top = False
        """Whether the first turn was asked for, which may not have been read yet."""
        self.needle, self.in_tools = "", False
        self.matches: set[str] = set()
        """The keys of the turns in which the needle was found."""
        self.detail: Detail = "all"
        self.raw = False
        self.placed = ""
        """The node whose files were put on disk from here, where others have the same."""

    @property
    def tree(self) -> Tree:
        return self.snapshot.tree

    @property
    def session(self) -> Session:
        return self.tree.sessions[self.current]

    @property
    def node(self) -> Node:
        return self.rows[self.cursor].node

    @property
    def turn(self) -> Turn | None:
        return self.node.copies.get(self.current)

    @property
    def fault(self) -> Fault | None:
        """The fault whose row the cursor is on."""
        return fault[1] if (fault := self.rows[self.cursor].fault) else None

    @property
    def may_need_rescue(self) -> bool:
        """An old log can read well here, and be one that DSH will not convert."""
        session = self.session
        return bool(session.turns and (session.faults or session.header.version < NEWEST_FORMAT))

    @property
    def on_cut(self) -> bool:
        return self.turn is not None and self.turn.state == "cut"

    @property
    def runs(self) -> Mapping[str, Run]:
        return self.home.hosts.runs

    @property
    def stoppable(self) -> str | None:
        """The current session if it runs, or else the only one here that does."""
        runs, sessions = self.runs, self.tree.sessions
        likely = [key for key in {*runs, *self.snapshot.held} if key in sessions]
        running = [key for key in likely if key in runs or self.is_live(sessions[key])]
        if self.current in running:
            return self.current
        return running[0] if len(running) == 1 else None

    def is_live(self, session: Session) -> bool:
        return is_live(self.runs.get(session.id), session.is_open, session.id in self.snapshot.held)

    def status(self, session: Session) -> Status:
        held, connected = session.id in self.snapshot.held, bool(self.home.hosts.connected)
        return status_of(self.runs.get(session.id), session.is_open, held, connected)

    @property
    def disk(self) -> Disk | None:
        return self.snapshot.files.disk(self.current)

    @property
    def on_disk(self) -> str:
        """The id of the node that is marked as having its files on disk, if any is."""
        if (disk := self.disk) is None:
            return ""
        return self.placed if self.placed in disk.nodes else disk.node_for(self.current)

    def tally(self, session: Session, turn: Turn) -> Tally:
        """A turn that is running has no checkpoint yet, and that is no fault."""
        tally = self.snapshot.files.tally(session, turn)
        if turn.outcome == OPEN and self.is_live(session) and not tally.has_failed:
            return tally._replace(complete=True, flawed=None)
        return tally

    def has_match(self, node: Node) -> bool:
        names = map(name_of, node.copies.values())
        return bool(self.matches) and not self.matches.isdisjoint(names)

    def take(self, snapshot: Snapshot) -> tuple[Node, Fault | None]:
        """Take a newer state. Return where the cursor goes: the same turn, or at first the last."""
        tree = snapshot.tree
        before = self.node if self.rows else None
        wanted = tree.nodes.get(before.id) if before else None
        if self.current not in tree.sessions:
            # The session was hidden or deleted: go to one that shares the most with it.
            near = (tree.nodes[node.id] for node in ancestry(before) if node.id in tree.nodes)
            self.current = next(key for node in (*near, *tree.roots) for key in _holders(node))
        run = self.runs.get(self.current)
        if run and run.total > 1 and before is self.tree.heads.get(self.current):
            # A cursor that watches a replay goes along with it.
            wanted = None
        if self.wants_top and not (self.snapshot.whole or self.cursor):
            wanted = snapshot.rows[0].node
        fault = self.fault if wanted else None
        was, now = self.disk, snapshot.files.disk(self.current)
        if before is None or len(tree.nodes) != len(self.tree.nodes) or not self.snapshot.whole:
            self.placed = ""
        elif now and now.move != (was.move if was else 0):
            # A move does not say where it went, but one that is made here goes to the cursor.
            self.placed = before.id
        self.snapshot = snapshot
        return wanted or tree.heads[self.current], fault

    def unfold_to(self, node: Node, fault: Fault | None) -> int:
        """Lay the rows out with a node among them, and return its row, or that of its fault."""
        if self.folded:
            self.folded -= {above.id for above in ancestry(node.parent)}
        self.rows = lay_out(self.tree, self.folded) if self.folded else self.snapshot.rows
        own = [n for n, row in enumerate(self.rows) if row.node is node]
        faults = (n for n in own if (here := self.rows[n].fault) and here[1] == fault)
        return next(faults, own[0])

    def follow_cursor(self) -> None:
        """Make current a session that has the cursor's row."""
        fault = self.rows[self.cursor].fault
        self.current = fault[0] if fault else self.tree.session_at(self.node, self.current).id

    def next_alternative(self, by: int) -> Node | None:
        """Return another alternative at the nearest fork above."""
        for node in ancestry(self.node):
            if len(siblings := self.tree.siblings(node)) > 1:
                return siblings[(siblings.index(node) + by) % len(siblings)]
        return None

    def next_fork(self, by: int) -> int | None:
        """Return the row of the next fork down or up."""
        here = self.tree.siblings(self.node)
        for index in range(self.cursor + by, len(self.rows) if by > 0 else -1, by):
            there = self.tree.siblings(self.rows[index].node)
            if len(there) > 1 and there is not here and not self.rows[index].fault:
                return index
        return None

    def nearest(self, by: int, wanted: Callable[[Node], bool], around: bool = False) -> Node | None:
        """Return the next node down or up that is wanted, folded away or not."""
        nodes = [row.node for row in self.snapshot.rows if not row.fault][::by]
        after = nodes.index(self.node) + 1
        ahead = nodes[after:] + nodes[:after] if around else nodes[after:]
        return next(filter(wanted, ahead), None)


def _holders(node: Node) -> list[str]:
    return [node.ends.id] if node.ends else list(node.copies)
