"""One conversation as it is on disk, worked out away from the screen's thread."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.model.lanes import Row, lay_out
from dsh_tui.model.session import Session
from dsh_tui.model.tree import Tree
from dsh_tui.store import locks
from dsh_tui.store.family import Family
from dsh_tui.store.layout import stamp_of
from dsh_tui.store.logs import read_tail
from dsh_tui.store.pulse import Pulse


@dataclass(frozen=True)
class Snapshot:
    tree: Tree
    rows: list[Row]
    rewrites: Mapping[str, Mapping[str, str]]
    """By session, then by message."""
    trouble: str
    """Why some rewrites could not be read."""
    drafts: frozenset[str]
    """What has a draft."""
    held: frozenset[str]
    whole: bool = True
    """False while it holds only the end of one session."""


class Watch:
    def __init__(self, bench: Workbench, family: Family) -> None:
        self._bench = bench
        self._family = family
        self._last: Snapshot | None = None
        self._sessions: list[Session] = []
        self._stores: object = None
        self._held: frozenset[str] = frozenset()
        self._pulse = Pulse(lambda: [family.project])

    def glimpse(self) -> Snapshot | None:
        """Return the end of the session that was asked for, if its whole is slow to read."""
        session = read_tail(self._family.paths[self._family.named])
        if session is None:
            return None
        tree, held = Tree([session]), frozenset(locks.held(self._family.paths))
        return Snapshot(tree, lay_out(tree), *self._rewrites([session]), frozenset(), held, False)

    def _rewrites(self, sessions: list[Session]) -> tuple[dict[str, dict[str, str]], str]:
        rewrites, trouble = {}, ""
        for session in sessions:
            try:
                rewrites[session.id] = self._bench.rewrites.in_force(session.id)
            except UserError as error:
                rewrites[session.id], trouble = {}, error.message
        return rewrites, trouble

    def poll(self, thorough: bool = False) -> Snapshot | None:
        """Return a new snapshot if anything has changed."""
        bench, family, last = self._bench, self._family, self._last
        if self._pulse.beats() or thorough:
            with self._pulse.looking():
                family.look_nearby()
                self._held = frozenset(locks.held(family.paths))
        sessions = family.sessions()
        stores = [stamp_of(store.directory) for store in (bench.rewrites, bench.drafts)]
        same_logs = list(map(id, sessions)) == list(map(id, self._sessions))
        if (
            last
            and same_logs
            and (stores, self._held) == (self._stores, last.held)
            and not thorough
        ):
            return None
        self._sessions, self._stores = sessions, stores
        tree = (
            last.tree if last and same_logs else Tree(sessions, bench.notes.origins(family.paths))
        )
        self._last = Snapshot(
            tree,
            last.rows if last and same_logs else lay_out(tree),
            *self._rewrites(sessions),
            frozenset(draft.target for draft in bench.drafts.unsent(sessions)),
            self._held,
        )
        return self._last
