"""A log's text in the forms that a search scans: its prefilter, and pages of its turns."""

from __future__ import annotations

import contextlib
import functools
import itertools
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import zstandard

from dsh_tui import codec
from dsh_tui.errors import UserError
from dsh_tui.log.events import Event
from dsh_tui.log.skimming import UnsoundError
from dsh_tui.log.vocabulary import EVENTS
from dsh_tui.model.goals import command_for
from dsh_tui.model.marks import start_in
from dsh_tui.model.search import Cover, Section, cover_of, title_section, turn_section
from dsh_tui.sources.source import SessionReader, transcripts
from dsh_tui.text import newlined

_PAGE_TURNS = 64
_SAID = frozenset(
    {"user/message", "steering/message", "assistant/message", "session/title", "goal/change"}
)
_UNSAID = EVENTS - _SAID | {"session"}


def _folded(text: str) -> bytes:
    """Leave out what `unmarked` might, so that a page is ruled out only if neither form matches."""
    return newlined(text).casefold().encode("utf-8", "surrogatepass").translate(None, b"*`~")


class Page(NamedTuple):
    """Some turns of one log. Most pages are ruled out without being unpacked."""

    cover_json: bytes
    starts: bytes
    folded: bytes
    packed: bytes

    @classmethod
    def of(cls, cover: Cover, sections: list[Section]) -> Page:
        folded = b"\n".join(_folded(each.text) for _, passages in sections for each in passages)
        starts = _folded(" ".join(start_in(spot.key) for spot, _ in sections))
        packed = zstandard.compress(codec.encode(sections), 1)
        return cls(codec.encode(cover), starts, folded, packed)

    def has_start(self, start: str) -> bool:
        return _folded(start) in self.starts

    def may_hold(self, needle: str) -> bool:
        return _folded(needle) in self.folded

    def cover(self) -> Cover:
        return codec.decode(self.cover_json, Cover)

    def sections(self) -> list[Section]:
        return codec.decode(zstandard.decompress(self.packed), list[Section])

    def checksum(self) -> int:
        return functools.reduce(lambda total, part: zlib.crc32(part, total), self, 0)


def read_pages(reader: SessionReader, tools: bool) -> Iterator[Page]:
    """Read a log itself, or raise UserError. The title comes last, so there is always a page."""
    session = reader.read()
    turns = transcripts(reader, [turn for turn in session.turns if not turn.hidden])
    if unreadable := next((fault for fault in session.faults if fault.code == "unreadable"), None):
        raise UserError(unreadable.code, unreadable.why)
    cover = cover_of(session)
    sections = itertools.chain(
        (turn_section(session, turn, body, tools) for turn, body in turns), [title_section(session)]
    )
    while some := list(itertools.islice(sections, _PAGE_TURNS)):
        yield Page.of(cover, some)


def read_prefilter(reader: SessionReader) -> Page:
    """Return a page with only the session's id and all that was said in it, in no turn.

    If anything is amiss it has no id, and rules nothing out.
    """
    session_id, texts = "", []
    with contextlib.suppress(UserError, UnsoundError):
        for header, events in reader.skim(_UNSAID):
            session_id = header.id
            texts.append(_folded("\n".join([_said(e) for e in events if e.type in _SAID])))
        return Page(codec.encode(session_id), b"", b"\n".join(texts), b"")
    return Page(codec.encode(""), b"", b"", b"")


def _said(event: Event) -> str:
    if event.type == "goal/change":
        return command_for(event)
    said = event.message
    return event.data.title + (said.text if event.type == "assistant/message" else said.paragraphs)
