"""Opening the screen."""

from __future__ import annotations

import gc
import sys
from argparse import Namespace
from pathlib import Path

from dsh_tui.actions.listing import list_ahead
from dsh_tui.actions.workbench import Workbench
from dsh_tui.cli.progress import PROGRESS
from dsh_tui.errors import UserError
from dsh_tui.language import tr


def _require_terminal(options: Namespace) -> None:
    if options.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        message = tr(
            "The screen needs a terminal. For scripts there are commands: `dsh-tui --help`."
        )
        raise UserError("no-terminal", message)


def screen(bench: Workbench, options: Namespace) -> int:
    family = bench.family(options.session) if options.session else None
    _require_terminal(options)
    PROGRESS.end()
    # The screen turns it on again after its first frame.
    gc.disable()
    if family:
        family.read_ahead()
    listed = None if family else list_ahead(bench, str(Path.cwd()))
    from dsh_tui.ui.app import run_screen

    return run_screen(bench, family, listed)


def demo(bench: Workbench, options: Namespace) -> int:
    _require_terminal(options)
    PROGRESS.end()
    from dsh_tui.demo.run import run_demo

    return run_demo(bench.config)
