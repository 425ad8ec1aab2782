"""Opening the screen."""

from __future__ import annotations

import gc
import sys
from argparse import Namespace
from pathlib import Path

from dsh_tui.actions.home import Home
from dsh_tui.actions.listing import list_ahead
from dsh_tui.cli.progress import PROGRESS
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr


def _require_terminal(options: Namespace) -> None:
    if options.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        message = tr(
            "The screen needs a terminal. For scripts there are commands: `dsh-tui --help`."
        )
        raise UserError("no-terminal", message)


def screen(home: Home, options: Namespace) -> int:
    conversation = home.conversation(options.session) if options.session else None
    _require_terminal(options)
    PROGRESS.end()
    # The screen turns it on again after its first frame.
    gc.disable()
    if conversation:
        conversation.reader(conversation.named).read_ahead()
    listed = None if conversation else list_ahead(home, str(Path.cwd()))
    from dsh_tui.ui.app import run_screen

    return run_screen(home, conversation, listed)


def demo(home: Home, options: Namespace) -> int:
    _require_terminal(options)
    PROGRESS.end()
    from dsh_tui.demo.run import run_demo

    return run_demo(home.config)
