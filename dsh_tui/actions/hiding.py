"""Hiding a branch, and bringing it back."""

from __future__ import annotations

import asyncio

from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.language import tr
from dsh_tui.store import locks
from dsh_tui.store.family import Family


async def set_hidden(bench: Workbench, family: Family, session_id: str, hidden: bool) -> None:
    """A branch that runs stays in view, since it may be changing files or waiting for an answer."""
    if hidden and await _is_running(bench, family, session_id):
        raise UserError("busy", tr("This branch is running. Stop it before you hide it."))
    await asyncio.to_thread(bench.hidden.put, session_id, hidden)


async def _is_running(bench: Workbench, family: Family, session_id: str) -> bool:
    def in_another_dsh() -> bool:
        held = locks.held({session_id: family.path(session_id)})
        return bool(held) and family.session(session_id).is_open

    await bench.hosts.discover()
    run = bench.hosts.runs.get(session_id)
    return run.running if run else await asyncio.to_thread(in_another_dsh)
