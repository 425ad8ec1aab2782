"""Dialogs that return a choice from a list, or take one line of text."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Input, Static

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.ui.dialogs.base import Dialog
from dsh_tui.ui.textual_patches.private import bind_key
from dsh_tui.ui.widgets.lines import fitted, label, line
from dsh_tui.ui.widgets.row_list import Rows

_ROWS = 9
_DETAIL = 20_000


class Item(NamedTuple):
    name: str
    aside: str = ""
    detail: str = ""
    """Shown below the list while the cursor is on the item."""


Entry = tuple[Item, Callable[[], Awaitable[object]]]
"""An item of a menu, and what choosing it does."""


class _Items(Rows):
    def __init__(self, items: Sequence[Item], current: int | None, start: int | None) -> None:
        super().__init__()
        self._items, self._current = items, current
        self.length, self.cursor = len(items), current or start or 0
        self.styles.height = min(len(items), _ROWS) + 2

    def draw(self, index: int, width: int) -> Text:
        name, aside, _ = self._items[index]
        mark = "" if self._current is None else "* " if index == self._current else "  "
        right = line([(aside, "muted")])
        right.truncate(width * 2 // 3, overflow="ellipsis")
        return fitted(line([(mark, "accent"), (name, "")]), right, width)


class Picker(Dialog[tuple[str, int]]):
    """Returns which of its `verbs`' keys was pressed, and on which item."""

    AUTO_FOCUS = "Rows"
    commands = True
    BINDINGS = [Binding("space", "slide(5)", priority=True)]

    def __init__(
        self,
        title: str,
        items: Sequence[Item],
        verbs: dict[str, str],
        current: int | None = None,
        start: int | None = None,
    ) -> None:
        super().__init__(title, Content(), verbs | {"j k": tr("Move"), "esc": tr("Back")})
        for key in verbs:
            bind_key(self, key, f"choose({key!r})")
        self._items, self._rows = items, _Items(items, current, start)

    def compose_body(self) -> ComposeResult:
        yield self._rows
        yield from super().compose_body()

    def on_mount(self) -> None:
        self.query_one(VerticalScroll).display = any(item.detail for item in self._items)
        self.on_rows_moved()

    def on_rows_moved(self) -> None:
        detail = self._items[self._rows.cursor].detail
        self.query_one("#body", Static).update(label(detail[:_DETAIL]))
        self.query_one(VerticalScroll).scroll_home(animate=False)

    def action_choose(self, key: str) -> None:
        self.dismiss((key, self._rows.cursor))


async def pick(
    app: App[Any],
    title: str,
    items: Sequence[Item],
    current: int | None = None,
    verb: str = "",
    start: int | None = None,
) -> int | None:
    """Return the index of the item chosen. `current` is marked; `start` only has the cursor."""
    verbs = {"enter": verb or tr("Choose")}
    chosen = await app.push_screen_wait(Picker(title, items, verbs, current, start))
    return chosen[1] if chosen else None


async def menu(app: App[Any], title: str, entries: Sequence[Entry]) -> None:
    if (index := await pick(app, title, [item for item, _ in entries])) is not None:
        await entries[index][1]()


class Line(Dialog[None]):
    """It stays open, with the text, until `take` has accepted it."""

    AUTO_FOCUS = "Input"

    def __init__(
        self, title: str, about: str, take: Callable[[str], Awaitable[object]], value: str
    ) -> None:
        super().__init__(title, label(about), {"enter": tr("Done"), "esc": tr("Cancel")})
        self._take, self._value, self._busy = take, value, False

    def compose_input(self) -> ComposeResult:
        yield Input(self._value, compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not self._busy:
            self._busy = True
            self.app.run_worker(self._hand_in(event.value, self.query_one("#body", Static)))

    async def _hand_in(self, text: str, body: Static) -> None:
        body.update(label(tr("Working…")))
        try:
            await self._take(text)
        except UserError as error:
            self._busy = False
            body.update(label(error.message).stylize("$text-error"))
        else:
            if self.is_active:
                self.dismiss()


async def ask_line(
    app: App[Any], title: str, about: str, take: Callable[[str], Awaitable[object]], value: str = ""
) -> None:
    await app.push_screen_wait(Line(title, about, take, value))
