"""What a part that was not recorded did to files, as far as its events tell."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from dsh_tui.log.events import Data, Event, Item
from dsh_tui.model.calls import patches, tools
from dsh_tui.model.files.edits import Edit
from dsh_tui.model.session import Session

_SCRIPTED = ("tool/ptc-dispatch", "tool/code-dispatch")


class Logged:
    """Gathers the calls of a part, and of its subagents."""

    def __init__(self) -> None:
        self._edits: list[tuple[float, Edit]] = []
        self.partial = False
        """Whether something else may have changed files too, such as a shell command."""

    @property
    def edits(self) -> list[Edit]:
        """In order of time. Their paths are absolute."""
        return [edit for _, edit in sorted(self._edits, key=lambda pair: pair[0])]

    def take(self, session: Session, items: Iterable[Item]) -> None:
        waiting: dict[str, Data] = {}
        for event in items:
            if not isinstance(event, Event):
                self.partial = True
            elif event.type in _SCRIPTED:
                self._call(session, event, event.data)
            elif event.type == "tool/call":
                waiting[event.data.call_id] = event.data
            elif event.type == "tool/result" and event.message.tool_call_id in waiting:
                self._call(session, event, waiting.pop(event.message.tool_call_id))
        self.partial |= any(call.name not in tools.READERS for call in waiting.values())

    def _call(self, session: Session, result: Event, call: Data) -> None:
        if call.name not in tools.WRITERS:
            self.partial |= call.name not in tools.READERS | tools.TO_SUBAGENTS
        elif not result.message.is_error:
            cwd = session.cwd_before(result.seq) or ""
            for edit in (
                _patched(call, result) if call.name == tools.PATCHER else _made(call, result)
            ):
                if edit:
                    path = os.path.join(cwd, edit.path)  # noqa: PTH118
                    self._edits.append((result.time, replace(edit, path=path)))
                else:
                    self.partial = True


def _string(arguments: dict[str, Any], *names: str) -> str:
    return next((text for text in map(arguments.get, names) if isinstance(text, str)), "")


def _made(call: Data, result: Event) -> Iterator[Edit | None]:
    """Yield a call's edit, or None if the log does not hold enough to undo it."""
    arguments = tools.arguments_of(call.arguments)
    command, line = arguments.get("command"), arguments.get("insert_line")
    if command == "view":
        return
    path = _string(arguments, "file_path", "path")
    old = _string(arguments, "old_string", "old_str")
    new = _string(arguments, "new_string", "new_str", "content", "file_text", "insert_text")
    diffs = result.data.meta.diffs if result.data.meta else []
    hunks = [(diff.old_text, diff.new_text) for diff in diffs]
    if not path:
        yield None
    elif command == "create" or "Created file\n</content>" in result.message.text:
        yield Edit(path, "create", new=new)
    elif call.name == "write":
        yield Edit(path, "write", new=new, hunks=hunks) if hunks else None
    elif command == "insert" and isinstance(line, int):
        yield Edit(path, "insert", new=new, line=line)
    else:
        yield Edit(path, "replace", old, new, hunks, arguments.get("replace_all") is True)


def _patched(call: Data, result: Event) -> Iterator[Edit | None]:
    done = patches.stopped_after(result.message.text)
    operations = tools.operations(call.arguments)
    logged = result.data.meta.diffs if result.data.meta else []
    if done is not None or not operations:
        yield None
    for operation in operations[:done]:
        path, diffs = operation.paths[0], operation.diffs()
        held = [each.old_text for each in logged if each.path.endswith(path) and not each.new_text]
        if operation.kind == "Add File":
            yield Edit(path, "create", new="".join(diff.new_text for diff in diffs))
        elif operation.kind == "Delete File":
            yield Edit(path, "delete", f"{held[0]}\n") if held and held[0] else None
        elif operation.paths[1:]:
            yield None
        else:
            hunks = [(d.old_text and d.old_text[:-1], d.new_text[:-1]) for d in diffs]
            yield Edit(path, "patch", hunks=hunks)
