"""What happened in one turn, in the order that a reader wants it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from dsh_tui.i18n import N_, Wording, lazy
from dsh_tui.log import vocabulary
from dsh_tui.log.events import Block, Diff, Event, Fault, Item, Message, Reason
from dsh_tui.model import goals
from dsh_tui.model.calls import tools
from dsh_tui.model.origins import VERSION_EVENTS
from dsh_tui.model.session import Turn
from dsh_tui.model.surface import change_of

Level = Literal["info", "warning", "error"]


class Prompt(Struct, frozen=True):
    message: Message
    steering: bool


class Injected(Struct, frozen=True):
    """Context that DSH added, which no person sent."""

    origin: Wording
    text: str


class Reasoning(Struct, frozen=True):
    text: str


class Reply(Struct, frozen=True):
    id: str
    text: str


class ToolCall(Struct):
    id: str
    name: str
    arguments: str
    started: float = 0
    seq: int = -1
    result: Message | None = None
    approval: str = ""
    ended: float = math.inf
    child: str = ""
    """The subagent that the call started, where the log says."""
    logged: Sequence[Diff] = ()
    """The hunks that DSH put beside the result."""

    @property
    def exit_code(self) -> int:
        if self.name not in tools.SHELLS or self.result is None:
            return 0
        return tools.exit_code(self.result.text)

    @property
    def failed(self) -> bool:
        if (result := self.result) is None:
            return False
        return result.is_error or tools.fell_short(self.name, result.text)


class Notice(Struct, frozen=True):
    level: Level
    text: Wording
    detail: str = ""


Part = Prompt | Injected | Reasoning | Reply | ToolCall | Notice

Detail = Literal["prompts", "no-tools", "all"]


def is_in(detail: Detail, part: Part) -> bool:
    if detail == "no-tools" and isinstance(part, Notice):
        return part.level != "info"
    return detail == "all" or isinstance(part, Prompt if detail == "prompts" else Prompt | Reply)


_ENDINGS: dict[str, tuple[Level, str]] = {
    "aborted": ("warning", N_("Stopped.")),
    "max-tokens": ("warning", N_("The reply was cut off at the model's token limit.")),
    "blocked": ("warning", N_("DSH blocked this turn.")),
    "interrupted": ("warning", N_("DSH ended in the middle of this turn.")),
    "forked": ("info", N_("This session was forked in the middle of the turn.")),
}


class Transcript:
    def __init__(self, items: Iterable[Item], turn: Turn) -> None:
        self.parts: list[Part] = []
        self.settled_step = 0
        """The last step whose reply is in the log."""
        self._calls: list[ToolCall] = []
        self._asked: dict[str, ToolCall | None] = {}
        self._prompted = False
        self._commands = {said.seq: said.command for said in turn.prompts if said.command}
        self._pieces: list[str] = []
        for item in items:
            if isinstance(item, Fault):
                self.parts.append(Notice("error", item.why))
            elif item.replaces:
                self._replacement(item)
            elif item.surface_op is not None:
                self._message(item)
            else:
                self._event(item)
        self._unfinished()

    @property
    def prompts(self) -> list[Message]:
        return [part.message for part in self.parts if isinstance(part, Prompt)]

    @property
    def replies(self) -> list[Reply]:
        return [part for part in self.parts if isinstance(part, Reply)]

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]

    def _note(self, level: Level, message: str, /, detail: str = "", **values: str | int) -> None:
        self.parts.append(Notice(level, lazy(message, **values), detail))

    def _message(self, event: Event) -> None:
        message = event.message
        if event.type == "assistant/message":
            self._assistant(event)
        elif event.type == "tool/result":
            call = self._unanswered(message.tool_call_id)
            if call is None:
                self.parts.append(call := ToolCall(message.tool_call_id, "result", ""))
            call.result, call.ended = message, event.time
            call.logged = event.data.meta.diffs if event.data.meta else ()
        elif event.type == "user/message" and message.from_person:
            self.parts.append(Prompt(message, steering=self._prompted))
            self._prompted = True
        elif command := self._commands.get(event.seq):
            said = Message(message.id, "user", message.source, [Block("text", command)])
            self.parts += [Prompt(said, self._prompted), Injected(message.origin, message.text)]
            self._prompted = True
        elif message.origin == "retry" and not message.text:
            self._note("info", N_("DSH tried a failed turn again."))
        elif message.content:
            if event.type == "user/message" and (name := goals.round_name(message.text)):
                self.parts.append(Notice("info", name))
            origin = lazy("system prompt") if event.type == "system/message" else message.origin
            text = message.paragraphs or ", ".join(block.type for block in message.content)
            self.parts.append(Injected(origin, text))
            return
        for block in message.content:
            if block.type not in vocabulary.BLOCKS:
                self._note("info", N_("A block of type {type}"), block.text, type=block.type)

    def _assistant(self, event: Event) -> None:
        message = event.message
        self.settled_step = event.data.step or 0
        # Call ids may repeat in later steps, so results are paired within the step.
        self._calls, self._pieces = [], []
        reply = message.text
        for block in message.content:
            if block.type == "reasoning":
                if block.text.strip():
                    self.parts.append(Reasoning(block.text))
            elif block.type == "tool-call":
                call = ToolCall(block.id, block.name, block.arguments, event.time, event.seq)
                self._calls.append(call)
                self.parts.append(call)
            elif block.type == "text" and reply.strip():
                self.parts.append(Reply(message.id, reply))
                reply = ""

    def _unfinished(self) -> None:
        """Formats 0 and 1 log a reply piece by piece, so one that never ended is there too."""
        if text := "".join(self._pieces).strip():
            self._note("warning", N_("An unfinished reply"), text)
        self._pieces = []

    def _unanswered(self, call_id: str) -> ToolCall | None:
        return next((c for c in self._calls if c.id == call_id and c.result is None), None)

    def _replacement(self, event: Event) -> None:
        match change_of(event):
            case "summary":
                summary = event.message.text
                self._note("info", N_("Earlier history was compacted into a summary."), summary)
            case "prune":
                self._note("info", N_("An earlier tool result was shortened."))
            case "cut":
                self._note("info", N_("Earlier turns were cut from the context here."))
            case "system":
                self.parts.append(Injected(lazy("system prompt"), event.message.text))

    def _event(self, event: Event) -> None:
        data = event.data
        match event.type:
            case "turn/end" if isinstance(data.reason, Reason):
                if error := data.reason.error:
                    failed = N_("Failed: {message} ({code})")
                    self._note("error", failed, message=error.message, code=error.code)
                elif (kind := data.reason.kind) in _ENDINGS:
                    self._note(*_ENDINGS[kind])
                elif kind != "completed":
                    self._note("warning", N_("The turn ended as {kind}."), kind=kind)
            case "llm/retry" if data.failure:
                self._note("warning", N_("Retried after: {message}"), message=data.failure.message)
            case "approval/asked":
                self._asked[data.id] = self._unanswered(data.call_id)
            case "approval/decided":
                if call := self._asked.get(data.id):
                    call.approval = data.outcome
            case "command/run":
                self.parts.append(Notice("info", f"/{data.name}{data.args or ''}"))
            case "command/done" if data.note:
                self.parts.append(Notice("info", data.note))
            case "subagent/catalog":
                waiting = [call for call in self._calls if call.result is None and not call.child]
                named = [call for call in waiting if data.label and data.label in call.arguments]
                for call in (named or waiting)[:1]:
                    call.child = data.child_id
            case "agent/retry":
                self._note("info", N_("DSH tried a failed turn again."))
            case "text-chunks":
                self._pieces += data.texts or ()
            case "assistant/chunk" if data.chunk and data.chunk.type == "text-delta":
                self._pieces.append(data.chunk.text)
            case "step/end":
                self._unfinished()
            case "team/mode":
                on, off = N_("Agent Teams was switched on."), N_("Agent Teams was switched off.")
                self._note("info", on if data.enabled else off)
            case move if move in vocabulary.MOVES:
                self._note("info", N_("The working directory is now {cwd}"), cwd=data.cwd)
            case other if other not in vocabulary.EVENTS and other not in VERSION_EVENTS:
                self._note("info", N_("Event {seq} of type {other}"), seq=event.seq, other=other)
