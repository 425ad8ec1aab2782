"""The logs of one conversation, kept up to date."""

from __future__ import annotations

import threading
from collections.abc import Container, Iterable, Iterator, Sequence

from msgspec.structs import replace

from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Item
from dsh_tui.model.listing import Summary, conversations
from dsh_tui.model.origins import Origin
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.transcript import Transcript
from dsh_tui.model.tree import Node, Tree
from dsh_tui.progress import tracked
from dsh_tui.sources.catalog import Catalog
from dsh_tui.sources.source import Entry, SessionReader, transcripts


class Conversation:
    """A session and the relatives found so far. Each log is read when it is first asked for."""

    def __init__(self, catalog: Catalog, chosen: Entry, in_home: bool, keep: bool = False) -> None:
        """`keep` is for a command that goes on to read most turns of the chosen session."""
        self._catalog, self._sources = catalog, catalog.sources
        self.in_home = in_home
        """False for a log that was opened by its path, and that DSH cannot see."""
        self.named = chosen.summary.id
        """The id of the session that was asked for."""
        self.folder = self._sources.folder_of(chosen.address)
        """That session's folder, where most of its relatives are."""
        self._entries = {self.named: chosen}
        """By id, every session that was looked at, related or not."""
        self.addresses = {self.named: chosen.address}
        """By id, the sessions of the conversation."""
        self._readers = {chosen.address: self._sources.open(chosen.address, keep)}
        self._seen: dict[str, Entry] = {}
        """By address."""
        self._first_signs: dict[str, object] | None = None
        """Those of all the folders, at the first look."""
        self.subagents: list[Summary] = []
        """Those that any of these sessions started, oldest first."""
        self._looking = threading.Lock()

    def addresses_of(self, session_ids: Iterable[str]) -> list[str]:
        """Return the addresses of those that are still there."""
        return sorted(filter(None, map(self.addresses.get, session_ids)))

    def address(self, session_id: str) -> str:
        if address := self.addresses.get(session_id):
            return address
        raise UserError("not-found", tr("The session {id} has been deleted.", id=session_id))

    def reader(self, session_id: str) -> SessionReader:
        return self._readers[self.address(session_id)]

    def is_held(self, session_id: str) -> bool:
        """Say whether some DSH has the session open."""
        return bool(self._sources.held({session_id: self.address(session_id)}))

    def older_hint(self, session_id: str) -> str:
        address = self.address(session_id)
        return self._sources.of(address).older_hint(address)

    def _group(self) -> None:
        summaries = [entry.summary for entry in self._entries.values()]
        groups = ([each.id for each in group.sessions] for group in conversations(summaries))
        ids = next(group for group in groups if self.named in group)
        members = {session_id: self._entries[session_id].address for session_id in ids}
        for address in set(members.values()) - self._readers.keys():
            self._readers[address] = self._sources.open(address)
        self.addresses = members
        started = (each for each in summaries if each.subagent and each.parent in members)
        self.subagents = sorted(started, key=lambda summary: summary.created)

    def _changed_folders(self) -> set[str]:
        """Return the home's folders that have gained or lost a session since the first call."""
        signs = self._sources.signs(self._sources.folders())
        if self._first_signs is None:
            self._first_signs = signs
        return {folder for folder, sign in signs.items() if sign != self._first_signs.get(folder)}

    def look_nearby(self) -> None:
        """Take in the sessions beside ours, and any made elsewhere since the first look."""
        if self.in_home:
            ours = map(self._sources.folder_of, self.addresses.values())
            folders = {*ours, *self._changed_folders()}
        else:
            folders = {self.folder}
            exported = self._catalog.exported_with(self.address(self.named))
            self._take_in(entry for entry in exported if entry.address not in self._seen)
        logs = [log for each in sorted(folders) for log in self._sources.of(each).sessions_in(each)]
        self._take_in(
            self._catalog.entry(log, whole=False)
            for log in tracked(N_("Reading the sessions…"), logs)
            if (entry := self._seen.get(log.address)) is None
            or (not entry.summary.turns and entry.version != log.version)
        )

    def look_everywhere(self) -> None:
        """Take in relatives wherever they lie, which means the head of every log in the store."""
        if self.in_home:
            self._take_in(self._catalog.entries(whole=False))
        else:
            self.look_nearby()

    def _take_in(self, entries: Iterable[Entry]) -> None:
        """Also let go of the relatives that have been deleted."""
        found = list(entries)
        with self._looking:
            self._seen |= {entry.address: entry for entry in found}
            relatives = {key: each for key, each in self.addresses.items() if key != self.named}
            signs = self._sources.signs(relatives.values())
            gone = {key for key, address in relatives.items() if signs[address] is None}
            if not found and not gone:
                return
            kept = {key: entry for key, entry in self._entries.items() if key not in gone}
            for entry in found:
                # A newer format takes the place of the old, but a copy elsewhere does not.
                first = kept.setdefault(entry.summary.id, entry)
                if first is entry or (entry.summary.id == self.named and not self.in_home):
                    continue
                if self._place_of(first) == self._place_of(entry):
                    kept[entry.summary.id] = entry
            self._entries = kept
            self._seen = {key: e for key, e in self._seen.items() if e.summary.id not in gone}
            self._group()

    def _place_of(self, entry: Entry) -> tuple[str, str]:
        return self._sources.folder_of(entry.address), self._sources.presumed_id(entry.address)

    def subagent(self, session_id: str) -> SessionReader | None:
        self.look_everywhere()
        is_ours = any(each.id == session_id for each in self.subagents)
        return self._sources.open(self._entries[session_id].address) if is_ours else None

    def project_directory(self) -> str | None:
        """Return the directory that the other logs of the folder or export name, if they agree."""
        self.look_nearby()
        beside = list(self._entries.values())
        if self.in_home:
            beside = [e for e in beside if self._sources.folder_of(e.address) == self.folder]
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
        return self.reader(session_id).read()

    def sessions(self, only: Container[str] | None = None) -> list[Session]:
        """With `only`, the others are as they were last read."""
        readers = {key: self._readers[address] for key, address in self.addresses.items()}
        return [
            log.read() if only is None or key in only else log.last or log.read()
            for key, log in tracked(N_("Reading…"), readers.items())
        ]

    def titles(self) -> list[str]:
        self.look_nearby()
        return [session.title for session in self.sessions() if session.title]

    def transcript(self, session_id: str, turn: Turn) -> Transcript:
        return next(self.turns(session_id, [turn]))[1]

    def turns(self, session_id: str, turns: Sequence[Turn]) -> Iterator[tuple[Turn, Transcript]]:
        return transcripts(self.reader(session_id), turns)

    def items(self, session_id: str, turns: Sequence[Turn]) -> Iterator[tuple[Turn, list[Item]]]:
        return self.reader(session_id).items(turns)
