"""What the model will be sent next, or was sent in some turn."""

from __future__ import annotations

from itertools import chain

from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.language import tr
from dsh_tui.log.events import Event
from dsh_tui.model.context import Context, context_of
from dsh_tui.model.session import Session, Turn
from dsh_tui.store.family import Family


def next_context(bench: Workbench, family: Family, session: Session) -> Context:
    read = family.items(session.id, session.spans)
    items = (item for _, items in read for item in items)
    return context_of(items, bench.rewrites.in_force(session.id))


def sent_context(
    bench: Workbench, family: Family, session: Session, turn: Turn, step: int | None = None
) -> Context:
    """Return one request of a turn, by default its last, with the rewrites of that moment."""
    own = next(family.items(session.id, [turn]))[1]
    events = [(place, item) for place, item in enumerate(own) if isinstance(item, Event)]
    starts = [pair for pair in events if pair[1].type == "step/start"]
    found = [pair for pair in starts if step in (None, pair[1].data.step)]
    if not found or turn.hidden:
        wanted = tr(
            "Turn {number} has no step {step}; it has {n}.",
            number=turn.number,
            step=step,
            n=len(starts),
        )
        raise UserError(
            "not-found",
            wanted if step else tr("Turn {number} made no request.", number=turn.number),
        )
    start, began = found[-1]
    ends = (p for p, e in events if p > start and e.type in ("assistant/message", "step/end"))
    earlier = family.items(session.id, [each for each in session.spans if each.index < turn.index])
    items = chain((item for _, items in earlier for item in items), own[: next(ends, len(own))])
    return context_of(items, bench.rewrites.in_force(session.id, at=began.time))
