"""Finding what is wrong with the runtime, the bridge and our own files."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from dsh_tui import __version__
from dsh_tui.actions.problem import Problem
from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.host import connection
from dsh_tui.host.launch import live_sockets
from dsh_tui.host.runtime import runtime_version
from dsh_tui.language import tr


def surroundings(bench: Workbench) -> dict[str, Any]:
    """Return the home, runtime and bridge in use."""
    places = bench.places
    runtime: dict[str, Any] = {"command": None}
    try:
        found = bench.hosts.runtime()
        runtime = {"command": found.command, "bundled": found.bundled, "version": None}
        runtime["version"] = runtime_version(found, places.home, bench.environ)
    except UserError as error:
        runtime["error"] = error.message
    connected = connection.status(places)
    bridge = {
        "path": str(connection.SOURCE),
        "version": __version__,
        "sockets": [str(path) for path in live_sockets(places)],
        "connected": connected.connected,
        "agent_tool": connected.agent_tool,
    }
    return {
        "home": str(places.home),
        "sessions": str(places.sessions),
        "config": str(bench.config.path),
        "runtime": runtime,
        "bridge": bridge,
    }


def setup_problems(bench: Workbench) -> Iterator[Problem]:
    """Yield what is wrong with the bridge, and with the files that it reads."""

    async def ask_hosts() -> list[str]:
        with contextlib.closing(bench.hosts):
            await bench.hosts.discover()
            return bench.hosts.warnings()

    places, patch = bench.places, str(connection.patch_file(bench.places))
    for read in (lambda: bench.settings.rewrites, bench.hidden.all, bench.labels.all):
        try:
            read()
        except UserError as error:
            yield Problem(None, error.code, error.message, "none", str(places.ours))
    if caveat := bench.rewrites.caveat():
        yield Problem(None, "bad-store", caveat, "none", str(places.edits))
    if connection.outdated(places):
        message = tr(
            "The bridge in your DSH is missing or out of date. `dsh-tui connect` renews it."
        )
        yield Problem(None, "old-bridge", message, "none", patch)
    for warning in asyncio.run(ask_hosts()):
        yield Problem(None, "bridge-fault", warning, "none", patch)
