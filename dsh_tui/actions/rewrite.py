"""Rewriting a reply, and finding the rewrites there are. No host is needed, and no log touched."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.host import connection
from dsh_tui.language import later, tr
from dsh_tui.model.session import Session, State, Turn
from dsh_tui.model.transcript import Reply
from dsh_tui.progress import tracked
from dsh_tui.store.family import Family
from dsh_tui.store.rewrites import Revision, Rewrite
from dsh_tui.text import typed

_EFFECTS = {
    "applied": later("In effect."),
    "not-connected": later("In effect here, but not in your own DSH."),
    "annotation": later("Only an annotation: by your settings, the model is sent the original."),
    "cut": later("No effect on this session, since the reply was cut; a branch from here gets it."),
    "compacted": later(
        "No effect on this session, since the reply was compacted; a branch from here gets it."
    ),
    "restored": later("The original is back."),
    "off": later("No effect: rewrites are turned off."),
}


class Rewritten(NamedTuple):
    """A reply that has a rewrite, or once had."""

    session: Session
    turn: Turn
    reply: Reply
    history: list[Revision]
    effect: str


class Overlays(NamedTuple):
    """A session's rewrites, and what is needed to show them."""

    rewrites: Mapping[str, Rewrite] = {}
    card: bool = True
    connected: bool = False
    trouble: str = ""
    """Why some could not be read."""


def overlays(bench: Workbench, session_id: str) -> Overlays:
    try:
        rewrites, card = bench.rewrites.current(session_id), bench.settings.rewrites.card
    except UserError as error:
        return Overlays(trouble=error.message)
    status = connection.status(bench.places) if rewrites else connection.Status()
    return Overlays(rewrites, card, status.connected, bench.rewrites.caveat() or status.caveat)


def effect_text(effect: str) -> str:
    if effect == "not-connected" and not connection.has_sockets():
        return tr("Not in effect: DSH sends the original until you run `dsh-tui connect`.")
    return tr(_EFFECTS[effect])


def require_enabled(bench: Workbench) -> None:
    if not bench.settings.rewrites.enabled:
        message = tr("Rewrites are off. `dsh-tui settings rewrites.enabled on` turns them on.")
        raise UserError("disabled", message)


def rewrite(bench: Workbench, session_id: str, reply: Reply, text: str) -> str | None:
    """Save new text for a reply and return it. Blank text, or the original, restores the reply."""
    new, limit = typed(text), bench.settings.rewrites.limit
    restored = not new or new == typed(reply.text)
    if not restored:
        require_enabled(bench)
    if len(new) > limit and not restored:
        message = tr(
            "A rewrite can have {limit:,} characters, and this has {n:,}.", limit=limit, n=len(new)
        )
        raise UserError("text-too-large", message)
    saved = None if restored else new
    bench.rewrites.put(session_id, reply.id, saved)
    return saved


def restore(bench: Workbench, session_id: str, reply: Reply, number: int) -> str | None:
    """Go back to a revision, counted from 1, or to the original with 0. History only grows."""
    past = bench.rewrites.history(session_id).get(reply.id, [])
    if not 0 <= number <= len(past):
        raise UserError(
            "not-found",
            tr("The reply has no revision {number}; it has {n}.", number=number, n=len(past)),
        )
    if (text := past[number - 1].text if number else None) is not None:
        require_enabled(bench)
    bench.rewrites.put(session_id, reply.id, text)
    return text


def effect_of(current: Rewrite | None, state: State, connected: bool) -> str:
    """Return the key in `_EFFECTS` of what a rewrite does for a reply in this state."""
    if current is None:
        return "restored"
    if not current.applied:
        return "annotation"
    return state if state != "active" else "applied" if connected else "not-connected"


def rewritten(bench: Workbench, family: Family, session: Session) -> Iterator[Rewritten]:
    history, current = bench.rewrites.history(session.id), bench.rewrites.current(session.id)
    connected, enabled = connection.status(bench.places).connected, bench.settings.rewrites.enabled
    turns = [turn for turn in session.turns if any(said.id in history for said in turn.replies)]
    for turn, body in family.turns(session.id, turns):
        states = {said.id: said.state for said in turn.replies}
        for reply in (reply for reply in body.replies if reply.id in history):
            effect = effect_of(current.get(reply.id), states[reply.id], connected)
            yield Rewritten(session, turn, reply, history[reply.id], effect if enabled else "off")


def all_rewritten(bench: Workbench) -> Iterator[Rewritten]:
    """Yield the rewrites of every session that is still there."""
    wanted = bench.rewrites.sessions()
    heads = bench.catalog.entries(whole=False) if wanted else ()
    for entry in tracked(later("Reading…"), [each for each in heads if each.summary.id in wanted]):
        family = Family(bench.catalog, entry, in_home=True)
        yield from rewritten(bench, family, family.session(family.named))
