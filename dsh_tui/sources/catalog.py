"""Every session of a home, in summary. The cache changes how fast that is, and nothing else."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui import __version__, codec
from dsh_tui.cache import storage
from dsh_tui.disk import GONE, stamp_of
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.listing import summarise
from dsh_tui.progress import tracked
from dsh_tui.sources.source import Entry, SessionReader, SessionRef
from dsh_tui.sources.table import Sources
from dsh_tui.userdata import files
from dsh_tui.userdata.places import Places

LIMIT = 64 << 20
"""Bytes of cache for one home. A session takes about 1 KB."""

_BEHIND = 50
_CACHE_FORMAT = 6


class _Cache(Struct):
    version: int
    release: str
    entries: list[Entry]


class Flags(Struct, rename={"archived": "archivedSessionIds", "pinned": "pinnedSessionIds"}):
    archived: frozenset[str] = frozenset()
    pinned: frozenset[str] = frozenset()


class _Workspace(Struct, rename={"flags": "global"}):
    flags: Flags


class Catalog:
    def __init__(self, places: Places, sources: Sources) -> None:
        self._places, self.sources = places, sources
        self._cache = storage.path_for(places, "sessions", ".json")
        self._registered: frozenset[str] | None = None
        self._lock = threading.Lock()
        self._entries: dict[str, Entry] | None = None
        self._unsaved = 0
        """How many entries the cache lacks."""
        self._seen: set[str] = set()
        self._live: dict[str, SessionReader] = {}
        self._exported: dict[str, Entry] = {}

    def flags(self) -> Flags:
        try:
            data = (self._places.storages / "workspace.json").read_bytes()
            return codec.decode(data, _Workspace).flags
        except (OSError, ValueError):
            return Flags()

    def caveat(self) -> str:
        """Say why DSH may have sessions that are not listed here, if it may."""
        return " ".join(filter(None, (source.caveat() for source in self.sources.all)))

    def scan(self) -> Iterator[tuple[int, Entry | None]]:
        """Yield each log's entry, newest first, with the number of logs that are still to read.

        A large log holds no other up: it comes from its two ends, and again, whole, at the end.
        Before each such wait comes None.
        """
        logs = self.logs()
        slow = {log: None for log in logs if log.is_large and not self._cached(log, whole=True)}
        unread = len(logs)
        for log in logs:
            if log in slow:
                yield unread, self._sketch(log)
            else:
                unread -= 1
                yield unread, self.entry(log, whole=True)
        for log in slow:
            yield unread, None
            unread -= 1
            yield unread, self.entry(log, whole=True)
        self._seen = {log.address for log in logs}
        self._save(logs)

    def _sketch(self, log: SessionRef) -> Entry:
        known = self._known().get(log.address) or self._read(log, whole=False)
        tail = self.sources.open(log.address).tail()
        last, updated = (tail.turns[tail.tip], tail.updated) if tail else (None, log.changed / 1e6)
        summary = replace(known.summary, last=last, updated=updated)
        return Entry(log.address, log.version, False, summary)

    def logs(self) -> list[SessionRef]:
        """Return the logs, newest first, and have the whole cache forget any that is gone."""
        logs = sorted(self.sources.sessions(), key=lambda log: (-log.changed, log.address))
        addresses = frozenset(log.address for log in logs)
        if addresses != self._registered:
            with storage.registering(self._places, addresses) as some_gone:
                if some_gone:
                    self._forget_all_but(logs)
            self._registered = addresses
        return logs

    def _forget_all_but(self, logs: list[SessionRef]) -> None:
        of_any_release = storage.path_for(self._places, "sessions", "*").name
        with contextlib.suppress(OSError):
            for path in self._cache.parent.glob(of_any_release):
                if path != self._cache or not self._known():
                    files.remove(path)
        # The file may have what another process has read since.
        self._unsaved = len(self._known())
        self._save(logs)
        if stamp_of(storage.path_for(self._places, "search")) != GONE:
            from dsh_tui.cache.search_index import Index

            index = Index(self._places, self.sources, logs)
            index.keep_prefilters(index.prefilters())

    def entries(self, whole: bool = True) -> list[Entry]:
        logs = self.logs()
        if stale := [log for log in logs if not self._cached(log, whole)]:
            from dsh_tui.cache.parallel import spread

            read = spread(lambda log: self._read(log, whole), stale)
            for entry in tracked(N_("Reading the sessions…"), read, len(stale)):
                self._keep(entry)
        entries = [self.entry(log, whole) for log in logs]
        self._save(logs)
        return entries

    def entry(self, log: SessionRef, whole: bool) -> Entry:
        return self._cached(log, whole) or self._keep(self._read(log, whole))

    def _cached(self, log: SessionRef, whole: bool) -> Entry | None:
        known = self._known().get(log.address)
        is_current = known and known.version == log.version and (known.whole or not whole)
        return known if is_current else None

    def _read(self, log: SessionRef, whole: bool) -> Entry:
        known = self._known().get(log.address)
        reader = self.sources.open(log.address)
        if known and whole and log.address in self._seen:
            # It has changed under our eyes, and will again: from now on read only what is new.
            reader = self._live.setdefault(log.address, reader)
        return Entry(log.address, log.version, whole, summarise(reader.read(head_only=not whole)))

    def _keep(self, entry: Entry) -> Entry:
        # Mending a file's permissions does not change its version.
        if not any(fault.code == "unreadable" for fault in entry.summary.faults):
            self._known()[entry.address] = entry
            self._unsaved += 1
        return entry

    def find(self, name: str) -> tuple[Entry, bool]:
        """Return the log that an id, a prefix or a path names, and whether it is in the store."""
        name, logs = name.strip(), self.logs()
        # As a rule no log need be read to find one.
        named = [(self.sources.presumed_id(log.address), log) for log in logs]
        if name and name not in dict(named):
            if name in self._exported:
                return self._exported[name], False
            for source in self.sources.all:
                if located := source.locate(name, logs):
                    log, in_home = located
                    return self.entry(log, False) if in_home else self._read(log, False), in_home
        found = _matching(name, named) or _matching(
            name, [(self.entry(log, whole=False).summary.id, log) for log in logs]
        )
        if not found:
            hint = self.caveat() or tr("Try `dsh-tui list`.")
            message = tr(
                "No session matches {name!r} in {sessions}. {hint}",
                name=name,
                sessions=self._places.sessions,
                hint=hint,
            )
            raise UserError("not-found", message)
        if len(found) > 1:
            twins = found[0][0] == found[1][0]
            some = ", ".join(log.address if twins else session_id for session_id, log in found[:3])
            message = tr(
                "{name!r} matches {n} sessions, such as {some}.", name=name, n=len(found), some=some
            )
            raise UserError("ambiguous", message)
        return self.entry(found[0][1], whole=False), True

    def exported_with(self, address: str) -> list[Entry]:
        """Return the subagents exported with a log. From now on `find` knows their ids."""
        logs = self.sources.of(address).exported_with(address)
        entries = [self.entry(log, whole=False) for log in logs]
        self._exported |= {entry.summary.id: entry for entry in entries}
        return entries

    def _known(self) -> dict[str, Entry]:
        with self._lock:
            if self._entries is None:
                self._entries = {}
                with contextlib.suppress(ValueError):
                    kept = codec.decode(storage.read(self._cache), _Cache)
                    if (kept.version, kept.release) == (_CACHE_FORMAT, __version__):
                        self._entries = {entry.address: entry for entry in kept.entries}
            return self._entries

    def save_if_behind(self) -> None:
        """For work that lists no sessions, and would otherwise read many again each time."""
        if self._unsaved > _BEHIND:
            self._save(self.logs())

    def _save(self, logs: list[SessionRef]) -> None:
        known = self._known()
        present = {log.address: known[log.address] for log in logs if log.address in known}
        if self._unsaved or len(present) != len(known):
            self._entries, self._unsaved = present, 0
            kept = _Cache(_CACHE_FORMAT, __version__, [*present.values()])
            while len(data := codec.encode(kept)) > LIMIT:
                del kept.entries[len(kept.entries) * 3 // 4 :]
            storage.write(self._cache, data)
            storage.admit(self._places, present.keys())


def _matching(name: str, named: list[tuple[str, SessionRef]]) -> list[tuple[str, SessionRef]]:
    starts = (name.lower(), f"session-{name.lower()}") if name else ()
    exact = [pair for pair in named if pair[0] == name]
    return exact or [pair for pair in named if pair[0].lower().startswith(starts)]
