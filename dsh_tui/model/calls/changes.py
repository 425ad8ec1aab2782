"""What calls did to files, as far as their log tells."""

from __future__ import annotations

import os
from sys import intern
from typing import NamedTuple

from dsh_tui.log.events import Data, Diff, Failure, Message
from dsh_tui.model.calls import patches, tools
from dsh_tui.model.calls.lines import LineCount
from dsh_tui.model.session import Turn

_CUT_SHORT = ("ABORTED", "TOOL_TIMEOUT", "TOOL_OUTCOME_UNKNOWN")
"""The errors of a call that may have done its work all the same."""

Targets = list[list[str]]
"""The files of each of a call's operations."""


class _Waiting(NamedTuple):
    name: str
    targets: Targets
    arguments: object


class Changes:
    """Gathers the effects of one turn's calls, other than of shells and of tools that only read."""

    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._lines: dict[str, LineCount] = {}
        self._files: dict[str, None] = {}
        self._doubtful: dict[str, None] = {}
        self._opaque: dict[str, None] = {}
        self._waiting: dict[str, _Waiting] = {}

    def call(self, data: Data, directory: str) -> None:
        """`directory` is what the call's paths start from, if not the project's."""
        name, call_id = data.name, data.call_id
        if name in tools.WRITERS:
            arguments = tools.arguments_of(data.arguments)
            targets = tools.targets(name, arguments)
            placed = [[os.path.join(directory, path) for path in each] for each in targets]  # noqa: PTH118
            # An id may come again although its first call got no result.
            if unanswered := self._waiting.get(call_id):
                self._doubtful.update(_each(unanswered.targets))
            self._waiting[call_id] = _Waiting(name, placed, arguments)
        else:
            self._opaque[intern(name)] = None

    def result(self, call_id: str, result: Message, data: Data) -> None:
        if call_id not in self._waiting:
            return
        name, targets, arguments = self._waiting.pop(call_id)
        done, doubtful = targets, []
        if result.is_error:
            unsure = isinstance(data.error, Failure) and data.error.code in _CUT_SHORT
            unsure |= name == tools.PATCHER and not patches.was_rejected(result.text)
            done, doubtful = [], targets if unsure else []
        elif name == tools.PATCHER:
            if (stop := patches.stopped_after(result.text)) is not None:
                done, doubtful = targets[:stop], targets[stop : stop + 1]
            elif data.meta and data.meta.stopped:
                done, doubtful = [], targets
        if not targets and not result.is_error:
            self._opaque[name] = None
        self._files.update(_each(done))
        self._doubtful.update(_each(doubtful))
        logged = data.meta.diffs if data.meta else []
        if name == tools.PATCHER:
            for paths, operation in zip(done, tools.operations(arguments), strict=False):
                self._count_patch(paths, operation, logged)
        elif any(done):
            _count_call(self._lines_of(done[0][0]), name, arguments, result.text, logged)

    def _lines_of(self, path: str) -> LineCount:
        path = os.path.normpath(os.path.join(self._cwd, path))  # noqa: PTH118
        if path not in self._lines:
            self._lines[path] = LineCount(intern(path))
        return self._lines[path]

    def _count_patch(
        self, paths: list[str], operation: patches.Operation, logged: list[Diff]
    ) -> None:
        lines, diffs = self._lines_of(paths[0]), operation.diffs()
        if paths[1:]:
            for path in paths:
                self._lines_of(path).lose_track()
        elif operation.kind == "Add File":
            lines.create("".join(diff.new_text for diff in diffs))
        elif operation.kind == "Delete File":
            emptied = (d for d in logged if d.path.endswith(operation.paths[0]) and not d.new_text)
            lines.delete(held := next((_ended(diff.old_text) for diff in emptied), ""))
            if not held:
                lines.lose_track()
        else:
            for diff in diffs:
                lines.change(diff.old_text or "", diff.new_text)

    def give_to(self, turn: Turn) -> None:
        unanswered = _each([each for call in self._waiting.values() for each in call.targets])
        turn.files, turn.opaque = tuple(self._files), tuple(self._opaque)
        turn.doubtful = tuple(self._doubtful | unanswered)
        turn.lines = tuple(filter(None, map(LineCount.result, self._lines.values())))


def _count_call(lines: LineCount, name: str, raw: object, output: str, logged: list[Diff]) -> None:
    arguments = tools.arguments_of(raw)
    old, new = tools.change_of(arguments)
    if arguments.get("command") == "create" or "Created file\n</content>" in output:
        lines.create(new)
    elif logged:
        for diff in logged:
            lines.change(_ended(diff.old_text), _ended(diff.new_text))
    elif name == "write":
        lines.lose_track()
    elif arguments.get("command") == "insert":
        lines.change("", f"{new}\n")
    else:
        lines.change(old or "", new)


def _ended(hunk: str | None) -> str:
    """A hunk lacks its last line's end."""
    return f"{hunk}\n" if hunk else ""


def _each(targets: Targets) -> dict[str, None]:
    return {intern(path): None for paths in targets for path in paths}
