"""A pane of pieces, each of which is drawn alone and only when in view, so size costs nothing."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, Literal, NamedTuple, cast

from rich.text import Text
from textual import events
from textual.cache import LRUCache

from dsh_tui.i18n import tr
from dsh_tui.text import escape_controls, unmarked
from dsh_tui.ui import keymap
from dsh_tui.ui.textual_patches.frames import EarlyPaintScreen
from dsh_tui.ui.widgets.lines import LineWidget, Span, line
from dsh_tui.ui.widgets.transcript import code
from dsh_tui.views.blocks import blocks
from dsh_tui.views.wrapping import chunks, wrap

# The last chunk of a stream is coloured anew for each frame.
_LIVE_CODE = 500

Place = tuple[int, int]
"""A piece, and a line of it."""


class Piece(NamedTuple):
    kind: Literal["line", "prose", "markdown", "code", "diff", "drawn"]
    text: str = ""
    spans: tuple[Span, ...] = ()
    """A line's content."""
    style: str = ""
    """The role of prose, or the language of code."""
    margin: Span = ("", "")
    """What stands before each line."""
    spaced: bool = False
    fold: str = ""
    """What space opens or shuts with the cursor here."""
    message: str = ""
    """The prompt or reply that the piece shows."""
    part: int | None = None
    """Its place among the parts of a transcript."""
    subagent: str = ""
    """The session that can be opened from here."""
    draw: Callable[[int], list[Text]] | None = None


def row(*spans: Span, fold: str = "", message: str = "", spaced: bool = False) -> Piece:
    return Piece("line", spans=spans, fold=fold, message=message, spaced=spaced)


def text_pieces(like: Piece, text: str) -> Iterator[Piece]:
    if like.kind == "markdown":
        for block in blocks(escape_controls(text)):
            yield like._replace(text=block.text, spaced=block.spaced)
    else:
        for chunk in chunks(escape_controls(text).rstrip()):
            yield like._replace(text=chunk)


class Growing:
    """The pieces of Markdown that grows at its end. Only its last blocks are cut anew."""

    def __init__(self) -> None:
        self._source = ""
        self._pieces: list[Piece] = []

    def pieces(self, text: str) -> list[Piece]:
        if not (source := escape_controls(text)).startswith(self._source):
            self._source, self._pieces = "", []
        rest = list(blocks(source, len(self._source), _LIVE_CODE))
        pieces = [Piece("markdown", block.text, spaced=block.spaced) for block in rest]
        whole = self._pieces + pieces
        # A line that is not complete may yet turn out to belong to the block before it.
        if starts := sorted({block.start for block in rest})[1:-1]:
            self._source = source[: starts[-1]]
            self._pieces += pieces[: sum(block.start < starts[-1] for block in rest)]
        return whole


def _squeezed(text: str) -> str:
    """A carriage return is a blank too, although it is drawn."""
    return "".join(text.casefold().replace("␍", "").split())


def _highlight(lines: list[Text], needle: str) -> None:
    """Mark each match. Blanks are passed over, since a line may break anywhere in one."""
    places = [
        (row, column)
        for row, text in enumerate(lines)
        for column, character in enumerate(text.plain)
        for _ in _squeezed(character)
    ]
    for found in re.finditer(re.escape(needle), _squeezed("".join(t.plain for t in lines))):
        for row, cells in groupby(places[found.start() : found.end()], lambda place: place[0]):
            columns = [column for _, column in cells]
            lines[row].stylize("match", columns[0], columns[-1] + 1)


