"""Reasons to refuse an action that can be seen without starting DSH."""

from __future__ import annotations

from pathlib import Path

from dsh_tui.actions.advice import refusal
from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.log.events import NEWEST_FORMAT
from dsh_tui.model.grammar import refused
from dsh_tui.model.session import Session
from dsh_tui.store import locks
from dsh_tui.store.drafts import Draft
from dsh_tui.store.family import Family

MAX_PROMPT = 4_000_000


def require_prompt(draft: Draft) -> None:
    if not draft.text.strip() and not draft.attachments:
        raise UserError("empty-text", "The prompt is empty.")
    if len(draft.text) > MAX_PROMPT:
        message = f"A prompt can have {MAX_PROMPT:,} characters, and this has {len(draft.text):,}."
        raise UserError("text-too-large", message)


def require_runnable(bench: Workbench, family: Family, session: Session) -> None:
    """Refuse a session that DSH can neither continue nor fork."""
    if not family.in_home:
        message = "This log is outside DSH's store. To run it, name its own with --sessions."
        raise UserError("not-in-home", message)
    for fault in session.faults:
        if fault.code == "newer-format" or not refused(fault):
            raise UserError(fault.code, f"dsh-tui cannot read all of this log. {fault.message}")
        # The user's own DSH may be newer than we are, and know the event.
        if fault.code != "unknown-event" or bench.hosts.runtime().bundled:
            message = f"DSH will not open this log. {fault.message} Rescue its sound turns first."
            raise UserError("damaged", message)
    cwd = session.header.cwd
    if cwd is None:
        raise UserError("no-directory", "This session has no project directory to run in.")
    if not Path(cwd).is_dir():
        message = f"The project directory {cwd} is gone. Restore it or make it, then try again."
        raise UserError("no-directory", message)


async def require_writable(bench: Workbench, family: Family, session: Session) -> None:
    """Refuse a session that cannot be continued in place just now."""
    require_runnable(bench, family, session)
    if session.header.subagent:
        raise UserError("subagent", "Only its parent can continue a subagent. Branch instead.")
    if session.header.version < NEWEST_FORMAT and bench.hosts.runtime().bundled:
        raise UserError(
            "old-format",
            f"This log has format {session.header.version}, which the DSH from PyPI cannot "
            "continue. Branch instead, or put your own `dsh` on PATH.",
        )
    await bench.hosts.discover()
    if run := bench.hosts.runs.get(session.id):
        if run.running:
            raise refusal("busy")
    elif locks.held({session.id: family.paths[session.id]}):
        raise refusal("busy" if session.is_open else "held")
