"""What the model will be sent next, or was sent in some turn."""

from __future__ import annotations

import contextlib
import math
from itertools import chain

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.log.events import Event
from dsh_tui.model.session import Session, Turn
from dsh_tui.sources.conversation import Conversation
from dsh_tui.userdata.sent_requests import Request
from dsh_tui.views.context import Context, context_of


def _lineage(home: Home, session: Session) -> list[str]:
    """Return the sessions whose rewrites apply, the strongest last: a subagent has its parents'."""
    ids = [session.id]
    parent = session.header.parent_session if session.header.subagent else None
    while parent and parent not in ids:
        ids.insert(0, parent)
        with contextlib.suppress(UserError):
            summary = home.catalog.find(parent)[0].summary
            parent = summary.parent if summary.subagent else None
    return ids


def next_context(home: Home, conversation: Conversation, session: Session) -> Context:
    read = conversation.items(session.id, session.spans)
    items = (item for _, items in read for item in items)
    texts = (home.rewrites.in_force(each).items() for each in _lineage(home, session))
    return context_of(items, dict(chain.from_iterable(texts)))


def sent_context(
    home: Home, conversation: Conversation, session: Session, turn: Turn, step: int | None = None
) -> Context:
    """Return one request of a turn, by default its last, with the rewrites that it had."""
    own = next(conversation.items(session.id, [turn]))[1]
    events = [(place, item) for place, item in enumerate(own) if isinstance(item, Event)]
    starts = [pair for pair in events if pair[1].type == "step/start"]
    found = [pair for pair in starts if step in (None, pair[1].data.step)]
    if not found or turn.hidden:
        number, n = turn.number, len(starts)
        no_step = tr("Turn {number} has no step {step}; it has {n}.", number=number, step=step, n=n)
        no_request = tr("Turn {number} made no request.", number=number)
        raise UserError("not-found", no_step if step else no_request)
    start, began = found[-1]
    ends = (p for p, e in events if p > start and e.type in ("assistant/message", "step/end"))
    before = own[: next(ends, len(own))]
    spans = [each for each in session.spans if each.index < turn.index]
    earlier = conversation.items(session.id, spans)
    items = chain((item for _, items in earlier for item in items), before)
    added = {e.message.id for p, e in events if p < len(before) and e.surface_op == "append"}
    ended = next((e.time for p, e in events if p >= len(before)), math.inf)
    if session.owns(turn):
        senders = [session.id]
    else:
        conversation.look_everywhere()
        senders = [*conversation.addresses, session.header.parent_session or session.id]
    requests = (each for sender in senders for each in home.sent_requests.of(sender))
    fitting = [r for r in requests if r.last in added and began.time <= r.time <= ended]
    return context_of(items, _texts(home, session, fitting[-1] if fitting else None, began.time))


def _texts(home: Home, session: Session, request: Request | None, time: float) -> dict[str, str]:
    """Return the rewrites of a request. Without the bridge it had only dsh-message-edit's."""
    texts = {}
    for session_id in _lineage(home, session):
        for reply_id, past in home.rewrites.history(session_id).items():
            if request:
                at = int(request.rewrites.get(reply_id, -1))
                had = [each for each in past if each.time == at]
            else:
                theirs = past if home.places.edits_apply else []
                had = [each for each in theirs if each.by and each.time <= time]
            if had and had[-1].text is not None:
                texts[reply_id] = had[-1].text
    return texts
