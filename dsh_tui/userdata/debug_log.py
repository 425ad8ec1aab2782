"""A record of failures that a user can attach to a report.

It says what failed and where in the program. It never holds an error's message, since any
message may quote a prompt, a reply or a key.
"""

from __future__ import annotations

import logging
import os
import platform
import sys
import threading
import traceback
from collections.abc import Iterable
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

import platformdirs

from dsh_tui import __version__, errors
from dsh_tui.userdata.config import NAME
from dsh_tui.userdata.files import private_directory

MAX_BYTES = 512 << 10
_CALLERS = 8
_MAX_FRAMES = 100

Frame = tuple[str, int | None, str]
"""A file, a line and a function."""

_LOG = logging.getLogger("dsh_tui")
_LOG.addHandler(logging.NullHandler())


class _PrivateFile(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        path = Path(self.baseFilename)
        private_directory(path.parent)
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        return os.fdopen(descriptor, "a", encoding="utf-8", errors="backslashreplace")

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """A log that cannot be written must not spoil the screen, or a command's output."""


def start() -> None:
    """Record each `UserError` and each crash from now on. The file is made with the first."""
    path = platformdirs.user_state_path(NAME) / "debug.log"
    file = _PrivateFile(path, maxBytes=MAX_BYTES, backupCount=1, delay=True)
    versions = f"dsh-tui={__version__} python={platform.python_version()} os={sys.platform}"
    file.setFormatter(logging.Formatter(f"%(asctime)s {versions} pid=%(process)d %(message)s"))
    _LOG.addHandler(file)
    errors.observers.append(_made)
    print_crash, print_thread_crash = sys.excepthook, threading.excepthook

    def in_main(kind: type[BaseException], error: BaseException, at: TracebackType | None) -> None:
        crashed(error)
        print_crash(kind, error, at)

    def in_thread(crash: threading.ExceptHookArgs) -> None:
        crashed(crash.exc_value)
        print_thread_crash(crash)

    def in_task(record: logging.LogRecord) -> bool:
        if record.exc_info:
            crashed(record.exc_info[1])
        return True

    sys.excepthook, threading.excepthook = in_main, in_thread
    logging.getLogger("asyncio").addFilter(in_task)


def crashed(error: BaseException | None) -> None:
    """Record an exception's traceback, and then those of what led to it."""
    seen: list[BaseException] = []
    while error is not None and error not in seen:
        frames = traceback.extract_tb(error.__traceback__)
        heading = "cause" if seen else "crash"
        write(f"{heading}={_kind(error)}", [(f.filename, f.lineno, f.name) for f in frames])
        seen.append(error)
        error = error.__cause__ or error.__context__


def write(heading: str, frames: Iterable[Frame]) -> None:
    """Add an entry. Its frames come outermost first, as in a traceback."""
    lines = [f"  {file}:{line} {function}" for file, line, function in frames]
    _LOG.error("\n".join([heading, *lines[-_MAX_FRAMES:]]))


def _made(error: errors.UserError) -> None:
    heading = f"error={error.code}"
    if cause := sys.exc_info()[1]:
        heading += f" during={_kind(cause)}"
    # The last two frames are this function and the error's constructor.
    frames = traceback.extract_stack(limit=_CALLERS + 2)[:-2]
    write(heading, [(f.filename, f.lineno, f.name) for f in frames])


def _kind(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, OSError) and isinstance(error.errno, int):
        return f"{name}({error.errno})"
    return name
