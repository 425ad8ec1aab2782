"""The one way to write a file of ours: privately, whole or not at all."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import IO

from dsh_tui import codec
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr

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
        message = tr("Cannot write {path}: {why}.", path=path, why=error.strerror)
        raise UserError("write-failed", message) from error


def write(path: Path, value: object) -> None:
    write_bytes(path, codec.encode(value))


@contextlib.contextmanager
def replacing(path: Path, prefix: str = "tmp", mode: int = 0o600) -> Iterator[IO[bytes]]:
    """Give a new file, which takes the path's place if the block ends well."""
    private_directory(path.parent)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=prefix, suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        Path(temporary).chmod(mode)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes, mode: int = 0o600) -> None:
    with writing(path), replacing(path, mode=mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def remove(path: Path) -> None:
    """Remove a file or a directory, as far as that can be done."""
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):
        path.unlink()


def _take(path: Path, seconds: float) -> contextlib.AbstractContextManager[object] | None:
    """Return what lets go of the lock, or None if another has it."""
    from filelock import FileLock

    with writing(path):
        private_directory(path.parent)
        with contextlib.suppress(TimeoutError):
            return FileLock(path, mode=0o600).acquire(timeout=seconds)
    return None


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
    if not (held := _take(path, seconds)):
        raise _not_free(path, seconds)
    with held:
        yield


@contextlib.asynccontextmanager
async def locked_async(path: Path, seconds: float = LONG_LOCK_SECONDS) -> AsyncIterator[None]:
    """Like `locked`, for a lock that is held while DSH works. It holds off our other tasks too."""
    import asyncio

    # No thread takes or frees the lock, so cancelling cannot leave it taken.
    deadline = time.monotonic() + seconds
    while not (held := _take(path, 0)):
        if time.monotonic() > deadline:
            raise _not_free(path, seconds)
        await asyncio.sleep(0.02)
    with held:
        yield
