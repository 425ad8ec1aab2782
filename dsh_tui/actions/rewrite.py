"""Rewriting a reply, and finding the rewrites there are. No host is needed, and no log touched."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.host import install
from dsh_tui.i18n import N_, tr
from dsh_tui.model.session import Session, State, Turn
from dsh_tui.model.transcript import Reply
from dsh_tui.progress import tracked
from dsh_tui.sources.conversation import Conversation
from dsh_tui.text import normalize_input
from dsh_tui.userdata.rewrites import Revision, Rewrite

_EFFECTS = {
    "applied": N_("In effect."),
    "not-connected": N_("In effect here, but not in your own DSH."),
    "annotation": N_("Only an annotation: by your settings, the model is sent the original."),
    "cut": N_("No effect on this session, since the reply was cut; a branch from here gets it."),
    "compacted": N_(
        "No effect on this session, since the reply was compacted; a branch from here gets it."
    ),
    "restored": N_("The original is back."),
    "off": N_("No effect: rewrites are turned off."),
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


def overlays(home: Home, session_id: str) -> Overlays:
    try:
        rewrites, card = home.rewrites.current(session_id), home.settings.rewrites.card
    except UserError as error:
        return Overlays(trouble=error.message)
    status = install.status(home.places) if rewrites else install.Status()
    return Overlays(rewrites, card, status.connected, home.rewrites.caveat() or status.caveat)


def effect_text(effect: str) -> str:
    if effect == "not-connected" and not install.has_sockets():
        return tr("Not in effect: DSH sends the original until you run `dsh-tui connect`.")
    return tr(_EFFECTS[effect])


def require_enabled(home: Home) -> None:
    if not home.settings.rewrites.enabled:
        message = tr("Rewrites are off. `dsh-tui settings rewrites.enabled on` turns them on.")
        raise UserError("disabled", message)


def rewrite(home: Home, session_id: str, reply: Reply, text: str) -> str | None:
    """Save new text for a reply and return it. Blank text, or the original, restores the reply."""
    new, limit = normalize_input(text), home.settings.rewrites.limit
    if not new or new == normalize_input(reply.text):
        home.rewrites.put(session_id, reply.id, None)
        return None
    require_enabled(home)
    if len(new) > limit:
        message = tr(
            "A rewrite can have {limit:,} characters, and this has {n:,}.", limit=limit, n=len(new)
        )
        raise UserError("text-too-large", message)
    home.rewrites.put(session_id, reply.id, new)
    return new


def restore(home: Home, session_id: str, reply: Reply, number: int) -> str | None:
    """Go back to a revision, counted from 1, or to the original with 0. History only grows."""
    past = home.rewrites.history(session_id).get(reply.id, [])
    if not 0 <= number <= len(past):
        message = tr("The reply has no revision {number}; it has {n}.", number=number, n=len(past))
        raise UserError("not-found", message)
    if (text := past[number - 1].text if number else None) is not None:
        require_enabled(home)
    home.rewrites.put(session_id, reply.id, text)
    return text


def effect_of(current: Rewrite | None, state: State, connected: bool) -> str:
    """Return the key in `_EFFECTS` of what a rewrite does for a reply in this state."""
    if current is None:
        return "restored"
    if not current.applied:
        return "annotation"
    return state if state != "active" else "applied" if connected else "not-connected"


def rewritten(home: Home, conversation: Conversation, session: Session) -> Iterator[Rewritten]:
    history, current = home.rewrites.history(session.id), home.rewrites.current(session.id)
    connected, enabled = install.status(home.places).connected, home.settings.rewrites.enabled
    turns = [turn for turn in session.turns if any(said.id in history for said in turn.replies)]
    for turn, body in conversation.turns(session.id, turns):
        states = {said.id: said.state for said in turn.replies}
        for reply in (reply for reply in body.replies if reply.id in history):
            effect = effect_of(current.get(reply.id), states[reply.id], connected)
            yield Rewritten(session, turn, reply, history[reply.id], effect if enabled else "off")


def all_rewritten(home: Home) -> Iterator[Rewritten]:
    """Yield the rewrites of every session that is still there."""
    wanted = home.rewrites.sessions()
    heads = home.catalog.entries(whole=False) if wanted else ()
    for entry in tracked(N_("Reading…"), [each for each in heads if each.summary.id in wanted]):
        conversation = Conversation(home.catalog, entry, in_home=True)
        yield from rewritten(home, conversation, conversation.session(conversation.named))
