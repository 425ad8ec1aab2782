"""How each branch that we made came about. DSH's log has no place to say."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from dsh_tui.errors import UserError
from dsh_tui.model.origins import Origin
from dsh_tui.userdata import files
from dsh_tui.userdata.places import Places, digest

_FORMAT = 1


class _File(Struct):
    version: int
    session: str
    source: str
    origin: Origin


class Notes:
    def __init__(self, places: Places) -> None:
        self.directory = places.ours / "notes"

    def _path(self, session_id: str) -> Path:
        return self.directory / f"{digest(session_id)}.json"

    def put(self, session_id: str, source_id: str, origin: Origin) -> None:
        files.write(self._path(session_id), _File(_FORMAT, session_id, source_id, origin))

    def origins(self, session_ids: Iterable[str]) -> dict[str, Origin]:
        """Without a note that can be read, a branch shows as a plain fork."""
        found = {}
        for session_id in session_ids:
            with contextlib.suppress(UserError):
                if note := files.read(self._path(session_id), _File, _FORMAT):
                    found[session_id] = note.origin
        return found

    def forget(self, session_id: str) -> None:
        self._path(session_id).unlink(missing_ok=True)
