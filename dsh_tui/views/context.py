"""The messages that the model is sent after some events, and what each of them is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Event, Fault, Item, Message
from dsh_tui.model.surface import Surface, change_of
from dsh_tui.text import percent, short_number
from dsh_tui.views.wording import attachment_name

_INTERRUPTED = N_("(DSH will report this tool call as interrupted.)")


class Sent(NamedTuple):
    id: str
    role: str
    text: str
    kind: str
    """system, prompt, injected, reply, rewrite, tool or summary; or cut, which is not sent."""
    origin: str = ""
    """What injected it, or which tool gave it."""
    turn: int = 0
    more: str = ""
    """What is sent besides the text: reasoning, tool calls, the names of attachments."""

    @property
    def size(self) -> int:
        return len(self.text) + len(self.more)


class Context(NamedTuple):
    parts: list[Sent]
    """The messages, with a part where history was cut."""
    system: str | None
    """The system prompt of a log before format 3, in which it is not a message."""

    @property
    def messages(self) -> list[Sent]:
        return [part for part in self.parts if part.kind != "cut"]

    @property
    def whole(self) -> list[Sent]:
        """The parts, with the system prompt among them in any format."""
        return (
            [Sent("", "system", self.system, "system"), *self.parts] if self.system else self.parts
        )

    def sizes(self) -> dict[str, int]:
        """Return the characters of each kind, the largest first."""
        sizes: Counter[str] = Counter()
        for part in self.whole:
            sizes[part.kind] += part.size
        return dict((+sizes).most_common())

    def summary(self) -> str:
        """Say what the size is made of."""
        total = sum((sizes := self.sizes()).values())
        shares = (f"{tr(kind)} {percent(size, total)}" for kind, size in sizes.items())
        return " · ".join([tr("{total} characters", total=short_number(total)), *shares])


def context_of(items: Iterable[Item], rewrites: Mapping[str, str]) -> Context:
    """Fold a whole log as DSH's `deriveMessages` does, and apply rewrites."""
    surface = Surface()
    messages: dict[int, Sent] = {}
    unanswered: dict[str, str] = {}
    last_seq, system, turn = -1, None, 0
    for event in items:
        if isinstance(event, Fault):
            continue
        last_seq = max(event.seq, last_seq)
        if event.type in ("step/end", "turn/end"):
            unanswered.clear()
        elif event.type == "turn/start":
            turn = event.data.turn or turn + 1
        elif event.data.header:
            system = event.data.header.system
        if event.surface_op is None:
            continue
        message, change = event.message, ""
        tool = unanswered.get(message.tool_call_id, "")
        if event.replaces:
            change = change_of(event)
            for seq in surface.replace(event):
                tool = gone.origin if (gone := messages.pop(seq, None)) else tool
        else:
            surface.seqs.append(event.seq)
            _track_calls(event, unanswered)
        if message.content or event.type in ("user/message", "tool/result"):
            messages[event.seq] = _sent(message, change, tool, turn, rewrites.get(message.id))
        elif change == "cut":
            messages[event.seq] = Sent(message.id, message.role, "", "cut", turn=turn)
    # DSH answers the calls of a turn that was left open before it goes on.
    closers = [
        Sent(f"interrupted-tool-result-{call}-{seq}", "tool", tr(_INTERRUPTED), "tool", turn=turn)
        for seq, call in enumerate(unanswered, last_seq + 1)
    ]
    sent = [messages[seq] for seq in dict.fromkeys(surface.seqs) if seq in messages]
    return Context(sent + closers, system)


def _sent(message: Message, change: str, tool: str, turn: int, rewrite: str | None) -> Sent:
    kind, origin = "injected", message.origin
    if message.role == "assistant":
        kind, origin = "reply" if rewrite is None else "rewrite", ""
    elif message.role in ("system", "tool"):
        kind, origin = message.role, tool if message.role == "tool" else ""
    elif change == "summary" or message.from_person:
        kind, origin = "summary" if change == "summary" else "prompt", ""
    more = []
    for block in message.content:
        if block.type == "tool-call":
            more.append(f"{block.name} {block.arguments}")
        elif block.attachment is not None:
            more.append(f"[{attachment_name(block)}]")
        elif block.type == "reasoning" and rewrite is None:
            more.append(block.text)
    text = message.text if rewrite is None else rewrite
    return Sent(message.id, message.role, text, kind, origin, turn, "\n".join(more))


def _track_calls(event: Event, unanswered: dict[str, str]) -> None:
    if event.type == "tool/result":
        unanswered.pop(event.message.tool_call_id, None)
    elif event.type == "assistant/message":
        blocks = event.message.content
        unanswered.update({block.id: block.name for block in blocks if block.type == "tool-call"})
