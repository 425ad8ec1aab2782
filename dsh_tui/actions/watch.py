"""One conversation as it is on disk, worked out away from the screen's thread."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from msgspec import Struct, field

from dsh_tui.actions.files.overview import Surveyor
from dsh_tui.actions.home import Home
from dsh_tui.actions.rewrite import Overlays, overlays
from dsh_tui.disk import stamp_of
from dsh_tui.errors import UserError
from dsh_tui.host.install import patch_file
from dsh_tui.model.files.overview import Overview
from dsh_tui.model.lanes import Row, lay_out
from dsh_tui.model.marks import Marks
from dsh_tui.model.session import Session
from dsh_tui.model.tree import Tree
from dsh_tui.sources.changes import ChangeDetector
from dsh_tui.sources.conversation import Conversation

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
    files: Overview = field(default_factory=Overview)
    whole: bool = True
    """False while it holds only one session, or its end."""

    @property
    def trouble(self) -> str:
        troubles = (each.trouble for each in self.overlays.values() if each.trouble)
        return next(troubles, self.files.trouble)


class Watch:
    """Follows a conversation, and all that we store about it."""

    def __init__(self, home: Home, conversation: Conversation) -> None:
        self._home = home
        self._conversation = conversation
        self._last: Snapshot | None = None
        self._sessions: list[Session] = []
        """As they were last read, hidden or not."""
        self._left_out: frozenset[str] = frozenset()
        self._stores: object = None
        self._surveyor = Surveyor(home)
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
        """Say whether to poll. It is asked many times a second, so it looks at a few sessions."""
        shown = list(self._last.tree.sessions) if self._last else []
        self._likely = {current, *self._held, *shown[-_NEWEST:]}
        nearby = [self._conversation.folder, *self._conversation.addresses_of(self._likely)]
        moves = list(map(stamp_of, self._home.projects.watched()))
        return self._nearby_changes.is_due((self._home.sources.signs(nearby), moves))

    def tail_snapshot(self) -> Snapshot | None:
        """Return the end of the session that was asked for, if its whole is slow to read."""
        session = self._conversation.reader(self._conversation.named).tail()
        return self._alone(session) if session else None

    def named(self) -> Snapshot:
        return self._alone(self._conversation.session(self._conversation.named))

    def _alone(self, session: Session) -> Snapshot:
        # Finding out what is held can take 15 ms, and it matters only to an open turn.
        held = self._home.sources.held(self._conversation.addresses) if session.is_open else ()
        tree, shown = Tree([session]), {session.id: overlays(self._home, session.id)}
        return Snapshot(tree, lay_out(tree), shown, frozenset(), frozenset(held), whole=False)

    def _read(self, thorough: bool) -> list[Session]:
        sources, conversation = self._home.sources, self._conversation
        # A fork may be made in any folder, and DSH takes hold of a session before writing.
        sign = sources.signs(sources.folders()), sources.sign_of_holders()
        if self._changes.is_due(sign) or thorough:
            with self._changes.looking():
                conversation.look_nearby()
                self._held = frozenset(sources.held(conversation.addresses))
                conversation.sessions()
        return conversation.sessions(self._likely)

    def poll(self, thorough: bool = False) -> Snapshot | None:
        """Return a new snapshot if anything has changed."""
        home, last = self._home, self._last
        sessions, stores = self._read(thorough), self._stamps()
        same_logs = list(map(id, sessions)) == list(map(id, self._sessions))
        same_stores = stores == self._stores and not thorough
        if last and same_stores and len(sessions) == len(self._sessions):
            hidden = last.hidden
        else:
            hidden = home.hidden.known() & {session.id for session in sessions}
        left_out = frozenset() if self.hidden_too else hidden
        if last and same_logs and left_out == self._left_out:
            tree, rows = last.tree, last.rows
        else:
            tree = home.join(sessions, left_out)
            rows = lay_out(tree)
        files = self._surveyor.look(tree, sessions)
        is_same = last and tree is last.tree and files is last.files and self._held == last.held
        if is_same and same_stores:
            return None
        self._sessions, self._stores, self._left_out = sessions, stores, left_out
        self._last = Snapshot(
            tree,
            rows,
            {session_id: overlays(home, session_id) for session_id in tree.sessions},
            frozenset(draft.target for draft in home.drafts.unsent(tree.sessions.values())),
            self._held,
            hidden,
            self._marks(),
            files,
        )
        return self._last
