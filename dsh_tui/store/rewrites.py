"""Rewritten replies: one file for each session, which the bridge reads before each request."""

from __future__ import annotations

import time
from collections.abc import Container
from pathlib import Path

from msgspec import Struct

from dsh_tui.store import files
from dsh_tui.store.places import Places, digest

_FORMAT = 1


class Revision(Struct, frozen=True):
    text: str | None
    """None records that the original was restored."""
    time: int


class _File(Struct):
    version: int
    session: str
    messages: dict[str, list[Revision]]
    """Each reply's revisions, oldest first. The last one is in force."""


class Rewrites:
    def __init__(self, places: Places) -> None:
        self.directory = places.ours / "rewrites"
        self._lock = places.ours / "rewrites.lock"

    def _path(self, session_id: str) -> Path:
        return self.directory / f"{digest(session_id)}.json"

    def history(self, session_id: str) -> dict[str, list[Revision]]:
        found = files.read(self._path(session_id), _File, _FORMAT)
        return found.messages if found else {}

    def in_force(self, session_id: str) -> dict[str, str]:
        """Return the new text of each rewritten reply, by message id."""
        latest = ((key, past[-1].text) for key, past in self.history(session_id).items() if past)
        return {message_id: text for message_id, text in latest if text is not None}

    def put(self, session_id: str, message_id: str, text: str | None) -> None:
        with files.locked(self._lock):
            messages = self.history(session_id)
            past = messages.setdefault(message_id, [])
            if text != (past[-1].text if past else None):
                past.append(Revision(text, time.time_ns() // 1_000_000))
                files.write(self._path(session_id), _File(_FORMAT, session_id, messages))

    def copy(self, source_id: str, child_id: str, inherited: Container[str]) -> None:
        """Give a session that is about to be made the rewrites of the replies it inherits."""
        messages = {key: past for key, past in self.history(source_id).items() if key in inherited}
        if messages:
            files.write(self._path(child_id), _File(_FORMAT, child_id, messages))

    def forget(self, session_id: str) -> None:
        """Remove the copy that was made for a session that did not come about."""
        self._path(session_id).unlink(missing_ok=True)
