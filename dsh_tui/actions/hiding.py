"""Hiding a branch, and bringing it back."""

from __future__ import annotations

import asyncio

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.sources.conversation import Conversation


async def set_hidden(home: Home, conversation: Conversation, session_id: str, hidden: bool) -> None:
    """A branch that runs stays in view, since it may be changing files or waiting for an answer."""
    if hidden and await _is_running(home, conversation, session_id):
        raise UserError("busy", tr("This branch is running. Stop it before you hide it."))
    await asyncio.to_thread(home.hidden.put, session_id, hidden)


async def _is_running(home: Home, conversation: Conversation, session_id: str) -> bool:
    def in_another_dsh() -> bool:
        return conversation.is_held(session_id) and conversation.session(session_id).is_open

    await home.hosts.discover()
    run = home.hosts.runs.get(session_id)
    return run.running if run else await asyncio.to_thread(in_another_dsh)
