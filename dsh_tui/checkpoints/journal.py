"""Changing the project's files all together or not at all. Callers hold the store's lock.

Both sides of every file are saved in `pending` before the first one changes. Renaming that to
the move's number makes the move, and says in the same stroke whose changes are on disk.
"""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import msgspec
import zstandard

from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.checkpoints.working import ChangedError, Working, Write
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.files.records import File, Move
from dsh_tui.userdata import files
from dsh_tui.userdata.jsonfile import JsonFile

_SIDES = "files.zst"
_Sides = list[tuple[File | None, File | None]]


def saved(store: ProjectStore, directory: Path, move: Move) -> list[Write]:
    """Return what a move wrote, and what it went over."""
    if not move.paths:
        return []
    try:
        packed = zstandard.decompress((directory / _SIDES).read_bytes())
        sides = msgspec.msgpack.decode(packed, type=_Sides)
        return [Write(path, *pair) for path, pair in zip(move.paths, sides, strict=True)]
    except (OSError, ValueError, zstandard.ZstdError) as error:
        raise store.damaged() from error


def commit(
    store: ProjectStore,
    number: int,
    move: Move,
    writes: Sequence[Write],
    keep: Mapping[str, int],
    going: Collection[str],
) -> None:
    """Make a move, or raise with the files as they were.

    The directories in `keep` are there afterwards, and those in `going` go if they are empty.
    """
    working = Working(store.project)
    try:
        move.paths = [write.path for write in writes]
        move.directories, move.made = working.directories(writes, going), working.missing(keep)
        if writes:
            packed = msgspec.msgpack.encode([(old, new) for _, old, new in writes])
            compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
            files.write_bytes(store.pending / _SIDES, compressor.compress(packed))
        JsonFile(store.pending / "move.json", Move).write(move)
        working.write(writes, keep, "new")
        working.tidy(writes, going, keep)
        files.private_directory(store.moves)
        store.pending.rename(store.moves / str(number))
    except BaseException as error:
        recover(store)
        if isinstance(error, ChangedError):
            message = tr("{path} changed just now. No file was moved.", path=error.filename)
            raise UserError("files-unsafe", message) from error
        if isinstance(error, OSError):
            message = tr(
                "Cannot write in {project}: {why}. No file was moved.",
                project=store.project,
                why=error.strerror,
            )
            raise UserError("write-failed", message) from error
        raise


def recover(store: ProjectStore) -> bool:
    """Take back a move that was cut short, and say whether there was one."""
    if not store.pending.exists():
        return False
    move = JsonFile(store.pending / "move.json", Move).read()
    if move and store.project.is_dir():
        try:
            _take_back(store.project, saved(store, store.pending, move), move)
        except OSError as error:
            message = tr(
                "A move of the files in {project} was cut short, and cannot be taken back yet: "
                "{why}. The next start tries again.",
                project=store.project,
                why=error.strerror,
            )
            raise UserError("write-failed", message) from error
    with files.writing(store.pending):
        (store.pending / "move.json").unlink(missing_ok=True)
        shutil.rmtree(store.pending)
    return bool(move and move.paths)


def _take_back(project: Path, writes: list[Write], move: Move) -> None:
    directories = move.directories
    back = [Write(path, new, old) for path, old, new in writes]
    working = Working(project)
    for tag in ("new", "old"):
        working.remove_staged(back, tag)

    def was_written(write: Write) -> bool:
        """A file that is neither old nor new has been edited since, and stays."""
        with contextlib.suppress(OSError):
            return working.read(write.path) == write.old
        return False

    written = list(filter(was_written, back))
    blocked = working.blocked(written)
    working.write([write for write in written if write.path not in blocked], directories, "old")
    working.tidy(back, move.made, directories)
