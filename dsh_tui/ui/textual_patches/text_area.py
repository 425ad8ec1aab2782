"""A TextArea for long text. Textual's wraps word by word, and cuts a line anew for each row."""

from __future__ import annotations

import functools
import re
from itertools import accumulate, pairwise

from rich.cells import get_character_cell_size
from rich.text import Text
from textual.document import _wrapped_document
from textual.geometry import Offset
from textual.strip import Strip
from textual.widgets import TextArea, _text_area

from dsh_tui.text import masked
from dsh_tui.views.wrapping import CLOSING

_TAB = 4


class _Cells(dict[int, str]):
    """Gives a character its stand-in: w, 0 if it takes no cell, or a capital and + if two."""

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, ("0", "w", "W+")[get_character_cell_size(masked(chr(code)))])


_CELLS = _Cells({ord(" "): " ", ord("\t"): " ".ljust(_TAB, "+")})
# This selector makes the character before it a wide emoji.
_CELLS[0xFE0F] = "v"
_CELLS.update(dict.fromkeys(map(ord, CLOSING), "P+"))


@functools.lru_cache(8)
def _row(width: int) -> re.Pattern[str]:
    """A row ends after a blank or beside a wide character, and only failing that in a word.

    If it can be helped, the next does not start with a blank or with closing punctuation.
    """
    fits, between_words = rf"0*+(?:.0*+){{1,{width}}}(?![+v])", r"(?:(?<![w0])|(?=[WP])|$)"
    return re.compile(rf"{fits}{between_words}(?![ P])|{fits}{between_words}|{fits}|.[+0v]*")


@functools.lru_cache(1)
def _cells(text: str) -> str:
    return text.translate(_CELLS)


def row_starts(text: str, width: int, *_: object, **__: object) -> list[int]:
    """Return where each row of a line starts, but the first."""
    if len(cells := _cells(text)) <= width:
        return []
    return list(accumulate(len(row) - row.count("+") for row in _row(width).findall(cells)))[:-1]


class _Wrapped(_wrapped_document.WrappedDocument):
    _done: object = None

    def wrap(self, width: int, tab_width: int | None = None) -> None:
        # Textual asks again after each change of height, and edits keep the rows up to date.
        if self._done != width:
            self._done = width
            super().wrap(width, tab_width)

    @property
    def height(self) -> int:
        return len(self._offset_to_line_info)

    def location_to_offset(self, location: tuple[int, int]) -> Offset:
        # Undoing asks where the cursor is before it has left the lines that are gone.
        return super().location_to_offset(min(location, self.document.end))

    def get_sections(self, line_index: int) -> list[str]:
        line = self.document[line_index]
        return [line[a:b] for a, b in pairwise([0, *self.get_offsets(line_index), len(line)])]


# Textual offers no other way to choose these. It measures tabs only for what is replaced here.
vars(_wrapped_document).update(compute_wrap_offsets=row_starts, get_tab_widths=lambda *_: [])
vars(_text_area)["WrappedDocument"] = _Wrapped


class LongTextArea(TextArea):
    def find_matching_bracket(self, bracket: str, search_from: tuple[int, int]) -> None:
        """A bracket with no partner would have all the text searched, at each key."""

    def _past_marks(self, location: tuple[int, int], by: int) -> tuple[int, int]:
        """Move on from an accent or a vowel sign, which is part of the character before it."""
        (number, column), line = location, self.document[location[0]]
        while 0 < column < len(line) and _CELLS[ord(line[column])] in "0v":
            column += by
        return number, column

    def get_cursor_left_location(self) -> tuple[int, int]:
        return self._past_marks(super().get_cursor_left_location(), -1)

    def get_cursor_right_location(self) -> tuple[int, int]:
        return self._past_marks(super().get_cursor_right_location(), 1)

    def render_line(self, y: int) -> Strip:
        rows, theme, y = self.wrapped_document, self._theme, y + self.scroll_offset.y
        text = Text(end="")
        if y < rows.height:
            number, row = rows._offset_to_line_info[y]
            line, starts = self.document[number], rows.get_offsets(number)
            start = starts[row - 1] if row else 0
            # A line's last row has a blank, for the cursor to stand on.
            text.append(
                masked(line[start : starts[row]] if row < len(starts) else line[start:] + " ")
            )

            def column(location: tuple[int, int]) -> int:
                beyond = 0 if location[0] < number else len(text)
                return max(0, location[1] - start) if location[0] == number else beyond

            text.stylize(theme.selection_style or "", *sorted(map(column, self.selection)))
            line_of_cursor, at = self.cursor_location
            if self._draw_cursor and line_of_cursor == number:
                ends = ((number, at), self._past_marks((number, at + 1), 1))
                text.stylize(theme.cursor_style or "", *map(column, ends))
            text.expand_tabs(_TAB)
        strip = Strip(text.render(self.app.console), text.cell_len)
        return strip.extend_cell_length(self.wrap_width + 1).apply_style(
            theme.base_style or self.rich_style
        )
