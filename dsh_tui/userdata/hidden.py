"""The sessions that the user has hidden. Nothing else about them changes."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from msgspec import Struct

from dsh_tui.errors import UserError
from dsh_tui.i18n import N_
from dsh_tui.userdata.places import Places
from dsh_tui.userdata.store import Holding, Kind, SingleFileStore


class _Content(Struct):
    sessions: list[str]


class Hidden(SingleFileStore[_Content]):
    kind: Kind = Kind("hidden", N_("hidden mark"))

    def __init__(self, places: Places) -> None:
        super().__init__(places.ours / "hidden.json", _Content)

    def all(self) -> frozenset[str]:
        found = self._file.read()
        return frozenset(found.sessions if found else ())

    def known(self) -> frozenset[str]:
        """For a screen: if the file cannot be read nothing is hidden, and hiding says why."""
        with contextlib.suppress(UserError):
            return self.all()
        return frozenset()

    def put(self, session_id: str, hidden: bool) -> None:
        with self._file.locked():
            sessions = self.all() | {session_id} if hidden else self.all() - {session_id}
            self._file.write(_Content(sorted(sessions)))

    def holdings(self) -> list[Holding]:
        return [Holding(self.kind, self.path, each) for each in sorted(self.all())]

    def drop(self, unwanted: Sequence[Holding]) -> None:
        gone = {each.session for each in unwanted}
        with self._file.locked():
            self._file.write(_Content(sorted(self.all() - gone)))
