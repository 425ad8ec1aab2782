"""The messages that the model will be sent next."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dsh_tui.log.events import Event, Fault, Item, Replace
from dsh_tui.model.surface import Surface

_INTERRUPTED = "(DSH will report this tool call as interrupted.)"


class Sent(NamedTuple):
    id: str
    role: str
    text: str


class Context(NamedTuple):
    messages: list[Sent]
    system: str | None
    """The system prompt of a log before format 3, in which it is not a message."""


def context_of(items: Iterable[Item], rewrites: Mapping[str, str]) -> Context:
    """Fold a whole log as DSH's `deriveMessages` does, and apply rewrites."""
    surface = Surface()
    messages: dict[int, Sent] = {}
    unanswered: dict[str, None] = {}
    last_seq, system = -1, None
    for event in items:
        if isinstance(event, Fault):
            continue
        last_seq = max(event.seq, last_seq)
        if event.type in ("step/end", "turn/end"):
            unanswered.clear()
        elif event.data.header:
            system = event.data.header.system
        if event.surface_op is None:
            continue
        if isinstance(event.surface_op, Replace):
            for seq in surface.replace(event):
                messages.pop(seq, None)
        else:
            surface.seqs.append(event.seq)
            _track_calls(event, unanswered)
        message = event.message
        if message.content or event.type in ("user/message", "tool/result"):
            text = rewrites.get(message.id, message.text)
            messages[event.seq] = Sent(message.id, message.role, text)
    # DSH answers the calls of a turn that was left open before it goes on.
    closers = [
        Sent(f"interrupted-tool-result-{call}-{seq}", "tool", _INTERRUPTED)
        for seq, call in enumerate(unanswered, last_seq + 1)
    ]
    sent = [messages[seq] for seq in dict.fromkeys(surface.seqs) if seq in messages]
    return Context(sent + closers, system)


def _track_calls(event: Event, unanswered: dict[str, None]) -> None:
    if event.type == "tool/result":
        unanswered.pop(event.message.tool_call_id, None)
    elif event.type == "assistant/message":
        calls = (block.id for block in event.message.content if block.type == "tool-call")
        unanswered.update(dict.fromkeys(calls))
