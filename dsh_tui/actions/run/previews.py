"""What a run would do, for whoever has to agree to it or has asked only to look."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from dsh_tui.actions.files import moving
from dsh_tui.actions.home import Home
from dsh_tui.actions.run import checks, side_effects
from dsh_tui.actions.run.options import Options
from dsh_tui.i18n import tr
from dsh_tui.model.files.parts import Point
from dsh_tui.model.plan import Plan
from dsh_tui.model.session import Session
from dsh_tui.sources.conversation import Conversation
from dsh_tui.views import plan_wording


class Preview(NamedTuple):
    move: moving.MovePlan | None
    """None if the files are left as they are."""
    files: list[str]
    """What becomes of them, in sentences."""
    others: Sequence[str] = ()

    @property
    def lines(self) -> list[str]:
        return [*self.files, *self.others]

    @property
    def is_safe(self) -> bool:
        return self.move is None or self.move.is_safe("auto")

    @property
    def moved(self) -> list[str]:
        return self.move.paths if self.move else []


def keeps_files(home: Home, options: Options) -> bool:
    return (options.files or home.config.files) == "keep"


async def _of_rerun(
    home: Home, conversation: Conversation, plan: Plan, options: Options, cuts: bool
) -> Preview:
    if keeps_files(home, options):
        return Preview(None, plan_wording.leftovers(plan) or [tr("The files stay as they are.")])
    cwd = None if options.cwd is None else checks.chosen_directory(options.cwd)
    point = moving.Start.of_rerun(conversation, plan).point
    move = await moving.plan(home, conversation, point, cwd, cuts=cuts)
    return Preview(move, move.notes())


async def of_branch(
    home: Home, conversation: Conversation, plan: Plan, options: Options
) -> Preview:
    if not options.send:
        return Preview(None, [tr("No file is moved until its prompt is sent.")])
    preview = await _of_rerun(home, conversation, plan, options, cuts=False)
    return preview._replace(others=plan_wording.replay_notes(plan, options.replay))


async def of_truncation(
    home: Home, conversation: Conversation, plan: Plan, options: Options
) -> Preview:
    preview = await _of_rerun(home, conversation, plan, options, cuts=True)
    return preview._replace(others=await beside_files(home, conversation, plan, options))


async def beside_files(
    home: Home, conversation: Conversation, plan: Plan, options: Options
) -> list[str]:
    """Say what else a truncation ends, or leaves."""
    outside = await side_effects.notes(home, conversation, plan)
    return [*outside, *plan_wording.truncation_notes(plan, options.replay)]


async def of_prompt(
    home: Home, conversation: Conversation, session: Session, options: Options
) -> Preview:
    """A prompt that steers a running turn moves nothing."""
    await home.hosts.discover()
    if keeps_files(home, options) or session.id in home.hosts.running:
        return Preview(None, [tr("The files stay as they are.")])
    move = await moving.plan(home, conversation, Point.end_of(session))
    return Preview(move, move.notes())