class PieceView(LineWidget, can_focus=True):
    BINDINGS = [*keymap.MOVING, *keymap.TURN]

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.toggled: set[str] = set()
        """The folds that the reader has changed."""
        self.needle = ""
        self._message = self._theme = ""
        self._pieces: list[Piece] = []
        self._drawn: LRUCache[tuple[Piece, int, str], list[Text]] = LRUCache(400)
        self._top: Place = (0, 0)
        self._cursor = 0
        self._following = False
        self._learning: set[str] = set()
        self._visible: list[tuple[int, Text]] = []

    @property
    def grows(self) -> bool:
        """Whether more may come, which the view follows while it is at the bottom."""
        return False

    def pieces(self) -> list[Piece]:
        return [Piece("prose", self._message, style="muted")]

    def say(self, message: str) -> None:
        """Show a sentence in place of the pieces."""
        self._message = message
        self.start()

    def start(self) -> None:
        """Show something else, from its top."""
        self.toggled = set()
        self._top, self._cursor, self._following = (0, 0), 0, self.grows
        self.lay_out()

    def lay_out(self) -> None:
        self._pieces = self.pieces()
        self._cursor = max(0, min(self._cursor, len(self._pieces) - 1))
        if self.size.width:
            self._place(self._bottom() if self._following else self._top)

    def seek(self, by: int, in_view: bool = False) -> bool:
        """Scroll to the next match beyond the view, unless with `in_view` one is there."""
        if not self.size.height or not (needle := _squeezed(self.needle)):
            return False
        end = self._moved(self._top, self.size.height)
        for index in range(len(self._pieces))[::by]:
            piece = self._pieces[index]
            if (index < self._top[0] if by > 0 else index > self._top[0]) or not any(
                needle in _squeezed(text) for text in (piece.text, unmarked(piece.text))
            ):
                continue
            lines = enumerate(self._lines(index))
            rows = [n for n, text in lines if any(span.style == "match" for span in text.spans)]
            for place in [(index, row) for row in rows or [0]][::by]:
                if in_view and self._top <= place < end:
                    return True
                if place >= end if by > 0 else place < self._top:
                    self._go(self._moved(place, -self.size.height // 3))
                    self._cursor = index
                    return True
        return False

    def _lines(self, index: int) -> list[Text]:
        piece, width = self._pieces[index], self.size.width - 2
        lines = self._drawn.get((piece, width, self.needle))
        if lines is None:
            drawn = self._draw(piece, max(4, width - len(piece.margin[0])))
            for language in code.wanted - self._learning:
                self.run_worker(cast("Any", partial(self._colour, language)))
            self._learning |= code.wanted
            code.wanted.clear()
            if piece.kind != "line" and (needle := _squeezed(self.needle)):
                _highlight(drawn, needle)
            lines = [Text.assemble(piece.margin, each) for each in drawn]
            if piece.spaced:
                lines.insert(0, Text(*piece.margin))
            self._drawn[piece, width, self.needle] = lines
        return lines

    async def _colour(self, language: str) -> None:
        await cast(EarlyPaintScreen, self.screen).drawn.wait()
        await asyncio.to_thread(code.learn, language)
        self._drawn.clear()
        self.lay_out()

    def _draw(self, piece: Piece, width: int) -> list[Text]:
        match piece.kind:
            case "line":
                text = line(piece.spans)
                text.truncate(width, overflow="ellipsis")
                return [text]
            case "markdown":
                from dsh_tui.ui.widgets.transcript.markdown import draw_markdown

                return draw_markdown(piece.text, width, self.palette.console)
            case "code":
                return code.draw_code(piece.text, piece.style, width)
            case "diff":
                roles = {"+": "good", "-": "error"}
                rows = (Text(row, roles.get(row[:1], "muted")) for row in piece.text.split("\n"))
                return wrap(Text("\n").join(rows), width)
            case "drawn":
                return piece.draw(width) if piece.draw else []
            case "prose":
                return wrap(Text(piece.text, piece.style), width)

    def _moved(self, place: Place, by: int) -> Place:
        index, row = place[0], place[1] + by
        while row < 0 and index > 0:
            index -= 1
            row += len(self._lines(index))
        while index < len(self._pieces) - 1 and row >= len(self._lines(index)):
            row -= len(self._lines(index))
            index += 1
        return index, max(row, 0)

    def _ending_at(self, index: int) -> Place:
        """Return the top at which a piece ends on the last row."""
        return self._moved((index, 0), len(self._lines(index)) - self.size.height)

    def _bottom(self) -> Place:
        return self._ending_at(len(self._pieces) - 1) if self._pieces else (0, 0)

    def _place(self, top: Place) -> None:
        height, pieces = self.size.height, len(self._pieces)
        top = self._moved(top, 0) if top[0] < pieces else self._bottom()
        rows: list[tuple[int, Text]] = []
        index, skip = top
        while index < pieces and len(rows) <= height:
            rows += [(index, text) for text in self._lines(index)[skip:]]
            index, skip = index + 1, 0
        if len(rows) < height and top > self._bottom():
            self._place(self._bottom())
            return
        self._top, self._visible = top, rows[:height]
        if self._visible:
            self._cursor = min(max(self._cursor, self._visible[0][0]), self._visible[-1][0])
        arrows = ("↑" if top != (0, 0) else "") + ("↓" if len(rows) > height else "")
        self.resubtitle(tr("more {arrows}", arrows=arrows) if arrows else "")
        self.refresh()

    def _go(self, top: Place) -> None:
        self._place(top)
        self._following = self.grows and self._top >= self._bottom()

    def line_keys(self, height: int) -> Sequence[Hashable]:
        cursor = self._cursor if self.has_focus else -1
        return [(text.plain, *text.spans, index == cursor) for index, text in self._visible]

    def draw_line(self, y: int, width: int) -> tuple[Text, bool]:
        index, text = self._visible[y]
        here = self.has_focus and index == self._cursor and text.plain.strip()
        return Text.assemble(("▌" if here else " ", "accent"), text), False

    def action_move(self, by: int) -> None:
        """Go to the next piece, or on through this one if it is not all in view."""
        if not self._pieces:
            return
        half = max(1, self.size.height // 2)
        if by > 0:
            if self._ending_at(self._cursor) <= self._top:
                self._cursor = min(self._cursor + 1, len(self._pieces) - 1)
            furthest = min(self._ending_at(self._cursor), self._moved(self._top, half))
            self._go(max(self._top, furthest))
        else:
            if (self._cursor, 0) >= self._top:
                self._cursor = max(self._cursor - 1, 0)
            self._go(min(self._top, max((self._cursor, 0), self._moved(self._top, -half))))

    def slide(self, by: int) -> None:
        if self._pieces:
            self._go(self._moved(self._top, by))

    def action_page(self, by: int) -> None:
        self.slide(by * max(1, self.size.height - 1))

    def action_edge(self, end: int) -> None:
        self._cursor = max(0, len(self._pieces) - 1) if end > 0 else 0
        self._go(self._bottom() if end > 0 else (0, 0))

    def action_fold(self) -> None:
        fold = self._pieces[self._cursor].fold if self._pieces else ""
        if not fold:
            return
        self.toggled ^= {fold}
        self._cursor = next(n for n, piece in enumerate(self._pieces) if piece.fold == fold)
        self._top, self._following = min(self._top, (self._cursor, 0)), False
        self.lay_out()
        if fold in self.toggled:
            last = max(n for n, piece in enumerate(self._pieces) if piece.fold == fold)
            self._place(max(self._top, min((self._cursor, 0), self._ending_at(last))))

    def on_resize(self) -> None:
        self.lay_out()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y < len(self._visible):
            self._cursor = self._visible[offset.y][0]
            self.refresh()
            self.action_fold()

    def on_mouse_scroll_down(self) -> None:
        self.slide(3)

    def on_mouse_scroll_up(self) -> None:
        self.slide(-3)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        # A table's colours are fixed when it is drawn.
        if self._drawn and self._theme != self.app.theme:
            self._drawn.clear()
            self.call_later(self.lay_out)
        self._theme = self.app.theme
