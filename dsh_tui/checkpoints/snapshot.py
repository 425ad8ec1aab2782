"""Taking a checkpoint: a commit, in our own repository, of the project's files as they are."""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui import codec
from dsh_tui.checkpoints.empty import EmptyDirectories
from dsh_tui.checkpoints.git import GitError, TooSlowError, joined, split
from dsh_tui.checkpoints.ignoring import Rules, Tracked
from dsh_tui.checkpoints.project import Repository
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.checkpoints.working import usual_mode
from dsh_tui.model.files.records import File, Flaw
from dsh_tui.model.files.secrets import is_secret
from dsh_tui.userdata import files

MAX_FILE = 10 << 20
MAX_FILES = 200_000
MAX_BYTES = 1 << 30
"""Of the files that are new or changed in one checkpoint."""
_REST_SECONDS = 300
"""How long a project that is over a limit is left alone, so that no turn waits for nothing."""
_CLOCK_LAG = 0.02
"""Seconds by which the times of files may be behind the clock."""
_MANY = 500
"""So many files are written as one pack."""
_APART = 100
"""Git keeps changed entries apart from the rest of its index. So many begin to slow it down."""
_SHARE = 16 << 20
"""So many bytes are worth a process of their own."""
_ADD = ("--add", "--remove", "--replace", "-z", "--stdin")
_AS_PACK = ("-c", "core.bigFileThreshold=1")
_UNBORN = "ref: refs/heads/none\n"
# Loose objects are compressed when they are packed, which no turn waits for.
_SETTINGS = f"""
[core]
untrackedCache = true
splitIndex = true
compression = 1
looseCompression = 0
createObject = rename
logAllRefUpdates = false
protectNTFS = false
protectHFS = false
excludesFile = {os.devnull}
attributesFile = {os.devnull}
[status]
showUntrackedFiles = all
[splitIndex]
sharedIndexExpire = now
[gc]
auto = 0
"""
_AS_THEY_ARE = "* -text -eol -filter -ident -working-tree-encoding !diff\n"

_Found = dict[str, os.stat_result]


class OverLimitError(Exception):
    def __init__(self, flaw: Flaw) -> None:
        self.flaw = flaw


class Facts(Struct, frozen=True):
    """What a checkpoint knows beside its tree. It is the commit's message."""

    rules: str = ""
    usual: tuple[int, int] = usual_mode(0), usual_mode(stat.S_IXUSR)
    """The modes that most files have, and most programs."""
    modes: dict[str, int] = {}
    """Of the files that have another."""
    left_out: dict[str, tuple[int, int]] = {}
    """The size and time of each file that is too large, a secret or unreadable, and not ignored."""
    forced: list[str] = []
    """The paths that the project tracks in spite of its ignore rules."""
    wanted: list[str] = []
    """Those of them that the tree lacks, and that git would not report if they came."""
    count: int = 0
    empty: list[str] = []
    """The directories that hold nothing."""
    version: int = 1

    def usual_for(self, mode: int) -> int:
        """Return the mode of a file of that kind, unless `modes` has it."""
        return usual_mode(mode) if stat.S_ISLNK(mode) else self.usual[bool(mode & stat.S_IXUSR)]


class Checkpoint(NamedTuple):
    id: str
    facts: Facts


def _with_modes(was: Facts, changed: Collection[str], added: _Found) -> Facts:
    """The first files say which modes are usual, so that few need be listed whatever the umask."""
    if not was.count and len(added) > _MANY:
        counts = Counter(status.st_mode for status in added.values())
        rarest_first = (mode for mode, _ in reversed(counts.most_common()) if stat.S_ISREG(mode))
        most = {mode & stat.S_IXUSR: mode for mode in (*was.usual, *rarest_first)}
        was = replace(was, usual=(most[0], most[stat.S_IXUSR]))
    now = ((path, status.st_mode) for path, status in added.items())
    odd = {path: mode for path, mode in now if mode != was.usual_for(mode)}
    if not odd and not any(path in was.modes for path in changed):
        return was
    return replace(was, modes={p: mode for p, mode in was.modes.items() if p not in changed} | odd)


