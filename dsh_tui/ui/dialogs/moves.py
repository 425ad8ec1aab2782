"""What a question shows of a move: why it is not safe, and what becomes of each file."""

from __future__ import annotations

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from textual.content import Content

from dsh_tui.checkpoints.moves import Outcome
from dsh_tui.i18n import tr
from dsh_tui.text import count, escape_controls, padded
from dsh_tui.ui import keymap
from dsh_tui.ui.widgets.lines import label
from dsh_tui.views import files as wording

_MOST_ROWS = 200
_ROW = 71
"""The cells of a dialog's line, beside its scroll bar."""


def described(outcome: Outcome, gaps: Sequence[str] = ()) -> Content:
    """The list is last, since it may be long."""
    obstacles = outcome.obstacles
    lines = [
        label(cause).stylize("$text-warning") for cause in wording.causes(obstacles, short=True)
    ]
    if obstacles.is_live:
        lines.append(label(tr("Stop it or wait for it.")))
    elif obstacles.stop():
        undo = tr("If you overwrite, {key} brings back what is there now.", key=keymap.of("unmove"))
        lines.append(label(undo))
    lines += map(label, gaps)
    if outcome.paths:
        lines.append(label(tr("This moves {files}:", files=count(len(outcome.paths), "file"))))
    elif not lines:
        lines.append(label(wording.would_move([])))
    return Content("\n").join([*lines, *_rows(outcome)])


def _rows(outcome: Outcome) -> list[Content]:
    obstacles = outcome.obstacles
    marks = dict.fromkeys(obstacles.shared, tr("perhaps not this turn's"))
    marks |= dict.fromkeys(obstacles.committed, tr("committed"))
    marks |= dict.fromkeys(obstacles.conflicts, tr("conflict"))
    marks |= dict.fromkeys(outcome.stuck, tr("cannot be moved"))
    fates = dict.fromkeys(outcome.stuck, tr("leave"))
    for path, old, new in outcome.writes:
        fates[path] = tr("delete") if new is None else tr("change") if old else tr("create")
    paths = sorted(fates, key=lambda path: (path not in marks, path))
    width = max(map(cell_len, set(fates.values())), default=0)
    rows = []
    for path in paths[:_MOST_ROWS]:
        fate, mark = (
            f"  {padded(fates[path], width)}  ",
            f"  {marks[path]}" if path in marks else "",
        )
        name = _end_of(path, _ROW - cell_len(fate + mark))
        rows.append(Content.assemble((fate, "dim"), name, (mark, "$text-warning")))
    if more := paths[_MOST_ROWS:]:
        rows.append(label("  " + tr("and {n} more", n=len(more))))
    return rows


def _end_of(path: str, width: int) -> str:
    """A long path loses its start, which says least."""
    name = escape_controls(" ".join(path.split()))
    if cell_len(name) <= width:
        return name
    return "…" + set_cell_size(name[::-1], width - 1)[::-1]
