"""Reading a reply's Markdown, as far as that can be done safely."""

from __future__ import annotations

from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

_MAX_LENGTH = 100_000
_MAX_LEVEL = 16


class Parser(MarkdownIt):
    def __init__(self, html: bool) -> None:
        super().__init__("commonmark", {"html": html, "breaks": True, "inline_definitions": True})
        self.enable(["table", "strikethrough"])

    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Find every link, whatever its scheme. None is ever made live without a check."""
        return True

    def whole(self, text: str) -> list[Token] | None:
        """Return a text's tokens, unless it is too long, or so nested that some would be lost."""
        if len(text) > _MAX_LENGTH:
            return None
        tokens = self.parse(text)
        return None if any(token.level > _MAX_LEVEL for token in tokens) else tokens


def flattened(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from token.children or ()
