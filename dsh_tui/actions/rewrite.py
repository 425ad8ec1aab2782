"""Rewriting a reply. It needs no host, and the log is not touched."""

from __future__ import annotations

from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.model.session import State
from dsh_tui.model.transcript import Reply
from dsh_tui.text import typed

MAX_REWRITE = 20_000


def rewrite(bench: Workbench, session_id: str, reply: Reply, text: str) -> str | None:
    """Save new text for a reply and return it. Blank text, or the original, restores the reply."""
    new = typed(text)
    restored = not new or new == typed(reply.text)
    if len(new) > MAX_REWRITE and not restored:
        message = f"A rewrite can have {MAX_REWRITE:,} characters, and this has {len(new):,}."
        raise UserError("text-too-large", message)
    saved = None if restored else new
    bench.rewrites.put(session_id, reply.id, saved)
    return saved


def effect_of(state: State) -> str:
    """Say what a rewrite does for a reply in this state."""
    if state == "active":
        return "In effect when you send from dsh-tui; DSH's web page sends the original."
    was = "cut" if state == "cut" else "compacted"
    return f"No effect on this session, since the reply was {was}; a branch from here gets it."
