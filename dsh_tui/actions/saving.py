"""Putting an excerpt or a document into a new file."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.userdata import files
from dsh_tui.views.excerpts import Excerpt


def content_of(home: Home, excerpt: Excerpt) -> bytes:
    if excerpt.attachment is None:
        return excerpt.text.encode("utf-8", "replace")
    name = str((excerpt.attachment.attachment or {}).get("attachmentId"))
    if found := re.fullmatch("sha256:([0-9a-f]{64})", name):
        store = "objects" if excerpt.attachment.type == "image" else "file-objects"
        with contextlib.suppress(OSError):
            place = home.places.home / "attachments/v1" / store / found[1][:2] / found[1]
            return place.read_bytes()
    message = tr("DSH no longer has the attachment {file_name}.", file_name=excerpt.file_name)
    raise UserError("not-found", message)


def save(name: str, data: bytes) -> Path:
    """Write a file that does not exist yet, and leave none if that fails."""
    if not name.strip():
        raise UserError("write-failed", tr("The file's name is blank."))
    # The current directory may have been deleted under an open screen.
    with files.writing(Path(name)):
        path = files.absolute(name)
    with files.writing(path):
        file = path.open("xb")
        try:
            with file:
                file.write(data)
        except BaseException:
            path.unlink()
            raise
    return path
