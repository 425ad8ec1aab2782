"""The one kind of expected failure. Anything else is a bug and keeps its traceback."""

from __future__ import annotations

from collections.abc import Callable

observers: list[Callable[[UserError], None]] = []
"""Told of each error as it is made, so also of one that is then suppressed."""


class UserError(Exception):
    """A failure with a stable code for programs and a sentence for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.facts: dict[str, object] = {}
        """What stands beside `error` in JSON output."""
        for observer in observers:
            observer(self)
