"""Putting the bridge into the user's own DSH, and taking it out."""

from __future__ import annotations

import asyncio
import time
from typing import NamedTuple

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.host import install
from dsh_tui.host.client import Host
from dsh_tui.i18n import tr

_LOAD_SECONDS = 6
"""A running DSH takes about two seconds to notice its patch file."""


class Outcome(NamedTuple):
    pids: list[int]
    """The user's hosts that have the bridge now."""
    message: str


async def _theirs(home: Home) -> list[Host]:
    return [host for host in await home.hosts.discover() if not host.about.private]


async def _connect_rewrites(home: Home, agent_tool: bool) -> Outcome:
    if agent_tool:
        raise UserError("no-runtime", tr("The tool for agents needs Linux or macOS."))
    await asyncio.to_thread(install.install, home.places, agent_tool=False)
    message = tr(
        "Connected. Your DSH sends your rewrites. Running a prompt from dsh-tui needs Linux or "
        "macOS."
    )
    return Outcome([], message)


async def connect(home: Home, agent_tool: bool) -> Outcome:
    places = home.places
    if not places.home.is_dir():
        message = tr("There is no DSH home at {home}. Pass --home.", home=places.home)
        raise UserError("not-found", message)
    if not install.has_sockets():
        return await _connect_rewrites(home, agent_tool)
    before, old = install.status(places), await _theirs(home)
    await asyncio.to_thread(install.install, places, agent_tool)
    leaving = old if install.status(places) != before else []
    deadline = time.monotonic() + _LOAD_SECONDS
    while not (hosts := [host for host in await _theirs(home) if host not in leaving]):
        if time.monotonic() > deadline:
            message = tr("Connected. No running DSH took the bridge; it will when it starts.")
            return Outcome([], message)
        await asyncio.sleep(0.1)
    done = tr("Connected. Actions now go through your DSH, and rewrites apply on its web page too.")
    notes = [done]
    if agent_tool:
        notes.append(tr("DSH also has /message-edit and the tool edit_sent_message."))
    return Outcome([host.about.pid for host in hosts], " ".join([*notes, *home.hosts.warnings()]))


async def disconnect(home: Home) -> Outcome:
    was, hosts = install.status(home.places), await _theirs(home)
    if home.places.home.is_dir():
        await asyncio.to_thread(install.uninstall, home.places)
    if hosts:
        gone = [asyncio.ensure_future(host.closed()) for host in hosts]
        await asyncio.wait(gone, timeout=_LOAD_SECONDS)
    if pids := [host.about.pid for host in hosts if host.alive]:
        return Outcome(pids, tr("Disconnected, but the DSH that is running has kept the bridge."))
    done = tr("Disconnected. DSH's web page sends the original replies again.")
    return Outcome([], done if was.connected or hosts else tr("The bridge was not in your DSH."))
