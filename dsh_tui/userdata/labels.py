"""Labels and stars, on turns and on branches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from dsh_tui.disk import Fresh
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.marks import Mark, Marks, name_of
from dsh_tui.model.session import Session, Turn
from dsh_tui.text import normalize_input
from dsh_tui.userdata.places import Places
from dsh_tui.userdata.store import Holding, Kind, SingleFileStore

MAX_LABEL = 200


class Labels(SingleFileStore[Marks]):
    kind: Kind = Kind("label", N_("label or star"))

    def __init__(self, places: Places) -> None:
        super().__init__(places.ours / "labels.json", Marks)
        self._marks = Fresh(self.path, self._read)

    def _read(self) -> Marks:
        return self._file.read() or Marks({}, {})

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
        with self._file.locked():
            marks = self._read()
            table, key = (marks.turns, name_of(turn)) if turn else (marks.sessions, session.id)
            mark = table.pop(key, None) or table.pop(turn.key if turn else key, None)
            mark = mark or Mark(session.id, turn.number if turn else None)
            mark = mark if label is None else replace(mark, label=label)
            mark = mark if star is None else replace(mark, star=star)
            if mark.label or mark.star:
                table[key] = mark
            self._file.write(marks)
        return mark

    def holdings(self) -> Iterator[Holding]:
        marks = self.all()
        for turn, mark in marks.turns.items():
            yield Holding(self.kind, self.path, mark.session, str(mark), turn)
        for mark in marks.sessions.values():
            yield Holding(self.kind, self.path, mark.session, str(mark))

    def drop(self, unwanted: Sequence[Holding]) -> None:
        with self._file.locked():
            marks = self._read()
            for each in unwanted:
                if each.turn:
                    marks.turns.pop(each.turn, None)
                elif each.session:
                    marks.sessions.pop(each.session, None)
            self._file.write(marks)
