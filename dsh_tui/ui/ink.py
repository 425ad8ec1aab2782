"""Colours by meaning, taken from the theme, for the widgets that draw their own lines."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from dsh_tui.text import one_line, shown

Span = tuple[str, str]
"""Text, and the role that colours it."""

ROLES = (
    *("user", "assistant", "heading", "code"),
    *("muted", "faint", "accent", "good", "warning", "error"),
)


def label(text: str) -> Content:
    """Return text for a border or a message, in which nothing is markup."""
    return Content(shown(text))


def line(spans: Iterable[Span]) -> Text:
    return Text.assemble(*((shown(text), role) for text, role in spans), no_wrap=True)


def fitted(left: Text, right: Text, width: int) -> Text:
    """Return one line with `right` at its end. `left` gives way, and ends in an ellipsis."""
    left.truncate(max(1, width - right.cell_len - bool(right)), overflow="ellipsis", pad=True)
    return Text.assemble(left, " " if right else "", right)


def clipped(title: str, width: int) -> str:
    """Shorten a title in its middle, since branches differ by the number at its end."""
    title = one_line(title)
    if cell_len(title) <= width:
        return title
    end = title[title.rfind(" (") :] if title.endswith(")") and " (" in title[-7:] else ""
    return set_cell_size(title, width - len(end) - 1).rstrip() + "…" + end


class Inked(Widget):
    """A widget that draws Rich text whose styles are the names of roles."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {f"ink--{role}" for role in (*ROLES, "cursor")}

    _inks: Console | None = None
    _border_text = ""

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._inks = None

    @property
    def console(self) -> Console:
        if self._inks is None:
            styles = {role: self.get_component_rich_style(f"ink--{role}") for role in ROLES}
            plain = {
                role: Style(color=style.color, bold=style.bold or None, dim=style.dim or None)
                for role, style in styles.items()
            }
            plain["match"] = plain["warning"] + Style(reverse=True)
            self._inks = Console(theme=Theme(plain), color_system="truecolor")
        return self._inks

    def retitle(self, title: str) -> None:
        """Set the border's title if it has changed, since that redraws the whole pane."""
        if title != self._border_text:
            self._border_text, self.border_title = title, label(title)

    def strip(self, text: Text, base: Style | None = None) -> Strip:
        base = base or self.rich_style
        strip = Strip(text.render(self.console))
        return strip.adjust_cell_length(self.size.width, base).apply_style(base)
