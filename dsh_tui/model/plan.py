"""What an action will do, worked out before anything is done."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, lazy
from dsh_tui.model.lookup import Target
from dsh_tui.model.session import MessageRef, Session, Turn

TITLE_BYTES = 80  # DSH cuts a longer title off, number and all.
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


def plan_from(session: Session, target: Target) -> Plan:
    turns, said = session.turns, target.said
    turn = turns[target.turn_index]
    partly_kept = said.seq != turn.lead
    kept = session.lineage(target.turn_index if partly_kept else turn.parent)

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
        kept=tuple(each.number for each in kept),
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
        was = lazy("cut") if state == "cut" else lazy("compacted into a summary")
        message = N_(
            "That prompt of turn {number} was {was}, so there is nothing to truncate. "
            "Branch from it instead."
        )
        raise UserError("not-in-context", lazy(message, number=plan.turn.number, was=was))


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
