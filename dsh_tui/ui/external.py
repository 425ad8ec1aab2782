"""Handing text to the user's own editor or pager."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import aiofiles
import aiofiles.tempfile
from textual.app import App, SuspendNotSupported

from dsh_tui.errors import UserError
from dsh_tui.language import tr
from dsh_tui.text import shown


async def edit_outside(app: App[None], text: str) -> str:
    """Return the text as the editor left it, or unchanged if the editor gave up."""
    command = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    if not command:
        raise UserError("no-editor", tr("Set $VISUAL or $EDITOR to edit there."))
    try:
        async with aiofiles.tempfile.TemporaryDirectory(prefix="dsh-turns-") as directory:
            path = Path(directory, "draft.md")
            async with aiofiles.open(path, "w", encoding="utf-8") as file:
                await file.write(text)
            if not _run(app, [*shlex.split(command), str(path)]):
                return text
            async with aiofiles.open(path, encoding="utf-8-sig", errors="replace") as file:
                return (await file.read()).removesuffix("\n")
    except (OSError, ValueError, SuspendNotSupported) as error:
        raise UserError(
            "no-editor", tr("Cannot edit with {command}: {error}", command=command, error=error)
        ) from error


def page_outside(app: App[None], text: str) -> None:
    command = os.environ.get("PAGER", "").strip() or shutil.which("less") or "more"
    try:
        _run(app, shlex.split(command), f"{shown(text)}\n".encode())
    except (OSError, ValueError, SuspendNotSupported) as error:
        raise UserError(
            "no-pager", tr("Cannot page with {command}: {error}", command=command, error=error)
        ) from error


def _run(app: App[None], command: list[str], data: bytes | None = None) -> bool:
    with app.suspend():
        # An error that left this block would leave the screen suspended.
        # Ctrl+C is the other program's. A handler, unlike SIG_IGN, is not passed on to it.
        before = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            return subprocess.run(command, input=data, check=False).returncode == 0
        except OSError as error:
            failure = error
        finally:
            signal.signal(signal.SIGINT, before)
    raise failure
