"""The ways on from a session that cannot be run as it is: another directory, and rescue."""

from __future__ import annotations

from asyncio import to_thread
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widgets import Input

from dsh_tui.actions.run.checks import is_usable
from dsh_tui.actions.run.rescue import Rescue, plan_rescue, rescue
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.session import Session
from dsh_tui.ui.dialogs.base import Confirm, Guarded
from dsh_tui.ui.screens.base import MainScreen
from dsh_tui.ui.widgets.lines import label
from dsh_tui.userdata.files import absolute

if TYPE_CHECKING:
    from dsh_tui.ui.screens.conversation.shell import Shell


class _Directory(Guarded[str]):
    """It comes filled in, so an Enter that was meant for the editor must not answer it."""

    AUTO_FOCUS = "Input"

    def __init__(self, title: str, why: str, value: str) -> None:
        hints = {"enter": tr("Done"), "esc": tr("Cancel")}
        super().__init__(title, label(why), hints, invited=True)
        self._value = value

    def compose_input(self) -> ComposeResult:
        yield Input(self._value, compact=True)
        yield from super().compose_input()

    def answers_with(self, key: str) -> bool:
        return key != "escape"

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        text = event.value.strip()
        if not text:
            self.say(tr("Type the path of a directory."))
        elif "\0" in text or not await to_thread(is_usable, cwd := str(absolute(text))):
            self.say(tr("There is no directory {path}.", path=text))
        elif self.is_active:
            self.dismiss(cwd)


async def ask_directory(screen: MainScreen, gone: str | None, title: str) -> str | None:
    why = (
        tr("The project directory {cwd} cannot be used here.", cwd=gone)
        if gone
        else tr("This session has no project directory to run in.")
    )
    return await screen.app.push_screen_wait(_Directory(title, why, str(screen.turns_app.here)))


async def _plan(shell: Shell, session: Session) -> Rescue | None:
    screen = shell.screen
    plan, gone = partial(plan_rescue, shell.state.conversation, session), session.header.cwd
    try:
        found = await screen.work(plan)
        if await to_thread(is_usable, gone := found.cwd):
            return found
    except UserError as error:
        if error.code != "no-directory":
            raise
    cwd = await ask_directory(screen, gone, tr("Go on in a new session, in which directory?"))
    return await screen.work(partial(plan, cwd)) if cwd else None


async def offer_rescue(
    shell: Shell, session: Session, why: str = "", leave: Callable[[], None] = lambda: None
) -> str | None:
    """Return the id of the new session, if the user has it made. `why` is DSH's refusal."""
    try:
        if (plan := await _plan(shell, session)) is None:
            return None
    except UserError as error:
        raise UserError(error.code, f"{why} {error.message}".lstrip()) from error
    hints = {"y": tr("Make the new session"), "n": tr("Not now")}
    body = label("\n\n".join(filter(None, [why, "\n".join(plan.notes())])))
    if not await shell.app.push_screen_wait(Confirm(tr("Rescue this session?"), body, hints)):
        return None
    with shell.making(tr("Rescuing…")):
        made = rescue(shell.state.home, shell.state.conversation, plan)
        return await shell.screen.wait_for_dsh(made, leave)
