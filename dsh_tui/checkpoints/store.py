"""The directory that holds all that we keep of one project. docs/files.md has its format."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from dsh_tui.disk import Stamp, entries, stamp_of
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.log.events import Header
from dsh_tui.model.files.records import Blob, File, Move, Record
from dsh_tui.userdata import files
from dsh_tui.userdata.jsonfile import JsonFile
from dsh_tui.userdata.places import digest

if TYPE_CHECKING:
    from dsh_tui.checkpoints.git import Git

LOCK_SECONDS = 150
"""Longer than any one step of a checkpoint."""


def tag_of(session_id: str) -> str:
    """The id itself is not kept, since the session may be deleted and forgotten."""
    return digest(session_id)[:16]


class About(Struct):
    project: str
    directories: list[str] = []
    """Those in which its recorded turns ran."""
    sessions: dict[str, str] = {}
    """The tag of each session that ran one, and that of its parent if it has one."""


class Kept(Struct):
    parts: dict[str, dict[str, bool]]
    """By a prompt that ran on the files as they were, the parts that it would have moved, each
    with whether its changes were on disk."""


class ProjectStore:
    def __init__(self, root: Path, project: Path, environ: Mapping[str, str]) -> None:
        """`root` is the directory of all projects' stores."""
        self.project, self.environ = project, environ
        self.path = root / digest(ascii(str(project)))[:16]
        self.turns, self.moves = self.path / "turns", self.path / "moves"
        self.pending = self.path / "pending"
        """The journal of a move that has not been finished."""
        self.hidden = self.path / "still-ignored"
        self.at_work = self.path / "at-work"
        self._about = JsonFile(self.path / "project.json", About)
        self._kept = JsonFile(self.path / "kept.json", Kept)
        self._read: dict[str, tuple[Stamp, Record | None]] = {}

    @cached_property
    def git(self) -> Git:
        from dsh_tui.checkpoints.git import Git

        return Git(self.path / "git", self.project, self.environ)

    @cached_property
    def objects(self) -> Git:
        """For work on the objects alone, since the project may be gone."""
        from dsh_tui.checkpoints.git import Git

        return Git(self.path / "git", self.path, self.environ)

    @contextlib.contextmanager
    def locked(self, seconds: float = LOCK_SECONDS, damaged_too: bool = False) -> Iterator[None]:
        """Hold off every other change to the store, or move of the project."""
        with files.locked(self.path.with_suffix(".lock"), seconds):
            if not damaged_too and self._about.read() is None:
                self._about.write(About(str(self.project)))
            yield

    def directories(self) -> set[str]:
        about = self._about.read()
        return set(about.directories if about else ())

    def note_session(self, cwd: str, session_id: str, parent_id: str) -> None:
        about, tag = self._about.read() or About(str(self.project)), tag_of(session_id)
        if cwd not in about.directories or tag not in about.sessions:
            about.directories = sorted({*about.directories, cwd})
            about.sessions[tag] = parent_id and tag_of(parent_id)
            self._about.write(about)

    def _parents(self) -> dict[str, str]:
        about = self._about.read()
        return about.sessions if about else {}

    def with_descendants(self, tags: set[str]) -> set[str]:
        kin = tags - {""}
        # A child is noted after its parent.
        for tag, parent in self._parents().items():
            if parent in kin:
                kin.add(tag)
        return kin

    def left_by_deleted(self, sessions: Collection[Header]) -> dict[str, Record]:
        """Return the records of a conversation's other sessions, given those that are there."""
        there = {tag_of(each.id) for each in sessions}
        parents = {tag_of(each.parent_session) for each in sessions if each.parent_session}
        if not (
            gone := self.with_descendants(there | parents).intersection(self._parents()) - there
        ):
            return {}
        records = ((key, self.record(key)) for key in self.keys())
        return {key: record for key, record in records if record and record.session in gone}

    # Records

    def keys(self) -> set[str]:
        names = (entry.name for entry in entries(self.turns))
        return {name.removesuffix(".json") for name in names if name.endswith(".json")}

    def record(self, key: str) -> Record | None:
        path = self.turns / f"{key}.json"
        stamp = stamp_of(path)
        if key not in self._read or self._read[key][0] != stamp:
            self._read[key] = stamp, JsonFile(path, Record).read()
        return self._read[key][1]

    def save(self, key: str, record: Record) -> None:
        JsonFile(self.turns / f"{key}.json", Record).write(record)

    def files(self, blobs: Iterable[Blob | None]) -> dict[Blob | None, File | None]:
        """Return each blob's file. One that is lost is an error, never a file that is absent."""
        from dsh_tui.checkpoints.git import GitError

        wanted = set(filter(None, blobs))
        found: dict[Blob | None, File | None] = {None: None}
        with contextlib.suppress(GitError):
            data = self.objects.read(blob.id for blob in wanted)
            for blob in wanted:
                if blob.id in data and (file := File(blob.mode, data[blob.id])).id == blob.id:
                    found[blob] = file
        if len(found) <= len(wanted):
            raise self.damaged()
        return found

    def damaged(self) -> UserError:
        message = tr(
            "The checkpoints of {project} are damaged, or git cannot be run. No file was changed. "
            "`dsh-tui forget --files {project}` removes them.",
            project=self.project,
        )
        return UserError("bad-store", message)

    # Moves

    def move_numbers(self) -> list[int]:
        return sorted(int(entry.name) for entry in entries(self.moves) if entry.name.isdecimal())

    def move(self, number: int) -> Move | None:
        return JsonFile(self.moves / str(number) / "move.json", Move).read()

    def last_move(self) -> tuple[int, Move]:
        """Before the first there is one with the number 0, which did nothing."""
        number = max(self.move_numbers(), default=0)
        return number, self.move(number) or Move(0, set(), {})

    def moved_with(self, cut: str) -> list[str]:
        """Return the files that were moved with a truncation, by the id of its marker."""
        moves = filter(None, map(self.move, reversed(self.move_numbers())))
        return next((move.paths for move in moves if move.cut == cut), [])

    def kept(self) -> dict[str, dict[str, bool]]:
        found = self._kept.read()
        return found.parts if found else {}

    def keep(self, prompt_id: str, on_disk: dict[str, bool]) -> None:
        with self.locked():
            self._kept.write(Kept(self.kept() | {prompt_id: on_disk}))

    def size(self) -> int:
        """Return the bytes of disk that it takes."""
        total = 0
        for directory, _, names in os.walk(self.path):
            for name in names:
                total += -(-stamp_of(f"{directory}/{name}")[1] // 4096) * 4096
        return total
