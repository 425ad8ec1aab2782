"""How each branch that we made came about. DSH's log has no place to say."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from dsh_tui.errors import UserError
from dsh_tui.i18n import N_
from dsh_tui.model.origins import Origin
from dsh_tui.userdata.jsonfile import JsonFile
from dsh_tui.userdata.places import Places
from dsh_tui.userdata.store import Child, Holding, Kind, OfSession, Store, file_of, readable_in


class _Note(OfSession):
    source: str
    origin: Origin


class Notes(Store):
    kind: Kind = Kind("note", N_("branch note"))

    def __init__(self, places: Places) -> None:
        self.directory = places.ours / "notes"

    def _file(self, session_id: str) -> JsonFile[_Note]:
        return file_of(self.directory, session_id, _Note)

    def put(self, session_id: str, source_id: str, origin: Origin) -> None:
        self._file(session_id).write(_Note(session_id, source_id, origin))

    def origins(self, session_ids: Iterable[str]) -> dict[str, Origin]:
        """Without a note that can be read, a branch shows as a plain fork."""
        found = {}
        for session_id in session_ids:
            with contextlib.suppress(UserError):
                if note := self._file(session_id).read():
                    found[session_id] = note.origin
        return found

    def inherit(self, child: Child) -> None:
        self.put(child.id, child.source_id, child.origin)

    def forget(self, session_id: str) -> None:
        self._file(session_id).path.unlink(missing_ok=True)

    def holdings(self) -> Iterator[Holding]:
        for path, note in readable_in(self.directory, _Note):
            yield Holding(self.kind, path, note.session, note.origin.after or "")
