"""What calls did to files, as far as their log tells."""

from __future__ import annotations

import os
from sys import intern

from dsh_tui.log.events import Data, Failure, Message
from dsh_tui.model.calls import patches, tools
from dsh_tui.model.session import Turn

_CUT_SHORT = ("ABORTED", "TOOL_TIMEOUT", "TOOL_OUTCOME_UNKNOWN")
"""The errors of a call that may have done its work all the same."""

Targets = list[list[str]]
"""The files of each of a call's operations."""


class Changes:
    """Gathers the effects of one turn's calls, other than of shells and of tools that only read."""

    def __init__(self) -> None:
        self._files: dict[str, None] = {}
        self._doubtful: dict[str, None] = {}
        self._opaque: dict[str, None] = {}
        self._waiting: dict[str, tuple[str, Targets]] = {}

    def call(self, data: Data, directory: str) -> None:
        """`directory` is what the call's paths start from, if not the project's."""
        name, call_id = data.name, data.call_id
        if name in tools.WRITERS:
            targets = tools.targets(name, data.arguments)
            placed = [[os.path.join(directory, path) for path in each] for each in targets]  # noqa: PTH118
            # An id may come again although its first call got no result.
            if unanswered := self._waiting.get(call_id):
                self._doubtful.update(_each(unanswered[1]))
            self._waiting[call_id] = name, placed
        else:
            self._opaque[intern(name)] = None

    def result(self, call_id: str, result: Message, data: Data) -> None:
        if call_id not in self._waiting:
            return
        name, targets = self._waiting.pop(call_id)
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

    def give_to(self, turn: Turn) -> None:
        unanswered = _each([each for _, targets in self._waiting.values() for each in targets])
        turn.files, turn.opaque = tuple(self._files), tuple(self._opaque)
        turn.doubtful = tuple(self._doubtful | unanswered)


def _each(targets: Targets) -> dict[str, None]:
    return {intern(path): None for paths in targets for path in paths}
