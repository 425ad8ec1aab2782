"""Opening the screen."""

from __future__ import annotations

import sys
from argparse import Namespace

from dsh_tui.actions.workbench import Workbench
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
    if family:
        family.read_ahead()
    from dsh_tui.ui.app import run_screen

    return run_screen(bench, family)


def demo(bench: Workbench, options: Namespace) -> int:
    _require_terminal(options)
    from dsh_tui.demo.run import run_demo

    return run_demo(bench.config)
