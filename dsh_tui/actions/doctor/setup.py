"""Finding what is wrong with the runtime, the bridge and our own files."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from dsh_tui import __version__
from dsh_tui.actions.home import Home
from dsh_tui.checkpoints.git import has_git
from dsh_tui.errors import UserError
from dsh_tui.host import install
from dsh_tui.host.launch import live_sockets
from dsh_tui.host.runtime import runtime_version
from dsh_tui.i18n import tr
from dsh_tui.model.problem import Problem


def surroundings(home: Home) -> dict[str, Any]:
    """Return the home, runtime and bridge in use."""
    places = home.places
    runtime: dict[str, Any] = {"command": None}
    try:
        found = home.hosts.runtime()
        runtime = {"command": found.command, "bundled": found.bundled, "version": None}
        runtime["version"] = runtime_version(found, places.home, home.environ)
    except UserError as error:
        runtime["error"] = error.message
    connected = install.status(places)
    bridge = {
        "path": str(install.SOURCE),
        "version": __version__,
        "sockets": [str(path) for path in live_sockets(places)],
        "connected": connected.connected,
        "agent_tool": connected.agent_tool,
    }
    return {
        "home": str(places.home),
        "sessions": str(places.sessions),
        "config": str(home.config.path),
        "runtime": runtime,
        "bridge": bridge,
        "checkpoints": {
            "recording": home.config.record and has_git(home.environ),
            "projects": [
                {"project": str(store.project), "bytes": store.size()}
                for store in home.projects.all()
            ],
        },
    }


def setup_problems(home: Home) -> Iterator[Problem]:
    """Yield what is wrong with the bridge, and with the files that it reads."""

    async def ask_hosts() -> list[str]:
        with contextlib.closing(home.hosts):
            await home.hosts.discover()
            try:
                home.hosts.require_answers()
            except UserError as error:
                return [error.message]
            return home.hosts.warnings()

    places, patch = home.places, str(install.patch_file(home.places))
    for store in reversed(home.stores):
        yield from store.problems()
    if install.outdated(places):
        message = tr(
            "The bridge in your DSH is missing or out of date. `dsh-tui connect` renews it."
        )
        yield Problem(None, "old-bridge", message, "none", patch)
    for warning in asyncio.run(ask_hosts()):
        yield Problem(None, "bridge-fault", warning, "none", patch)
