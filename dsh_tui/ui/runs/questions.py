"""What is asked before a run that drops turns or moves files."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from textual.content import Content

from dsh_tui.actions.files.moving import MovePlan
from dsh_tui.actions.run.options import Options
from dsh_tui.actions.run.previews import Preview
from dsh_tui.i18n import tr
from dsh_tui.model.plan import Plan
from dsh_tui.text import one_line
from dsh_tui.ui.dialogs.moves import described
from dsh_tui.ui.widgets.lines import label
from dsh_tui.views import plan_wording
from dsh_tui.views.wording import preview as preview_of

_TURNS_LISTED = 4


class Question(NamedTuple):
    title: str
    body: Content
    answers: dict[str, tuple[str, Options]]
    """By key, what each says and how the run then goes. `k` is not among them, as it scrolls."""


def before_move(move: MovePlan, plan: Plan | None, options: Options) -> Question:
    """With no plan, it is the move before a new prompt."""
    obstacles, answers = move.outcome.obstacles, {}
    title = tr("The files are not safe to move")
    if not obstacles.stop():
        title = tr("Move the files first?")
        answers["y"] = tr("Move and run"), options
    elif not obstacles.is_live:
        answers["o"] = tr("Overwrite and run"), replace(options, files="overwrite")
    answers["l"] = tr("Leave the files and run"), replace(options, files="keep")
    lead = tr("Your prompt runs on the files as this branch left them.")
    if plan:
        lead = tr(
            "Turn {number} runs again on the files that it began on.", number=plan.turn.number
        )
    lines = [label(lead).stylize("bold"), described(move.outcome, move.gaps)]
    return Question(title, Content("\n").join(lines), answers)


def without_move(why: str, options: Options) -> Question:
    answer = tr("Leave the files and run"), replace(options, files="keep")
    return Question(tr("The files cannot be moved"), label(why), {"l": answer})


def before_truncation(plan: Plan, preview: Preview, options: Options) -> Question:
    move, answers = preview.move, {}
    title, rewind = tr("Truncate and rerun?"), replace(options, send=False, replay=False)
    is_unsafe = move is not None and move.outcome.obstacles.stop()
    if not is_unsafe:
        answers["y"] = tr("Truncate and rerun"), options
        answers["w"] = tr("Only rewind"), rewind
    elif move and not move.outcome.obstacles.is_live:
        answers["o"] = tr("Overwrite and rerun"), replace(options, files="overwrite")
        answers["w"] = tr("Overwrite and only rewind"), replace(rewind, files="overwrite")
    if move and (move.paths or is_unsafe):
        answers["l"] = tr("Leave the files and rerun"), replace(options, files="keep")
    if is_unsafe:
        title = tr("Truncate and rerun? The files are not safe to move")
    files = described(move.outcome, move.gaps) if move else label("\n".join(preview.files))
    body = Content("\n").join([*_loss(plan), *map(label, preview.others), Content(), files])
    return Question(title, body, answers)


def _loss(plan: Plan) -> list[Content]:
    loss, name = plan_wording.loss(plan), one_line(plan.session.label)
    lead = tr("The model will forget {loss} of “{label}”.", loss=loss, label=name)
    first, more = set(plan.dropped[:_TURNS_LISTED]), plan.dropped[_TURNS_LISTED:]
    turns = [turn for turn in plan.session.turns if turn.number in first]
    lines = [f"  {turn.number} {one_line(preview_of(turn), 56)}" for turn in turns]
    lines += ["  " + tr("and {n} more", n=len(more))] if more else []
    return [label(lead).stylize("bold"), *map(label, lines)]
