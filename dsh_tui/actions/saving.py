"""Putting an excerpt or a document into a new file, or onto the clipboard."""

from __future__ import annotations

import base64
import contextlib
import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.userdata import files
from dsh_tui.views.excerpts import Excerpt

_SURE_BYTES = 70_000
"""Terminals commonly drop an escape sequence of over 100,000 bytes, and base64 adds a third."""


def content_of(home: Home, excerpt: Excerpt) -> bytes:
    if excerpt.attachment is None:
        return excerpt.text.encode("utf-8", "replace")
    name = str((excerpt.attachment.attachment or {}).get("attachmentId"))
    if found := re.fullmatch("sha256:([0-9a-f]{64})", name):
        store = "objects" if excerpt.attachment.type == "image" else "file-objects"
        with contextlib.suppress(OSError):
            place = home.places.home / "attachments/v1" / store / found[1][:2] / found[1]
            return place.read_bytes()
    raise UserError(
        "not-found",
        tr("DSH no longer has the attachment {file_name}.", file_name=excerpt.file_name),
    )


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


def copy(text: str, write: Callable[[str], object]) -> str:
    """Ask the terminal, and tmux, to take some text. Neither answers, so return what to say."""
    data = text.encode("utf-8", "replace")
    write(f"\x1b]52;c;{base64.b64encode(data).decode()}\a")
    if os.environ.get("TMUX"):
        # By default tmux drops that sequence from a program, but sends its own for a buffer.
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            command = ["tmux", "load-buffer", "-w", "-"]
            subprocess.run(command, input=data, capture_output=True, timeout=2, check=False)
    if len(data) > _SURE_BYTES:
        return tr(
            "Sent to the clipboard, but many terminals drop text this long. Saving always works."
        )
    return tr("Sent to the clipboard. If your terminal does not take it, save it to a file.")
