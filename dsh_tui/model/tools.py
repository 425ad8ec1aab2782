"""What we know about DSH's own tools."""

from __future__ import annotations

import contextlib
import re
from typing import Any

from dsh_tui import codec

SHELLS = frozenset({"bash", "pwsh"})
DELEGATES = frozenset({"subagent", "subagent_fork"})
WRITERS = frozenset({"edit", "write", "str_replace_editor"})
_EXIT = re.compile(r"\[exit code: (-?\d{1,10})\]\s*$")
_MAIN_ARGUMENTS = ("command", "pattern", "file_path", "path", "query", "url", "description")


def arguments_of(raw: object) -> dict[str, Any]:
    """Return a call's arguments. The model's own string need not be JSON."""
    if isinstance(raw, str):
        with contextlib.suppress(ValueError):
            return codec.decode(raw, dict[str, Any])
    return raw if isinstance(raw, dict) else {}


def changed_file(name: str, raw: object) -> str | None:
    """Return the file that a call changes if it succeeds."""
    if name not in WRITERS:
        return None
    arguments = arguments_of(raw)
    path = arguments.get("file_path") or arguments.get("path")
    return path if isinstance(path, str) and arguments.get("command") != "view" else None


def change_of(arguments: dict[str, Any]) -> tuple[str | None, str]:
    """Return what a call of one of the `WRITERS` replaces, if anything, and what it writes."""

    def first(*names: str) -> str | None:
        return next((text for text in map(arguments.get, names) if isinstance(text, str)), None)

    new = first("new_string", "new_str", "content", "file_text", "insert_text")
    return first("old_string", "old_str"), new or ""


def exit_code(output: str) -> int:
    """Return a shell command's status, which DSH reports in the output and not as an error."""
    found = _EXIT.search(output[-80:])
    return int(found[1]) if found else 0


def main_argument(arguments: dict[str, Any]) -> str:
    """Return the argument that says best what a call is about."""
    candidates = (*map(arguments.get, _MAIN_ARGUMENTS), *arguments.values())
    return next((value for value in candidates if isinstance(value, str)), "")


def spelled_out(raw: str, but: str | None = None) -> str:
    """Return all of a call's arguments for a person to read, each on lines of its own."""
    arguments = arguments_of(raw)
    lines = (
        f"{name}: {value if isinstance(value, str) else codec.encode(value).decode()}"
        for name, value in arguments.items()
        if name != but
    )
    with contextlib.suppress(ValueError):
        return "\n".join(lines) if arguments else raw
    return raw
