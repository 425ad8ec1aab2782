"""The standard streams, which may be closed, full, or in one of Windows' code pages."""

from __future__ import annotations

import errno
import io
import os
import sys
from typing import Any, TextIO

# Opened the wrong way round, input and output fail when they are used, as closed ones would.
_STAND_INS = (
    ("stdin", "r", os.O_WRONLY),
    ("stdout", "w", os.O_RDONLY),
    ("stderr", "w", os.O_WRONLY),
)


def is_closed_pipe(error: OSError) -> bool:
    return error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL)


class _Outlet(io.FileIO):
    """Keeps its first failure and drops all after it, so that no action is left half done."""

    failure: OSError | None = None

    def write(self, data: Any, /) -> int:
        try:
            while self.failure is None:
                if (written := super().write(data)) is not None:
                    return written
                # Whoever shares the pipe has made it non-blocking, and it is full.
                import select

                select.select([], [self], [])
        except OSError as error:
            self.failure = error
            if self.fileno() == 1 and is_closed_pipe(error):
                raise BrokenPipeError from error
        return len(data)


def _guarded(stream: TextIO, original: object) -> TextIO:
    windows = sys.platform == "win32"
    if stream is not original or (windows and stream.isatty()):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        return stream
    return io.TextIOWrapper(
        io.BufferedWriter(_Outlet(stream.fileno(), "w", closefd=False)),
        "utf-8" if windows else stream.encoding,
        "backslashreplace",
        line_buffering=bool(stream.line_buffering),
    )


def prepare() -> None:
    for name, mode, flags in _STAND_INS:
        if getattr(sys, name) is None:
            # This takes the free number, which a log or a socket would otherwise get.
            stream = os.fdopen(os.open(os.devnull, flags), mode, encoding="utf-8")
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)
    sys.stdout = _guarded(sys.stdout, sys.__stdout__)
    sys.stderr = _guarded(sys.stderr, sys.__stderr__)


def draw_on_output() -> None:
    """Textual draws on standard error, which may be closed or go into a file."""
    if sys.stdout.isatty() and not sys.stderr.isatty():
        vars(sys)["__stderr__"] = sys.__stdout__


def flush() -> OSError | None:
    """Write out what has been printed, and return why any of it was lost."""
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        sys.stdout.flush()
    outlet = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return outlet.failure if isinstance(outlet, _Outlet) else None
