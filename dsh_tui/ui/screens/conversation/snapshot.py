"""One conversation as it is on disk, worked out away from the screen's thread."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from msgspec import Struct, field

from dsh_tui.actions.home import Home
from dsh_tui.actions.rewrite import Overlays, overlays
from dsh_tui.disk import stamp_of
from dsh_tui.errors import UserError
from dsh_tui.host.install import patch_file
from dsh_tui.model.lanes import Row, lay_out
from dsh_tui.model.marks import Marks
from dsh_tui.model.session import Session
from dsh_tui.model.tree import Tree
from dsh_tui.sources.changes import ChangeDetector
from dsh_tui.sources.conversation import Conversation
from dsh_tui.sources.jsonl import locks
from dsh_tui.sources.jsonl.follower import read_tail

_SELDOM_SECONDS = 1
_NEWEST = 20


class Snapshot(Struct, frozen=True):
    tree: Tree
    rows: list[Row]
    overlays: Mapping[str, Overlays]
    """By session."""
    drafts: frozenset[str]
    """What has a draft."""
    held: frozenset[str]
    hidden: frozenset[str] = frozenset()
    """The hidden sessions, which are in the tree only on request."""
    marks: Marks = field(default_factory=lambda: Marks({}, {}))
    whole: bool = True
    """False while it holds only one session, or its end."""

    @property
    def trouble(self) -> str:
        return next((each.trouble for each in self.overlays.values() if each.trouble), "")


class Watch:
    def __init__(self, home: Home, conversation: Conversation) -> None:
        self._home = home
        self._conversation = conversation
        self._last: Snapshot | None = None
        self._sessions: list[Session] = []
        self._stores: object = None
        self._count = 0
        self._held: frozenset[str] = frozenset()
        self._likely: set[str] = set()
        """The sessions that are looked at even when nothing points to a change in them."""
        self._nearby_changes, self._changes = ChangeDetector(_SELDOM_SECONDS), ChangeDetector()
        self.hidden_too = conversation.named in home.hidden.known()

    def _marks(self) -> Marks:
        with contextlib.suppress(UserError):
            return self._home.labels.all()
        return Marks({}, {})

    def _stamps(self) -> object:
        home = self._home
        paths = [path for store in home.stores for path in store.watched()]
        return [stamp_of(path) for path in (*paths, home.places.ours, patch_file(home.places))]

    def is_due(self, current: str) -> bool:
        """Say whether to poll. It is asked many times a second, so it looks at a few files."""
        self._likely = {current, *self._held, *(each.id for each in self._sessions[-_NEWEST:])}
        return self._nearby_changes.is_due(
            [self._conversation.project, *self._conversation.paths_of(self._likely)]
        )

    def tail_snapshot(self) -> Snapshot | None:
        """Return the end of the session that was asked for, if its whole is slow to read."""
        session = read_tail(self._conversation.path(self._conversation.named))
        return self._alone(session) if session else None

    def named(self) -> Snapshot:
        return self._alone(self._conversation.session(self._conversation.named))

    def _alone(self, session: Session) -> Snapshot:
        # Reading the kernel's table of locks can take 15 ms, and it matters only to an open turn.
        tree, held = (
            Tree([session]),
            frozenset(locks.held(self._conversation.paths) if session.is_open else ()),
        )
        shown = {session.id: overlays(self._home, session.id)}
        return Snapshot(tree, lay_out(tree), shown, frozenset(), held, whole=False)

    def poll(self, thorough: bool = False) -> Snapshot | None:
        """Return a new snapshot if anything has changed."""
        home, conversation, last = self._home, self._conversation, self._last
        # A new session changes its project's directory, and DSH locks a session before writing.
        if self._changes.is_due([conversation.project], locks.taken()) or thorough:
            with self._changes.looking():
                conversation.look_nearby()
                self._held = frozenset(locks.held(conversation.paths))
                conversation.sessions()
        stores, everyone = self._stamps(), conversation.sessions(self._likely)
        known = last and stores == self._stores and len(everyone) == self._count and not thorough
        hidden = last.hidden if last and known else home.hidden.known() & conversation.paths.keys()
        sessions = [s for s in everyone if self.hidden_too or s.id not in hidden] or everyone
        same_logs = list(map(id, sessions)) == list(map(id, self._sessions))
        if (
            last
            and same_logs
            and (stores, self._held) == (self._stores, last.held)
            and not thorough
        ):
            return None
        self._sessions, self._stores, self._count = sessions, stores, len(everyone)
        tree = (
            last.tree
            if last and same_logs
            else Tree(sessions, home.notes.origins(conversation.paths))
        )
        self._last = Snapshot(
            tree,
            last.rows if last and same_logs else lay_out(tree),
            {session.id: overlays(home, session.id) for session in sessions},
            frozenset(draft.target for draft in home.drafts.unsent(sessions)),
            self._held,
            frozenset(hidden),
            self._marks(),
        )
        return self._last
