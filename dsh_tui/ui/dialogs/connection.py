"""Connecting the user's own DSH, and disconnecting it."""

from __future__ import annotations

from dsh_tui.actions.connect import connect, disconnect
from dsh_tui.host import install
from dsh_tui.i18n import N_, tr
from dsh_tui.ui.dialogs.base import Confirm
from dsh_tui.ui.dialogs.picker import Item, pick
from dsh_tui.ui.screens.base import MainScreen, topmost
from dsh_tui.ui.widgets.lines import label
from dsh_tui.ui.workers import in_thread


async def connect_now(screen: MainScreen, agent_tool: bool | None = None) -> bool:
    """Return whether a running DSH took the bridge."""
    if agent_tool is None:
        agent_tool = install.status(screen.home.places).agent_tool
    topmost(screen.turns_app).notice.say(tr("Connecting…"))
    done = await connect(screen.home, agent_tool)
    topmost(screen.turns_app).notice.say(done.message)
    return bool(done.pids)


async def manage_connection(screen: MainScreen) -> None:
    app, home = screen.turns_app, screen.home
    now, file = install.status(home.places), install.patch_file(home.places)
    adds = tr(
        "Actions then go through your DSH, also on sessions that it has open, and "
        "rewrites apply to prompts from its web page. It needs no restart.\n\nOne line "
        "is added to {file}.",
        file=file,
    )
    if home.config.record and install.has_sockets():
        records = tr("Its turns are recorded, so that what shell commands change can be moved.")
        adds += f"\n\n{records}"
    if not now.connected:
        hints = {"y": tr("Connect"), "t": tr("With the agent tool"), "n": tr("Not now")}
        offer = N_("{adds}\n\nThe agent tool lets an agent edit another session, if you approve.")
        body = label(tr(offer, adds=adds))
        answer = await app.push_screen_wait(Confirm(tr("Connect your own DSH?"), body, hints))
        if answer:
            await connect_now(screen, agent_tool=answer == "t")
        return
    tool = tr("Take the agent tool away") if now.agent_tool else tr("Add the agent tool")
    age = tr("out of date") if await in_thread(lambda: install.outdated(home.places)) else ""
    removes = tr("Our line is taken out of {file}. Runs go on, in DSH's web page.", file=file)
    items = [
        Item(tr("Renew the bridge"), age, adds),
        Item(tool, "", tr("It lets an agent edit a prompt of another session, if you approve.")),
        Item(tr("Disconnect"), "", removes),
    ]
    match await pick(app, tr("Your own DSH is connected"), items):
        case 0:
            await connect_now(screen, now.agent_tool)
        case 1:
            await connect_now(screen, not now.agent_tool)
        case 2:
            topmost(app).notice.say(tr("Disconnecting…"))
            topmost(app).notice.say((await disconnect(home)).message)
