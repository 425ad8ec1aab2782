"""Colours by meaning, taken from the theme, for the widgets that draw their own lines."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.color import Color
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from dsh_tui.text import escape_controls, one_line
from dsh_tui.ui.textual_patches.private import border_labels, forget_drawn_lines

Span = tuple[str, str]
"""Text, and the role that colours it."""

ROLES = (
    *("user", "assistant", "heading", "code"),
    *("muted", "faint", "accent", "good", "warning", "error"),
)


def label(text: str) -> Content:
    """Return text for a border or a message, in which nothing is markup."""
    return Content(escape_controls(text))


def line(spans: Iterable[Span]) -> Text:
    return Text.assemble(*((escape_controls(text), role) for text, role in spans), no_wrap=True)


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


class _Palette(NamedTuple):
    console: Console
    plain: Style
    cursor: Style
    background: Color


class _Border(NamedTuple):
    above: list[Strip]
    left: Strip
    right: Strip
    below: list[Strip]


class LineWidget(Widget):
    """A widget that draws Rich text whose styles are the names of roles.

    A subclass gives each line a key, and a line is drawn again only when its key is new. So
    scrolling costs only the lines that come in, where Textual would rebuild all with their borders.
    """

    COMPONENT_CLASSES = {f"line--{role}" for role in (*ROLES, "cursor")}

    def __init__(self, classes: str | None = None) -> None:
        self._palette: _Palette | None = None
        self._border: tuple[object, _Border] | None = None
        self._border_text = ""
        self._content = Size(0, 0)
        self.strips: dict[Hashable, Strip] = {}
        """The lines of the last frame, by their keys."""
        super().__init__(classes=classes)

    def line_keys(self, height: int) -> Sequence[Hashable]:
        """Return a key for each line in view that is not blank."""
        raise NotImplementedError

    def draw_line(self, y: int, width: int) -> tuple[Text, bool]:
        """Return a line, and whether it has the cursor's background."""
        raise NotImplementedError

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette = self._border = None
        self.strips = {}

    @property
    def palette(self) -> _Palette:
        if self._palette is None:
            styles = {role: self.get_component_rich_style(f"line--{role}") for role in ROLES}
            plain = {
                role: Style(color=style.color, bold=style.bold or None, dim=style.dim or None)
                for role, style in styles.items()
            }
            plain["match"] = plain["warning"] + Style(reverse=True)
            console = Console(theme=Theme(plain), color_system="truecolor")
            cursor = self.get_component_rich_style("line--cursor")
            self._palette = _Palette(console, self.rich_style, cursor, self.background_colors[1])
        return self._palette

    def retitle(self, title: str) -> None:
        if title != self._border_text:
            self._border_text, self.border_title = title, label(title)

    def resubtitle(self, subtitle: str) -> None:
        """Even the same text, set again, would redraw the whole pane."""
        if subtitle != (self.border_subtitle or ""):
            self.border_subtitle = subtitle

    def render_line(self, y: int) -> Strip:
        """Textual is asked only for the border, and draws it around this."""
        return Strip.blank(self._content.width, self.palette.plain)

    def render_lines(self, crop: Region) -> list[Strip]:
        content = self.size
        if self._content.width != content.width:
            self.strips = {}
        self._content = content
        if not content:
            return super().render_lines(crop)
        border, keys = self._drawn_border(), self.line_keys(content.height)
        rows, known, self.strips = [*border.above], self.strips, {}
        for y in range(content.height):
            key = keys[y] if y < len(keys) else None
            if (strip := self.strips.get(key) or known.get(key)) is None:
                line = (Text(), False) if key is None else self.draw_line(y, content.width)
                strip = self._strip(*line, border)
            rows.append(self.strips.setdefault(key, strip))
        rows += border.below
        return [row.crop(crop.x, crop.right) for row in rows[crop.y : crop.bottom]]

    def _drawn_border(self) -> _Border:
        key = self._content, border_labels(self)
        if self._border is None or self._border[0] != key:
            (top, right, bottom, left), (width, height) = self.styles.gutter, self.region.size
            forget_drawn_lines(self)
            *above, sides = super().render_lines(Region(0, 0, width, top + 1))
            below = super().render_lines(Region(0, height - bottom, width, bottom))
            border = _Border(above, sides.crop(0, left), sides.crop(width - right), below)
            self._border = key, border
        return self._border[1]

    def _strip(self, text: Text, cursor: bool, border: _Border) -> Strip:
        palette, width = self.palette, self._content.width
        fitting = Segment.adjust_line_length(list(text.render(palette.console)), width)
        styled = Segment.apply_style(fitting, palette.cursor if cursor else palette.plain)
        segments = list(Segment.simplify(styled))
        for each in self.get_line_filters():
            segments = each.apply(segments, palette.background)
        length = border.left.cell_length + width + border.right.cell_length
        return Strip([*border.left, *segments, *border.right], length)
