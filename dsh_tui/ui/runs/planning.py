"""Working out a move on the screen: while the user waits, or types."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Coroutine
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from dsh_tui.actions.files.moving import MovePlan
from dsh_tui.actions.home import Home
from dsh_tui.actions.run import checks, previews
from dsh_tui.actions.run.options import Options
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.plan import Plan
from dsh_tui.model.session import Session
from dsh_tui.progress import Meter
from dsh_tui.sources.conversation import Conversation
from dsh_tui.ui.runs.waiting import with_progress
from dsh_tui.ui.screens.base import MainScreen, cancellable
from dsh_tui.ui.workers import in_thread

if TYPE_CHECKING:
    from dsh_tui.ui.widgets.editor.editor import Editor
    from dsh_tui.ui.widgets.editor.subject import Subject

T = TypeVar("T")

_LOOK_SECONDS = 1
_REST = 10
"""How many times as long as a look took the next one waits, at least."""


async def move_before(
    home: Home, conversation: Conversation, session: Session, plan: Plan | None
) -> MovePlan | None:
    """Return the move before a branch, or with no plan a new prompt, whatever the config says."""
    if not await in_thread(partial(checks.is_usable, session.header.cwd)):
        return None
    moving = Options(files="auto")
    if plan:
        return (await previews.of_branch(home, conversation, plan, moving)).move
    now = await in_thread(partial(conversation.session, session.id))
    return (await previews.of_prompt(home, conversation, now, moving)).move


async def keep_border_true(editor: Editor, conversation: Conversation, edit: Subject) -> None:
    """Look at the disk for as long as the editor is open on a prompt."""
    while editor.subject is edit and edit.session:
        began = time.monotonic()
        if not editor.read_only:
            move, trouble = None, False
            try:
                looking = move_before(editor.home, conversation, edit.session, edit.plan)
                move = await with_progress(looking)
            except UserError:
                # Submitting says why.
                trouble = True
            if editor.subject is edit:
                editor.outlook.take(move, trouble)
                editor.describe()
        await asyncio.sleep(max(_LOOK_SECONDS, _REST * (time.monotonic() - began)))


async def wait_for_plan(screen: MainScreen, planning: Coroutine[Any, Any, T]) -> T:
    """If it is slow the notice says so, and Esc cancels it."""
    told = False

    def tell(meter: Meter) -> None:
        nonlocal told
        told = True
        screen.notice.say(cancellable(str(meter) or tr("Comparing…")))

    try:
        return await screen.wait_for_dsh(with_progress(planning, tell))
    except UserError as error:
        if error.code == "cancelled":
            error.message = tr("Cancelled. No file was moved.")
        raise
    finally:
        if told and screen.is_attached:
            screen.notice.say("")