class Snapshotter:
    """Its caller holds the store's lock."""

    def __init__(self, store: ProjectStore, private: Collection[Path]) -> None:
        self._store, self._git = store, store.git
        self._rules = Rules(store, private)
        self._last = Checkpoint("", Facts())
        self._tracked = Tracked(store)
        self._reconciled: object = None
        self._apart = _APART
        self._empty: EmptyDirectories | None = None
        self._over_limit: tuple[float, Flaw] = (0, "")
        self._top = f"{store.project}/"

    def take(self) -> Checkpoint:
        if time.monotonic() < self._over_limit[0]:
            raise OverLimitError(self._over_limit[1])
        began = time.time()
        try:
            return self._take()
        except (OverLimitError, TooSlowError) as error:
            flaw = error.flaw if isinstance(error, OverLimitError) else "slow"
            self._over_limit = time.monotonic() + _REST_SECONDS, flaw
            raise OverLimitError(flaw) from error
        except GitError:
            # A file may have changed under git's hands, or the index or an object be lost.
            self._start_afresh()
            return self._take()
        finally:
            self._date_index(began)

    def lacking(self, paths: Collection[str]) -> set[str]:
        """Return those of some files that the last checkpoint does not hold."""
        asked = ("--literal-pathspecs", "ls-files", "-z", "--", *paths)
        return set(paths).difference(split(self._git.run(*asked))) if paths else set()

    def _start_afresh(self) -> None:
        repository = self._git.repository
        files.private_directory(repository / "info")
        for name in ("index", "config"):
            (repository / name).unlink(missing_ok=True)
        files.write_bytes(repository / "HEAD", _UNBORN.encode())
        self._git.run("init", "--quiet", "--template=", "--object-format=sha1")
        with (repository / "config").open("a") as settings:
            settings.write(_SETTINGS)
        files.write_bytes(repository / "info/attributes", _AS_THEY_ARE.encode())

    def _previous(self) -> Checkpoint:
        """Return the last checkpoint, which another process may have taken."""
        repository = self._git.repository
        if not (repository / "info/attributes").exists():
            self._start_afresh()
        (repository / "index.lock").unlink(missing_ok=True)
        head = (repository / "HEAD").read_text()
        if head == _UNBORN:
            self._last, self._empty = Checkpoint("", Facts()), None
        elif head.strip() != self._last.id:
            message = self._git.run("cat-file", "commit", "HEAD").partition(b"\n\n")[2]
            self._last, self._empty = Checkpoint(head.strip(), codec.decode(message, Facts)), None
        return self._last

    def _take(self) -> Checkpoint:
        git, was = self._git, self._previous().facts
        repository = Repository.of(self._store.project, self._store.environ)
        rules, rules_file = self._rules.text(repository), git.repository / "info/exclude"
        if not rules_file.exists() or rules_file.read_bytes() != os.fsencode(rules):
            files.write_bytes(rules_file, os.fsencode(rules))
        directories = self._directories()
        with ThreadPoolExecutor(1) as beside:
            looking = beside.submit(directories.find)
            changed = self._status()

        forced, wanted = was.forced, was.wanted
        tracked = self._tracked.digest(repository)
        new_rules = rules != was.rules or any(path.endswith(".gitignore") for path in changed)
        if new_rules or tracked != self._reconciled:
            forced = repository.tracked_although_ignored(rules_file) if repository else []
        if new_rules or forced != was.forced or self._reconciled is None:
            ignored = set(split(git.run("ls-files", "-ciz", "--exclude-standard")))
            wanted = [path for path in forced if path not in ignored]
            changed |= dict.fromkeys(ignored.difference(forced), " D")
        for path in wanted:
            if os.path.realpath(self._top + path + "/..") == os.path.dirname(self._top + path):  # noqa: PTH120
                changed.setdefault(path, "??")

        added, removed, left_out = self._sort(changed)
        count = was.count + sum(changed[path][0] in "?A" for path in added) - len(removed)
        if count > MAX_FILES:
            raise OverLimitError("too-many-files")
        absent = {*wanted, *removed}.difference(added)
        wanted = [path for path in forced if path in absent]
        kept = _with_modes(was, changed, added)
        found = directories.find() if directories.note(added) else looking.result()
        empty = [path for path in found if not is_secret(f"{path}/")]
        facts = Facts(rules, kept.usual, kept.modes, left_out, forced, wanted, max(count, 0), empty)
        is_staged = any(code[0] not in " ?" for code in changed.values())
        if added or removed or is_staged or facts != was:
            self._last = Checkpoint(self._commit(added, removed, facts), facts)
        self._reconciled = tracked
        return self._last

    def _status(self) -> dict[str, str]:
        """Return git's two letters for each path that differs from the last checkpoint."""
        entered: set[str] = set()
        while True:
            output = self._git.run("status", "--porcelain", "-z", "--no-renames")
            changed = {line[3:]: line[:2] for line in split(output)}
            if not (nested := {path for path in changed if path.endswith("/")} - entered):
                return changed
            # Git looks into another repository once the index has a file there.
            entered |= nested
            entries = (f"100644 {File(0, b'').id}\t{path}.dsh-turns-absent" for path in nested)
            self._git.run("update-index", "--replace", "-z", "--index-info", given=joined(entries))

    def _directories(self) -> EmptyDirectories:
        if self._empty is None:
            asked = ("ls-tree", "-r", "-d", "-z", "--name-only", self._last.id)
            recorded = split(self._git.run(*asked)) if self._last.id else []
            self._empty = EmptyDirectories(self._store.project, recorded)
        return self._empty

    def _date_index(self, began: float) -> None:
        """Git compares whole seconds, and looks again only at what is as new as its index.

        Dated from its writing, the index would hide a change made while we were at work.
        """
        index, earliest = self._git.repository / "index", began - _CLOCK_LAG
        with contextlib.suppress(FileNotFoundError):
            if index.stat().st_mtime > earliest:
                os.utime(index, (earliest, earliest))

    def _sort(
        self, changed: dict[str, str]
    ) -> tuple[_Found, list[str], dict[str, tuple[int, int]]]:
        """Return the files to add and to remove, and the new `left_out`."""
        added, removed, left_out = {}, [], {}
        for path, code in changed.items():
            status = None if code[1] == "D" else self._look(path)
            if status and self._may_hold(path, status):
                added[path] = status
                continue
            if status:
                left_out[path] = status.st_size, status.st_mtime_ns
            if code != "??":
                removed.append(path)
        return added, removed, left_out

    def _look(self, path: str) -> os.stat_result | None:
        try:
            status = os.lstat(self._top + path)
        except OSError:
            return None
        return status if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None

    def _may_hold(self, path: str, status: os.stat_result) -> bool:
        is_readable = stat.S_ISLNK(status.st_mode) or os.access(self._top + path, os.R_OK)
        return is_readable and status.st_size <= MAX_FILE and not is_secret(path)

    def _commit(self, added: _Found, removed: list[str], facts: Facts) -> str:
        git, size = self._git, sum(status.st_size for status in added.values())
        if size > MAX_BYTES:
            raise OverLimitError("too-large")
        if removed:
            git.run("update-index", "--force-remove", "-z", "--stdin", given=joined(removed))
        if added:
            as_pack = len(added) > _MANY and not self._store_in_shares(list(added), size)
            adding = (*(_AS_PACK if as_pack else ()), "update-index", *self._joining(len(added)))
            git.run(*adding, *_ADD, given=joined(added))
        commit = git.commit(git.line("write-tree"), codec.encode(facts))
        with files.replacing(git.repository / "HEAD") as head:
            head.write(f"{commit}\n".encode())
        return commit

    def _joining(self, count: int) -> tuple[str, ...]:
        """Return the option that writes the whole index anew, when that is due."""
        is_due = self._apart + count > _APART
        self._apart = 0 if is_due else self._apart + count
        return ("--split-index",) if is_due else ()

    def _store_in_shares(self, paths: list[str], size: int) -> bool:
        """Compress the files on several processors, if that is worth reading them twice."""
        count = min(os.cpu_count() or 1, 8, size // _SHARE)
        if count < 2:
            return False

        def store(number: int) -> None:
            index = self._git.repository / f"share-{number}"
            for left in (index, index.with_suffix(".lock")):
                left.unlink(missing_ok=True)
            apart = ("-c", "core.splitIndex=false", *_AS_PACK, "update-index", *_ADD)
            self._git.with_index(index).run(*apart, given=joined(paths[number::count]))
            index.unlink(missing_ok=True)

        with ThreadPoolExecutor(count) as threads:
            list(threads.map(store, range(count)))
        return True
