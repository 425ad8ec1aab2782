"""The dialogs that reach beyond one turn: rewrites and their history, settings, and connecting."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterable

from textual.app import App

from dsh_tui.actions import settings
from dsh_tui.actions.connect import connect, disconnect
from dsh_tui.actions.rewrite import EFFECTS, Rewritten, restore
from dsh_tui.actions.workbench import Workbench
from dsh_tui.host import connection
from dsh_tui.text import ago, one_line
from dsh_tui.ui import keys
from dsh_tui.ui.base import topmost
from dsh_tui.ui.dialogs import Confirm
from dsh_tui.ui.ink import label
from dsh_tui.ui.pickers import Item, ask_line, pick


async def browse_rewrites(
    app: App[None], bench: Workbench, find: Callable[[], Iterable[Rewritten]]
) -> None:
    screen, found = topmost(app), await asyncio.to_thread(lambda: list(find()))
    if not found:
        screen.notice.say(f"No reply here has been rewritten. {keys.of('rewrite')} rewrites one.")
        return
    items = [
        Item(
            f"{one_line(each.session.label, 24)} · turn {each.turn.number}",
            one_line(each.history[-1].text or "restored", 40),
            f"{EFFECTS[each.effect]}\n\n{each.history[-1].text or each.reply.text}",
        )
        for each in found
    ]
    while (index := await pick(app, "Rewrites", items, verb="History")) is not None:
        if await _go_back(app, bench, found[index]):
            return


async def _go_back(app: App[None], bench: Workbench, what: Rewritten) -> bool:
    items = [Item(one_line(what.reply.text), "original", what.reply.text)]
    for revision in what.history:
        when = " · ".join(filter(None, [revision.by, ago(time.time() * 1000 - revision.time)]))
        text = revision.text
        items.append(Item(one_line(text or "(restored)"), when, text or what.reply.text))
    title = f"The reply of turn {what.turn.number}"
    if (number := await pick(app, title, items, len(items) - 1, "Restore")) is None:
        return False
    text = restore(bench, what.session.id, what.reply, number)
    topmost(app).notice.say(f"{'That rewrite' if text else 'The original reply'} is back.")
    return True


async def edit_settings(app: App[None], bench: Workbench) -> None:
    name = ""

    async def take(text: str) -> None:
        await asyncio.to_thread(settings.change, bench, name, text)

    index = None
    while True:
        values = settings.values(bench)
        items = [Item(key, settings.spelled(values[key]), settings.MEANINGS[key]) for key in values]
        if (index := await pick(app, "Settings", items, verb="Change", start=index)) is None:
            return
        name = list(values)[index]
        if isinstance(value := values[name], bool):
            await take(settings.spelled(not value))
        else:
            await ask_line(app, name, "Blank text sets the default.", take, str(value))


async def connect_now(app: App[None], bench: Workbench, agent_tool: bool | None = None) -> bool:
    """Return whether a running DSH took the bridge."""
    if agent_tool is None:
        agent_tool = connection.status(bench.places).agent_tool
    topmost(app).notice.say("Connecting…")
    done = await connect(bench, agent_tool)
    topmost(app).notice.say(done.message)
    return bool(done.pids)


async def manage_connection(app: App[None], bench: Workbench) -> None:
    now, file = connection.status(bench.places), connection.patch_file(bench.places)
    adds = (
        "Actions then go through your DSH, also on sessions that it has open, and rewrites apply "
        f"to prompts from its web page. It needs no restart.\n\nOne line is added to {file}."
    )
    if not now.connected:
        hints = {"y": "Connect", "t": "With the agent tool", "n": "Not now"}
        body = label(
            f"{adds}\n\nThe agent tool lets an agent edit another session, if you approve."
        )
        answer = await app.push_screen_wait(Confirm("Connect your own DSH?", body, hints))
        if answer:
            await connect_now(app, bench, agent_tool=answer == "t")
        return
    tool = "Take the agent tool away" if now.agent_tool else "Add the agent tool"
    items = [
        Item("Renew the bridge", "out of date" if connection.outdated(bench.places) else "", adds),
        Item(tool, "", "It lets an agent edit a prompt of another session, if you approve."),
        Item("Disconnect", "", f"Our line is taken out of {file}. Runs go on, in DSH's web page."),
    ]
    match await pick(app, "Your own DSH is connected", items):
        case 0 | 1 as chosen:
            await connect_now(app, bench, now.agent_tool != bool(chosen))
        case 2:
            topmost(app).notice.say("Disconnecting…")
            topmost(app).notice.say((await disconnect(bench)).message)
