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
from dsh_tui.store.family import Family
from dsh_tui.text import count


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
    require_directory(session.header.cwd)


def require_directory(cwd: str | None) -> None:
    if cwd is None:
        raise UserError("no-directory", "This session has no project directory to run in.")
    if not Path(cwd).is_dir():
        message = f"The project directory {cwd} is gone. Restore it or make it, then try again."
        raise UserError("no-directory", message)


async def require_writable(
    bench: Workbench, family: Family, session: Session, running_too: bool = False
) -> None:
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
    # The bridge would go on without the rewrites if it could not read them.
    bench.rewrites.history(session.id)
    await bench.hosts.discover()
    if session.id in bench.hosts.running and not running_too:
        raise refusal("busy")
    paths = {session.id: family.paths[session.id]}
    if locks.held(paths) and not await bench.hosts.opener(session.id) and locks.held(paths):
        raise refusal("busy" if session.is_open and not running_too else "held")
    if bench.hosts.connected and session.id in bench.catalog.flags().archived:
        message = "Your DSH runs no archived session. Bring it back there, or branch instead."
        raise UserError("archived", message)


def sharing(bench: Workbench, cwd: str | None, but: str = "") -> list[str]:
    """Warn of other runs in a directory."""
    others = sum(run.cwd == cwd for key, run in bench.hosts.running.items() if key != but)
    verb = "is" if others == 1 else "are"
    warning = f"{count(others, 'other run')} {verb} going in this directory, on the same files."
    return [warning] if others else []
