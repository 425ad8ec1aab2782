"""Browsing rewrites, going back in the history of one, and changing their settings."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable

from textual.app import App

from dsh_tui.actions import settings
from dsh_tui.actions.home import Home
from dsh_tui.actions.rewrite import Rewritten, effect_text, restore
from dsh_tui.i18n import tr
from dsh_tui.text import ago, dotted, one_line
from dsh_tui.ui import keymap
from dsh_tui.ui.dialogs.picker import Item, ask_line, pick
from dsh_tui.ui.screens.base import MainScreen, topmost
from dsh_tui.ui.workers import in_order


async def browse_rewrites(screen: MainScreen, find: Callable[[], Iterable[Rewritten]]) -> None:
    app = screen.turns_app
    found = await screen.work(lambda: list(find()))
    if not found:
        key = keymap.of("rewrite")
        screen.notice.say(tr("No reply here has been rewritten. {key} rewrites one.", key=key))
        return
    items = [
        Item(
            dotted(one_line(each.session.label, 24), tr("turn {number}", number=each.turn.number)),
            one_line(each.history[-1].text or tr("(restored)"), 40),
            f"{effect_text(each.effect)}\n\n{each.history[-1].text or each.reply.text}",
        )
        for each in found
    ]
    while (index := await pick(app, tr("Rewrites"), items, verb=tr("History"))) is not None:
        if await _go_back(app, screen.home, found[index]):
            return


async def _go_back(app: App[None], home: Home, what: Rewritten) -> bool:
    items = [Item(one_line(what.reply.text), tr("original"), what.reply.text)]
    for revision in what.history:
        when = dotted(revision.by, ago(time.time() * 1000 - revision.time))
        text = revision.text
        items.append(Item(one_line(text or tr("(restored)")), when, text or what.reply.text))
    title = tr("The reply of turn {number}", number=what.turn.number)
    if (number := await pick(app, title, items, len(items) - 1, tr("Restore"))) is None:
        return False
    text = await in_order(lambda: restore(home, what.session.id, what.reply, number))
    done = tr("That rewrite is back.") if text else tr("The original reply is back.")
    topmost(app).notice.say(done)
    return True


async def edit_settings(app: App[None], home: Home) -> None:
    async def take(text: str) -> None:
        await in_order(lambda: settings.change(home, name, text))

    index = None
    while True:
        values = settings.values(home)
        items = [
            Item(key, settings.spelled(values[key]), tr(settings.MEANINGS[key])) for key in values
        ]
        index = await pick(app, tr("Settings"), items, verb=tr("Change"), start=index)
        if index is None:
            return
        name, value = list(values.items())[index]
        if isinstance(value, bool):
            await take(settings.spelled(not value))
        else:
            await ask_line(app, name, tr("Blank text sets the default."), take, str(value))
