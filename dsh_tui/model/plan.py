"""What an action will do, worked out before anything is done."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, NamedTuple

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.calls import tools
from dsh_tui.model.lookup import Target
from dsh_tui.model.session import MessageRef, Session, Turn
from dsh_tui.text import count

TITLE_BYTES = 80  # DSH cuts a longer title off, number and all.
_NAMED = 12
_NUMBERED = re.compile(r"(.*?) ?[(（](\d{1,3})[)）]", re.DOTALL)


class Anchor(NamedTuple):
    """Where to fork, named by a message because migration changes seqs."""

    message: str
    at: Literal["before-turn", "before-step", "after-message"]


@dataclass(frozen=True)
class Plan:
    """The effect of running again from a prompt, by a branch or by a truncation."""

    session: Session
    target: Target
    kept: tuple[int, ...]
    dropped: tuple[int, ...]
    later: tuple[Target, ...]
    """The prompts after the target that a replay sends again."""
    files: tuple[str, ...]
    """What the dropped turns changed, and stays changed."""
    doubtful: tuple[str, ...]
    """What they may have changed, by calls that were cut short."""
    commands: int
    opaque: tuple[str, ...]
    """The other tools that they called whose changes are not known."""
    damaged: bool
    """Whether some of their events are lost."""

    @property
    def turn(self) -> Turn:
        return self.session.turns[self.target.turn_index]

    @property
    def cwd(self) -> str | None:
        """The directory that the session was in just before the prompt."""
        return self.session.cwd_before(self.target.said.seq)

    @property
    def companions(self) -> tuple[Target, ...]:
        """Earlier prompts of the same step. A fork cannot hold them, so they are sent again."""
        said = self.target.said
        return tuple(
            Target(self.target.turn_index, other)
            for other in self.turn.prompts
            if other.step == said.step and other.seq < said.seq
        )

    @property
    def anchor(self) -> Anchor:
        said = self.target.said
        # Other plugins cut inside the step of the new prompt. Forking before that would
        # bring the turns that they cut back.
        place = (self.target.turn_index, said.step)
        cuts = [c for c in self.session.cuts if (c.turn, c.step) == place and c.seq < said.seq]
        if cuts:
            return Anchor(cuts[-1].id, "after-message")
        return Anchor(said.id, "before-step" if said.step > 1 else "before-turn")

    @property
    def reshaped(self) -> bool:
        """Whether earlier history was summarised or pruned since, which a truncation keeps."""
        return self.session.reshaped > self.target.said.seq

    @property
    def loss(self) -> str:
        """Name what is dropped: "turns 2–4", or "the rest of turn 2 and turn 3"."""
        rest = tr("the rest of turn {number}", number=self.turn.number)
        if not self.dropped:
            return rest
        turns = turns_named(self.dropped)
        return (
            turns
            if self.turn.number in self.dropped
            else tr("{rest} and {turns}", rest=rest, turns=turns)
        )

    def brief(self, replay: bool = False) -> str:
        parts = [
            tr("{turns} kept", turns=count(len(self.kept), "turn")),
            tr("{n} dropped", n=len(self.dropped)),
        ]
        if replay:
            parts.append(tr("{prompts} replayed", prompts=count(len(self.later), "prompt")))
        if len(self.files) > 2:
            parts.append(tr("{n} files stay changed", n=len(self.files)))
        elif self.files:
            names = ", ".join(PurePath(path).name for path in self.files)
            parts.append(
                tr("{names} stay changed", names=names)
                if self.files[1:]
                else tr("{names} stays changed", names=names)
            )
        return " · ".join(parts)

    def leftovers(self) -> list[str]:
        """Say what running again does not undo."""
        lines = []
        if self.files:
            lines.append(tr("These files stay changed: {names}.", names=_listed(self.files)))
        if self.doubtful:
            lines.append(
                tr(
                    "A call that did not finish may have changed {names}, which is not undone.",
                    names=_listed(self.doubtful),
                )
            )
        if self.commands:
            ran = count(self.commands, "shell command")
            lines.append(tr("What {ran} changed is not known, and is not undone.", ran=ran))
        if not tools.JOBS.isdisjoint(self.opaque):
            lines.append(tr("What background jobs changed is not known, and is not undone."))
        if others := [name for name in self.opaque if name not in tools.JOBS]:
            lines.append(
                tr(
                    "What calls of {names} changed is not known, and is not undone.",
                    names=_listed(others),
                )
            )
        if self.damaged:
            lines.append(tr("Part of the log is damaged, so other files may have changed."))
        return lines

    def notes(self, replay: bool) -> list[str]:
        lines = self.leftovers() or [tr("No tool in the dropped turns changed a file.")]
        if replay:
            lines.append(
                tr("{prompts} will be sent again.", prompts=count(len(self.later), "later prompt"))
            )
        return lines

    def truncation_notes(self, replay: bool) -> list[str]:
        """Return what someone must know before they agree to a truncation."""
        lines = self.notes(replay)
        if self.reshaped:
            lines.append(tr("Earlier history that was summarised or pruned since stays so."))
        lines.append(tr("The log keeps the dropped turns, and DSH's web page still shows them."))
        return lines


def _listed(names: Sequence[str]) -> str:
    more = " " + tr("and {n} more", n=len(names) - _NAMED) if names[_NAMED:] else ""
    return ", ".join(names[:_NAMED]) + more


def plan_from(session: Session, target: Target) -> Plan:
    turns, said = session.turns, target.said
    turn = turns[target.turn_index]
    partly_kept = said.seq != turn.lead
    kept = [turn.number] if partly_kept else []
    index = turn.parent
    while index >= 0:
        kept.append(turns[index].number)
        index = turns[index].parent

    def goes_with_it(other: Turn | MessageRef) -> bool:
        # A cut prompt is followed by what the same cut took, not by what replaced it.
        return other.gone_at == said.gone_at if said.state == "cut" else other.state != "cut"

    following = {target.turn_index}
    for index in range(target.turn_index + 1, len(turns)):
        each = turns[index]
        if each.key and each.parent in following and goes_with_it(each):
            following.add(index)
    lost = sorted(following)
    later = (
        Target(index, prompt)
        for index in lost
        for prompt in turns[index].prompts
        if prompt.seq > said.seq and goes_with_it(prompt)
    )
    gone = [turns[index] for index in lost]
    files = dict.fromkeys(path for each in gone for path in each.files)
    return Plan(
        session=session,
        target=target,
        kept=tuple(reversed(kept)),
        dropped=tuple(turns[index].number for index in lost[partly_kept:]),
        later=tuple(later),
        files=tuple(files),
        doubtful=tuple(dict.fromkeys(p for each in gone for p in each.doubtful if p not in files)),
        commands=sum(each.commands for each in gone),
        opaque=tuple(dict.fromkeys(name for each in gone for name in each.opaque)),
        damaged=any(each.broken for each in gone),
    )


def require_in_context(plan: Plan) -> None:
    if (state := plan.target.said.state) != "active":
        was = tr("cut") if state == "cut" else tr("compacted into a summary")
        raise UserError(
            "not-in-context",
            tr(
                "That prompt of turn {number} was {was}, so there is nothing to truncate. "
                "Branch from it instead.",
                number=plan.turn.number,
                was=was,
            ),
        )


def failed_last_prompt(session: Session) -> Target | None:
    """Return the prompt of the last turn, if that failed before the model did anything."""
    turn = session.turns[-1] if session.turns else None
    if turn is None or turn.outcome == "completed" or turn.replies or turn.tools:
        return None
    alone = len(turn.prompts) == 1 and turn.state == "active"
    return Target(len(session.turns) - 1, turn.prompts[0]) if alone else None


def next_title(title: str, taken: Iterable[str]) -> str:
    """Return the title with the next free number, written as DSH writes it: "Cart (2)"."""
    base = numbered[1] if (numbered := _NUMBERED.fullmatch(title)) else title
    base = base.encode("utf-8", "replace")[: TITLE_BYTES - 6].decode("utf-8", "ignore").rstrip()
    others = filter(None, map(_NUMBERED.fullmatch, (title, *taken)))
    return f"{base} ({max((int(o[2]) for o in others if o[1] == base), default=0) + 1})"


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
