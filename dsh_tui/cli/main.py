"""The entry point. Each command imports only what it needs."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from typing import TYPE_CHECKING

from dsh_tui.cli.parser import parse
from dsh_tui.errors import UserError

if TYPE_CHECKING:
    from dsh_tui.actions.workbench import Workbench


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Importing and parsing make many objects and few cycles, so the collector can run seldom.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _report(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python would flush once more on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return status


def _report(arguments: list[str]) -> int:
    try:
        return _run(parse(arguments))
    except UserError as error:
        from dsh_tui.cli.output import emit, remark

        if "--json" in arguments:
            emit({"error": {"code": error.code, "message": error.message}, **error.facts})
        remark(f"dsh-tui: {error.message}")
        return 2 if error.code == "usage" else 1


def _run(options: argparse.Namespace) -> int:
    from dsh_tui.actions.workbench import Workbench
    from dsh_tui.cli import direct
    from dsh_tui.store.places import Places

    bench = Workbench(Places.find(options.home, options.sessions))
    if options.command in ("screen", "demo"):
        return _open_screen(bench, options)
    if options.command == "doctor":
        from dsh_tui.cli.doctor import doctor

        return doctor(bench, options)
    if options.command in direct.COMMANDS:
        direct.COMMANDS[options.command](bench, options)
    else:
        from dsh_tui.cli import running

        running.run(bench, options)
    return 0


def _open_screen(bench: Workbench, options: argparse.Namespace) -> int:
    family = bench.family(options.session) if getattr(options, "session", None) else None
    if options.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        message = "The screen needs a terminal. For scripts there are commands: `dsh-tui --help`."
        raise UserError("no-terminal", message)
    if options.command == "demo":
        from dsh_tui.demo.run import run_demo

        return run_demo()
    from dsh_tui.ui.app import run_screen

    return run_screen(bench, family)
