"""Wrapping text at spaces and between Chinese characters, and cutting long text into chunks."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells
from rich.text import Text

CHUNK = 3000
CLOSING = "，。、；：！？）」》"
_WIDE = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef"
# No line starts with closing punctuation, and none ends with opening punctuation.
# It is compiled when first used, since that takes 5 ms.
_WORD = rf"( *)([（「《“]?(?:[{_WIDE}]|[^ {_WIDE}]+)[{CLOSING}”]{{0,2}})"


def wrap(text: Text, width: int) -> list[Text]:
    width = max(width, 2)
    lines: list[Text] = []
    for source in text.split(allow_blank=True):
        source.expand_tabs(4)
        if source.cell_len <= width:
            lines.append(source)
        else:
            lines.extend(source.divide(_breaks(source.plain, width)))
    return lines


def _breaks(text: str, width: int) -> Iterator[int]:
    used = 0
    for match in re.finditer(_WORD, text):
        gap, size, start = len(match[1]), cell_len(match[2]), match.start(2)
        if used + gap + size <= width:
            used += gap + size
            continue
        if start:
            yield start
        *whole, last = chop_cells(match[2], width)
        for part in whole:
            start += len(part)
            yield start
        used = cell_len(last)


def chunks(text: str, size: int = CHUNK) -> Iterator[str]:
    """Cut text into parts that are quick to draw, at the ends of lines where there are any."""
    start = 0
    while len(text) - start > size:
        end = text.rfind("\n", start, start + size)
        yield text[start : end if end >= 0 else start + size]
        start = end + 1 if end >= 0 else start + size
    yield text[start:]
