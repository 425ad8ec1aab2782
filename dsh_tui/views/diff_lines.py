"""A comparison as lines: side by side where there is room, and otherwise unified."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from dsh_tui.i18n import tr
from dsh_tui.model.diff.compare import Figures
from dsh_tui.model.diff.words import Hunk, Line
from dsh_tui.text import count, duration, escape_controls, padded, short_number
from dsh_tui.views.files import listed
from dsh_tui.views.pairs import Pair, Section
from dsh_tui.views.wrapping import wrap

WIDE = 96
_CONTEXT = 3
_PORTION = 50
_ROLES = {"-": "error", "+": "good", " ": ""}
_BRACKETS = {"-": "[-{}-]", "+": "{{+{}+}}"}


class DiffLines:
    """A width of 0 wraps nothing. Without `styled`, changed words stand in brackets."""

    def __init__(self, width: int, styled: bool) -> None:
        self._width, self._styled = width, styled
        self._column = (width - 3) // 2 if width >= WIDE else 0

    def names(self, left: str, right: str) -> list[Text]:
        return self._both(
            self._signed("-", Text(escape_controls(left), "bold")),
            self._signed("+", Text(escape_controls(right), "bold")),
        )

    def heading(self, pair: Pair) -> list[Text]:
        signed = (("-", pair.left), ("+", pair.right))
        if self._column:
            sides = (f"── {sign} {text} " if text else "" for sign, text in signed)
            rules = (set_cell_size(side + "─" * self._column, self._column) for side in sides)
            return [Text("─┬─".join(rules), "accent")]
        sides = (f"{sign} {text}" for sign, text in signed if text)
        line = Text(f"── {pair.left if pair.left == pair.right else '  '.join(sides)}", "accent")
        return wrap(line, self._width) if self._width else [line]

    def section(self, section: Section) -> list[Text]:
        name, hunks = [Text(section.name, "bold")] if section.name else [], section.hunks
        left, right = any(hunk.left for hunk in hunks), any(hunk.right for hunk in hunks)
        rows = self._both(name * (left or not self._column), name * (right and self._column > 0))
        return rows + [row for hunk in hunks for row in self._hunk(hunk)]

    def _hunk(self, hunk: Hunk) -> list[Text]:
        if not hunk.same:
            return self._both(self._lines("-", hunk.left), self._lines("+", hunk.right))
        if (folded := len(hunk.left) - 2 * _CONTEXT) > 1:
            rows = self._lines(" ", hunk.left[:_CONTEXT])
            rows.append(Text(f"  … {count(folded, 'equal line')}", "muted"))
            rows += self._lines(" ", hunk.left[-_CONTEXT:])
        else:
            rows = self._lines(" ", hunk.left)
        return self._both(rows, rows if self._column else [])

    def _lines(self, sign: str, lines: Sequence[Line]) -> list[Text]:
        rows = []
        for line in lines:
            marked = ((words, "reverse" if changed else "") for words, changed in line)
            parts = marked if self._styled else [bracketed(sign, line)]
            rows += self._signed(sign, Text.assemble(*parts, style=_ROLES[sign]))
        return rows

    def _signed(self, sign: str, text: Text) -> list[Text]:
        """Return a line as rows that fit, each behind its sign."""
        rows = wrap(text, (self._column or self._width) - 2) if self._width else [text]
        return [Text.assemble((f"{sign} ", _ROLES[sign]), row) for row in rows]

    def _both(self, left: list[Text], right: list[Text]) -> list[Text]:
        if not self._column:
            return left + right
        rows = []
        for ours, theirs in zip_longest(left, right, fillvalue=Text()):
            row = ours.copy()
            row.truncate(self._column, pad=True)
            rows.append(Text.assemble(row, (" │ ", "faint"), theirs))
        return rows


def bracketed(sign: str, line: Line) -> str:
    """Return a line with its changed words in brackets, for where there is no colour."""
    parts = []
    for words, changed in line:
        # Spaces stay outside, or a row could break between a word and its bracket.
        core = words.strip() or words
        parts.append(words.replace(core, _BRACKETS[sign].format(core), 1) if changed else words)
    return "".join(parts)


def portions(section: Section) -> Iterator[Section]:
    """Cut a section into parts that are quick to draw. Only the first has the name."""
    name, size = section.name, 0
    hunks: list[Hunk] = []
    for hunk in section.hunks:
        lines = max(len(hunk.left), len(hunk.right))
        # Equal lines are folded, so they stay together.
        step = max(lines, 1) if hunk.same else _PORTION
        for start in range(0, lines, step):
            if size >= _PORTION:
                yield Section(name, hunks)
                name, size, hunks = "", 0, []
            some = slice(start, start + step)
            hunks.append(Hunk(hunk.same, hunk.left[some], hunk.right[some]))
            size += min(lines - start, step)
    yield Section(name, hunks)


def figure_names() -> list[str]:
    return [tr("Turns"), tr("Tools"), tr("Failures"), tr("Time"), tr("Tokens"), tr("Files")]


def figure_cells(sums: Figures) -> list[str]:
    counts = (f"{number:,}" for number in (sums.turns, sums.tools, sums.failures))
    files = f"{len(sums.files):,}{'' if sums.files_complete else '+'}"
    return [*counts, duration(sums.time), short_number(sums.tokens), files]


def table(rows: Sequence[Sequence[str]], width: int) -> Iterator[Text]:
    """Yield rows of a name, some figures and a remark, which gives way to the width."""
    cells = [[escape_controls(cell) for cell in row] for row in rows]
    first, *widths, _ = (max(map(cell_len, column)) for column in zip(*cells, strict=True))
    for name, *numbers, remark in cells:
        filled = (padded(n, size, right=True) for n, size in zip(numbers, widths, strict=True))
        row = Text("  ".join([padded(name, first), *filled, remark]).rstrip())
        if width:
            row.truncate(width, overflow="ellipsis")
        yield row


def summary(left: tuple[str, Figures], right: tuple[str, Figures], width: int) -> list[Text]:
    """Sum two sides up, each under its name."""
    sides = [(f"{sign} {name}", sums) for sign, (name, sums) in (("-", left), ("+", right))]
    cells = [["", *figure_names(), ""], *([name, *figure_cells(sums), ""] for name, sums in sides)]
    rows = list(table(cells, width))
    for row, role in zip(rows, ("muted", "error", "good"), strict=True):
        row.stylize(role)
    for name, sums in sides:
        if sums.files:
            changed = tr("{name} changed {files}", name=name, files=listed(sums.files))
            line = Text(escape_controls(changed), "muted")
            rows += wrap(line, width) if width else [line]
    return rows
