"""The one kind of expected failure. Anything else is a bug and keeps its traceback."""

from __future__ import annotations


class UserError(Exception):
    """A failure with a stable code for programs and a sentence for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.facts: dict[str, object] = {}
        """What stands beside `error` in JSON output."""
