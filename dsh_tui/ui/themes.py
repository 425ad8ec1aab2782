"""The themes, and the filter that draws in ASCII."""

from __future__ import annotations

from dataclasses import replace

from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import BUILTIN_THEMES, Theme

from dsh_tui.views.glyphs import ASCII

THEMES = (
    Theme(
        name="dark",
        primary="#7aa2f7",
        secondary="#bb9af7",
        accent="#7dcfff",
        success="#9ece6a",
        warning="#e0af68",
        error="#f7768e",
        foreground="#dadada",
        # Pure greys, since a terminal with 256 colours has few dark shades of anything else.
        background="#161616",
        surface="#222222",
        panel="#343434",
    ),
    Theme(
        name="light",
        dark=False,
        primary="#2e6de0",
        secondary="#8a45e0",
        accent="#0087b8",
        success="#2f9e30",
        warning="#c27800",
        error="#e0304e",
        foreground="#1c1c1c",
        background="#ffffff",
        surface="#eeeeee",
        panel="#dadada",
    ),
    replace(
        BUILTIN_THEMES["ansi-dark"],
        name="terminal",
        primary="ansi_cyan",
        secondary="ansi_magenta",
        accent="ansi_cyan",
    ),
)


class Plain(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text.translate(ASCII), style, control) for text, style, control in segments]
