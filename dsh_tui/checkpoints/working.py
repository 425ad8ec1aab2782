"""The project's files as they are on disk. Nothing is read or written through a symbolic link."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dsh_tui.model.files.records import File

MAX_READ = 256 << 20
_UMASK = os.umask(0o077)
os.umask(_UMASK)


def usual_mode(mode: int) -> int:
    """Return the mode that git would give such a file."""
    if stat.S_ISLNK(mode):
        return stat.S_IFLNK | 0o777
    return stat.S_IFREG | (0o777 if mode & stat.S_IXUSR else 0o666) & ~_UMASK


def above(path: str) -> Iterator[str]:
    """Yield the directories that lead to a path, the nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


class Write(NamedTuple):
    path: str
    old: File | None
    new: File | None


class ChangedError(OSError):
    """A file is no longer as it was when its move was worked out."""


class Working:
    """It remembers which directories are there, so each look at the disk takes a new one."""

    def __init__(self, project: Path) -> None:
        self._top = f"{project}/"
        self._modes: dict[str, int] = {"": stat.S_IFDIR}

    def _mode(self, path: str) -> int:
        """Return 0 for what is not there."""
        if not self._is_directory(path.rpartition("/")[0]):
            return 0
        try:
            return os.lstat(self._top + path).st_mode
        except FileNotFoundError:
            return 0

    def _is_directory(self, path: str) -> bool:
        if path not in self._modes:
            self._modes[path] = self._mode(path)
        return stat.S_ISDIR(self._modes[path])

    def has_file(self, path: str) -> bool:
        return (mode := self._mode(path)) != 0 and not stat.S_ISDIR(mode)

    def read(self, path: str) -> File | None:
        """A directory is no file. What cannot be saved raises OSError."""
        mode = self._mode(path)
        if stat.S_ISLNK(mode):
            return File(usual_mode(mode), os.readlink(os.fsencode(self._top + path)))  # noqa: PTH115
        if not mode or stat.S_ISDIR(mode):
            return None
        if not stat.S_ISREG(mode) or os.lstat(self._top + path).st_size > MAX_READ:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), self._top + path)
        with open(self._top + path, "rb") as file:  # noqa: PTH123
            return File(mode, file.read())

    def _below(self, path: str) -> Iterator[str]:
        """Yield all that a directory holds, each directory after its contents."""
        if self._is_directory(path):
            for name in os.listdir(self._top + path):  # noqa: PTH208
                yield from self._below(f"{path}/{name}")
                yield f"{path}/{name}"

    def blocked(self, writes: Sequence[Write]) -> set[str]:
        """Return the paths that cannot be written, for a file in the way or a lack of rights."""
        going = {write.path for write in writes if write.new is None}
        coming = {write.path for write in writes if write.new}

        def stays(path: str) -> bool:
            is_file = not self._is_directory(path) and self._modes[path] != 0
            return path in coming or (is_file and path not in going)

        found = {path for path in coming if any(map(stays, (*above(path), *self._below(path))))}
        nearest = {path: self._nearest_directory(path) for path in (*going, *coming)}
        closed = {
            each for each in set(nearest.values()) if not os.access(self._top + each, os.W_OK)
        }
        return found | {path for path in nearest if nearest[path] in closed}

    def _nearest_directory(self, path: str) -> str:
        return next(filter(self._is_directory, above(path)), ".")

    def directories(self, writes: Sequence[Write], going: Iterable[str]) -> dict[str, int]:
        """Return the mode of each directory that writing may remove."""
        near = {each for path, _, _ in writes for each in (path, *above(path), *self._below(path))}
        near.update(each for path in going for each in (path, *above(path)))
        return {path: self._modes[path] for path in sorted(near) if self._is_directory(path)}

    def missing(self, paths: Iterable[str]) -> list[str]:
        return sorted(path for path in paths if not self._mode(path))

    def write(self, writes: Sequence[Write], directories: Mapping[str, int], tag: str) -> None:
        """Change the files. A directory that is made gets its mode from `directories`, if not 0.

        All new bytes are on disk before the first file changes, so a full disk changes none.
        """
        staged = {}
        for number, (path, old, new) in enumerate(writes):
            if new:
                nearest = self._nearest_directory(path)
                staged[path] = f"{self._top}{nearest}/{_temporary(tag, number)}"
                _create(staged[path], new)
                _give_to_owner(staged[path], self._top + (path if old else nearest))
        for path, old, new in writes:
            if new is None:
                self._require(path, old)
                os.unlink(self._top + path)  # noqa: PTH108
        for path, old, new in writes:
            if new:
                self._require(path, old)
                self._make_way(path, directories)
                os.replace(staged[path], self._top + path)  # noqa: PTH105

    def _require(self, path: str, expected: File | None) -> None:
        if self.read(path) != expected:
            raise ChangedError(errno.EBUSY, os.strerror(errno.EBUSY), self._top + path)

    def _make_way(self, path: str, directories: Mapping[str, int]) -> None:
        if self._is_directory(path):
            for empty in [*self._below(path), path]:
                os.rmdir(self._top + empty)  # noqa: PTH106
                self._modes[empty] = 0
        self._make_directories(path.rpartition("/")[0], directories)

    def _make_directories(self, path: str, modes: Mapping[str, int]) -> None:
        for each in reversed([path, *above(path)]):
            if not self._is_directory(each):
                os.mkdir(self._top + each)  # noqa: PTH102
                if modes.get(each):
                    os.chmod(self._top + each, stat.S_IMODE(modes[each]))  # noqa: PTH101
                self._modes[each] = stat.S_IFDIR

    def tidy(
        self, writes: Sequence[Write], going: Iterable[str], directories: Mapping[str, int]
    ) -> None:
        """Remove what is empty, of `going` and above deleted files. Make the `directories`."""
        emptied = {each for path, _, new in writes if new is None for each in above(path)}
        emptied.update(each for path in going for each in (path, *above(path)))
        for each in sorted(emptied - directories.keys(), reverse=True):
            with contextlib.suppress(OSError):
                if self._is_directory(each):
                    os.rmdir(self._top + each)  # noqa: PTH106
                    self._modes[each] = 0
        for each in directories:
            # A file of the user's may have taken its place.
            with contextlib.suppress(FileExistsError):
                self._make_directories(each, directories)

    def remove_staged(self, writes: Sequence[Write], tag: str) -> None:
        """Remove what a `write` that was cut short has left."""
        for number, (path, _, _) in enumerate(writes):
            for directory in filter(self._is_directory, (*above(path), "")):
                Path(self._top, directory, _temporary(tag, number)).unlink(missing_ok=True)


def _temporary(tag: str, number: int) -> str:
    return f".dsh-turns-{tag}-{number}.tmp"


def _give_to_owner(path: str, like: str) -> None:
    """It matters where root moves the files of another user, as in a container."""
    status = os.lstat(like)
    if hasattr(os, "lchown") and status.st_uid != os.geteuid():
        with contextlib.suppress(PermissionError):
            os.lchown(path, status.st_uid, status.st_gid)


def _create(path: str, file: File) -> None:
    if file.is_link:
        os.symlink(file.data, os.fsencode(path))  # noqa: PTH211
        return
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as new:
        new.write(file.data)
    os.chmod(path, stat.S_IMODE(file.mode))  # noqa: PTH101
