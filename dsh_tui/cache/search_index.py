"""The text of each log, kept ready to scan. It changes how fast a search is, and nothing else.

One file has every log's prefilter: all that was said in it, which is quick to gather and rules most
logs out. A log gets a file for its text once a search has got past its prefilter, and another for
its text with tool calls. Each is named for the log's address and version, so it is never stale.
"""

from __future__ import annotations

import contextlib
import itertools
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from dsh_tui import __version__
from dsh_tui.cache import storage
from dsh_tui.cache.search_pages import Page, read_pages
from dsh_tui.disk import entries, stamp_of
from dsh_tui.sources.source import SessionRef
from dsh_tui.sources.table import Sources
from dsh_tui.userdata import files
from dsh_tui.userdata.places import Places, digest

LIMIT = 512 << 20
"""Bytes for one home, of which a quarter is for the prefilters."""

_FORMAT = 6
_HEAD = struct.Struct("<5I")
"""The sizes of a page's four parts, and their checksum."""
_END = b"end"
_PREFILTERS = "prefilters"


class MissError(Exception):
    """A file is absent or damaged."""


class Index:
    """The cache for one search. Making it forgets all but the given logs, the newest first."""

    def __init__(
        self, places: Places, sources: Sources, logs: Sequence[SessionRef], tools: bool = False
    ) -> None:
        self._sources = sources
        self._directory = storage.path_for(places, "search")
        self._tools, self._ending = tools, ".tools" if tools else ".text"
        self._names = {
            log: digest(f"{_FORMAT} {__version__} {log.address} {log.version}")[:32] for log in logs
        }
        self._saved: set[str] | None = None
        """The names in the file of prefilters."""
        self._room = self._tidy()

    def _tidy(self) -> int:
        """Remove what is left over, and the oldest if room for new logs is short."""
        found = {entry.name: entry for entry in entries(self._directory)}
        found.pop(_PREFILTERS, None)
        room = LIMIT - LIMIT // 4
        for ending, name in itertools.product((".text", ".tools"), self._names.values()):
            if entry := found.get(name + ending):
                with contextlib.suppress(OSError):
                    if room - (size := entry.stat().st_size) >= LIMIT // 10:
                        room -= size
                        del found[entry.name]
        for entry in found.values():
            files.remove(Path(entry))
        return room

    def share(self, ways: int) -> None:
        """Leave this process one part of the room, since others are to write at the same time."""
        self._room //= ways

    def prefilters(self) -> dict[SessionRef, Page]:
        try:
            pages = {page.starts.decode(): page for page in _read(self._directory / _PREFILTERS)}
        except MissError:
            return {}
        self._saved = set(pages)
        named = self._names.items()
        return {log: pages[name] for log, name in named if name in pages and self._readable(log)}

    def keep_prefilters(self, prefilters: Mapping[SessionRef, Page]) -> None:
        """Store these and no others, as far as they fit. Each has its log's name for starts."""
        names = {self._names.get(log) for log in prefilters}
        if names and names == self._saved:
            return
        pages, room = {}, LIMIT // 4 - len(_END)
        for log, name in self._names.items():
            if log in prefilters:
                page = prefilters[log]._replace(starts=name.encode())
                if _size(page) <= room:
                    pages[name], room = page, room - _size(page)
        if not pages:
            files.remove(self._directory / _PREFILTERS)
        elif pages.keys() != self._saved:
            list(_written(self._directory / _PREFILTERS, iter(pages.values()), LIMIT))

    def cached(self, log: SessionRef) -> Iterator[Page]:
        """Yield a log's pages from its file, or raise MissError at any point."""
        if log not in self._names or not self._readable(log):
            raise MissError
        yield from _read(f"{self._directory}/{self._names[log]}{self._ending}")

    def fresh(self, log: SessionRef) -> Iterator[Page]:
        """Yield a log's pages from the log, and keep them if all are taken and there is room."""
        pages = read_pages(self._sources.open(log.address, keep=True), self._tools)
        if name := self._names.get(log):
            path = self._directory / (name + self._ending)
            yield from _written(path, pages, self._room)
            self._room -= stamp_of(path)[1]
        yield from pages

    def _readable(self, log: SessionRef) -> bool:
        return self._sources.of(log.address).is_readable(log.address)


def _size(page: Page) -> int:
    return _HEAD.size + sum(map(len, page))


def _read(path: Path | str) -> Iterator[Page]:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            while (head := file.read(_HEAD.size)) != _END:
                *sizes, checksum = _HEAD.unpack(head)
                if not 0 < sum(sizes) <= LIMIT:
                    raise MissError
                if (page := Page(*map(file.read, sizes))).checksum() != checksum:
                    raise MissError
                yield page
    except (OSError, struct.error) as error:
        raise MissError from error


def _written(path: Path, pages: Iterable[Page], room: int) -> Iterator[Page]:
    """Pass pages on while writing them. If they cannot be written, it stops where it is."""
    with contextlib.suppress(OSError), files.replacing(path, prefix=path.name) as file:
        for page in pages:
            yield page
            if file.tell() + _size(page) + len(_END) > room:
                raise OSError("The cache is full.")
            file.writelines([_HEAD.pack(*map(len, page), page.checksum()), *page])
        file.write(_END)
