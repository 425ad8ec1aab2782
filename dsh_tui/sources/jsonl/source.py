"""The JSONL store. An address is a log's path, and a folder is a project's directory."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from dsh_tui.disk import GONE, Stamp, entries, stamp_of
from dsh_tui.i18n import tr
from dsh_tui.model.problem import Problem
from dsh_tui.sources.jsonl import checks, layout, locks
from dsh_tui.sources.jsonl.follower import Follower
from dsh_tui.sources.jsonl.reader import archived
from dsh_tui.sources.source import Entry, SessionRef, Survivors
from dsh_tui.userdata.files import absolute
from dsh_tui.userdata.places import Places


class JsonlSource:
    def __init__(self, places: Places) -> None:
        self._places = places

    def owns(self, address: str) -> bool:
        return True

    def folders(self) -> list[str]:
        return layout.projects(self._places.sessions)

    def folder_of(self, address: str) -> str:
        return str(Path(address).parent.parent)

    def sessions_in(self, folder: str) -> list[SessionRef]:
        # A log that was opened by its path may lie in another store, or just anywhere.
        path = Path(folder)
        is_project = path.name.startswith("--") or path.parent == self._places.sessions
        return layout.logs_in(folder) if is_project else []

    def ref(self, address: str) -> SessionRef:
        return layout.log_at(address)

    def presumed_id(self, address: str) -> str:
        return layout.id_of(address.rsplit(os.sep, 2)[1])

    def locate(self, name: str, listed: Sequence[SessionRef]) -> tuple[SessionRef, bool] | None:
        """Take the name as the path of an export, of a log, or of a session's directory."""
        path = str(absolute(name))
        if archive := layout.archive_of(path):
            # This also refuses a ZIP that is no export.
            inside = {log.address: log for log in self.exported_with(path)}
            if path in inside or archive == path:
                return inside.get(path) or layout.log_at(path), False
        file = layout.newest_log(path) if os.path.isdir(path) else path  # noqa: PTH112
        if file is None or not os.path.exists(path):  # noqa: PTH110
            return None
        inode = stamp_of(file)[0]
        likely = (log for log in listed if log.version[0] == inode or log.version == layout.MOVED)
        log = next((log for log in likely if absolute(log.address) == Path(file)), None)
        return log or layout.log_at(file), log is not None

    def exported_with(self, address: str) -> list[SessionRef]:
        """The export may be packed or not."""
        if archive := layout.archive_of(address):
            stamp = stamp_of(archive)
            return [SessionRef(each, stamp) for each in archived(archive) if each != archive]
        folder = Path(address).parent
        is_subagent = folder.parent.name == layout.SUBAGENTS
        return layout.logs_in(str(folder.parent if is_subagent else folder / layout.SUBAGENTS))

    def caveat(self) -> str:
        in_sqlite = layout.sqlite_store(self._places.sessions)
        return tr(layout.SQLITE_NOTICE) if in_sqlite else self._places.doubt

    def open(self, address: str, keep: bool = False) -> Follower:
        return Follower(address, keep)

    def is_readable(self, address: str) -> bool:
        return os.access(address, os.R_OK)

    def sign(self, address: str) -> Stamp | None:
        stamp = stamp_of(address)
        return None if stamp == GONE else stamp

    def held(self, addresses: Mapping[str, str]) -> set[str]:
        return locks.held(addresses)

    def sign_of_holders(self) -> object:
        return locks.taken()

    def header_flaw(self, entry: Entry, strict: bool) -> str | None:
        return checks.header_flaw(entry, strict)

    def older_hint(self, address: str) -> str:
        """DSH never falls back to an older format beside a log, but a rescue can."""
        beside = {
            e.path for e in entries(Path(address).parent) if layout.LOG_NAME.fullmatch(e.name)
        }
        older = max(beside - {address}, default="")
        return older and tr("An older copy can be rescued by its path: {value}", value=older)

    def problems(self, entries: Sequence[Entry]) -> Iterator[Problem]:
        return checks.store_problems(self._places, entries)

    def add_survivors(self, found: Survivors, other_homes: bool) -> None:
        # Only doctor and forget pay for importing this.
        from dsh_tui.sources.jsonl.survivors import add_survivors

        add_survivors(found, self._places, other_homes)
