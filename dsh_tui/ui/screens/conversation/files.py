"""Putting a turn's files on disk, and taking a move back."""

from __future__ import annotations

import contextlib
from collections.abc import Coroutine, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.files.parts import Point
from dsh_tui.model.session import Session
from dsh_tui.text import count, dotted
from dsh_tui.ui import keymap
from dsh_tui.ui.runs.waiting import with_progress
from dsh_tui.ui.screens.base import topmost
from dsh_tui.ui.screens.conversation.shell import Controller
from dsh_tui.ui.workers import in_thread

if TYPE_CHECKING:
    from dsh_tui.checkpoints.moves import Outcome

T = TypeVar("T")


class Moving(Controller):
    _busy = False

    async def checkout(self) -> None:
        from dsh_tui.actions.files import moving
        from dsh_tui.ui.runs import moved
        from dsh_tui.ui.runs.planning import wait_for_plan

        session, turn, node = self.state.session, self.state.turn, self.state.node
        point = Point(session, turn) if turn else Point.end_of(session)
        with self._one_at_a_time():
            await _directory_of(session)
            planning = moving.plan(self.home, self.conversation, point)
            found = await wait_for_plan(self.screen, planning)
            restoring = moving.restoring(self.home, self.conversation, point, found)
            if (other := await wait_for_plan(self.screen, restoring)) and other.paths:
                await self._agree_to_restore(other.outcome)
                found = other
            overwrite = await self._must_overwrite(found.outcome, found.gaps)
            outcome = await self._move(found.paths, moving.carry_out(self.home, found, overwrite))
        said = moved.with_undo(outcome.paths, outcome.stuck) or [tr("No file needs to move.")]
        await self._tell([*said, *moved.with_keys(found.gaps)], bool(outcome.stuck or found.gaps))
        # Several turns may have these files, and the mark goes to the one that was asked for.
        self.state.placed = node.id
        self.shell.tree.redraw()
        self.shell.tree.cursor_moved()

    async def undo(self) -> None:
        from dsh_tui.actions.files import moving
        from dsh_tui.ui.runs.planning import wait_for_plan
        from dsh_tui.views.files import after_move

        with self._one_at_a_time():
            cwd = await _directory_of(self.state.session)
            found = await wait_for_plan(self.screen, moving.undo(self.home, cwd, dry_run=True))
            overwrite = await self._must_overwrite(found)
            outcome = await self._move(found.paths, moving.undo(self.home, cwd, overwrite))
        keys = {"undo": keymap.of("unmove"), "put": keymap.of("checkout")}
        onward = tr("{undo} goes one move further back; {put} puts a turn's files on disk.", **keys)
        if outcome.obstacles.conflicts and outcome.paths:
            onward = tr("{key} brings back what was overwritten.", key=keys["undo"])
        said = after_move(outcome.paths, outcome.stuck, short=True)
        await self._tell([tr("Took the last move back."), *said, onward], bool(outcome.stuck))

    @contextlib.contextmanager
    def _one_at_a_time(self) -> Iterator[None]:
        from dsh_tui.views.files import without_options

        if self._busy:
            raise UserError("busy", tr("Files are being moved. Try again in a moment."))
        self._busy = True
        try:
            yield
        except UserError as error:
            error.message = without_options(error.message)
            raise
        finally:
            self._busy = False

    async def _must_overwrite(self, outcome: Outcome, gaps: Sequence[str] = ()) -> bool:
        """Ask, if a move is not safe. Raise if it is not to be made."""
        from dsh_tui.ui.dialogs.base import Confirm
        from dsh_tui.ui.dialogs.moves import described
        from dsh_tui.views.files import refusal

        if not outcome.obstacles.stop():
            return False
        # Under a run there is nothing to choose, and no question may take keys meant as text.
        if outcome.obstacles.is_live or self.screen.typing or not self.screen.is_active:
            raise refusal(outcome.obstacles)
        hints = {"o": tr("Overwrite"), "n": tr("Leave the files")}
        question = Confirm(tr("The files are not safe to move"), described(outcome, gaps), hints)
        if not await self.app.push_screen_wait(question):
            raise UserError("cancelled", tr("No file was moved."))
        return True

    async def _agree_to_restore(self, outcome: Outcome) -> None:
        from dsh_tui.ui.dialogs.base import Confirm
        from dsh_tui.ui.dialogs.moves import described
        from dsh_tui.views.files import taken_back

        why = taken_back(outcome.paths)
        if self.screen.typing or not self.screen.is_active:
            raise UserError("cancelled", why)
        hints = {"y": tr("Restore"), "n": tr("Leave the files")}
        question = Confirm(tr("Restore the turns' changes?"), described(outcome, [why]), hints)
        if not await self.app.push_screen_wait(question):
            raise UserError("cancelled", tr("No file was moved."))

    async def _move(self, paths: Sequence[str], move: Coroutine[Any, Any, T]) -> T:
        doing = tr("Moving {files}…", files=count(len(paths), "file"))
        return await with_progress(move, lambda meter: self.say(dotted(doing, str(meter))))

    async def _tell(self, sentences: list[str], warns: bool) -> None:
        topmost(self.app).notice.say(" ".join(sentences), "warning" if warns else "info")
        await self.shell.reload()


async def _directory_of(session: Session) -> str:
    from dsh_tui.actions.run.checks import is_usable

    if not (cwd := session.header.cwd):
        raise UserError("no-directory", tr("This session has no project directory to run in."))
    if not await in_thread(lambda: is_usable(cwd)):
        message = tr("The project directory {cwd} is gone, or cannot be entered.", cwd=cwd)
        raise UserError("no-directory", message)
    return cwd
