"""A session in outline: enough to draw its tree and plan an action, and where the rest lies."""

from __future__ import annotations

import contextlib
from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct, field, msgpack

from dsh_tui.i18n import Wording
from dsh_tui.log.events import Failure, Fault, Header, Message, Route
from dsh_tui.log.frames import Position
from dsh_tui.model.origins import Origin

State = Literal["active", "cut", "compacted"]

PREVIEW = 120
OPEN = "open"
"""The outcome of a turn that has not ended: it is running, or its host was killed."""


class MessageRef(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """A prompt, or a reply that has text."""

    id: str
    seq: int
    step: int
    state: State = "active"
    gone_at: int = -1
    """The seq of the event that took it out of the context."""
    command: str = ""
    """For the first round of a goal that a person set, the `/goal …` that it stands for."""


MessageRefs = tuple[tuple[MessageRef, ...], tuple[MessageRef, ...]]
"""Prompts and replies."""

_UNPACK = msgpack.Decoder(MessageRefs).decode


class FileLines(NamedTuple):
    """How a turn left one file."""

    path: str
    status: Literal["added", "modified", "deleted"]
    added: int
    removed: int
    known: bool = True
    """False if the log lacks some of the lines."""


class Turn(Struct, gc=False):
    """One DSH turn, with whatever was logged between its end and the next turn."""

    number: int
    seq: int
    time: float
    at: Position
    """Where the turn is stored. Only its source makes sense of it."""
    line: int
    """The turn's first item, counted from `at`."""
    index: int = 0
    """The same, counted from the start of the log."""
    length: int = 0
    """How many items belong to the turn."""
    last_time: float = 0
    key: str = ""
    """Equal in every copy of the turn. Empty until it has a message, and for a cut's own turn."""
    parent: int = -1
    """The index of the turn that this one continues, which after a cut is not the one before."""
    state: State = "active"
    gone_at: int = -1
    lead: int = -1
    """The seq of the message whose state is the turn's: its first prompt, if it has one."""
    preview: Wording = ""
    """The start of its first message, or a phrase in place of one of DSH's own."""
    spoken: MessageRefs | bytes = ((), ())
    images: int = 0
    attachments: int = 0
    tools: int = 0
    failed_tools: int = 0
    commands: int = 0
    files: tuple[str, ...] = ()
    lines: tuple[FileLines, ...] = ()
    """What its calls came to. Paths are absolute, if the session's directory is known."""
    doubtful: tuple[str, ...] = ()
    """The files of calls that were cut short, and may have changed them."""
    opaque: tuple[str, ...] = ()
    """The tools, other than shells, whose effect on files the log does not give."""
    tokens: int = 0
    route: Route | None = None
    outcome: str = OPEN
    failure: Failure | None = None
    ended: float = 0
    subagents: int = 0
    first_reply: str = ""
    hidden: bool = False
    """True for a turn that only carries a cut, or that repeats an earlier one's events."""
    faults: tuple[Fault, ...] = ()
    """Only those that are damage."""
    broken: bool = False
    """Whether some of the turn's own events are lost or out of order."""

    @property
    def prompts(self) -> tuple[MessageRef, ...]:
        return (_UNPACK(self.spoken) if isinstance(self.spoken, bytes) else self.spoken)[0]

    @property
    def replies(self) -> tuple[MessageRef, ...]:
        return (_UNPACK(self.spoken) if isinstance(self.spoken, bytes) else self.spoken)[1]

    def pack(self) -> None:
        """As objects, prompts and replies would be a third of a long session's memory."""
        # An id may hold a lone surrogate, and a step's number be too large.
        with contextlib.suppress(UnicodeEncodeError, OverflowError):
            # The copy is without the encoder's spare room.
            self.spoken = bytes(memoryview(msgpack.encode((self.prompts, self.replies))))

    @property
    def read_cost(self) -> int:
        """The bytes that have to be decoded before the turn's own."""
        return self.at.skip

    @property
    def elapsed(self) -> float:
        """Zero if it is not known, as when the clock was put back."""
        return self.ended - self.time if 0 < self.time < self.ended else 0

    @property
    def failures(self) -> int:
        """The calls that failed, and the turn itself if it ended before it was complete."""
        return self.failed_tools + (self.outcome not in ("completed", "forked", OPEN))


def last_kept(turns: Sequence[Turn], index: int) -> int:
    """Return `index` or its nearest ancestor that is part of the conversation, or -1."""
    while index >= 0 and (not turns[index].key or turns[index].state == "cut"):
        index = turns[index].parent
    return index


class Cut(NamedTuple):
    """A marker that dropped messages from the context."""

    id: str
    seq: int
    step: int
    turn: int
    """The index of the turn that holds the marker."""
    first: int
    """The seq of the first message dropped."""
    turns: tuple[int, ...]
    """The numbers of the turns dropped."""
    since: int
    """The index of the first turn that lost a message."""


class Session(Struct, frozen=True):
    """One log at one moment. Reading on makes a new one and leaves this as it is."""

    header: Header
    turns: tuple[Turn, ...] = ()
    preamble: Turn = field(default_factory=lambda: Turn(0, -1, 0, Position(), 0))
    """The header and the events before the first turn."""
    origin: Origin | None = None
    """What another plugin logged about making this session."""
    title: str | None = None
    inherited: int = 0
    """How many events were copied from another session."""
    kin: frozenset[str] = frozenset()
    """Sessions that have one of these in common are one conversation."""
    cuts: tuple[Cut, ...] = ()
    reshaped: int = -1
    """The seq of the latest summary or pruned tool result."""
    queued: tuple[Message, ...] = ()
    """Prompts that wait in DSH's queue and have not run."""
    route: Route | None = None
    later: bool = False
    """Whether it has an event that only DSH after 0.2.1 knows."""
    updated: float = 0
    faults: tuple[Fault, ...] = ()
    moves: tuple[tuple[int, str], ...] = ()
    """The seq of each change of directory, and the new directory."""
    label: str = ""
    """`name` in the user's language. The reader fills it in, and it is never cached."""

    @property
    def id(self) -> str:
        return self.header.id

    @property
    def cwd(self) -> str | None:
        """The directory that the session is in now. Its header has the one that it began in."""
        return self.moves[-1][1] if self.moves else self.header.cwd

    def cwd_before(self, seq: int) -> str | None:
        return next((cwd for at, cwd in reversed(self.moves) if at < seq), self.header.cwd)

    @property
    def damage(self) -> tuple[Fault, ...]:
        return tuple(fault for fault in self.faults if fault.is_damage)

    @property
    def name(self) -> Wording:
        """What to call the session."""
        return self.title or next((turn.preview for turn in self.turns if turn.preview), self.id)

    @property
    def tip(self) -> int:
        """The index of the turn that a new prompt would continue, or -1."""
        return last_kept(self.turns, len(self.turns) - 1)

    @property
    def spans(self) -> tuple[Turn, ...]:
        """All of the log that was read."""
        return (self.preamble, *self.turns)

    @property
    def is_open(self) -> bool:
        return bool(self.turns) and self.turns[-1].outcome == OPEN

    @property
    def prompt_ids(self) -> set[str]:
        return {said.id for turn in self.turns for said in turn.prompts}

    def lineage(self, index: int) -> list[Turn]:
        """Return the turns that led to the one at an index, and then that one."""
        turns = []
        while index >= 0:
            turns.append(self.turns[index])
            index = turns[-1].parent
        return turns[::-1]

    def turn_of(self, prompt_id: str) -> Turn | None:
        """Return the turn in which a prompt ran, looking from the end."""
        turns = reversed(self.turns)
        return next((t for t in turns if any(said.id == prompt_id for said in t.prompts)), None)

    def replaced_by(self, turn: Turn) -> tuple[Turn, MessageRef] | None:
        """Return the first prompt that was dropped by the last cut before a turn."""
        seq = turn.prompts[-1].seq if turn.prompts else turn.seq
        if not (before := bisect_left(self.cuts, seq, key=lambda cut: cut.seq)):
            return None
        cut = self.cuts[before - 1]
        turns = self.turns[cut.since : cut.turn + 1]
        return next(((t, s) for t in turns for s in t.prompts if s.gone_at == cut.seq), None)

    def owns(self, turn: Turn) -> bool:
        return turn.seq >= self.inherited
