"""Code as lines. Learning a language takes Pygments up to 80 ms, and until then code is plain."""

from __future__ import annotations

from collections.abc import Callable

from rich.text import Text

from dsh_tui.views.wrapping import wrap

_colourers: dict[str, Callable[[str], Text]] = {"": Text}

wanted: set[str] = set()
"""The languages that have been drawn plain."""


def draw_code(code: str, language: str, width: int) -> list[Text]:
    if language not in _colourers:
        wanted.add(language)
    text = _colourers.get(language, Text)(code)
    text.rstrip()
    return wrap(text, width)


def learn(language: str) -> None:
    from rich.syntax import Syntax

    named = Syntax("", language, tab_size=4)
    lexer = named.lexer or named.default_lexer
    _colourers[language] = Syntax("", lexer, theme="ansi_dark", tab_size=4).highlight
