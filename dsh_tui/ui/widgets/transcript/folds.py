"""The pieces of a turn that open and shut."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from dsh_tui.i18n import tr
from dsh_tui.text import count, newlined
from dsh_tui.ui import keymap
from dsh_tui.ui.widgets.lines import Span
from dsh_tui.ui.widgets.transcript.view import Piece, row, text_pieces

INSIDE = ("  │ ", "faint")
_HEAD, _TAIL = 20, 5


class Folds(NamedTuple):
    toggled: set[str]
    """Those that the reader has changed."""
    needle: str

    def holds(self, *texts: str) -> bool:
        return bool(self.needle) and any(self.needle in newlined(text).casefold() for text in texts)

    def mark(self, fold: str, default: bool = False) -> tuple[Span, bool]:
        is_open = default != (fold in self.toggled)
        return ("▾ " if is_open else "▸ ", "muted"), is_open

    def folded(self, fold: str, name: str, text: str, about: str) -> Iterator[Piece]:
        mark, is_open = self.mark(fold)
        yield row(mark, (name, "muted"), ("" if is_open else f"  {about}", "muted"), fold=fold)
        if is_open:
            yield from text_pieces(Piece("prose", style="muted", margin=INSIDE, fold=fold), text)

    def long(self, like: Piece, text: str) -> Iterator[Piece]:
        """Yield text, with its middle folded away if it is long."""
        lines, fold = text.rstrip().split("\n"), f"{like.fold}:{like.kind}:{like.style}"
        if len(lines) <= _HEAD + 2 * _TAIL:
            yield from text_pieces(like, text)
            return
        middle = "\n".join(lines[_HEAD:-_TAIL])
        mark, is_open = self.mark(fold, self.holds(middle))
        more = count(len(lines) - _HEAD - _TAIL, "more line")
        yield from text_pieces(like, "\n".join(lines[:_HEAD]))
        hint = tr("{more}; {key} opens the pager", more=more, key=keymap.of("pager"))
        yield like._replace(kind="line", spans=(mark, (hint, "accent")), fold=fold)
        yield from text_pieces(like._replace(fold=fold), middle) if is_open else ()
        yield from text_pieces(like, "\n".join(lines[-_TAIL:]))
