"""The sessions of one conversation, joined into one tree in which a shared turn is one node."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from dsh_tui.log.events import Fault
from dsh_tui.model.origins import Origin, maker_of
from dsh_tui.model.session import Session, Turn


class Node:
    """A turn, or, with no turn, the end of a session that has nothing of its own yet."""

    __slots__ = ("children", "copies", "ends", "faults", "id", "origin", "parent", "time")

    def __init__(self, node_id: str, parent: Node | None, time: float) -> None:
        self.id = node_id
        self.parent = parent
        self.time = time
        self.children: list[Node] = []
        self.copies: dict[str, Turn] = {}
        """The turn as each session has it."""
        self.ends: Session | None = None
        """The session whose last word this is."""
        self.origin: Origin | None = None
        """How the branch that starts here came about."""
        self.faults: tuple[tuple[str, Fault], ...] = ()
        """What is wrong in or just after the turn, each with its session."""

    @property
    def cut(self) -> bool:
        """Whether no session goes on from this turn any more."""
        return bool(self.copies) and all(turn.state == "cut" for turn in self.copies.values())

    def nearest_copy(self, session_id: str) -> tuple[str, Turn]:
        """Return a copy that reads as this session's does and is the quickest to decode.

        What a fork inherits is one frame, which can only be decoded from its start.
        """
        own = self.copies[session_id]
        same = (
            (other, turn)
            for other, turn in self.copies.items()
            if (turn.length, turn.last_time) == (own.length, own.last_time)
        )
        return min(same, key=lambda copy: copy[1].read_cost)


class Tree:
    def __init__(self, sessions: Iterable[Session], notes: Mapping[str, Origin] = {}) -> None:
        ordered = sorted(sessions, key=lambda session: (session.header.created_at, session.id))
        self.sessions = {session.id: session for session in ordered}
        self.nodes: dict[str, Node] = {}
        self.roots: list[Node] = []
        self.heads: dict[str, Node] = {}
        """Where each session ends."""
        self.origins: dict[str, Origin] = {}
        """How each session that is a branch came about."""
        self._variants: dict[tuple[str, str], Node] = {}
        self._damaged = any(session.damage for session in ordered)
        self._by_start: dict[tuple[int, float], Node] = {}
        # The first copy of a turn decides its parent, which a damaged log may have lost.
        for session in sorted(ordered, key=lambda session: bool(session.damage)):
            self._add_turns(session)
        for session in ordered:
            self._add_head(session)
            self._add_origins(session, notes.get(session.id))
            if session.damage:
                self._add_faults(session)
        for siblings in (self.roots, *(node.children for node in self.nodes.values())):
            if len(siblings) > 1:
                siblings.sort(key=lambda node: (node.time, node.id))

    def node_of(self, turn: Turn) -> Node:
        return self._variants.get((turn.key, turn.first_reply)) or self.nodes[turn.key]

    def _add_turns(self, session: Session) -> None:
        for turn in session.turns:
            if not turn.key:
                continue
            node, node_id = self.nodes.get(turn.key), turn.key
            if node is None and turn.broken:
                # It may have lost its first message, but a sound copy starts at the same time.
                node = self._by_start.get((turn.number, turn.time))
                if node:
                    self._variants[turn.key, turn.first_reply] = node
            elif node and turn.first_reply and not turn.broken:
                # A plugin may copy a turn's start and give it a reply of its own making.
                reply = next((t.first_reply for t in node.copies.values() if t.first_reply), "")
                if reply not in ("", turn.first_reply):
                    node_id = f"{turn.key}-{turn.first_reply}"
                    node = self.nodes.get(node_id)
            if node is None:
                parent = self.node_of(session.turns[turn.parent]) if turn.parent >= 0 else None
                node = self._grow(node_id, parent, turn.time)
                if node_id != turn.key:
                    self._variants[turn.key, turn.first_reply] = node
            node.copies[session.id] = turn
            if self._damaged:
                self._by_start[turn.number, turn.time] = node

    def _add_head(self, session: Session) -> None:
        tip = session.turns[session.tip] if session.tip >= 0 else None
        head = self.node_of(tip) if tip else None
        if not (tip and head) or head.ends or (len(head.copies) > 1 and not session.owns(tip)):
            head = self._grow(f"end-{session.id}", head, session.header.created_at)
        head.ends = session
        self.heads[session.id] = head

    def _add_origins(self, session: Session, note: Origin | None) -> None:
        for cut in session.cuts:
            later = map(session.turns.__getitem__, range(cut.turn, len(session.turns)))
            after = (t for t in later if t.key and t.prompts)
            if turn := next((t for t in after if t.prompts[-1].seq > cut.seq), None):
                node = self.node_of(turn)
                node.origin = node.origin or Origin("cut", maker_of(cut.id))
        header = session.header
        origin = note or session.origin
        if origin is None and (session.inherited or header.parent_session) and not header.subagent:
            origin = Origin("side" if header.origin == "side" else "fork")
        if origin is None:
            return
        self.origins[session.id] = origin
        nodes = ((turn, self.node_of(turn)) for turn in session.turns if turn.key)
        # What a rescue carries over counts as inherited, but is new if it had to be renumbered.
        rescued = origin.kind == "rescue"
        own = (n for turn, n in nodes if session.owns(turn) or (rescued and len(n.copies) == 1))
        first = next(own, self.heads[session.id])
        if first.origin is None or origin.by:
            first.origin = origin

    def _add_faults(self, session: Session) -> None:
        """Hang each fault on its turn, or on the nearest that is shown."""
        node = next((self.node_of(t) for t in session.turns if t.key), self.heads[session.id])
        for turn in session.spans:
            node = self.node_of(turn) if turn.key else node
            faults = turn.faults if session.turns else session.damage
            node.faults += tuple((session.id, fault) for fault in faults)

    def _grow(self, node_id: str, parent: Node | None, time: float) -> Node:
        node = self.nodes[node_id] = Node(node_id, parent, time)
        if parent and not parent.children:
            # Most nodes have one child, and appending would make room for four.
            parent.children = [node]
        else:
            self.siblings(node).append(node)
        return node

    def siblings(self, node: Node) -> list[Node]:
        """Return the node and its alternatives, oldest first."""
        return node.parent.children if node.parent else self.roots

    def on_path(self, node: Node, session_id: str) -> bool:
        """Whether a session's conversation passes through the node."""
        turn = node.copies.get(session_id)
        return turn.state != "cut" if turn else self.heads.get(session_id) is node

    def session_at(self, node: Node, current: str) -> Session:
        """Return the session that is current with the cursor on a node.

        It changes only when the cursor leaves its path, and then to the one that ran the turn.
        """
        if self.on_path(node, current):
            return self.sessions[current]
        if not node.copies and node.ends:
            return node.ends

        def distance(other: str) -> tuple[bool, ...]:
            ran_it = self.sessions[other].owns(node.copies[other])
            return not self.on_path(node, other), other != current, not ran_it

        return self.sessions[min(node.copies, key=distance)]

    def find_prompt(self, session_id: str, message_id: str) -> Node | None:
        session = self.sessions.get(session_id)
        turn = session.turn_of(message_id) if session else None
        return self.node_of(turn) if turn else None


def ancestry(node: Node | None) -> Iterator[Node]:
    """Yield a node and then its ancestors."""
    while node:
        yield node
        node = node.parent
