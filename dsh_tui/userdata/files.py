"""The one way to write a file of ours: privately, whole or not at all."""

from __future__ import annotations

import contextlib
import os
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dsh_tui import codec
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr

if TYPE_CHECKING:
    from filelock import BaseFileLock


LOCK_SECONDS = 3
LONG_LOCK_SECONDS = 30


def absolute(text: str) -> Path:
    """Return the path that someone wrote. Unlike pathlib's, these never raise."""
    return Path(os.path.realpath(os.path.expanduser(text.strip())))  # noqa: PTH111


def private_directory(path: Path) -> None:
    """Make a directory, and any missing above it, that only its owner can enter."""
    if not path.is_dir():
        private_directory(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure to write as one sentence."""
    try:
        yield
    except OSError as error:
        raise UserError(
            "write-failed", tr("Cannot write {path}: {why}.", path=path, why=error.strerror)
        ) from error


def write(path: Path, value: object) -> None:
    write_bytes(path, codec.encode(value))


def write_bytes(path: Path, data: bytes, mode: int = 0o600) -> None:
    with writing(path):
        private_directory(path.parent)
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, suffix=".tmp")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            Path(temporary).chmod(mode)
            Path(temporary).replace(path)
        finally:
            Path(temporary).unlink(missing_ok=True)


def _take(lock: BaseFileLock, path: Path, seconds: float) -> bool:
    with writing(path):
        private_directory(path.parent)
        with contextlib.suppress(TimeoutError):
            lock.acquire(timeout=seconds)
    return lock.is_locked


def _not_free(path: Path, seconds: float) -> UserError:
    message = tr(
        "Another dsh-tui has held {path} for {seconds:g} seconds. Try again; if that one is "
        "suspended, resume it or end it.",
        path=path,
        seconds=seconds,
    )
    return UserError("locked", message)


@contextlib.contextmanager
def locked(path: Path, seconds: float = LOCK_SECONDS) -> Iterator[None]:
    """Hold off other dsh-tui processes, or fail if one of them holds us off for that long."""
    from filelock import FileLock

    lock = FileLock(path, mode=0o600)
    if not _take(lock, path, seconds):
        raise _not_free(path, seconds)
    try:
        yield
    finally:
        lock.release()


@contextlib.asynccontextmanager
async def locked_async(path: Path, seconds: float = LONG_LOCK_SECONDS) -> AsyncIterator[None]:
    """Like `locked`, for a lock that is held while DSH works. It holds off our other tasks too."""
    import asyncio

    from filelock import FileLock

    # No thread takes or frees the lock, so cancelling cannot leave it taken.
    lock, deadline = FileLock(path, mode=0o600), time.monotonic() + seconds
    while not _take(lock, path, 0):
        if time.monotonic() > deadline:
            raise _not_free(path, seconds)
        await asyncio.sleep(0.02)
    try:
        yield
    finally:
        lock.release()
