"""The logs of one conversation, kept up to date."""

from __future__ import annotations

from pathlib import Path

from dsh_tui.model.listing import conversations
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.transcript import Transcript
from dsh_tui.store.catalog import Catalog
from dsh_tui.store.logs import Follower, logs_in, read_turns


class Family:
    """A session and its relatives. Each log is read when it is first asked for."""

    def __init__(self, catalog: Catalog, name: str) -> None:
        self._catalog = catalog
        entries = catalog.entries(whole=False)
        chosen = catalog.find(name, entries)
        self.named = chosen.summary.id
        """The id of the session that was asked for."""
        self.in_home = any(entry.path == chosen.path for entry in entries)
        """False for a log that was opened by its path, and that DSH cannot see."""
        self._project = str(Path(chosen.path).parents[1])
        self._entries = {entry.summary.id: entry for entry in (*entries, chosen)}
        self._followers: dict[str, Follower] = {}
        self._group()

    @property
    def paths(self) -> dict[str, str]:
        return {session_id: log.path for session_id, log in self._followers.items()}

    def _group(self) -> None:
        groups = conversations(entry.summary for entry in self._entries.values())
        ids = next(
            [summary.id for summary in group.sessions]
            for group in groups
            if any(summary.id == self.named for summary in group.sessions)
        )
        paths = {session_id: self._entries[session_id].path for session_id in ids}
        kept = {log.path: log for log in self._followers.values()}
        self._followers = {key: kept.get(path) or Follower(path) for key, path in paths.items()}

    def look_for_branches(self) -> None:
        """Take in sessions that have appeared. A fork lies in the project of its source."""
        if not self.in_home:
            return
        known = {entry.path: entry for entry in self._entries.values()}
        fresh = [
            self._catalog.entry(log, whole=False)
            for log in logs_in(self._project)
            if (entry := known.get(log.path)) is None
            or (not entry.summary.turns and entry.stamp != log.stamp)
        ]
        if fresh:
            self._entries = self._entries | {entry.summary.id: entry for entry in fresh}
            self._group()

    def session(self, session_id: str) -> Session:
        return self._followers[session_id].read()

    def sessions(self) -> list[Session]:
        return [log.read() for log in self._followers.values()]

    def titles(self) -> list[str]:
        self.look_for_branches()
        return [session.title for session in self.sessions() if session.title]

    def transcript(self, session_id: str, turn: Turn) -> Transcript:
        return next(read_turns(self._followers[session_id].path, [turn]))[1]
