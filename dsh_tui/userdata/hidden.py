"""The sessions that the user has hidden. Nothing else about them changes."""

from __future__ import annotations

import contextlib

from msgspec import Struct

from dsh_tui.errors import UserError
from dsh_tui.userdata import files
from dsh_tui.userdata.places import Places

_FORMAT = 1


class _File(Struct):
    version: int
    sessions: list[str]


class Hidden:
    def __init__(self, places: Places) -> None:
        self.path = places.ours / "hidden.json"

    def all(self) -> frozenset[str]:
        found = files.read(self.path, _File, _FORMAT)
        return frozenset(found.sessions if found else ())

    def known(self) -> frozenset[str]:
        """For a screen: if the file cannot be read nothing is hidden, and hiding says why."""
        with contextlib.suppress(UserError):
            return self.all()
        return frozenset()

    def put(self, session_id: str, hidden: bool) -> None:
        with files.locked(self.path.with_suffix(".lock")):
            sessions = self.all() | {session_id} if hidden else self.all() - {session_id}
            files.write(self.path, _File(_FORMAT, sorted(sessions)))
