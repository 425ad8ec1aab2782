"""What is said of the files that differ between two points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from dsh_tui.i18n import tr
from dsh_tui.model.files.diffs import FileChange
from dsh_tui.text import count, dotted, escape_controls
from dsh_tui.views.files import lines_changed

_COLUMN, _NARROWEST = 62, 12
_ROLES = {"added": "good", "modified": "warning", "deleted": "error"}


def shown(path: str) -> str:
    """Return a file's name as one harmless line, in which its spaces stay as they are."""
    return escape_controls(path.replace("\n", "␊").replace("\t", "␉"))


def figures(file: FileChange) -> Text:
    signed = (("+", file.added, "good"), ("−", file.removed, "error"))
    return Text(" ").join(Text(f"{sign}{n}", role) for sign, n, role in signed if n)


def file_row(file: FileChange, width: int) -> Text:
    """Return its status and its path, which to fit a width loses its start and not its name."""
    path = shown(file.path)
    if width and cell_len(path) > width - 2:
        path = path[-width:]
        while path and cell_len(path) > width - 3:
            path = path[1:]
        path = f"…{path}"
    directory, slash, name = path.rpartition("/")
    status = file.status[0].upper(), _ROLES[file.status]
    return Text.assemble(status, " ", (directory + slash, "muted"), name)


def listing(files: Sequence[FileChange], width: int) -> Iterator[Text]:
    """Yield a row for each file, with their lines in a column. A width of 0 shortens no path."""
    counts = [figures(file) for file in files]
    room = width and max(width - max(each.cell_len for each in counts) - 2, _NARROWEST)
    rows = [file_row(file, room) for file in files]
    column = min(max(row.cell_len for row in rows), room or _COLUMN)
    for row, lines in zip(rows, counts, strict=True):
        yield Text.assemble(row, " " * max(column - row.cell_len, 0), "  ", lines) if lines else row


def heading(file: FileChange) -> Text:
    text = Text.assemble(("── ", "accent"), file_row(file, 0), "  ", figures(file))
    text.rstrip()
    return text


def total(files: Sequence[FileChange]) -> str:
    """Return "2 files · +9 −1". The lines wait until all are counted."""
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    is_counted = all(file.counted for file in files)
    return dotted(count(len(files), "file"), is_counted and lines_changed(added, removed))


def nothing(has_gaps: bool, compared: bool = False) -> str:
    """Say that no file is listed, which with gaps does not mean that none changed."""
    if compared:
        return tr("No difference in the files is known.") if has_gaps else tr("No file differs.")
    return tr("No change is known.") if has_gaps else tr("No file changed.")
