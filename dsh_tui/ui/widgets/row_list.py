"""A long list with a cursor. Only the rows in view are drawn."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import product

from rich.text import Text
from textual import events
from textual.message import Message

from dsh_tui.text import dotted
from dsh_tui.ui import keymap
from dsh_tui.ui.textual_patches.frames import EarlyPaintScreen
from dsh_tui.ui.widgets.lines import LineWidget, label
from dsh_tui.views.wrapping import wrap


class Rows(LineWidget, can_focus=True):
    BINDINGS = keymap.MOVING

    class Moved(Message):
        """The reader has moved the cursor."""

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.locked = False
        """Whether the mouse may not move the cursor."""
        self.cursor = 0
        self.length = 0
        self.empty = Text()
        """What to say while there are no rows."""
        self._top = 0
        self._foot = ""

    def draw(self, index: int, width: int) -> Text:
        raise NotImplementedError

    @property
    def in_view(self) -> range:
        return range(self._top, min(self.length, self._top + self.size.height))

    def redraw(self, indexes: Iterable[int] | None = None) -> None:
        """Draw some rows anew, or all. `refresh` alone would keep what they say."""
        if indexes is None:
            self.strips = {}
        for key in product(indexes or (), (False, True)):
            self.strips.pop(key, None)
        self.refresh()

    def cursor_moved(self) -> None:
        self.post_message(self.Moved())

    def reset(self, length: int, cursor: int) -> None:
        """Take new rows, keeping the cursor's row where it is on the screen if that can be."""
        at_end = 0 < self.length <= self._top + self.size.height
        self._top += cursor - self.cursor
        if at_end:
            # Rows that are added below come into view, as far as the cursor allows.
            self._top = max(self._top, min(cursor, length - self.size.height))
        self.length, self.cursor = length, cursor
        self._settle()
        self.redraw()

    def go(self, index: int) -> None:
        before = self.cursor
        self.cursor = max(0, min(index, self.length - 1))
        if self.cursor == before:
            return
        self._settle()
        self.refresh()
        self.cursor_moved()
        if isinstance(self.screen, EarlyPaintScreen):
            self.screen.draw_now(self)

    def _settle(self) -> None:
        height = self.size.height
        if not self._top <= self.cursor < self._top + height:
            self._top = self.cursor - height // 2
        self._top = max(0, min(self._top, self.length - height))
        # It changes only when the list scrolls, since a new border redraws the whole pane.
        beyond = (("↑", self._top), ("↓", self.length - self._top - height))
        more = " ".join(f"{arrow} {rows:,}" for arrow, rows in beyond if rows > 0 and height)
        # A footnote may have a user's words, which are no markup.
        if (foot := dotted(self.footnote(), more)) != self._foot:
            self._foot, self.border_subtitle = foot, label(foot) if foot else ""

    def footnote(self) -> str:
        """Return what the lower border says before how many rows are out of view."""
        return ""

    def line_keys(self, height: int) -> Sequence[Hashable]:
        if not self.length:
            lines = wrap(self.empty, self.size.width - 2)
            return [line.plain for line in lines]
        return [(index, index == self.cursor) for index in self.in_view]

    def draw_line(self, y: int, width: int) -> tuple[Text, bool]:
        if not self.length:
            return Text.assemble(" ", wrap(self.empty, width - 2)[y]), False
        here = self._top + y == self.cursor
        text = self.draw(self._top + y, width - 3)
        return Text.assemble((">" if here else " ", "accent"), " ", text), here

    def action_move(self, by: int) -> None:
        self.go(self.cursor + by)

    def action_page(self, by: int) -> None:
        self.go(self.cursor + by * max(1, self.size.height - 1))

    def action_edge(self, end: int) -> None:
        self.go(self.length if end > 0 else 0)

    def on_resize(self) -> None:
        self._settle()
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if not self.locked and (offset := event.get_content_offset(self)):
            self.go(self._top + offset.y)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(int(not self.locked))

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-int(not self.locked))
