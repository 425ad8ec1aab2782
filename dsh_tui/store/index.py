"""The text of each log, kept ready to scan. It changes how fast a search is, and nothing else.

A log has up to three files: its gist, which is quick to make and rules most logs out; its
text, once a search has got past the gist; and its text with tool calls. A file is named for the
log's path and stamp, so it is never stale, only left over. It is never changed in place, so it
needs no lock. It is a series of pages, each with a checksum.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import json
import os
import struct
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import zstandard

from dsh_tui import __version__, codec
from dsh_tui.errors import UserError
from dsh_tui.log.events import Fault
from dsh_tui.log.parsing import parse_header
from dsh_tui.log.vocabulary import EVENTS
from dsh_tui.model.marks import start_in
from dsh_tui.model.search import Cover, Section, cover_of, title_section, turn_section
from dsh_tui.store.files import private_directory
from dsh_tui.store.layout import LogFile, entries
from dsh_tui.store.logs import first_batch, read_only, read_whole
from dsh_tui.store.places import Places, digest

LIMIT = 512 << 20
"""Bytes for one home."""

_FORMAT = 2
_PAGE_TURNS = 64
_HEAD = struct.Struct("<5I")
"""The sizes of a page's four parts, and their checksum."""
_END = b"end"
_SAID = frozenset({"user/message", "steering/message", "assistant/message", "session/title"})
_UNSAID = EVENTS - _SAID | {"session"}
_AHEAD = 100


class MissError(Exception):
    """A log's file is absent or damaged."""


def _folded(text: str) -> bytes:
    """Leave out what `unmarked` might, so that a page is ruled out only if neither form matches."""
    return text.casefold().encode("utf-8", "surrogatepass").translate(None, b"*`~")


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


def read_pages(path: str, tools: bool) -> Iterator[Page]:
    """Read a log itself, or raise UserError. The title comes last, so there is always a page."""
    session, turns = read_whole(path)
    if unreadable := next((fault for fault in session.faults if fault.code == "unreadable"), None):
        raise UserError(unreadable.code, unreadable.message)
    cover = cover_of(session)
    sections = itertools.chain(
        (turn_section(session, turn, body, tools) for turn, body in turns), [title_section(session)]
    )
    while some := list(itertools.islice(sections, _PAGE_TURNS)):
        yield Page.of(cover, some)


def read_gist(path: str) -> Page:
    """Return a page with only the session's id and all that was said in it, in no turn.

    If anything is amiss it has no id, and rules nothing out.
    """
    texts = []
    with contextlib.suppress(UserError):
        session_id = parse_header(first_batch(path)).id
        for item in read_only(path, _UNSAID):
            if isinstance(item, Fault):
                break
            if item.type in _SAID:
                said = item.message
                whole = said.text if item.type == "assistant/message" else said.paragraphs
                texts.append(_folded(item.data.title + whole))
        else:
            return Page(codec.encode(session_id), b"", b"\n".join(texts), b"")
    return Page(b"null", b"", b"", b"")


class Index:
    """The cache for one search. Making it forgets all but the given logs, the newest first."""

    def __init__(self, places: Places, logs: Sequence[LogFile], tools: bool) -> None:
        self._directory = places.cache / f"search-{digest(str(places.sessions))[:12]}"
        self._tools, self._kind = tools, "tools" if tools else "text"
        self._names = {log: digest(f"{_FORMAT} {__version__} {log!r}")[:32] for log in logs}
        self._room = LIMIT - self._tidy()

    def _tidy(self) -> int:
        """Remove what is left over, and the oldest if room for new logs is short."""
        found, used = {entry.name: entry for entry in entries(self._directory)}, 0
        for ending, name in itertools.product((".gist", ".text", ".tools"), self._names.values()):
            if entry := found.get(name + ending):
                try:
                    size = entry.stat().st_size
                except OSError:
                    continue
                if used + size <= LIMIT * 0.9:
                    used += size
                    del found[entry.name]
        for entry in found.values():
            with contextlib.suppress(OSError):
                Path(entry).unlink()
        return used

    def _path(self, log: LogFile, kind: str) -> str:
        return f"{self._directory}/{self._names[log]}.{kind}"

    def gists(self, logs: Sequence[LogFile]) -> Iterator[tuple[str | None, Page]]:
        """Yield each log's id and gist."""
        for start in range(0, len(logs), _AHEAD):
            found: dict[LogFile, Page | None] = dict.fromkeys(logs[start : start + _AHEAD])
            for log in found:
                with contextlib.suppress(MissError, ValueError):
                    (found[log],) = self.cached(log, "gist")
            if missing := [log for log, page in found.items() if page is None]:
                from dsh_tui.store.ahead import in_halves

                made = in_halves(read_gist, [log.path for log in missing])
                for log, page in zip(missing, made, strict=True):
                    (found[log],) = self._keeping(log, "gist", iter([page]))
            yield from ((json.loads(page.cover_json), page) for page in found.values() if page)

    def cached(self, log: LogFile, kind: str = "") -> Iterator[Page]:
        """Yield a log's pages from its file, or raise MissError at any point."""
        # A change of permissions does not change the stamp.
        if not os.access(log.path, os.R_OK):
            raise MissError
        try:
            with open(self._path(log, kind or self._kind), "rb") as file:  # noqa: PTH123
                while (head := file.read(_HEAD.size)) != _END:
                    *sizes, checksum = _HEAD.unpack(head)
                    if not 0 < sum(sizes) <= LIMIT:
                        raise MissError
                    if (page := Page(*map(file.read, sizes))).checksum() != checksum:
                        raise MissError
                    yield page
        except (OSError, struct.error) as error:
            raise MissError from error

    def fresh(self, log: LogFile) -> Iterator[Page]:
        """Yield a log's pages from the log, and keep them if all are taken and there is room."""
        return self._keeping(log, self._kind, read_pages(log.path, self._tools))

    def _keeping(self, log: LogFile, kind: str, pages: Iterator[Page]) -> Iterator[Page]:
        with contextlib.suppress(OSError), _replacing(Path(self._path(log, kind))) as file:
            for page in pages:
                yield page
                if file.tell() + 2 * _HEAD.size + sum(map(len, page)) > self._room:
                    raise OSError("The cache is full.")
                file.writelines([_HEAD.pack(*map(len, page), page.checksum()), *page])
            file.write(_END)
            self._room -= file.tell()
        yield from pages


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Like `files.write_bytes`, piece by piece. The checksums stand in for its costly sync."""
    private_directory(path.parent)
    with contextlib.ExitStack() as stack:
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            stack.callback(Path(file.name).unlink, missing_ok=True)
            yield file
        Path(file.name).replace(path)
