"""What a plan keeps, drops and cannot undo, in words."""

from __future__ import annotations

from collections.abc import Sequence

from dsh_tui.i18n import N_, tr
from dsh_tui.model.calls import tools
from dsh_tui.model.plan import Plan
from dsh_tui.text import count
from dsh_tui.views.files import listed


def loss(plan: Plan) -> str:
    """Name what is dropped: "turns 2–4", or "the rest of turn 2 and turn 3"."""
    if plan.turn.number in plan.dropped:
        return turns_named(plan.dropped)
    rest = tr("the rest of turn {number}", number=plan.turn.number)
    if not plan.dropped:
        return rest
    return tr("{rest} and {turns}", rest=rest, turns=turns_named(plan.dropped))


def brief(plan: Plan, replay: bool) -> str:
    kept = count(len(plan.kept), "turn")
    parts = [tr("{turns} kept", turns=kept), tr("{n} dropped", n=len(plan.dropped))]
    if replay:
        parts.append(tr("{prompts} replayed", prompts=count(len(plan.later), "prompt")))
    return " · ".join(parts)


def leftovers(plan: Plan) -> list[str]:
    """Say what a rerun that keeps the files does not undo."""
    lines = []
    if plan.files:
        lines.append(tr("These files stay changed: {names}.", names=listed(plan.files)))
    if plan.doubtful:
        line = N_("A call that did not finish may have changed {names}, which is not undone.")
        lines.append(tr(line, names=listed(plan.doubtful)))
    if plan.commands:
        ran = count(plan.commands, "shell command")
        lines.append(tr("What {ran} changed is not known, and is not undone.", ran=ran))
    if not tools.JOBS.isdisjoint(plan.opaque):
        lines.append(tr("What background jobs changed is not known, and is not undone."))
    if others := [name for name in plan.opaque if name not in tools.JOBS]:
        line = N_("What calls of {names} changed is not known, and is not undone.")
        lines.append(tr(line, names=listed(others)))
    if plan.damaged:
        lines.append(tr("Part of the log is damaged, so other files may have changed."))
    return lines


def replay_notes(plan: Plan, replay: bool) -> list[str]:
    prompts = count(len(plan.later), "later prompt")
    return [tr("{prompts} will be sent again.", prompts=prompts)] if replay else []


def truncation_notes(plan: Plan, replay: bool) -> list[str]:
    lines = replay_notes(plan, replay)
    if plan.reshaped:
        lines.append(tr("Earlier history that was summarised or pruned since stays so."))
    lines.append(tr("The log keeps the dropped turns, and DSH's web page still shows them."))
    return lines


def turns_named(numbers: Sequence[int]) -> str:
    """Return "turns 2–4, 7" for 2, 3, 4 and 7."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and number == runs[-1][1] + 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    spans = ", ".join(str(low) if low == high else f"{low}–{high}" for low, high in runs)
    return tr("turns {spans}", spans=spans) if numbers[1:] else tr("turn {spans}", spans=spans)
