"""Printing rows that have roles: in colour on a terminal that has it, and otherwise plain."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from rich.console import Console
from rich.style import Style
from rich.text import Text
from rich.theme import Theme

from dsh_tui.cli.output import say
from dsh_tui.cli.progress import PROGRESS

_COLOURS: dict[str, str | Style] = {
    "error": "red",
    "good": "green",
    "warning": "yellow",
    "accent": "cyan",
    "muted": "dim",
    "faint": "dim",
    "head": "bold",
    "place": "cyan",
    "same": "none",
    "added": "green",
    "added-words": Style(color="green", reverse=True),
    "removed": "red",
    "removed-words": Style(color="red", reverse=True),
}


class Page:
    def __init__(self) -> None:
        console = Console(theme=Theme(_COLOURS)) if sys.stdout.isatty() else None
        self.width = console.width if console else 0
        """Zero in a pipe."""
        coloured = console and console.color_system and not console.no_color
        self._console = console if coloured else None
        self.styled = bool(coloured)

    def print(self, rows: Iterable[Text]) -> None:
        PROGRESS.give_way()
        for row in rows:
            if self._console:
                self._console.print(row, soft_wrap=True)
            else:
                say(row.plain)
