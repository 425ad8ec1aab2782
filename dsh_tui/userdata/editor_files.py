"""The files in which drafts are edited in the user's own editor."""

from __future__ import annotations

import contextlib
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.text import normalize_input
from dsh_tui.userdata import files
from dsh_tui.userdata.draft import Draft
from dsh_tui.userdata.jsonfile import JsonFile
from dsh_tui.userdata.places import digest

_KEEP_SECONDS = 30 * 86_400


class _About(Struct):
    draft: Draft
    """Without its text."""
    digest: str


def _about(path: Path) -> JsonFile[_About]:
    return JsonFile(path.with_suffix(".about"), _About)


class OutsideFile(NamedTuple):
    """It is read anew each time, so what the editor has saved needs no process of ours to last."""

    path: Path
    source: Draft
    """The draft that the file was made from, without its text."""
    digest: str

    def read(self) -> Draft | None:
        """Return what the editor has saved, or None if that is nothing new."""
        try:
            saved = self.path.stat().st_mtime_ns // 1000
            text = normalize_input(self.path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            return None
        except UnicodeDecodeError as error:
            message = tr(
                "Your editor's file is not UTF-8, so its text was not taken. Save it as UTF-8, "
                "or delete it: {path}",
                path=self.path,
            )
            raise UserError("bad-text", message) from error
        except OSError as error:
            message = tr("Cannot read {path}: {why}.", path=self.path, why=error.strerror)
            raise UserError("bad-text", message) from error
        if (now := digest(text)) == self.digest:
            return None
        # Each text has an id of its own, so that sending one removes none that was saved later.
        return replace(self.source, id=f"{self.path.stem}-{now}", text=text, time=saved, sent_as="")

    def remove(self, for_good: bool = False) -> None:
        """Unless `for_good`, the file is a draft again should an editor save it once more."""
        with files.writing(self.path):
            self.path.unlink(missing_ok=True)
            if for_good:
                _about(self.path).path.unlink(missing_ok=True)


def create(directory: Path, draft: Draft) -> OutsideFile:
    _sweep(directory)
    path = directory / f"draft-{uuid.uuid4().hex[:8]}.md"
    about = _About(replace(draft, text=""), digest(normalize_input(draft.text)))
    _about(path).write(about)
    files.write_bytes(path, draft.text.encode("utf-8", "replace"))
    return OutsideFile(path, about.draft, about.digest)


def listed(directory: Path) -> Iterator[OutsideFile]:
    for path in directory.glob("draft-*.md"):
        with contextlib.suppress(UserError):
            if about := _about(path).read():
                yield OutsideFile(path, about.draft, about.digest)


def _sweep(directory: Path) -> None:
    """Remove what is old and holds no text of its own."""
    for path in directory.glob("draft-*.about"):
        with contextlib.suppress(UserError, OSError):
            about = _about(path).read()
            if about and path.stat().st_mtime < time.time() - _KEEP_SECONDS:
                file = OutsideFile(path.with_suffix(".md"), about.draft, about.digest)
                if not file.read():
                    file.remove(for_good=True)
