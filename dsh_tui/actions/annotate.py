"""Starring and hiding. Each may wait for a lock. `Labels.put` has the rules of a label."""

from __future__ import annotations

import asyncio

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.status import is_live
from dsh_tui.sources.conversation import Conversation


def toggle_star(home: Home, session: Session, turn: Turn | None) -> None:
    home.labels.put(session, turn, star=not home.labels.all().on(session, turn).star)


async def set_hidden(home: Home, conversation: Conversation, session_id: str, hidden: bool) -> None:
    """A branch that runs stays in view, since it may be changing files or waiting for an answer."""
    if hidden:
        await home.hosts.discover()
        run = home.hosts.runs.get(session_id)
        held = not run and await asyncio.to_thread(conversation.is_held, session_id)
        is_open = held and (await asyncio.to_thread(conversation.session, session_id)).is_open
        if is_live(run, is_open, held):
            raise UserError("busy", tr("This branch is running. Stop it before you hide it."))
    await asyncio.to_thread(home.hidden.put, session_id, hidden)
