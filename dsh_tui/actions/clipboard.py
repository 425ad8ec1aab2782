"""Copying through the terminal, and through this machine's clipboard, since some ignore that."""

from __future__ import annotations

import base64
import contextlib
import os
import subprocess
import sys
from collections.abc import Callable

from dsh_tui.i18n import tr

_SURE_BYTES = 70_000
"""Terminals commonly drop an escape sequence of over 100,000 bytes, and base64 adds a third."""
_REMOTE = ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY")
# Each with the encoding that it reads. WSL has the last one too.
_PROGRAMS = (
    (["pbcopy"], "utf-8"),
    (["wl-copy", "--type", "text/plain"], "utf-8"),
    (["xclip", "-selection", "clipboard"], "utf-8"),
    (["clip.exe"], "utf-16-le"),
)


def copy(text: str, write: Callable[[str], object]) -> str:
    """Put text on the clipboard in every way there is, and return what to say."""
    data = text.encode("utf-8", "replace")
    write(f"\x1b]52;c;{base64.b64encode(data).decode()}\a")
    if os.environ.get("TMUX"):
        # By default tmux drops that sequence from a program, but sends its own for a buffer.
        _took(["tmux", "load-buffer", "-w", "-"], data)
    # Over SSH, this machine's clipboard is not the user's.
    local = not any(map(os.environ.get, _REMOTE))
    if local and any(_took(command, text.encode(code, "replace")) for command, code in _PROGRAMS):
        return tr("Copied to the clipboard.")
    # Neither the terminal nor tmux answers.
    if len(data) > _SURE_BYTES:
        return tr(
            "Sent to the clipboard, but many terminals drop text this long. Saving always works."
        )
    return tr("Sent to the clipboard. If your terminal does not take it, save it to a file.")


def _took(command: list[str], data: bytes) -> bool:
    # pbcopy reads in the locale's encoding.
    locale = {"LC_ALL": "en_US.UTF-8"} if sys.platform == "darwin" else {}
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        # xclip and wl-copy leave a process that holds the text. It must outlive the terminal,
        # and would keep a pipe open.
        subprocess.run(
            command,
            input=data,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | locale,
            start_new_session=True,
            timeout=2,
            check=True,
        )
        return True
    return False
