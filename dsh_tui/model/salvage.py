"""A new history, in the newest format, made of the sound turns of a log.

Only the conversation is carried over, with its ids and times. Bookkeeping refers to events by
their seqs, which change when anything is left out, and is where most refused logs go wrong.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from dsh_tui.log.events import Block, Event, Item, Message, Source
from dsh_tui.log.vocabulary import MOVES
from dsh_tui.model.conversion.shapes import Json, is_absolute
from dsh_tui.model.session import OPEN, Session, Turn
from dsh_tui.model.surface import Surface, change_of

_MAX_LOST = 100_000
_MESSAGES = ("user/message", "assistant/message", "tool/result")
_FULL_ACCESS = "danger-full-access"
# What DSH injects afresh when it finds none of its own in the history.
_RENEWED = frozenset(
    {"agent-instructions", "runtime-context", "time-context", "skill-catalog"}
    | {"@deepseek-ai/dsh-system-prompt"}
)
_ENDINGS = ("completed", "max-tokens")


class LeftOut(NamedTuple):
    turn: int
    why: str


def why_unsound(turn: Turn) -> str | None:
    if turn.broken:
        return "damaged"
    if turn.outcome == OPEN:
        return "unfinished"
    return "cut" if turn.state == "cut" else None


def sort_out(session: Session) -> tuple[list[Turn], list[LeftOut]]:
    """Return the turns to keep, and those to leave out."""
    turns = [turn for turn in session.turns if turn.key and turn.lead >= 0]
    left_out = [LeftOut(turn.number, why) for turn in turns if (why := why_unsound(turn))]
    if session.faults and turns:
        # DSH numbers turns without gaps, so a missing number is a turn that left no trace.
        seen = {turn.number for turn in session.turns if turn.lead >= 0 or not turn.broken}
        numbers = range(1, min(turns[-1].number, _MAX_LOST))
        left_out += [LeftOut(number, "lost") for number in numbers if number not in seen]
    return [turn for turn in turns if not why_unsound(turn)], sorted(left_out)


def workspace_of(session: Session, items: Iterable[Item]) -> str | None:
    """Return the directory that a rescue belongs in, and that its sandbox lets it write to.

    Later DSH moves that with an event, which 0.2.1 refuses. Every DSH obeys a header.
    """
    events = (item for item in items if isinstance(item, Event))
    roots = [event.data.cwd for event in events if event.type == "workspace-root/change"]
    return next(filter(is_absolute, reversed(roots)), session.header.cwd)


class _Settings:
    def __init__(self) -> None:
        self._sandbox: str | None = None
        self._never_asks = self._planning = False
        self._cwd = ""

    def take(self, event: Event) -> None:
        if event.type == "sandbox/mode":
            self._sandbox = event.data.mode
        elif event.type == "approval/policy":
            self._never_asks = event.data.policy != "ask"
        elif event.type == "plan/mode":
            self._planning = event.data.active
        elif event.type in MOVES and is_absolute(event.data.cwd):
            self._cwd = event.data.cwd

    def events(self, moves: bool) -> Iterator[tuple[str, Json]]:
        # A later narrowing may be among what was lost, so full access is not carried over.
        # Nor is a mode left to the user's default, which may be wider.
        if self._sandbox is not None:
            writes = self._sandbox in ("workspace-write", _FULL_ACCESS)
            yield "sandbox/mode", {"mode": "workspace-write" if writes else "read-only"}
        if self._never_asks and self._sandbox != _FULL_ACCESS:
            yield "approval/policy", {"policy": "never"}
        if self._planning:
            yield "plan/mode", {"active": True}
        if self._cwd and moves:
            yield "working-directory/change", {"cwd": self._cwd}


class _Kept(NamedTuple):
    event: Event
    turn: Turn


class _Fold:
    """Finds which messages the conversation still has, and which a summary stands for."""

    def __init__(self) -> None:
        self.messages: list[_Kept | None] = []
        self.summarised: set[int] = set()
        self.summary: Event | None = None
        self.system = ""
        self.settings = _Settings()
        self._surface = Surface()
        self._places: dict[int, int] = {}

    def take(self, event: Event, turn: Turn | None) -> None:
        self.settings.take(event)
        if event.type == "request/header" and event.data.header:
            self.system = self.system or event.data.header.system or ""
        elif event.replaces:
            self._replace(event)
        elif event.surface_op is not None or event.type in _MESSAGES:
            self._surface.seqs.append(event.seq)
            self._places.pop(event.seq, None)
            if event.type == "system/message":
                self.system = self.system or event.message.text
            elif turn and event.type in _MESSAGES and event.message.origin not in _RENEWED:
                self._places[event.seq] = len(self.messages)
                self.messages.append(_Kept(event, turn))

    def _replace(self, event: Event) -> None:
        removed = self._surface.replace(event)
        places = [self._places.pop(seq) for seq in removed if seq in self._places]
        match change_of(event):
            case "cut":
                for place in places:
                    self.messages[place] = None
            case "summary":
                self.summary = event
                self.summarised.update(places)
            case "prune" if places and (kept := self.messages[places[0]]):
                self.messages[places[0]] = _Kept(event, kept.turn)
                self._places[event.seq] = places[0]


def salvage(
    turns: Iterable[tuple[Turn | None, Sequence[Item]]],
    keep: Sequence[Turn],
    moves: bool = True,
    has_image: Callable[[str], bool] = lambda _: True,
) -> list[Json]:
    """Return the events of a new log, given all items turn by turn and the turns to keep.

    Without `moves` it starts in its header's directory, wherever the old one had gone. An image
    whose id `has_image` denies is left out, since DSH could send no request that has it.
    """
    fold, wanted = _Fold(), {turn.index for turn in keep}
    for turn, items in turns:
        into = turn if turn and turn.index in wanted else None
        if turn and turn.seq < 0 and not turn.faults:
            # What was said before the first turn goes into it.
            into = keep[0]
        for item in items:
            if isinstance(item, Event):
                fold.take(item, into)
    seed = _Seed(fold.system, keep[0].time)
    for kind, data in fold.settings.events(moves):
        seed.add(kind, data)
    if fold.summary and not any(fold.messages[place] for place in fold.summarised):
        # All that it stands for is lost, so it is the only record of that.
        fold.messages.insert(0, _Kept(fold.summary, keep[0]))
        fold.summarised.clear()
    covered = []
    for place, kept in enumerate(fold.messages):
        if kept and (seq := seed.message(*kept)) is not None and place in fold.summarised:
            covered.append(seq)
    seed.end_turn()
    if fold.summary and covered:
        seed.summarise(fold.summary.message, covered[-1])
    for event in seed.events:
        for block in event["data"].get("message", event["data"]).get("content", ()):
            image = block["attachment"] if block["type"] == "image" else None
            if image and not has_image(str(image.get("attachmentId"))):
                del block["attachment"]
                block.update(type="text", text="[image]")
    return seed.events


class _Seed:
    def __init__(self, system: str, time: float) -> None:
        self.events: list[Json] = []
        self._system = system
        self._time = time
        self._turn: Turn | None = None
        self._place = {"turn": 0, "step": 0}
        self._replied = False
        self._calls: dict[str, int] = {}
        self._surface: list[int] = []

    def add(self, kind: str, data: Json, **envelope: object) -> int:
        seq = len(self.events)
        self.events.append({"type": kind, "seq": seq, "time": int(self._time), "data": data})
        self.events[-1].update(envelope)
        if envelope.get("surfaceOp") == "append":
            self._surface.append(seq)
        return seq

    def _say(self, kind: str, message: Json, data: Json | None = None, **envelope: object) -> int:
        message["id"] = message["id"] or f"rescued-{len(self.events)}"
        whole = {**self._place, "message": message, **(data or {})}
        body = message if kind == "user/message" else whole
        return self.add(kind, body, surfaceOp="append", **envelope)

    def _end_step(self) -> None:
        # A cut may have fallen between a call and its result.
        for call in list(self._calls):
            lost = [Block("text", "The result of this call was lost.")]
            self._result(Message(f"rescued-{len(self.events)}", "tool", None, lost, call, True))
        self.add("step/end", dict(self._place))

    def _start_step(self, step: int) -> None:
        self._place["step"], self._replied = step, False
        self.add("step/start", dict(self._place))

    def end_turn(self) -> None:
        if turn := self._turn:
            self._end_step()
            self._time = turn.time + turn.elapsed
            reason = {"kind": turn.outcome if turn.outcome in _ENDINGS else "interrupted"}
            self.add("turn/end", {"turn": self._place["turn"], "reason": reason})

    def _start_turn(self, turn: Turn) -> None:
        self.end_turn()
        self._turn, self._time = turn, turn.time
        self._place["turn"] += 1
        self.add("turn/start", {"turn": self._place["turn"]})
        self._start_step(1)
        if not self._surface:
            content = [{"type": "text", "text": self._system}] if self._system else []
            head = _message("rescued-system", "system", {"kind": "system-prompt"}, content)
            self._say("system/message", head)

    def message(self, event: Event, turn: Turn) -> int | None:
        """Add a message, opening and closing turns and steps around it, and return its seq."""
        message = event.message
        if turn is not self._turn:
            self._start_turn(turn)
        elif self._replied and event.type != "tool/result":
            self._end_step()
            self._start_step(self._place["step"] + 1)
        self._time = event.time
        if event.type == "tool/result":
            return self._result(message) if message.tool_call_id in self._calls else None
        if event.type == "assistant/message":
            return self._reply(event)
        # Later DSH starts a retry with an empty message, and some providers refuse those.
        if not (content := _blocks(message)):
            return None
        # DSH would misread its own kinds of context without their bookkeeping.
        source = {"kind": "user" if message.from_person else "rescued-context"}
        return self._say("user/message", _message(message.id, "user", source, content))

    def _reply(self, event: Event) -> int:
        message = event.message
        was = message.source or Source()
        source = {"kind": "model", "provider": was.provider or "?", "model": was.model or "?"}
        extra: Json = {"stream": []}
        if usage := event.data.usage:
            extra["usage"] = {"inputTokens": 0, "outputTokens": 0, **msgspec.to_builtins(usage)}
        body = _message(message.id, "assistant", source, _blocks(message, reply=True))
        seq, self._replied = self._say("assistant/message", body, extra), True
        for block in body["content"]:
            if block["type"] == "tool-call":
                call = {"callId": block["id"], **{key: block[key] for key in ("name", "arguments")}}
                self._calls[block["id"]] = self.add("tool/call", {**self._place, **call})
        return seq

    def _result(self, message: Message) -> int:
        call = message.tool_call_id
        body = _message(message.id, "tool", {"kind": "tool", "callId": call}, _blocks(message))
        body |= {"toolCallId": call, "isError": message.is_error}
        return self._say("tool/result", body, sourceEventSeqs=[self._calls.pop(call)])

    def summarise(self, summary: Message, last: int) -> None:
        """Put the summary in force back in place of all that follows the system prompt."""
        seqs = [seq for seq in self._surface[1:] if seq <= last]
        owner, content = {"compactionId": "rescued-summary"}, _blocks(summary)
        start = self.add("compaction/start", {**owner, "turn": None})
        span = {"shadowedRange": {"start": seqs[0], "end": seqs[-1]}, "shadowedSeqs": seqs}
        facts = {"summary": content, "shadowedTokenCount": 0, "provider": "?", "model": "?"}
        made = self.add("compaction/summary", {**owner, **span, **facts})
        source = {"kind": "compact-checkpoint", **owner}
        message = _message(summary.id or "rescued-summary", "user", source, content)
        op = {"op": "replace", "startSeq": seqs[0], "endSeq": seqs[-1]}
        self.add("user/message", message, surfaceOp=op, sourceEventSeqs=[start, made, *seqs])
        self.add("compaction/end", {**owner, "turn": None})


def _message(message_id: str, role: str, source: Json, content: list[Json]) -> Json:
    return {"id": message_id, "role": role, "source": source, "content": content}


def _blocks(message: Message, reply: bool = False) -> list[Json]:
    """Return the blocks that DSH knows in such a message. It would refuse to send any other."""
    blocks: list[Json] = []
    calls = {""}
    for block in message.content:
        if block.type == "text" or (block.type == "reasoning" and reply):
            blocks.append({"type": block.type, "text": block.text})
        elif block.type == "tool-call" and reply and block.id not in calls:
            calls.add(block.id)
            call = {"id": block.id, "name": block.name or "unknown", "arguments": block.arguments}
            blocks.append({"type": block.type, **call})
        elif block.type in ("image", "file") and block.attachment and not reply:
            blocks.append({"type": block.type, "attachment": block.attachment})
    return blocks
