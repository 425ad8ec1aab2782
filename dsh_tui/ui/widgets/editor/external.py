"""Handing text to the user's own editor or pager."""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import AsyncIterator
from functools import partial
from typing import NamedTuple

from textual.app import App, SuspendNotSupported

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.text import escape_controls
from dsh_tui.ui.workers import in_thread
from dsh_tui.userdata import editor_files
from dsh_tui.userdata.drafts import Draft, Drafts


class Edited(NamedTuple):
    text: str | None
    """None if the editor saved nothing new."""
    source: str
    """The id of the draft that the file was made from."""
    remark: str


@contextlib.asynccontextmanager
async def edit_outside(app: App[None], drafts: Drafts, draft: Draft) -> AsyncIterator[Edited]:
    """Give what the editor saved, however it ended. Its file stays until the block has kept that.

    A file that could not be read before is opened in place of the draft.
    """
    command = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    if not command:
        raise UserError("no-editor", tr("Set $VISUAL or $EDITOR to edit there."))
    left = await in_thread(partial(drafts.unreadable, draft.target))
    create = partial(editor_files.create, drafts.directory, draft)
    file = left[0] if left else await in_thread(create)
    try:
        status = _run(app, [*_words(command), str(file.path)])
    except (OSError, ValueError, SuspendNotSupported) as error:
        if not left:
            await in_thread(partial(file.remove, for_good=True))
        message = tr("Cannot edit with {command}: {error}", command=command, error=error)
        raise UserError("no-editor", message) from error
    saved, remark = await in_thread(file.read), ""
    if status:
        remark = tr("Your editor ended with status {status}.", status=status)
        remark += " " + tr("What it saved is here, and ^z undoes that.") if saved else ""
    yield Edited(saved.text if saved else None, file.source.id, remark)
    # An editor with a window of its own may return at once, and save later.
    await in_thread(partial(file.remove, for_good=saved is not None))


def page_outside(app: App[None], text: str) -> None:
    command = os.environ.get("PAGER", "").strip() or shutil.which("less") or "more"
    try:
        _run(app, _words(command), f"{escape_controls(text)}\n".encode())
    except (OSError, ValueError, SuspendNotSupported) as error:
        message = tr("Cannot page with {command}: {error}", command=command, error=error)
        raise UserError("no-pager", message) from error


def _words(command: str) -> list[str]:
    """On Windows a backslash is part of a path."""
    return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)


def _run(app: App[None], command: list[str], data: bytes | None = None) -> int:
    with app.suspend():
        # An error that left this block would leave the screen suspended.
        # Ctrl+C is the other program's. A handler, unlike SIG_IGN, is not passed on to it.
        before = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            return subprocess.run(command, input=data, check=False).returncode
        except OSError as error:
            failure = error
        finally:
            signal.signal(signal.SIGINT, before)
    raise failure
