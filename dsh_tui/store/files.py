"""The one way to write a file of ours: privately, whole or not at all."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from dsh_tui import codec
from dsh_tui.errors import UserError
from dsh_tui.language import tr

T = TypeVar("T")


class _Versioned(Struct):
    version: int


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


def read(path: Path, kind: type[T], version: int) -> T | None:
    """Return a file of ours, or None if there is none. One that is not understood is an error."""
    try:
        data = path.read_bytes()
        found = codec.decode(data, _Versioned).version
        if found != version:
            message = tr(
                "{path} has format {found}, from a newer dsh-tui. Upgrade to open it.",
                path=path,
                found=found,
            )
            raise UserError("bad-store", message)
        return codec.decode(data, kind)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError) as error:
        message = tr(
            "Cannot read {path} ({error}). Mend it or move it away.", path=path, error=error
        )
        raise UserError("bad-store", message) from error


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold off other dsh-tui processes."""
    from filelock import FileLock

    lock = FileLock(path, mode=0o600)
    with writing(path):
        private_directory(path.parent)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextlib.asynccontextmanager
async def locked_async(path: Path) -> AsyncIterator[None]:
    """Hold off other dsh-tui processes, and other tasks of this one."""
    from filelock import AsyncFileLock

    lock = AsyncFileLock(path, mode=0o600)
    with writing(path):
        private_directory(path.parent)
        await lock.acquire()
    try:
        yield
    finally:
        await lock.release()
