"""The logs of one conversation, kept up to date."""

from __future__ import annotations

import os
import threading
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from dsh_tui.disk import GONE, stamp_of
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Item
from dsh_tui.model.listing import Summary, conversations
from dsh_tui.model.origins import Origin
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.transcript import Transcript
from dsh_tui.model.tree import Node, Tree
from dsh_tui.progress import tracked
from dsh_tui.sources.catalog import Catalog, Entry
from dsh_tui.sources.jsonl.follower import Follower
from dsh_tui.sources.jsonl.layout import logs_in


class Conversation:
    """A session and the relatives found so far. Each log is read when it is first asked for."""

    def __init__(self, catalog: Catalog, chosen: Entry, in_home: bool, keep: bool = False) -> None:
        """`keep` is for a command that goes on to read most turns of the chosen session."""
        self._catalog = catalog
        self.in_home = in_home
        """False for a log that was opened by its path, and that DSH cannot see."""
        self.named = chosen.summary.id
        """The id of the session that was asked for."""
        self.project = str(Path(chosen.path).parent.parent)
        self._entries = {self.named: chosen}
        self._followers = {self.named: Follower(chosen.path, keep)}
        self._seen: dict[str, Entry] = {}
        self.subagents: list[Summary] = []
        """Those that any of these sessions started, oldest first."""
        self._looking = threading.Lock()

    @property
    def paths(self) -> dict[str, str]:
        return {session_id: log.path for session_id, log in self._followers.items()}

    def paths_of(self, session_ids: Iterable[str]) -> list[str]:
        """Return the logs of those that are still there."""
        return sorted(log.path for log in map(self._followers.get, session_ids) if log)

    def read_ahead(self) -> None:
        self._follower(self.named).read_ahead()

    def path(self, session_id: str) -> str:
        return self._follower(session_id).path

    def _follower(self, session_id: str) -> Follower:
        if follower := self._followers.get(session_id):
            return follower
        raise UserError("not-found", tr("The session {id} has been deleted.", id=session_id))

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
        summaries = (entry.summary for entry in self._entries.values())
        started = (each for each in summaries if each.subagent and each.parent in paths)
        self.subagents = sorted(started, key=lambda summary: summary.created)

    def look_nearby(self) -> None:
        """Take in the sessions of the same project, where forks lie, and let go of deleted ones."""
        # A log that was opened by its path may lie in an export, another store, or just anywhere.
        if not self.in_home:
            exported = self._catalog.exported_with(self.path(self.named))
            self._take_in(entry for entry in exported if entry.path not in self._seen)
        if self.in_home or Path(self.project).name.startswith("--"):
            self._take_in(
                self._catalog.entry(log, whole=False)
                for log in tracked(N_("Reading the sessions…"), logs_in(self.project))
                if (entry := self._seen.get(log.path)) is None
                or (not entry.summary.turns and entry.stamp != log.stamp)
            )

    def look_everywhere(self) -> None:
        """Take in relatives wherever they lie, which means the head of every log in the store."""
        if self.in_home:
            self._take_in(self._catalog.entries(whole=False))
        else:
            self.look_nearby()

    def _take_in(self, entries: Iterable[Entry]) -> None:
        found = list(entries)
        with self._looking:
            self._seen |= {entry.path: entry for entry in found}
            relatives = (pair for pair in self.paths.items() if pair[0] != self.named)
            gone = {key for key, path in relatives if stamp_of(path) == GONE}
            if not found and not gone:
                return
            kept = {key: entry for key, entry in self._entries.items() if key not in gone}
            for entry in found:
                # A newer format takes the place of the old, but a copy elsewhere does not.
                first = kept.setdefault(entry.summary.id, entry)
                if first is entry or (entry.summary.id == self.named and not self.in_home):
                    continue
                if Path(first.path).parent == Path(entry.path).parent:
                    kept[entry.summary.id] = entry
            self._entries = kept
            self._seen = {path: e for path, e in self._seen.items() if e.summary.id not in gone}
            self._group()

    def subagent_path(self, session_id: str) -> str | None:
        self.look_everywhere()
        is_ours = any(each.id == session_id for each in self.subagents)
        return self._entries[session_id].path if is_ours else None

    def project_directory(self) -> str | None:
        """Return the directory that the other logs of the project name, if they agree."""
        self.look_nearby()
        beside = (e for e in self._entries.values() if e.path.startswith(self.project + os.sep))
        named = {entry.summary.cwd for entry in beside} - {None}
        return named.pop() if len(named) == 1 else None

    def origin(self, tree: Tree, node: Node) -> Origin | None:
        """Return how a node's branch came about, with the texts that the logs can add."""
        origin = node.origin
        if origin is None or not node.copies or origin.kind in ("fork", "side", "rescue", "revive"):
            return origin
        session_id, turn = next(iter(node.copies.items()))
        prompts = self.transcript(session_id, turn).prompts
        before, after = origin.before, origin.after or (prompts[0].text if prompts else None)
        if origin.kind == "cut" and (dropped := tree.sessions[session_id].replaced_by(turn)):
            texts = {m.id: m.text for m in self.transcript(session_id, dropped[0]).prompts}
            before = texts.get(dropped[1].id)
        return replace(origin, before=before, after=after)

    def session(self, session_id: str) -> Session:
        return self._follower(session_id).read()

    def sessions(self, only: Container[str] | None = None) -> list[Session]:
        """With `only`, the others are as they were last read."""
        return [
            log.read() if only is None or key in only else log.last or log.read()
            for key, log in tracked(N_("Reading…"), self._followers.items())
        ]

    def titles(self) -> list[str]:
        self.look_nearby()
        return [session.title for session in self.sessions() if session.title]

    def transcript(self, session_id: str, turn: Turn) -> Transcript:
        return next(self.turns(session_id, [turn]))[1]

    def turns(self, session_id: str, turns: Sequence[Turn]) -> Iterator[tuple[Turn, Transcript]]:
        return self._follower(session_id).turns(turns)

    def items(self, session_id: str, turns: Sequence[Turn]) -> Iterator[tuple[Turn, list[Item]]]:
        return self._follower(session_id).items(turns)
