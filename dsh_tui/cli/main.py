"""The entry point. Each command imports only what it needs."""

from __future__ import annotations

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Coroutine

from dsh_tui import language
from dsh_tui.cli.parser import parse
from dsh_tui.errors import UserError
from dsh_tui.store.config import Config, config_path, read_config

# A slip in config.toml must not keep anyone from finding it, or from stopping a run.
_WITHOUT_CONFIG = ("doctor", "stop", "host", "disconnect", "completion", "complete")


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Importing and parsing make many objects and few cycles, so the collector can run seldom.
    gc.set_threshold(100_000)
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
        # What programs read does not change with the locale.
        for_people = "--json" not in arguments
        language.use(language.of_locale(os.environ) if for_people else "en")
        config, flaw = Config(path=config_path()), None
        try:
            config = read_config(config_path())
        except UserError as error:
            flaw = error
        if for_people and config.language != "auto":
            language.use(config.language)
        options = parse(arguments)
        if flaw and getattr(options, "command", "") not in _WITHOUT_CONFIG:
            raise flaw
        return _run(options, config)
    except UserError as error:
        from dsh_tui.cli.output import emit, remark

        if "--json" in arguments:
            emit({"error": {"code": error.code, "message": error.message}, **error.facts})
        remark(f"dsh-tui: {error.message}")
        return 2 if error.code == "usage" else 1


def _run(options: argparse.Namespace, config: Config) -> int:
    from dsh_tui.actions.workbench import Workbench
    from dsh_tui.cli.output import remark
    from dsh_tui.cli.progress import PROGRESS
    from dsh_tui.store.places import Places

    bench = Workbench(Places.find(options.home, options.sessions, config.profile), config=config)
    bench.announce = remark
    module, function = options.runs.split(".")
    command = getattr(importlib.import_module(f"dsh_tui.cli.{module}"), function)
    with PROGRESS.showing():
        result = command(bench, options)
        if isinstance(result, Coroutine):
            from dsh_tui.cli.watching import run_with_hosts

            run_with_hosts(bench, result)
            return 0
    return result or 0
