"""What the editor's border says of the files that submitting would move."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.cells import cell_len

from dsh_tui.i18n import N_, tr
from dsh_tui.text import count, dotted, escape_controls, one_line

if TYPE_CHECKING:
    from dsh_tui.actions.files.moving import Agreed, MovePlan

_MOST_NAMES = 8


class Outlook:
    def __init__(self) -> None:
        self.move: MovePlan | None = None
        """None until it has been worked out."""
        self.trouble = False
        """Whether it cannot be."""
        self._lines: dict[tuple[str, str, int], str] = {}
        """The border is asked for at every key, and a move may have thousands of files."""

    def take(self, move: MovePlan | None, trouble: bool = False) -> None:
        self.move, self.trouble = move, trouble
        self._lines = {}

    @property
    def seen(self) -> Agreed:
        """Whoever submits before it is worked out does not wait to be told."""
        return self.move.stakes if self.move else "any"

    def warns(self, choice: str) -> bool:
        is_risky = self.move is not None and not self.move.is_safe("auto")
        return choice != "keep" and (self.trouble or is_risky)

    def line(self, choice: str, rest: str, width: int) -> str:
        """Put the files before the `rest`, with as many of their names as there is room for."""
        if (key := (choice, rest, width)) not in self._lines:
            self._lines[key] = self._line(*key)
        return self._lines[key]

    def _line(self, choice: str, rest: str, width: int) -> str:
        if self.trouble and choice != "keep":
            return dotted(tr("The files cannot be moved"), rest)
        if (move := self.move) is None:
            return rest
        sentence, paths, more = _facts(move, choice)
        if not paths:
            return dotted(*more, rest)
        for tail in (rest, ""):
            for names in _namings(paths):
                said = dotted(tr(sentence, names=names), *more)
                if cell_len(dotted(said, tail)) <= width:
                    return dotted(said, rest)
        return dotted(tr(sentence, names=count(len(paths), "file")), *more, rest)


def _facts(move: MovePlan, choice: str) -> tuple[str, list[str], list[str]]:
    """Return what matters most, the files that it is about, and what else there is to say."""
    obstacles, paths = move.outcome.obstacles, move.paths
    risky = list(dict.fromkeys([*obstacles.conflicts, *obstacles.committed, *obstacles.shared]))
    partial = [tr("partial")] if move.is_partial else []
    if not (paths or obstacles.stop()):
        return "", [], [tr("Partial: shell changes stay")] if move.is_partial else []
    if choice == "keep":
        return N_("Does not move {names}"), sorted({*paths, *obstacles.conflicts}), []
    if obstacles.is_live and not paths:
        return "", [], [tr("Work is going on: cannot move the files")]
    if obstacles.is_live:
        return N_("Work is going on: cannot move {names}"), paths, partial
    if risky and choice == "overwrite":
        moves = tr("moves {files}", files=count(len(paths), "file"))
        return N_("Overwrites {names}"), risky, [moves, *partial]
    if obstacles.conflicts:
        return N_("Conflict in {names}"), obstacles.conflicts, [tr("asks first"), *partial]
    if risky:
        return N_("Not safe: {names}"), risky, [tr("asks first"), *partial]
    return N_("Moves {names}"), paths, partial


def _namings(paths: list[str]) -> list[str]:
    """Return the ways to name some files, the fullest first."""
    whole = [escape_controls(one_line(path, 200)) for path in paths[:_MOST_NAMES]]
    short = [path.rpartition("/")[2] for path in whole]
    return [
        ", ".join(names[:n])
        + (" " + tr("and {n} more", n=f"{len(paths) - n:,}") if paths[n:] else "")
        for n in range(len(whole), 0, -1)
        for names in (whole, short)
    ]
