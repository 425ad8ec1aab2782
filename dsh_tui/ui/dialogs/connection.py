"""Connecting the user's own DSH, and disconnecting it."""

from __future__ import annotations

from textual.app import App

from dsh_tui.actions.connect import connect, disconnect
from dsh_tui.actions.home import Home
from dsh_tui.host import install
from dsh_tui.i18n import tr
from dsh_tui.ui.dialogs.base import Confirm
from dsh_tui.ui.dialogs.picker import Item, pick
from dsh_tui.ui.screens.base import topmost
from dsh_tui.ui.widgets.lines import label


async def connect_now(app: App[None], home: Home, agent_tool: bool | None = None) -> bool:
    """Return whether a running DSH took the bridge."""
    if agent_tool is None:
        agent_tool = install.status(home.places).agent_tool
    topmost(app).notice.say(tr("Connecting…"))
    done = await connect(home, agent_tool)
    topmost(app).notice.say(done.message)
    return bool(done.pids)


async def manage_connection(app: App[None], home: Home) -> None:
    now, file = install.status(home.places), install.patch_file(home.places)
    adds = tr(
        "Actions then go through your DSH, also on sessions that it has open, and "
        "rewrites apply to prompts from its web page. It needs no restart.\n\nOne line "
        "is added to {file}.",
        file=file,
    )
    if not now.connected:
        hints = {"y": tr("Connect"), "t": tr("With the agent tool"), "n": tr("Not now")}
        body = label(
            tr(
                "{adds}\n\nThe agent tool lets an agent edit another session, if you approve.",
                adds=adds,
            )
        )
        answer = await app.push_screen_wait(Confirm(tr("Connect your own DSH?"), body, hints))
        if answer:
            await connect_now(app, home, agent_tool=answer == "t")
        return
    tool = tr("Take the agent tool away") if now.agent_tool else tr("Add the agent tool")
    items = [
        Item(
            tr("Renew the bridge"),
            tr("out of date") if install.outdated(home.places) else "",
            adds,
        ),
        Item(tool, "", tr("It lets an agent edit a prompt of another session, if you approve.")),
        Item(
            tr("Disconnect"),
            "",
            tr("Our line is taken out of {file}. Runs go on, in DSH's web page.", file=file),
        ),
    ]
    match await pick(app, tr("Your own DSH is connected"), items):
        case 0:
            await connect_now(app, home, now.agent_tool)
        case 1:
            await connect_now(app, home, not now.agent_tool)
        case 2:
            topmost(app).notice.say(tr("Disconnecting…"))
            topmost(app).notice.say((await disconnect(home)).message)
