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
from dsh_tui.i18n import N_, tr
from dsh_tui.text import count, escape_controls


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
    from dsh_tui.ui.app import TurnsApp

    app = TurnsApp(home, conversation, listed=listed)
    try:
        status = app.run_at_terminal(on_hangup=app.save_drafts)
    finally:
        for draft in home.drafts.unsaved.values():
            print(tr("This draft could not be saved:"), escape_controls(draft.text), sep="\n\n")
    if app.left_running:
        going = N_("Still going: {runs}. Watch with `dsh-tui`, or end with `dsh-tui host stop`.")
        print(tr(going, runs=count(app.left_running, "run")))
    return status


def demo(home: Home, options: Namespace) -> int:
    _require_terminal(options)
    PROGRESS.end()
    from dsh_tui.demo.run import run_demo

    return run_demo(home.config)
