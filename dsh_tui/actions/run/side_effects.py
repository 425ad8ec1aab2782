"""What dropped turns have set going outside their log, and what a truncation does about it."""

from __future__ import annotations

import asyncio
import contextlib
import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from dsh_tui import codec
from dsh_tui.actions.home import Home
from dsh_tui.host.protocol import Point, Work
from dsh_tui.i18n import tr
from dsh_tui.log.events import Event
from dsh_tui.model.calls import tools
from dsh_tui.model.plan import Plan
from dsh_tui.sources.conversation import Conversation
from dsh_tui.text import one_line

_SCHEDULE_ID = re.compile(r"schedule-[0-9a-f-]{36}")
_LASTING_SHELL = "minimal"
"""The preset whose shell keeps its directory and variables from one call to the next."""


class _Task(Struct):
    status: str = "active"


class _Storage(Struct):
    tables: dict[str, dict[str, _Task]] = {}


class Reminders(NamedTuple):
    made: dict[str, str]
    """The titles, by id, of those that the dropped turns scheduled and that are still to come."""
    changed: bool
    """Whether the dropped turns changed or deleted an earlier one."""


def _results(conversation: Conversation, plan: Plan) -> list[tuple[str, dict[str, Any], str]]:
    """Return the name, arguments and result of the dropped turns' calls about reminders."""
    # Those of inherited turns belong to the session that ran them.
    dropped = plan.session.turns[plan.target.turn_index :]
    turns = [turn for turn in dropped if turn.tools and plan.session.owns(turn)]
    items = (item for _, items in conversation.items(plan.session.id, turns) for item in items)
    calls: dict[str, Event] = {}
    results = []
    for event in items:
        if not isinstance(event, Event) or event.seq < plan.target.said.seq:
            continue
        if event.type == "tool/call":
            calls[event.data.call_id] = event
        elif event.type in ("tool/result", "tool/ptc-dispatch"):
            result = event.message
            call = calls.pop(result.tool_call_id, event).data
            if call.name.startswith("schedule_") and not result.is_error:
                results.append((call.name, tools.arguments_of(call.arguments), result.text))
    return results


def _active(file: Path) -> set[str] | None:
    with contextlib.suppress(OSError, ValueError):
        tasks = codec.decode(file.read_bytes(), _Storage).tables.get("tasks", {})
        return {key for key, task in tasks.items() if task.status == "active"}
    return None


def reminders_of(home: Home, conversation: Conversation, plan: Plan) -> Reminders:
    active = _active(home.places.storages / "schedule.json")
    if active is None and not home.hosts.connected:
        return Reminders({}, changed=False)
    made, touched = {}, set()
    for name, arguments, result in _results(conversation, plan):
        if name == "schedule_create" and (found := _SCHEDULE_ID.search(result)):
            made[found[0]] = str(arguments.get("title", found[0]))
        elif name not in ("schedule_create", "schedule_list", "schedule_view"):
            touched.add(str(arguments.get("id")))
    coming = {key: title for key, title in made.items() if active is None or key in active}
    return Reminders(coming, changed=bool(touched - made.keys()))


def _quoted(names: list[str]) -> str:
    return ", ".join(f"“{one_line(name, 60)}”" for name in names)


async def notes(home: Home, conversation: Conversation, plan: Plan) -> list[str]:
    """Say what a truncation will end, and what it cannot take back. It starts no DSH."""
    await home.hosts.discover()
    session, lines = plan.session, []
    turns = session.turns[plan.target.turn_index :]
    if any(said.command for turn in turns for said in turn.prompts):
        lines.append(tr("The goal that you set in these turns is removed."))
    if host := await home.hosts.opener(session.id):
        answer = await host.tell("work", session=session.id, anchor=Point(*plan.anchor))
        work = msgspec.convert(answer or {}, Work)
        if work.jobs:
            lines.append(tr("These background jobs are ended: {names}.", names=_quoted(work.jobs)))
        if work.subagents:
            lines.append(tr("These subagents are stopped: {names}.", names=_quoted(work.subagents)))
        if plan.commands and session.header.agent_preset == _LASTING_SHELL:
            lines.append(tr("The model's shell keeps its directory and variables."))
    if any(turn.subagents for turn in turns):
        lines.append(tr("Subagents of the dropped turns stay in the model's list of them."))
    reminders = await asyncio.to_thread(reminders_of, home, conversation, plan)
    names = _quoted(list(reminders.made.values()))
    holder = home.hosts.holder(session.id)
    is_own_dsh = not holder.about.private if holder else bool(home.hosts.connected)
    if names and is_own_dsh:
        lines.append(tr("These reminders are deleted: {names}.", names=names))
    elif names:
        message = tr(
            "These reminders stay, since only your own DSH can delete them: {names}. Run "
            "`dsh-tui connect` first, or delete them on its web page.",
            names=names,
        )
        lines.append(message)
    if reminders.changed:
        lines.append(tr("Earlier reminders that the dropped turns changed or deleted stay so."))
    return lines
