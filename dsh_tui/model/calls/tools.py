"""What we know about DSH's own tools."""

from __future__ import annotations

import contextlib
import re
from typing import Any

from dsh_tui import codec
from dsh_tui.model.calls import patches

SHELLS = frozenset({"bash", "pwsh"})
DELEGATES = frozenset({"subagent", "subagent_fork"})
TO_SUBAGENTS = DELEGATES | {"send_message", "interrupt_agent"}
JOBS = frozenset({"job_output", "job_kill"})
"""A call of these shows that a background job was at work."""
PATCHER = "apply_patch"
WRITERS = frozenset({"edit", "write", "str_replace_editor", PATCHER})
READERS = frozenset(
    {
        *("read", "read_image", "glob", "grep", "web_fetch", "web_search", "skill", "present"),
        *("ask_user_question", "exit_plan_mode", "todo_write", "working_directory", "job_list"),
        *("create_goal", "get_goal", "update_goal", "list_agents", "list_subagent_models"),
        *("schedule_create", "schedule_delete", "schedule_list", "schedule_update"),
        *("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"),
        *("session_search", "session_trace", "session_event_read", "session_event_search"),
    }
)
"""Those that are known to change no file of the project. Any other tool may."""
_EXIT = re.compile(r"\[exit code: (-?\d{1,10})\]\s*$")
_MAIN_ARGUMENTS = ("command", "pattern", "file_path", "path", "query", "url", "description")


def arguments_of(raw: object) -> dict[str, Any]:
    """Return a call's arguments. The model's own string need not be JSON."""
    if isinstance(raw, str):
        with contextlib.suppress(ValueError):
            return codec.decode(raw, dict[str, Any])
    return raw if isinstance(raw, dict) else {}


def operations(raw: object) -> list[patches.Operation]:
    patch = arguments_of(raw).get("input")
    return patches.operations(patch) if isinstance(patch, str) else []


def targets(name: str, raw: object) -> list[list[str]]:
    """Return, for each operation of a call, the files that it changes if it succeeds."""
    if name not in WRITERS:
        return []
    if name == PATCHER:
        return [operation.paths for operation in operations(raw)]
    arguments = arguments_of(raw)
    if arguments.get("command") == "view":
        return [[]]
    path = arguments.get("file_path") or arguments.get("path")
    return [[path]] if path and isinstance(path, str) else []


def overwrote(name: str, output: str) -> bool:
    return name == "write" and output.endswith("Updated file\n</content>")


def fell_short(name: str, output: str) -> bool:
    """Whether a call failed, although DSH gave its result as no error."""
    if name == PATCHER:
        return patches.stopped_after(output) is not None
    return name in SHELLS and exit_code(output) != 0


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
    if patched := operations(arguments):
        return ", ".join(" → ".join(operation.paths) for operation in patched)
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
