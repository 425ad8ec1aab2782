"""The rules by which files are left out of a project's checkpoints, beside its .gitignore files."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from dsh_tui.checkpoints.git import Git, GitError, joined, split
from dsh_tui.checkpoints.project import Repository
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.disk import stamp_of
from dsh_tui.errors import UserError
from dsh_tui.userdata import files

# A project's own rules come later, and so can take these back.
_USUAL = (
    *("node_modules/", ".venv/", "venv/", "__pycache__/", "*.pyc", ".tox/", ".nox/", ".gradle/"),
    *(".mypy_cache/", ".pytest_cache/", ".ruff_cache/", ".hypothesis/", ".cache/", ".next/"),
    *(".terraform/", ".hg/", ".svn/", ".jj/", ".DS_Store", ".*.sw[a-p]"),
)


def _text_of(path: Path) -> str:
    with contextlib.suppress(OSError):
        return os.fsdecode(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    return ""


def _rule_for(path: str) -> str:
    return "/" + re.sub(r"[^\w/\r\n]", r"\\\g<0>", path).replace("\n", "?").replace("\r", "?")


def _ignored(store: ProjectStore) -> set[str]:
    return set(split(store.git.run("ls-files", "-oiz", "--exclude-standard", "--directory")))


@contextlib.contextmanager
def still_ignoring(store: ProjectStore, moving: Collection[str]) -> Iterator[None]:
    """A move that takes a rule away must not get what the rule hid recorded."""
    before: set[str] = set()
    if any(path.endswith(".gitignore") for path in moving):
        with contextlib.suppress(GitError):
            before = _ignored(store)
    yield
    with contextlib.suppress(GitError, UserError):
        if exposed := before and before.difference(_ignored(store), moving):
            rules = _text_of(store.hidden) + "".join(f"{_rule_for(each)}\n" for each in exposed)
            files.write_bytes(store.hidden, os.fsencode(rules))


class Rules:
    def __init__(self, store: ProjectStore, private: Collection[Path]) -> None:
        """`private` are directories of DSH's and ours, which may lie inside the project."""
        self._store = store
        within = (each for each in private if store.project in each.parents)
        names = (each.relative_to(store.project).as_posix() for each in within)
        self._own = [_rule_for(f"{name}/") for name in names]
        home = Path(store.environ.get("HOME", "/"))
        settings = Path(store.environ.get("XDG_CONFIG_HOME") or home / ".config") / "git"
        self._settings = [home / ".gitconfig", settings / "config"]
        self._usual_file = self._users_file = settings / "ignore"
        self._asked_at: object = None

    def text(self, repository: Repository | None) -> str:
        """Return them as they are now."""
        store = self._store
        settings = [*self._settings, *([repository.common / "config"] if repository else [])]
        if (stamps := list(map(stamp_of, settings))) != self._asked_at:
            directory = repository.directory if repository else store.git.repository
            git = Git(directory, store.project, store.environ, as_user=True)
            named = split(git.attempt("config", "-z", "--path", "core.excludesFile").stdout)
            self._users_file = store.project / named[0] if named else self._usual_file
            self._asked_at = stamps
        of_project = _text_of(repository.common / "info/exclude") if repository else ""
        of_user, hidden = _text_of(self._users_file), _text_of(store.hidden)
        return "\n".join([*_USUAL, of_user, of_project, hidden, *self._own, ""])


class Tracked:
    """Which paths the project's own index has. Most that is written to it leaves them alone."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._asked_at: object = None
        self._digest = b""

    def digest(self, repository: Repository | None) -> bytes:
        if repository is None:
            return b""
        if (stamp := stamp_of(repository.directory / "index")) != self._asked_at:
            git = Git(repository.directory, self._store.project, self._store.environ)
            self._digest = hashlib.sha256(git.run("ls-files", "-z")).digest()
            self._asked_at = stamp
        return self._digest


def hidden_at(store: ProjectStore, commit: str, rules: str, paths: Collection[str]) -> set[str]:
    """Return those of some paths that were ignored when a checkpoint was taken."""
    above = {parent for path in paths for parent in Path(path).parents}
    names = {f"{commit}:{(each / '.gitignore').as_posix()}": each for each in above}
    held = store.git.read(name for name in names if "\n" not in name)
    with tempfile.TemporaryDirectory(dir=store.path) as scratch:
        top, repository = Path(scratch, "files"), Path(scratch, "git")
        top.mkdir()
        git = Git(repository, top, store.environ)
        git.run("init", "--quiet", "--template=")
        for name, data in held.items():
            (top / names[name]).mkdir(parents=True, exist_ok=True)
            (top / names[name] / ".gitignore").write_bytes(data)
        (repository / "rules").write_bytes(os.fsencode(rules))
        setting = f"core.excludesFile={repository / 'rules'}"
        # A name that begins with a colon would be read as a pattern.
        asked = joined(f"./{path}" for path in paths)
        done = git.attempt(
            "-c", setting, "check-ignore", "--no-index", "-z", "--stdin", given=asked
        )
    if done.returncode > 1:
        raise GitError(done.stderr.decode(errors="replace"))
    return {path.removeprefix("./") for path in split(done.stdout)}
