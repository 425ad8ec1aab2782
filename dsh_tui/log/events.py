"""The parts of DSH's events that we use, for log formats 0 to 4.

One flat `Data` serves every event type, so that a whole batch of lines is parsed in one call.
Fields that are not declared, such as a reply's timed `stream`, are skipped and never built.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from dsh_tui.errors import ErrorCode
from dsh_tui.i18n import Phrase, Wording

NEWEST_FORMAT = 4

Time = Annotated[float, Meta(ge=0, le=1e15)]
Count = Annotated[int, Meta(ge=0, le=1 << 53)]


class Record(Struct, rename="camel", gc=False, omit_defaults=True):
    """A JSON object of DSH's."""


class Header(Record):
    type: str
    version: int
    id: str
    created_at: Time = 0
    cwd: str | None = None
    parent_session: str | None = None
    origin: str | None = None
    agent_preset: str | None = None
    is_seeded: bool = False
    seed_length: int | None = None

    @property
    def subagent(self) -> bool:
        return self.origin == "subagent"


class Block(Record):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: str = ""
    attachment: dict[str, Any] | None = None
    # Before format 4 a tool's result is wrapped in a block.
    tool_call_id: str = ""
    is_error: bool = False
    content: list[Block] | None = None


class Source(Record):
    kind: str = ""
    plugin: str = ""
    provider: str = ""
    model: str = ""
    round: int = 0


class Message(Record):
    id: str = ""
    role: str = ""
    source: Source | None = None
    content: list[Block] = []
    tool_call_id: str = ""
    is_error: bool = False

    @property
    def text(self) -> str:
        # Later DSH logs each section of the system prompt as a block, trimmed.
        between = "\n\n" if self.role == "system" else ""
        return between.join([block.text for block in self.content if block.type == "text"])

    @property
    def paragraphs(self) -> str:
        """The text for people to read, in which blocks do not run together."""
        return "\n\n".join(block.text for block in self.content if block.type == "text")

    @property
    def attachments(self) -> list[Block]:
        return [block for block in self.content if block.attachment is not None]

    @property
    def from_person(self) -> bool:
        return self.source is not None and self.source.kind == "user"

    @property
    def origin(self) -> str:
        return (self.source.plugin or self.source.kind) if self.source else ""


class Usage(Record):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0

    @property
    def total(self) -> int:
        cached = self.cache_read_tokens + self.cache_write_tokens
        return self.input_tokens + self.output_tokens + cached


class Failure(Record):
    message: str = ""
    code: str = ""


class Reason(Record):
    kind: str = ""
    error: Failure | None = None


class Route(Struct, rename="camel", omit_defaults=True, frozen=True):
    """The model that a request goes to."""

    provider: str = ""
    model: str = ""
    reasoning_effort: str | None = None


class Request(Record):
    config: Route = Route()
    adapter_defaults: dict[str, bool] = {}
    system: str | None = None


class Effect(Record):
    """What another plugin did to make a branch."""

    operation: str = ""
    cascade: str = ""
    block_kind: str = ""
    before: str | None = None
    after: str | None = None
    changes: list[Effect] = []


class Inverse(Record):
    session_id: str = ""


class Diff(Record):
    """Some lines of a file, before and after a call."""

    path: str = ""
    old_text: str | None = None
    new_text: str = ""


class ToolMeta(Record):
    diffs: list[Diff] = []
    stopped: bool = False


class Goal(Record):
    objective: str = ""


class Data(Message):
    """The `data` of any event. In `user/message` it is the message itself."""

    turn: int | None = None
    step: int | None = None
    message: Message | None = None
    usage: Usage | None = None
    reason: Reason | str | None = None
    failure: Failure | None = None
    header: Request | None = None
    provider: str = ""
    model: str = ""
    reasoning_effort: str | None = None
    title: str = ""
    inherited: bool = False
    cwd: str = ""
    goal: Goal | None = None
    # Tool calls, approvals and slash commands.
    call_id: str = ""
    name: str = ""
    arguments: Any = None
    meta: ToolMeta | None = None
    error: Failure | str | None = None
    outcome: str = ""
    args: Any = None
    note: str = field(default="", name="text")
    child_id: str = ""
    label: str = ""
    # A splice on one of the two input queues.
    target: str = ""
    start: int = 0
    removed_count: int = 0
    inserted: list[Message] = []
    mode: str = ""
    policy: str = ""
    active: bool = False
    enabled: bool = False
    # Other plugins' version events.
    effect: Effect | None = None
    inverse: Inverse | None = None
    session_id: str = ""
    source_session_id: str = ""
    operation: str = ""
    cascade: str = ""
    # Only in formats 0 and 1: a reply's source, a streamed piece, and a packed run of them.
    provenance: Source | None = None
    chunk: Block | None = None
    texts: list[str] | None = None


class Replace(Record):
    start_seq: int = -1
    end_seq: int = -1
    start: int = -1
    end: int = -1

    @property
    def span(self) -> tuple[int, int]:
        return max(self.start_seq, self.start), max(self.end_seq, self.end)


class Event(Record, forbid_unknown_fields=True):
    type: str
    seq: Annotated[int, Meta(ge=-1, le=1 << 53)] = -1
    time: Time = 0
    data: Data = field(default_factory=Data)
    surface_op: str | Replace | None = None
    source_event_seqs: tuple[int | tuple[int, int], ...] = ()
    ignorable: bool = False
    seq0: int = -1
    time0: float = 0
    foreign_key: str = ""
    """Not DSH's: the parser puts here the name of a key that should not be there."""

    @property
    def replaces(self) -> bool:
        return isinstance(self.surface_op, Replace)

    @property
    def cited(self) -> Callable[[int], bool]:
        """A test for whether `sourceEventSeqs`, in which a pair is a range, has a seq."""
        spans = sorted(s if isinstance(s, tuple) else (s, s) for s in self.source_event_seqs)

        def has(seq: int) -> bool:
            place = bisect_right(spans, seq, key=lambda span: span[0])
            return place > 0 and seq <= spans[place - 1][1]

        return has

    @property
    def message(self) -> Message:
        """The message of an event that has a `surface_op`, in the shape of format 4."""
        message = self.data.message or self.data
        if self.type == "tool/result" and message.role != "tool" and message.content:
            inner = message.content[0]
            content = inner.content or []
            return Message(message.id, "tool", None, content, inner.tool_call_id, inner.is_error)
        return message


class Fault(Struct, frozen=True, omit_defaults=True):
    """Something that could not be read, standing where its events would have."""

    code: ErrorCode
    why: Wording
    taints_frame: bool = False
    """Whether lines of the frame, a large one, were handed out before it failed."""
    place: Phrase | None = None
    note: Phrase | None = None
    """What an outline puts before and after `why`."""

    @property
    def is_damage(self) -> bool:
        """An event that we do not know is not, since the user's DSH may know it."""
        return self.code != "unknown-event"


Item = Event | Fault

HEADER = Event("session")
"""Stands among a log's items for its first line."""
