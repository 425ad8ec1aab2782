"""A project's directory, and what its own git repository says. Both are only read."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from dsh_tui.checkpoints.git import Git, GitError, split
from dsh_tui.model.files.secrets import DIRECTORIES
from dsh_tui.userdata.files import absolute
from dsh_tui.userdata.places import Places


def repository_of(top: Path) -> Path | None:
    """Return the git directory of a repository, linked worktree or submodule."""
    found = top / ".git"
    with contextlib.suppress(OSError, ValueError):
        if found.is_file():
            found = top / os.fsdecode(found.read_bytes()).removeprefix("gitdir:").strip()
        if (found / "HEAD").is_file():
            return found
    return None


def is_too_wide(directory: Path) -> bool:
    """Whether it is the user's home directory, or holds that."""
    return absolute("~").is_relative_to(directory) or directory == directory.parent


def is_off_limits(project: Path, places: Places) -> bool:
    """DSH's home has its keys, its logs and our own store."""
    is_private = project == places.home or project.is_relative_to(places.ours)
    return is_private or is_too_wide(project) or not DIRECTORIES.isdisjoint(project.parts)


def project_of(cwd: str) -> Path:
    """A repository at the home directory, as for dotfiles, is no project's."""
    directory = Path(os.path.realpath(cwd))
    tops = (each for each in (directory, *directory.parents) if repository_of(each))
    top = next(tops, directory)
    return directory if is_too_wide(top) else top


def inside(project: Path, path: str) -> str | None:
    """Return where in the project a tool's path leads, if it does."""
    with contextlib.suppress(ValueError):
        return Path(os.path.realpath(path)).relative_to(project).as_posix()
    return None


class Repository:
    """The project's own."""

    def __init__(self, project: Path, directory: Path, environ: Mapping[str, str]) -> None:
        self.directory = self.common = directory
        with contextlib.suppress(OSError):
            self.common = directory / (directory / "commondir").read_text().strip()
        self._git = Git(directory, project, environ)

    @classmethod
    def of(cls, project: Path, environ: Mapping[str, str]) -> Repository | None:
        directory = repository_of(project)
        return cls(project, directory, environ) if directory else None

    def head(self) -> str:
        """Return nothing before the first commit."""
        return self._git.attempt("rev-parse", "-q", "--verify", "HEAD").stdout.decode().strip()

    def tracked_although_ignored(self, rules: Path) -> list[str]:
        setting = f"core.excludesFile={rules}"
        return split(self._git.run("-c", setting, "ls-files", "-ciz", "--exclude-standard"))

    def commit_at(self, time: float) -> str:
        """Return the last commit made before the second of that time, if there is one."""
        return self._git.line("rev-list", "-1", f"--min-age={int(time / 1000) - 1}", "HEAD")

    def changed_between(self, old: str, new: str, paths: Collection[str]) -> set[str]:
        """Return those of some paths that differ in two commits, or all if the old one is gone."""
        asked = ("diff-tree", old) if old else ("ls-tree",)
        try:
            return set(split(self._git.run(*asked, "-r", "-z", "--name-only", new))) & set(paths)
        except GitError:
            return set(paths)

    def files_at(self, commit: str, paths: Collection[str]) -> dict[str, bytes]:
        names = {f"{commit}:{path}": path for path in paths if path.isprintable()}
        with contextlib.suppress(GitError):
            return {names[name]: data for name, data in self._git.read(names).items()}
        return {}
