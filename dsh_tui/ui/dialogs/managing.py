"""The dialogs that reach beyond one turn: rewrites and their history, settings, and connecting."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from functools import partial

from textual.app import App

from dsh_tui.actions import settings
from dsh_tui.actions.connect import connect, disconnect
from dsh_tui.actions.home import Home
from dsh_tui.actions.rewrite import Rewritten, effect_text, restore
from dsh_tui.host import install
from dsh_tui.i18n import tr
from dsh_tui.text import ago, one_line
from dsh_tui.ui import keymap
from dsh_tui.ui.dialogs.base import Confirm
from dsh_tui.ui.dialogs.picker import Item, ask_line, pick
from dsh_tui.ui.screens.base import topmost
from dsh_tui.ui.widgets.lines import label
from dsh_tui.ui.workers import in_order


async def browse_rewrites(
    app: App[None], home: Home, find: Callable[[], Iterable[Rewritten]]
) -> None:
    screen = topmost(app)
    found = await screen.work(lambda: list(find()))
    if not found:
        screen.notice.say(
            tr("No reply here has been rewritten. {key} rewrites one.", key=keymap.of("rewrite"))
        )
        return
    items = [
        Item(
            " · ".join(
                [one_line(each.session.label, 24), tr("turn {number}", number=each.turn.number)]
            ),
            one_line(each.history[-1].text or tr("(restored)"), 40),
            f"{effect_text(each.effect)}\n\n{each.history[-1].text or each.reply.text}",
        )
        for each in found
    ]
    while (index := await pick(app, tr("Rewrites"), items, verb=tr("History"))) is not None:
        if await _go_back(app, home, found[index]):
            return


async def _go_back(app: App[None], home: Home, what: Rewritten) -> bool:
    items = [Item(one_line(what.reply.text), tr("original"), what.reply.text)]
    for revision in what.history:
        when = " · ".join(filter(None, [revision.by, ago(time.time() * 1000 - revision.time)]))
        text = revision.text
        items.append(Item(one_line(text or tr("(restored)")), when, text or what.reply.text))
    title = tr("The reply of turn {number}", number=what.turn.number)
    if (number := await pick(app, title, items, len(items) - 1, tr("Restore"))) is None:
        return False
    text = await in_order(lambda: restore(home, what.session.id, what.reply, number))
    topmost(app).notice.say(
        tr("That rewrite is back.") if text else tr("The original reply is back.")
    )
    return True


async def edit_settings(app: App[None], home: Home) -> None:
    name = ""

    async def take(text: str) -> None:
        await in_order(partial(settings.change, home, name, text))

    index = None
    while True:
        values = settings.values(home)
        items = [
            Item(key, settings.spelled(values[key]), tr(settings.MEANINGS[key])) for key in values
        ]
        if (
            index := await pick(app, tr("Settings"), items, verb=tr("Change"), start=index)
        ) is None:
            return
        name = list(values)[index]
        if isinstance(value := values[name], bool):
            await take(settings.spelled(not value))
        else:
            await ask_line(app, name, tr("Blank text sets the default."), take, str(value))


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
        case 0 | 1 as chosen:
            await connect_now(app, home, now.agent_tool != bool(chosen))
        case 2:
            topmost(app).notice.say(tr("Disconnecting…"))
            topmost(app).notice.say((await disconnect(home)).message)
