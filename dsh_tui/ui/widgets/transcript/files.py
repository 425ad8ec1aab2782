"""The heading of a turn that names the files it changed."""

from __future__ import annotations

from collections.abc import Iterator

from dsh_tui.model.files.overview import Tally
from dsh_tui.text import count
from dsh_tui.ui.widgets.transcript.folds import INSIDE, Folds
from dsh_tui.ui.widgets.transcript.view import Piece, row, text_pieces
from dsh_tui.views import tallies
from dsh_tui.views.files import listed

_MOST = 200


def file_pieces(tally: Tally, folds: Folds) -> Iterator[Piece]:
    if files := tally.files:
        mark, is_open = folds.mark("files")
        names = "" if is_open else "  " + listed([each.path for each in files])
        yield row(mark, *tallies.figures(tally), (names, "muted"), fold="files")
        if is_open:
            lines = [tallies.file_line(each) for each in files[:_MOST]]
            if files[_MOST:]:
                lines.append([(count(len(files) - _MOST, "more file"), "muted")])
            for spans in lines:
                yield row(*spans, fold="files")._replace(margin=INSIDE)
    for text, role in tallies.notes(tally):
        yield from text_pieces(Piece("prose", style=role), text)
