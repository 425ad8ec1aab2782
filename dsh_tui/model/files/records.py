"""What is stored about a project: a record of each part that ran there, and of each move."""

from __future__ import annotations

import hashlib
import stat
from typing import Literal, NamedTuple

from msgspec import Struct

Flaw = Literal["", "failed", "late", "slow", "too-many-files", "too-large"]


class File(NamedTuple):
    """A file's mode and bytes. A symbolic link's bytes are its target."""

    mode: int
    data: bytes

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def is_text(self) -> bool:
        return b"\0" not in self.data[:8000]

    @property
    def id(self) -> str:
        """What git calls these bytes."""
        return hashlib.sha1(b"blob %d\0%b" % (len(self.data), self.data)).hexdigest()


class Blob(Struct, frozen=True, array_like=True, gc=False):
    """A file whose bytes are in the store."""

    mode: int
    id: str


class Change(Struct, frozen=True, array_like=True, gc=False):
    path: str
    old: Blob | None
    new: Blob | None
    added: int = 0
    removed: int = 0


class Record(Struct, omit_defaults=True):
    """The checkpoints before and after one part, and what differs between them."""

    started: float
    session: str
    """The tag of the one that ran it."""
    ended: float = 0
    head: str = ""
    """The commit that the project was at."""
    before: str = ""
    after: str = ""
    """Empty while the part is at work, and if its checkpoint failed."""
    changes: list[Change] = []
    were_empty: list[str] = []
    are_empty: list[str] = []
    """The directories that were there and empty only before it, and those only after it."""
    left_out: list[str] = []
    """Files that it changed, and that no checkpoint holds."""
    unsure: list[str] = []
    """Those of its changes that may be the user's: beside a long job, or older than the part."""
    unfinished: bool = False
    """Whether its jobs or subagents were still at work at `after`."""
    interrupted: bool = False
    """Whether `after` was taken because the bridge went, which the turn may have outlived."""
    flaw: Flaw = ""
    cause: str = ""

    @property
    def has_effect(self) -> bool:
        """Whether the part has changed anything, or may have."""
        known = (self.changes, self.were_empty, self.are_empty, self.left_out)
        return any(known) or self.unfinished


class Move(Struct, omit_defaults=True):
    """One move. The latest says which parts' changes are not on disk."""

    time: float
    undone: set[str]
    """The keys of all the project's parts that are undone, once it is made."""
    redone: dict[str, float]
    """When each part was put back that has been undone before."""
    turned: list[str] = []
    """The keys of the parts that it undid or redid."""
    paths: list[str] = []
    directories: dict[str, int] = {}
    """The mode of each directory that was there beforehand, and that it might remove."""
    made: list[str] = []
    """The empty directories that it made."""
    session: str = ""
    """The tag of the one that it went to."""
    cut: str = ""
    """The id of the marker of the truncation that it went with."""
    undoable: list[int] = []
    """The numbers of the moves that can be taken back after it, the next one last."""
