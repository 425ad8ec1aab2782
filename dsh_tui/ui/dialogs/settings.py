"""Changing the settings of rewrites."""

from __future__ import annotations

from functools import partial

from textual.app import App

from dsh_tui.actions import settings
from dsh_tui.actions.home import Home
from dsh_tui.i18n import tr
from dsh_tui.ui.dialogs.picker import Item, ask_line, pick
from dsh_tui.ui.workers import in_order


async def edit_settings(app: App[None], home: Home) -> None:
    async def take(text: str) -> None:
        await in_order(partial(settings.change, home, name, text))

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
