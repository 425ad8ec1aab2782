"""Cutting Markdown into blocks that can be drawn alone, so that only those in view are parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from dsh_tui.views.wrapping import CHUNK, chunks

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


class MarkdownBlock(NamedTuple):
    """A part that can be drawn alone."""

    text: str
    spaced: bool
    """Whether a blank line stands before it."""
    start: int
    """Where in the source it begins, or the block of which it is a chunk."""


def blocks(source: str, start: int = 0, code: int = CHUNK) -> Iterator[MarkdownBlock]:
    """`start` is 0, or where a later block begins. `code` is the size of a chunk of code."""
    spaced = start > 0
    for begins, block in _split(source, start):
        opening = block.partition("\n")[0][:80] + "\n" if _FENCE.match(block[:80]) else ""
        for index, chunk in enumerate(chunks(block, code if opening else CHUNK)):
            yield MarkdownBlock(opening + chunk if index else chunk, spaced and not index, begins)
        spaced = True


def _split(source: str, start: int) -> Iterator[tuple[int, str]]:
    lines: list[str] = []
    fence, at = "", start
    for line in source[start:].split("\n"):
        mark = _FENCE.match(line[:200])
        starts_anew = line[:1].strip() and lines and (mark or not lines[-1].strip())
        if not fence and starts_anew:
            yield start, "\n".join(lines).rstrip()
            start, lines = at, []
        at += len(line) + 1
        if lines or line.strip():
            lines.append(line)
        if mark and not fence:
            fence = mark[1]
        elif mark and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            fence = ""
    if lines:
        yield start, "\n".join(lines).rstrip()
