"""The one kind of expected failure. Anything else is a bug and keeps its traceback."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from dsh_tui.i18n import Wording, worded

CommandCode = Literal[
    "already-sent", "ambiguous", "archived", "bad-archive", "bad-config", "bad-image", "bad-patch",
    "bad-setting", "bad-store", "bad-text", "busy", "cannot-tell", "command-failed",
    "confirmation-needed", "damaged", "detached", "disabled", "empty-text", "files-unsafe", "held",
    "host-failed", "locked", "no-api-key", "no-directory", "no-provider", "no-runtime",
    "no-terminal", "not-found", "not-in-context", "not-in-home", "nothing-to-rescue", "old-format",
    "run-failed", "stale", "stopped", "subagent", "text-too-large", "unknown-block",
    "unknown-command", "unproven", "usage", "write-failed",
]  # fmt: skip
"""What `--json` may print, as listed in docs/commands.md."""

FaultCode = Literal[
    "bad-call", "bad-event", "bad-frame", "bad-header", "bad-replace", "bad-seed", "bad-seq",
    "empty", "newer-format", "out-of-order", "outside-step", "sqlite-store", "too-damaged",
    "too-deep", "too-large", "unanswered-call", "unknown-event", "unknown-key", "unreadable",
]  # fmt: skip
"""What can be wrong with a log, as listed in docs/logs.md. A command may fail with one, too."""

ScreenCode = Literal["cancelled", "no-editor", "no-pager"]
"""These arise only on the screen, which shows no code."""

HostCode = Literal["host-lost"]
"""A host's client says this. A run that it ends reports `run-failed`."""

ErrorCode = Literal[CommandCode, FaultCode, ScreenCode, HostCode]

observers: list[Callable[[UserError], None]] = []
"""Told of each error as it is made, so also of one that is then suppressed."""


class UserError(Exception):
    """A failure with a stable code for programs and a sentence for people."""

    def __init__(self, code: ErrorCode, why: Wording) -> None:
        self.code, self.why, self.message = code, why, worded(why)
        super().__init__(self.message)
        for observer in observers:
            observer(self)


class RunFailed(UserError):  # noqa: N818
    """A run that failed after it had changed a session's history."""

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        session: str,
        accepted: bool,
        left: int,
        moved: list[str],
    ) -> None:
        super().__init__(code, message)
        self.session = session
        self.accepted = accepted
        """Whether its first prompt is in the log."""
        self.moved = moved
        self.left = left
        """How many prompts of a replay that had begun were not sent."""
