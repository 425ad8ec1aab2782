"""A JSON file of ours, which says what version of its format it has."""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import asdict

from dsh_tui import codec
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.userdata import files

T = TypeVar("T", bound=Struct)


class _Versioned(Struct):
    version: int


class JsonFile(Generic[T]):
    """The file has the fields of `kind`, and `version` beside them."""

    def __init__(self, path: Path, kind: type[T], version: int = 1) -> None:
        self.path, self._kind, self._version = path, kind, version

    def read(self) -> T | None:
        """Return None if there is no file. One that is not understood is an error."""
        try:
            data = self.path.read_bytes()
            found = codec.decode(data, _Versioned).version
            if found != self._version:
                message = tr(
                    "{path} has format {found}, from a newer dsh-tui. Upgrade to open it.",
                    path=self.path,
                    found=found,
                )
                raise UserError("bad-store", message)
            return codec.decode(data, self._kind)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError) as error:
            message = tr(
                "Cannot read {path} ({error}). Mend it or move it away.",
                path=self.path,
                error=error,
            )
            raise UserError("bad-store", message) from error

    def write(self, value: T) -> None:
        files.write(self.path, {"version": self._version, **asdict(value)})

    def locked(self) -> AbstractContextManager[None]:
        """Hold off other processes between a read and a write."""
        return files.locked(self.path.with_suffix(".lock"))
