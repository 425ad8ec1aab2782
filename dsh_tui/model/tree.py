"""The sessions of one conversation, joined into one tree in which a shared turn is one node."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dsh_tui.model.session import Session, Turn


class Node:
    """A turn, or, with no turn, the end of a session that has nothing of its own yet."""

    __slots__ = ("children", "copies", "ends", "id", "parent", "time")

    def __init__(self, node_id: str, parent: Node | None, time: float) -> None:
        self.id = node_id
        self.parent = parent
        self.time = time
        self.children: list[Node] = []
        self.copies: dict[str, Turn] = {}
        """The turn as each session has it, oldest session first."""
        self.ends: Session | None = None
        """The session whose last word this is."""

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
        return min(same, key=lambda copy: copy[1].at.skip)


class Tree:
    def __init__(self, sessions: Iterable[Session]) -> None:
        ordered = sorted(sessions, key=lambda session: (session.header.created_at, session.id))
        self.sessions = {session.id: session for session in ordered}
        self.nodes: dict[str, Node] = {}
        self.roots: list[Node] = []
        self.heads: dict[str, Node] = {}
        """Where each session ends."""
        for session in ordered:
            self._add(session)
        for siblings in (self.roots, *(node.children for node in self.nodes.values())):
            if len(siblings) > 1:
                siblings.sort(key=lambda node: (node.time, node.id))

    def _add(self, session: Session) -> None:
        turns, session_id = session.turns, session.id
        for turn in turns:
            if turn.key:
                node = self.nodes.get(turn.key)
                if node is None:
                    node = self._grow(turn.key, self._node_at(session, turn.parent), turn.time)
                node.copies[session_id] = turn
        head = self._node_at(session, session.tip)
        if head is None or head.ends or not session.owns(turns[session.tip]):
            head = self._grow(f"end-{session_id}", head, session.header.created_at)
        head.ends = session
        self.heads[session_id] = head

    def _node_at(self, session: Session, index: int) -> Node | None:
        return self.nodes[session.turns[index].key] if index >= 0 else None

    def _grow(self, node_id: str, parent: Node | None, time: float) -> Node:
        node = self.nodes[node_id] = Node(node_id, parent, time)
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
        return self.sessions[
            min(
                node.copies,
                key=lambda other: (
                    not self.on_path(node, other),
                    other != current,
                    not self.sessions[other].owns(node.copies[other]),
                ),
            )
        ]

    def find_prompt(self, session_id: str, message_id: str) -> Node | None:
        session = self.sessions.get(session_id)
        for turn in reversed(session.turns if session else ()):
            if any(prompt.id == message_id for prompt in turn.prompts):
                return self.nodes[turn.key]
        return None


def ancestry(node: Node | None) -> Iterator[Node]:
    """Yield a node and then its ancestors."""
    while node:
        yield node
        node = node.parent
