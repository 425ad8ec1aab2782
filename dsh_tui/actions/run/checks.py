"""Reasons to refuse an action that can be seen without starting DSH."""

from __future__ import annotations

import asyncio
import functools
import os
from pathlib import Path

from dsh_tui.actions.doctor.logs import conversion_flaw
from dsh_tui.actions.home import Home
from dsh_tui.actions.run.advice import refusal
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.log.events import NEWEST_FORMAT
from dsh_tui.model.grammar import refused
from dsh_tui.model.session import Session
from dsh_tui.sources.conversation import Conversation
from dsh_tui.text import count
from dsh_tui.userdata.files import absolute
from dsh_tui.views.wording import fault_text


def require_runnable(conversation: Conversation, session: Session) -> None:
    """Refuse a log that DSH can neither continue nor fork."""
    if not conversation.in_home:
        message = tr("This log is outside DSH's store. To run it, name its own with --sessions.")
        raise UserError("not-in-home", message)
    for fault in session.faults:
        why = fault_text(fault)
        if fault.code in ("newer-format", "unreadable") or not refused(fault):
            message = tr("dsh-tui cannot read all of this log. {message}", message=why)
            raise UserError(fault.code, message)
        # Whether DSH knows an event that we do not is for DSH to say.
        if fault.is_damage:
            raise _damaged(why)


def _damaged(why: str) -> UserError:
    message = tr("DSH will not open this log. {message} Rescue its sound turns first.", message=why)
    return UserError("damaged", message)


def is_usable(cwd: str | None) -> bool:
    """A log may come from another machine, another system or another user."""
    return bool(cwd and Path(cwd).is_absolute() and os.path.isdir(cwd) and os.access(cwd, os.X_OK))  # noqa: PTH112


def require_directory(cwd: str | None) -> None:
    if cwd is None:
        message = tr("This session has no project directory to run in.")
    elif not is_usable(cwd):
        message = tr("The project directory {cwd} is gone, or cannot be entered.", cwd=cwd)
    else:
        return
    remedy = tr("Put it back, or `branch` or `rescue` with --cwd DIR to go on in another.")
    raise UserError("no-directory", f"{message} {remedy}")


def chosen_directory(name: str) -> str:
    """Return the directory that someone has named for a session to go on in."""
    cwd = str(absolute(name))
    if not name.strip() or not is_usable(cwd):
        raise UserError("no-directory", tr("--cwd names {cwd}, which is not a directory.", cwd=cwd))
    return cwd


async def require_writable(
    home: Home,
    conversation: Conversation,
    session: Session,
    running_too: bool = False,
    may_try: bool = False,
) -> None:
    """Refuse a session that cannot be continued in place just now.

    With `may_try`, a host that is up is left to find the lock taken: Linux takes up to 25 ms to
    list the locks, and the host no time to try this one.
    """
    require_runnable(conversation, session)
    require_directory(session.header.cwd)
    if session.header.subagent:
        raise UserError("subagent", tr("Only its parent can continue a subagent. Branch instead."))
    if session.header.version < NEWEST_FORMAT and home.hosts.runtime().bundled:
        if flaw := await asyncio.to_thread(conversion_flaw, conversation, session):
            raise _damaged(flaw)
        message = tr(
            "This log has format {version}, which the DSH from PyPI cannot continue. "
            "Branch instead, or put your own `dsh` on PATH.",
            version=session.header.version,
        )
        raise UserError("old-format", message)
    # The bridge would go on without the rewrites if it could not read them.
    home.rewrites.history(session.id)
    await home.hosts.discover()
    if not (may_try and home.hosts.reachable):
        await require_not_held(home, conversation, session, running_too)
    if session.id in home.hosts.running and not running_too:
        raise refusal("busy")
    if home.hosts.connected and session.id in home.catalog.flags().archived:
        message = tr("Your DSH runs no archived session. Bring it back there, or branch instead.")
        raise UserError("archived", message)


async def require_not_held(
    home: Home, conversation: Conversation, session: Session, running_too: bool
) -> None:
    is_held = functools.partial(conversation.is_held, session.id)
    # A private host has the lock a moment before it says so, and a moment after.
    for _ in range(12 if any(host.about.private for host in home.hosts.reachable) else 0):
        if home.hosts.holder(session.id) or not is_held():
            break
        await asyncio.sleep(0.05)
    if is_held() and not await home.hosts.opener(session.id) and is_held():
        home.hosts.require_answers()
        raise refusal("busy" if session.is_open and not running_too else "held")


def sharing(home: Home, cwd: str | None, but: str = "") -> list[str]:
    """Warn of other runs in a directory."""
    others = sum(run.cwd == cwd for key, run in home.hosts.running.items() if key != but)
    runs = count(others, "other run")
    warning = tr("This directory has {runs} going, on the same files.", runs=runs)
    return [warning] if others else []
