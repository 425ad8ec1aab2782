"""What a store of sessions must offer. `table.py` lists the stores.

A session's *address* is a string that only its source takes apart. People see it in messages, and
may name the session by it. A *folder* is some sessions that can be listed without the rest.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from dsh_tui.log.events import Event, Fault, Header, Item
from dsh_tui.model.listing import Summary
from dsh_tui.model.problem import Problem
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.transcript import Transcript

Version = tuple[int, int, int]
"""A number of the source's own, the size in bytes, and the time of change in nanoseconds."""

_LARGE = 8 << 20


class SessionRef(NamedTuple):
    """A stored session at one moment. What is cached for it holds until the version changes."""

    address: str
    version: Version

    @property
    def size(self) -> int:
        return self.version[1]

    @property
    def changed(self) -> int:
        return self.version[2]

    @property
    def is_large(self) -> bool:
        """Whether reading it whole is a wait that someone would notice."""
        return self.size > _LARGE


class Entry(Struct, frozen=True, array_like=True):
    """What was read of a session for the list."""

    address: str
    version: Version
    whole: bool
    """False if only the head was read, which gives the id and the kin but no title or counts."""
    summary: Summary


class Survivors(NamedTuple):
    """The sessions that still exist, in whatever state."""

    ids: set[str]
    spawners: set[str]
    """The sessions that a surviving subagent came from."""
    without_log: set[str]
    """Those that are in use, and have nothing that can be read as a log."""
    logs: list[SessionRef]


class SessionReader(Protocol):
    """One session, followed as it grows."""

    @property
    def last(self) -> Session | None:
        """What `read` last returned."""

    def read(self, head_only: bool = False) -> Session:
        """Return the session as it is now: the same object, if it has not changed."""

    def read_ahead(self) -> None:
        """Begin, in the background, on a session that is slow to read."""

    def tail(self) -> Session | None:
        """Return the last turns, if the whole is slow to read. Never act on them."""

    def items(self, turns: Sequence[Turn]) -> Iterator[tuple[Turn, list[Item]]]:
        """Yield the events of some turns, which are in log order. They may be another reader's."""

    def raw(self, turns: Sequence[Turn] | None = None) -> Iterator[bytes | Fault]:
        """Yield the same events as they are stored, or else all there is, from the header on."""

    def skim(self, ignored: frozenset[str]) -> Iterator[tuple[Header, list[Event]]]:
        """Yield the events but for some types, quickly. Raise UnsoundError if anything is amiss."""


def transcripts(reader: SessionReader, turns: Sequence[Turn]) -> Iterator[tuple[Turn, Transcript]]:
    return ((turn, Transcript(items, turn)) for turn, items in reader.items(turns))


class SessionSource(Protocol):
    # Finding sessions

    def owns(self, address: str) -> bool:
        """Say whether the address, of a session or a folder, is one of this source's."""

    def folders(self) -> list[str]: ...

    def folder_of(self, address: str) -> str: ...

    def sessions_in(self, folder: str) -> list[SessionRef]: ...

    def ref(self, address: str) -> SessionRef: ...

    def presumed_id(self, address: str) -> str:
        """Return the id that a listed session should have, without reading it."""

    def locate(self, name: str, listed: Sequence[SessionRef]) -> tuple[SessionRef, bool] | None:
        """Return the session that someone named other than by id, and whether it is listed."""

    def exported_with(self, address: str) -> list[SessionRef]:
        """Return the subagents that came with a session from outside the home."""

    def caveat(self) -> str:
        """Say why DSH may have sessions that are not listed, if it may."""

    # Reading and following them

    def open(self, address: str, keep: bool = False) -> SessionReader:
        """`keep` says that most turns will be read next, by a command that soon ends."""

    def is_readable(self, address: str) -> bool:
        """Losing the permission to read does not change a version."""

    def sign(self, address: str) -> object | None:
        """Return, cheaply, what changes as a session grows or a folder gains or loses one.

        It is None once they are gone.
        """

    def held(self, addresses: Mapping[str, str]) -> set[str]:
        """Return the keys of the sessions that some DSH has open."""

    def sign_of_holders(self) -> object:
        """Return what changes when DSH opens or closes any session."""

    # For doctor and forget

    def header_flaw(self, entry: Entry, strict: bool) -> str | None:
        """Return what DSH does not accept in a header that can be read."""

    def older_hint(self, address: str) -> str:
        """Point to an older copy of a session that can be rescued, if there is one."""

    def problems(self, entries: Sequence[Entry]) -> Iterator[Problem]:
        """Yield what is wrong with the store that has these sessions."""

    def add_survivors(self, found: Survivors, other_homes: bool) -> None:
        """Look wherever the home's sessions may be, or raise if some cannot be seen from here."""
