"""What of a session is searched, what counts as a match, and when two hits are one."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.errors import UserError
from dsh_tui.i18n import Wording, lazy
from dsh_tui.model.calls.tools import spelled_out
from dsh_tui.model.grammar import HARMLESS
from dsh_tui.model.marks import Marks
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.transcript import Prompt, Reply, ToolCall, Transcript
from dsh_tui.text import newlined, normalize_input, unmarked

Role = Literal["user", "assistant", "tool"]
Kind = Literal["title", "label", "prompt", "reply", "rewrite", "call", "output"]

_ROLES: dict[Kind, Role] = {
    "prompt": "user",
    "reply": "assistant",
    "rewrite": "assistant",
    "call": "tool",
    "output": "tool",
}
_BEFORE, _AFTER = 24, 56


@dataclass(frozen=True)
class Query:
    text: str
    tools: bool = False
    role: Role | None = None
    project: str = ""
    """An absolute directory, or the name of one. What lies below it counts too."""
    since: float = -math.inf
    until: float = math.inf
    """Both are in milliseconds, and both are included."""
    starred: bool = False

    def __post_init__(self) -> None:
        if self.browsing and not (self.project or math.isfinite(min(-self.since, self.until))):
            raise UserError("usage", lazy("The text to search for is blank."))
        if self.since > self.until:
            raise UserError(
                "usage", lazy("The time to search until is before the time to search since.")
            )

    @cached_property
    def needle(self) -> str:
        return normalize_input(self.text.strip()).strip().casefold()

    @property
    def browsing(self) -> bool:
        """Whether only a project or a time is asked for. Each session is then one hit."""
        return not (self.needle or self.starred)

    @property
    def wants_tools(self) -> bool:
        return self.tools or self.role == "tool"

    def covers(self, cwd: str | None) -> bool:
        """Whether a session's directory is in the project."""
        wanted, found = (
            path.casefold().replace("\\", "/").rstrip("/") + "/"
            for path in (self.project, cwd or "")
        )
        return found.startswith(wanted) or f"/{wanted}" in found


class Cover(Struct, frozen=True, gc=False, array_like=True):
    """What a hit says about its session."""

    id: str
    name: Wording
    cwd: str | None
    created: float
    subagent: bool
    partial: bool
    """Whether some of the log could not be read."""


class Passage(Struct, frozen=True, gc=False, array_like=True):
    """One text. A match never reaches from one into the next."""

    kind: Kind
    text: str
    message: str = ""
    """A reply's id."""


class Spot(Struct, frozen=True, gc=False, array_like=True):
    """A turn as one session has it or, with no number, the session's title."""

    number: int | None
    time: float
    key: str = ""
    first_reply: str = ""
    broken: bool = False
    inherited: bool = False


Section = tuple[Spot, list[Passage]]


class Snippet(NamedTuple):
    before: str
    match: str
    after: str

    def __str__(self) -> str:
        return "".join(self)


class Hit(Struct, frozen=True, gc=False):
    """The first match in a turn or a title."""

    session: Cover
    spot: Spot
    kind: Kind
    snippet: Snippet
    path: str = ""


def cover_of(session: Session) -> Cover:
    header = session.header
    partial = any(fault.code not in HARMLESS for fault in session.faults)
    return Cover(session.id, session.name, header.cwd, header.created_at, header.subagent, partial)


def title_section(session: Session) -> Section:
    return Spot(None, session.updated), [Passage("title", session.title or "")]


def turn_section(session: Session, turn: Turn, body: Transcript, tools: bool) -> Section:
    inherited = turn.seq >= 0 and not session.owns(turn)
    spot = Spot(turn.number, turn.time, turn.key, turn.first_reply, turn.broken, inherited)
    return spot, list(_passages(body, tools))


