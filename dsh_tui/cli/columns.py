"""Printing a comparison: side by side on a wide terminal, and otherwise unified."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from dsh_tui.cli.output import say
from dsh_tui.model.compare import Pair
from dsh_tui.model.words import Hunk, Line
from dsh_tui.text import count, shown
from dsh_tui.ui.wrapping import wrap

WIDE = 100
_CONTEXT = 3
_COLOURS = {"-": "red", "+": "green", " ": ""}
_BRACKETS = {"-": "[-{}-]", "+": "{{+{}+}}"}


def _terminal() -> Console | None:
    return Console() if sys.stdout.isatty() else None


class Sheet:
    """Prints as it is told, beginning with the names of the two sides."""

    def __init__(self, left: str, right: str) -> None:
        self._console = console = _terminal()
        self._coloured = bool(console and console.color_system and not console.no_color)
        self._width = console.width if console else 0
        self._column = (self._width - 3) // 2 if self._width >= WIDE else 0
        self._both(
            self._signed("-", Text(shown(left), "bold")),
            self._signed("+", Text(shown(right), "bold")),
        )

    def note(self, text: str) -> None:
        say()
        self._print(Text(shown(f"… {text}"), "dim"))

    def pairs(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            say()
            self._heading(pair)
            for name, hunks in pair.sections:
                label = [Text(name, "bold")]
                left, right = any(h.left for h in hunks), any(h.right for h in hunks)
                self._both(label * (left or not self._column), label * (right and self._column > 0))
                for hunk in hunks:
                    self._hunk(hunk)

    def _heading(self, pair: Pair) -> None:
        if self._column:
            sides = (f"── {text} " if text else "" for text in (pair.left, pair.right))
            rules = (set_cell_size(side + "─" * self._column, self._column) for side in sides)
            self._print(Text("─┬─".join(rules), "cyan"))
        else:
            signed = (
                f"{sign} {text}" for sign, text in (("-", pair.left), ("+", pair.right)) if text
            )
            text = pair.left if pair.left == pair.right else "  ".join(signed)
            self._print(Text(f"── {text}", "cyan"))

    def _hunk(self, hunk: Hunk) -> None:
        if not hunk.same:
            self._both(self._lines("-", hunk.left), self._lines("+", hunk.right))
            return
        if (folded := len(hunk.left) - 2 * _CONTEXT) > 1:
            rows = self._lines(" ", hunk.left[:_CONTEXT])
            rows.append(Text(f"  … {count(folded, 'equal line')}", "dim"))
            rows += self._lines(" ", hunk.left[-_CONTEXT:])
        else:
            rows = self._lines(" ", hunk.left)
        self._both(rows, rows if self._column else [])

    def _lines(self, sign: str, lines: Sequence[Line]) -> list[Text]:
        rows = []
        for line in lines:
            text = Text(style=_COLOURS[sign])
            for words, changed in line:
                if changed and not self._coloured:
                    # Spaces stay outside, or a row could break between a word and its bracket.
                    core = words.strip() or words
                    text.append(words.replace(core, _BRACKETS[sign].format(core), 1))
                else:
                    text.append(words, "reverse" if changed else None)
            rows += self._signed(sign, text)
        return rows

    def _signed(self, sign: str, text: Text) -> list[Text]:
        """Return a line as rows that fit, each behind its sign. In a pipe it stays whole."""
        rows = wrap(text, (self._column or self._width) - 2) if self._width else [text]
        return [Text.assemble((f"{sign} ", _COLOURS[sign]), row) for row in rows]

    def _both(self, left: list[Text], right: list[Text]) -> None:
        if not self._column:
            for row in (*left, *right):
                self._print(row)
            return
        for ours, theirs in zip_longest(left, right, fillvalue=Text()):
            row = ours.copy()
            row.truncate(self._column, pad=True)
            self._print(Text.assemble(row, (" │ ", "dim"), theirs))

    def _print(self, row: Text) -> None:
        if self._width:
            # A wrapped row keeps the space after its last word, which may not fit.
            row.rstrip()
        if self._console and self._coloured:
            self._console.print(row, soft_wrap=True)
        else:
            say(row.plain)


def table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows of a name, some figures and a remark, which gives way on a narrow terminal."""
    console = _terminal()
    cells = [[shown(cell) for cell in row] for row in rows]
    first, *widths, _ = (max(map(cell_len, column)) for column in zip(*cells, strict=True))
    for name, *numbers, remark in cells:
        start = "  ".join([set_cell_size(name, first), *map(str.rjust, numbers, widths), ""])
        end = Text(remark)
        if console:
            end.truncate(max(1, console.width - cell_len(start)), overflow="ellipsis")
        say((start + end.plain).rstrip())
