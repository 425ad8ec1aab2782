"""The entry point. Each command imports only what it needs."""

from __future__ import annotations

import argparse
import atexit
import gc
import importlib
import os
import sys
from collections.abc import Coroutine

from dsh_tui import i18n
from dsh_tui.cli import streams
from dsh_tui.cli.commands.table import STORING
from dsh_tui.cli.directory import leave_if_gone
from dsh_tui.cli.parser import parse, wants_json
from dsh_tui.errors import RunFailed, UserError
from dsh_tui.i18n import tr
from dsh_tui.userdata.config import Config, config_path, read_config

# A slip in config.toml must not keep anyone from finding it, or from stopping a run.
_WITHOUT_CONFIG = ("doctor", "stop", "host", "disconnect", "completion", "complete")


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Importing and parsing make many objects and few cycles, so the collector can run seldom.
    gc.set_threshold(100_000)
    # Its last passes, as Python shuts down, would be a tenth of a short command.
    atexit.register(gc.freeze)
    streams.prepare()
    if os.environ.get("DSH_TURNS_DEBUG"):
        from dsh_tui.userdata import debug_log

        debug_log.start()
    try:
        return _flushed(_report(arguments))
    except BrokenPipeError:
        return _flushed(141)
    except KeyboardInterrupt:
        return 130
    except SystemExit as leaving:
        # That is how argparse ends, once it has printed the help or the version.
        leaving.code = leaving.code or _flushed(0)
        raise


def _flushed(status: int) -> int:
    """Return the exit status, given that the output may turn out to be lost."""
    if (failure := streams.flush()) is None:
        return status
    if streams.is_closed_pipe(failure):
        return status or 141
    message = tr(
        "The command ran, but its output could not be written: {why}.", why=failure.strerror
    )
    print(f"dsh-tui: {message}", file=sys.stderr, flush=True)
    return status or 1


def _report(arguments: list[str]) -> int:
    # What programs read does not change with the locale.
    for_people = not wants_json(arguments)
    try:
        i18n.use(i18n.of_locale(os.environ) if for_people else "en")
        config, flaw = Config(path=config_path()), None
        try:
            config = read_config(config_path())
        except UserError as error:
            flaw = error
        if for_people and config.language != "auto":
            i18n.use(config.language)
        options = parse(arguments)
        if flaw and options.command not in _WITHOUT_CONFIG:
            raise flaw
        leave_if_gone(options)
        return _run(options, config)
    except UserError as error:
        from dsh_tui.cli.output import emit, warn

        warn(error.message)
        if not for_people:
            emit(_as_json(error))
        return 2 if error.code == "usage" else 1


def _as_json(error: UserError) -> dict[str, object]:
    report: dict[str, object] = {"error": {"code": error.code, "message": error.message}}
    if isinstance(error, RunFailed):
        report |= {"history_changed": True, "session": error.session, "accepted": error.accepted}
        if error.left:
            report["left"] = error.left
        if error.moved:
            report["moved"] = error.moved
    return report


def _run(options: argparse.Namespace, config: Config) -> int:
    from dsh_tui.actions.home import Home
    from dsh_tui.cli.output import remark
    from dsh_tui.cli.progress import PROGRESS
    from dsh_tui.userdata.places import Places

    home = Home(Places.find(options.home, options.sessions, config.profile), config=config)
    home.announce = remark
    places = home.places
    if places.sessions != places.home / "sessions" and options.command in STORING:
        from dsh_tui.sources import roots

        roots.remember(places)
    # The screen covers what is printed, and so says it again.
    options.notices = []
    if home.projects.cut_short():
        from dsh_tui.actions.files.moving import take_back_unfinished

        options.notices = take_back_unfinished(home)
        for line in options.notices:
            remark(line)
    module, function = options.runs.split(".")
    if module == "screen":
        streams.draw_on_output()
    command = getattr(importlib.import_module(f"dsh_tui.cli.commands.{module}"), function)
    with PROGRESS.showing():
        result = command(home, options)
        if isinstance(result, Coroutine):
            from dsh_tui.cli.watching import run_with_hosts

            run_with_hosts(home, result)
            return 0
    return result or 0