def _passages(body: Transcript, tools: bool) -> Iterator[Passage]:
    for part in body.parts:
        if isinstance(part, Prompt):
            yield Passage("prompt", part.message.paragraphs)
        elif isinstance(part, Reply):
            yield Passage("reply", part.text, part.id)
        elif tools and isinstance(part, ToolCall):
            yield Passage("call", f"{part.name}\n{spelled_out(part.arguments)}")
            if part.result:
                yield Passage("output", part.result.text)


def find(needle: str, text: str) -> tuple[int, int] | None:
    """Return where a case-folded needle first lies in a text."""
    folded = text.casefold()
    if (start := folded.find(needle)) < 0:
        return None
    end = start + len(needle)
    if len(folded) == len(text):
        return start, end

    # Some letters fold to several, as ß does to ss, and shift all that follows.
    def length(count: int) -> int:
        return len(text[:count].casefold())

    counts = range(len(text) + 1)
    return bisect_right(counts, start, key=length) - 1, bisect_left(counts, end, key=length)


def snippet_in(needle: str, passage: Passage) -> Snippet | None:
    """A reply matches as it was written, or as it is shown."""
    text = newlined(passage.text)
    span = find(needle, text)
    if not span and passage.kind in ("reply", "rewrite") and (shown := unmarked(text)) != text:
        text, span = shown, find(needle, shown)
    return _snippet(text, *span) if span else None


def hit_in(
    query: Query, cover: Cover, section: Section, rewrites: Mapping[str, str], marks: Marks
) -> Hit | None:
    spot, passages = section
    mark = marks.sessions.get(cover.id) if spot.number is None else marks.of(spot)
    if not query.since <= spot.time <= query.until or (query.starred and not (mark and mark.star)):
        return None
    if mark and mark.label:
        passages = [Passage("label", mark.label), *passages]
    for passage in _with_rewrites(passages, rewrites):
        wanted = query.role in (None, _ROLES.get(passage.kind))
        if wanted and (snippet := snippet_in(query.needle, passage)):
            return Hit(cover, spot, passage.kind, snippet)
    return None


def _with_rewrites(passages: list[Passage], rewrites: Mapping[str, str]) -> Iterator[Passage]:
    for passage in passages:
        if passage.kind == "reply" and passage.message in rewrites:
            yield replace(passage, kind="rewrite", text=rewrites[passage.message])
        yield passage


def _snippet(text: str, start: int, end: int) -> Snippet:
    before = "…" + text[start - _BEFORE : start] if start > _BEFORE else text[:start]
    after = text[end : end + _AFTER] + ("…" if end + _AFTER < len(text) else "")
    return Snippet(before, text[start:end], after)


class Distinct:
    """Lets each turn through once: from the session that ran it, if it matches there."""

    def __init__(self) -> None:
        self._passed: dict[tuple[int | None, float], list[Spot]] = {}
        self._waiting: list[Hit] = []

    def take(self, hits: list[Hit]) -> list[Hit]:
        """Return the hits that need not wait to see what other sessions hold."""
        self._waiting += (hit for hit in hits if hit.spot.inherited)
        return [hit for hit in hits if not hit.spot.inherited and self._is_new(hit.spot)]

    def rest(self) -> list[Hit]:
        """Return the turns that matched only in forks, each from the oldest of those."""
        self._waiting.sort(
            key=lambda hit: (-hit.spot.time, hit.session.subagent, hit.session.created)
        )
        return [hit for hit in self._waiting if self._is_new(hit.spot)]

    def _is_new(self, spot: Spot) -> bool:
        if spot.number is None:
            return True
        passed = self._passed.setdefault((spot.number, spot.time), [])
        if new := not any(_one_node(spot, other) for other in passed):
            passed.append(spot)
        return new


def _one_node(one: Spot, other: Spot) -> bool:
    """Whether `Tree` joins two turns that have the same number and start."""
    replies = {one.first_reply, other.first_reply} - {""}
    return one.broken or other.broken or (one.key == other.key and len(replies) < 2)
