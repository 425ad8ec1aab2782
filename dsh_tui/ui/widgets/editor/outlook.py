"""What the editor's border says of the files that submitting would move."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from rich.cells import cell_len

from dsh_tui.i18n import N_, tr
from dsh_tui.readiness import GLANCE_SECONDS
from dsh_tui.text import count, dotted, escape_controls, one_line

if TYPE_CHECKING:
    from dsh_tui.actions.files.moving import MovePlan, Stakes

_MOST_NAMES = 8


class Outlook:
    def __init__(self) -> None:
        self.move: MovePlan | None = None
        """None until it has been worked out."""
        self.trouble = False
        """Whether it cannot be."""
        self._since: dict[tuple[str, str], float] = {}

    def take(self, move: MovePlan | None, trouble: bool = False) -> None:
        self.move, self.trouble, now = move, trouble, time.monotonic()
        self._since = {each: self._since.get(each, now) for each in move.stakes} if move else {}

    @property
    def seen(self) -> Stakes:
        """What has stood in the border for long enough to be read."""
        by = time.monotonic() - GLANCE_SECONDS
        return frozenset(each for each, since in self._since.items() if since <= by)

    def line(self, choice: str, rest: str, width: int) -> str:
        """Put the files before the `rest`, with as many of their names as there is room for."""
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
    partial = [tr("partial")] if move.is_partial else []
    if choice == "keep":
        paths, partial = sorted({*paths, *obstacles.conflicts}), []
        if paths:
            return N_("Does not move {names}"), paths, []
    elif obstacles.is_live:
        busy = N_("Work is going on: cannot move {names}")
        return busy, paths, partial if paths else [tr("Work is going on: cannot move the files")]
    elif risky := obstacles.conflicts or obstacles.committed or obstacles.shared:
        sentence = N_("Conflict in {names}") if obstacles.conflicts else N_("Not safe: {names}")
        files = count(len(paths), "file")
        if choice == "overwrite":
            risky = sorted({*obstacles.conflicts, *obstacles.committed, *obstacles.shared})
            return N_("Overwrites {names}"), risky, [tr("moves {files}", files=files), *partial]
        return sentence, risky, [tr("asks first"), *partial]
    if move.is_partial and not paths:
        partial = [tr("Partial: shell changes stay")]
    return N_("Moves {names}"), paths, partial


def _namings(paths: list[str]) -> list[str]:
    """Return the ways to name some files, the fullest first."""
    whole = [escape_controls(one_line(path, 200)) for path in paths[:_MOST_NAMES]]
    short = [path.rpartition("/")[2] for path in whole]
    return [
        ", ".join(names[:n]) + (f" +{len(paths) - n:,}" if paths[n:] else "")
        for n in range(len(whole), 0, -1)
        for names in (whole, short)
    ]
