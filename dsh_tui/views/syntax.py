"""The kinds of token in a file's lines, for colouring them."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pygments.lexer import Lexer  # type: ignore[import-untyped]

Token = tuple[int, int, str]
"""Where it starts and ends in its line, and its role."""

# Most languages go by their files' ending, or by a name without one.
_LANGUAGES = {
    **dict.fromkeys(("mjs", "cjs"), "js"),
    **dict.fromkeys(("mts", "cts"), "ts"),
    **dict.fromkeys(("h", "hpp", "hh", "cc", "cxx", "cu"), "cpp"),
    **dict.fromkeys(("kt", "kts"), "kotlin"),
    "pyi": "python",
    "yml": "yaml",
    "htm": "html",
    "svg": "xml",
    "mk": "make",
    "jsonc": "json",
}
_ROLES = {
    "comment": r"Comment(?!\.Preproc)|Literal\.String\.Doc",
    "keyword": r"Keyword|Operator\.Word|Comment\.Preproc|Generic\.(Subh|H)eading",
    "string": r"Literal\.String",
    "constant": r"Literal\.Number|Name\.(Builtin|Constant|Decorator|Attribute)",
    "name": r"Name\.(Function|Class|Tag|Exception)",
}


@functools.cache
def _lexer(language: str) -> Lexer | None:
    from rich.syntax import Syntax

    return Syntax("", language).lexer


@functools.cache
def _role(kind: object) -> str:
    name = str(kind).removeprefix("Token.")
    return next((role for role, kinds in _ROLES.items() if re.match(kinds, name)), "")


def tokens(path: str, lines: Sequence[str]) -> Iterator[list[Token]]:
    """Yield those of each line, or nothing if the language is unknown. No line has its end."""
    ending = PurePosixPath(path).name.rpartition(".")[2].lower()
    if (lexer := _lexer(_LANGUAGES.get(ending, ending))) is None:
        return
    found: list[Token] = []
    column = 0
    for _, kind, value in lexer.get_tokens_unprocessed("".join(f"{line}\n" for line in lines)):
        role = _role(kind)
        for place, text in enumerate(value.split("\n")):
            if place:
                yield found
                found, column = [], 0
            if role and text:
                found.append((column, column + len(text), role))
            column += len(text)
