"""Code as coloured lines. Pygments is slow to import, so this is loaded when code is first seen."""

from __future__ import annotations

from rich.syntax import Syntax
from rich.text import Text

from dsh_tui.draw.wrapping import wrap


def draw_code(code: str, language: str, width: int) -> list[Text]:
    text = Syntax(code, language or "text", theme="ansi_dark", tab_size=4).highlight(code)
    text.rstrip()
    return wrap(text, width)
