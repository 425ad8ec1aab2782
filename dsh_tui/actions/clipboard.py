"""Copying through this machine's own clipboard too, since some terminals ignore the request."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable

from dsh_tui.actions import saving
from dsh_tui.i18n import tr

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
    unsure = saving.copy(text, write)
    # Over SSH, this machine's clipboard is not the user's.
    local = not any(map(os.environ.get, _REMOTE))
    if local and any(_took(command, text.encode(code, "replace")) for command, code in _PROGRAMS):
        return tr("Copied to the clipboard.")
    return unsure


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
