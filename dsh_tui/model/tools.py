"""What we know about DSH's own tools."""

from __future__ import annotations

import contextlib
from typing import Any

from dsh_tui import codec

SHELLS = frozenset({"bash", "pwsh"})
DELEGATES = frozenset({"subagent", "subagent_fork"})
WRITERS = frozenset({"edit", "write", "str_replace_editor"})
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
