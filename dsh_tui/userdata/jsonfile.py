"""A JSON file of ours, which says what version of its format it has."""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import asdict

from dsh_tui.userdata import files

T = TypeVar("T", bound=Struct)


class JsonFile(Generic[T]):
    """The file has the fields of `kind`, and `version` beside them."""

    def __init__(self, path: Path, kind: type[T], version: int = 1) -> None:
        self.path, self._kind, self._version = path, kind, version

    def read(self) -> T | None:
        """Return None if there is no file. One that is not understood is an error."""
        return files.read(self.path, self._kind, self._version)

    def write(self, value: T) -> None:
        files.write(self.path, {"version": self._version, **asdict(value)})

    def locked(self) -> AbstractContextManager[None]:
        """Hold off other processes between a read and a write."""
        return files.locked(self.path.with_suffix(".lock"))
