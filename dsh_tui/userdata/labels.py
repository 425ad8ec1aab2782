"""Labels and stars, on turns and on branches."""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.marks import Mark, Marks, name_of
from dsh_tui.model.session import Session, Turn
from dsh_tui.sources.jsonl.layout import Fresh
from dsh_tui.text import normalize_input
from dsh_tui.userdata import files
from dsh_tui.userdata.places import Places

MAX_LABEL = 200
_FORMAT = 1


class _File(Struct):
    version: int
    turns: dict[str, Mark]
    sessions: dict[str, Mark]


class Labels:
    def __init__(self, places: Places) -> None:
        self.path = places.ours / "labels.json"
        self._marks = Fresh(self.path, self._read)

    def _read(self) -> Marks:
        found = files.read(self.path, _File, _FORMAT)
        return Marks(found.turns, found.sessions) if found else Marks({}, {})

    def all(self) -> Marks:
        return self._marks.get()

    def put(
        self,
        session: Session,
        turn: Turn | None,
        label: str | None = None,
        star: bool | None = None,
    ) -> Mark:
        """Change what is given, of a turn or else of the branch. A blank label is none."""
        label = label and " ".join(normalize_input(label).split())
        if label and len(label) > MAX_LABEL:
            message = tr(
                "A label can have {max_label} characters, and this has {n:,}.",
                max_label=MAX_LABEL,
                n=len(label),
            )
            raise UserError("text-too-large", message)
        with files.locked(self.path.with_suffix(".lock")):
            marks = self._read()
            table, key = (marks.turns, name_of(turn)) if turn else (marks.sessions, session.id)
            mark = table.pop(key, None) or table.pop(turn.key if turn else key, None)
            mark = mark or Mark(session.id, turn.number if turn else None)
            mark = mark if label is None else replace(mark, label=label)
            mark = mark if star is None else replace(mark, star=star)
            if mark.label or mark.star:
                table[key] = mark
            files.write(self.path, _File(_FORMAT, *marks))
        return mark
