"""The sessions that still exist, in whatever state. What cannot be looked at raises OSError."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from dsh_tui.disk import stamp_of
from dsh_tui.i18n import N_
from dsh_tui.model.session import Session
from dsh_tui.progress import tracked
from dsh_tui.sources.jsonl import locks
from dsh_tui.sources.jsonl.follower import Follower
from dsh_tui.sources.jsonl.layout import id_of
from dsh_tui.sources.roots import NOT_A_PROJECT

_LOCK = "session.lock"
_LOGS = (".jsonl", ".jsonl.zstd")
_DEPTH = 3
"""A log lies two directories below its root, or one more if someone has tidied up."""


class Survivors:
    def __init__(self, roots: Iterable[Path]) -> None:
        self.ids: set[str] = set()
        self.spawners: set[str] = set()
        """The sessions that a surviving subagent came from."""
        self.without_log: set[str] = set()
        """Those whose directory is in use, and has nothing that can be read as a log."""
        self._logs: list[str] = []
        self._locks: dict[str, str] = {}
        for root in roots:
            self._walk(str(root), 0)
        # DSH takes a session's lock before it writes the log.
        self.ids |= locks.held(self._locks)
        self.without_log &= self.ids
        # A log that was moved or renamed is known only by its header.
        for path in tracked(N_("Reading the sessions…"), self._logs):
            header = Follower(path).read(head_only=True).header
            self.ids.add(header.id)
            if header.subagent and header.parent_session:
                self.spawners.add(header.parent_session)

    def _walk(self, directory: str, depth: int) -> None:
        with os.scandir(directory) as found:
            inside = [each for each in found if each.name != NOT_A_PROJECT]
        name = id_of(Path(directory).name)
        if depth == 2 and not any(each.name.endswith(_LOGS) for each in inside):
            self.without_log.add(name)
        for entry in inside:
            if entry.name == _LOCK:
                self._locks[name] = entry.path
                continue
            # Any other file may be a log that is being written, or mended.
            self.ids.add(name)
            if entry.is_symlink() and depth < 2:
                # This raises if it leads nowhere, as a link to an unmounted disk does.
                entry.stat()
            if entry.is_dir():
                if depth < _DEPTH:
                    self._walk(entry.path, depth + 1)
            elif entry.name.endswith(_LOGS):
                self._logs.append(entry.path)

    def sessions(self) -> Iterator[Session]:
        """Read each log whole, newest first."""
        logs = sorted(self._logs, key=lambda path: -stamp_of(path)[2])
        return (Follower(path).read() for path in tracked(N_("Reading the sessions…"), logs))
