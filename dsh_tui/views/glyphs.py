"""ASCII for what we draw, for fonts that lack it and terminals that draw it two cells wide."""

from __future__ import annotations

_DRAWN = {
    "│┃▎▌▏▊": "|",
    "─━−–": "-",
    "├╭╮╰╯┬┼": "+",
    "└": "`",
    "★•": "*",
    "●": "o",
    "○": "-",
    "◌·": ".",
    "…±": "~",
    "✗×": "x",
    "▸→›↳": ">",
    "←‹": "<",
    "▾↓": "v",
    "↑": "^",
    "█▇▆▅▄▃▂▁◆": "#",
}
ASCII = {ord(glyph): plain for glyphs, plain in _DRAWN.items() for glyph in glyphs}
