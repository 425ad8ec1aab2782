"""Working a move out against the files as they are, and making it."""

from __future__ import annotations

import contextlib
import tempfile
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from msgspec import Struct

from dsh_tui.checkpoints import hazards, journal, signs
from dsh_tui.checkpoints.git import Git, GitError, has_git
from dsh_tui.checkpoints.ignoring import still_ignoring
from dsh_tui.checkpoints.project import Repository, inside
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.checkpoints.working import Working, Write, above
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.files import carry
from dsh_tui.model.files.carry import Call, Operation, Step, Swap
from dsh_tui.model.files.edits import alike, in_style_of
from dsh_tui.model.files.obstacles import Obstacles
from dsh_tui.model.files.records import Change, File, Move, Record
from dsh_tui.progress import tracked
from dsh_tui.views.files import refusal

MAX_BYTES = 1 << 30
LOCK_SECONDS = 10


class Order(Struct, frozen=True):
    """A move, as the bridge is handed it."""

    project: str
    directories: list[str]
    """Those that the session works in."""
    after: int
    """The number of the last move that its steps take into account."""
    steps: list[Step]
    overwrite: bool = False
    session: str = ""
    """The tag of the one that it goes to."""
    cut: str = ""
    restore: list[Change] = []
    """Changes of turns on disk that the user has taken back by hand, and now wants again."""


@dataclass
class Outcome:
    """What a move does if it is made in spite of its obstacles."""

    writes: list[Write] = field(default_factory=list)
    obstacles: Obstacles = field(default_factory=Obstacles)
    stuck: list[str] = field(default_factory=list)
    """Those of the conflicts that even then are not moved, or not all the way."""

    @property
    def paths(self) -> list[str]:
        return [write.path for write in self.writes]


def merger(store: ProjectStore) -> carry.Merge:
    def merge(now: bytes, old: bytes, new: bytes) -> tuple[bytes, bool]:
        with tempfile.TemporaryDirectory() as scratch:
            for name, data in (("now", now), ("old", old), ("new", new)):
                Path(scratch, name).write_bytes(data)
            git = Git(Path(scratch, "none"), Path(scratch), store.environ)
            done = git.attempt("merge-file", "-p", "now", "old", "new")
            if done.returncode == 0:
                return done.stdout, False
            done = git.attempt("merge-file", "-p", "--theirs", "now", "old", "new")
            return new if done.returncode else done.stdout, True

    can_merge = cache(lambda: has_git(store.environ))
    return lambda now, old, new: merge(now, old, new) if can_merge() else (new, True)


def records_of(store: ProjectStore, steps: Collection[Step]) -> dict[str, Record]:
    records = {}
    for step in steps:
        if step.edits is None:
            if (record := store.record(step.key)) is None or not record.after:
                raise _stale()
            records[step.key] = record
    return records


def _stale() -> UserError:
    return UserError("stale", tr("The project's files have been moved meanwhile. Try again."))


class Carrier:
    """Applies operations to files, in memory."""

    def __init__(self, store: ProjectStore, operations: Collection[list[Operation]]) -> None:
        swaps = (each for some in operations for each in some if isinstance(each, Swap))
        self._store, self._merge = store, merger(store)
        self._files = store.files(swap.new for swap in swaps)

    def carry(
        self, file: File | None, operations: list[Operation]
    ) -> tuple[File | None, bool, bool]:
        """Return the new file, whether there was a conflict, and whether that left it stuck."""
        conflict = stuck = False
        for each in operations:
            if isinstance(each, Call):
                file, misfit = carry.called(file, each)
                stuck |= misfit and not each.edit.is_whole
            else:
                old = self._old(file, each)
                file, misfit = carry.merged(file, old, self._files[each.new], self._merge)
            conflict |= misfit
        return file, conflict, stuck

    def _old(self, now: File | None, swap: Swap) -> File | None:
        """As a rule it is the file that is there, and need not be read from the store."""
        if now and swap.old and now.id == swap.old.id:
            return File(swap.old.mode, now.data)
        return self._files.get(swap.old) or self._store.files([swap.old])[swap.old]


def work_out(store: ProjectStore, order: Order) -> Outcome:
    records = records_of(store, order.steps)
    changes = {key: record.changes for key, record in records.items()}
    operations = carry.operations(order.steps, changes)
    operations |= {each.path: [Swap(each.old, each.new)] for each in order.restore}
    working, outcome = Working(store.project), Outcome()
    if not operations:
        return outcome
    carrier, size = Carrier(store, operations.values()), 0
    for path, some in tracked(N_("Comparing…"), operations.items()):
        try:
            now = working.read(path)
        except OSError:
            outcome.stuck.append(path)
            continue
        new, conflict, stuck = carrier.carry(now, some)
        if conflict:
            (outcome.stuck if stuck else outcome.obstacles.conflicts).append(path)
        if new != now:
            outcome.writes.append(Write(path, now, new))
        if (size := size + sum(len(file.data) for file in (now, new) if file)) > MAX_BYTES:
            message = tr("A move can save {n} GB of files, and this has more.", n=MAX_BYTES >> 30)
            raise UserError("too-large", message)
    leave_blocked(working, outcome)

    repository = Repository.of(store.project, store.environ)
    try:
        if outcome.writes and (records or has_git(store.environ)):
            logged = {path for path, some in operations.items() if isinstance(some[-1], Call)}
            if repository and logged:
                _take_endings(repository.files_at("HEAD", logged), operations, outcome)
            found = hazards.committed(store, order.steps, records, outcome.writes)
            outcome.obstacles.committed = found
    except GitError as error:
        message = tr(
            "Git cannot tell what has been committed in {project} ({cause}). No file was moved.",
            project=store.project,
            cause=error,
        )
        raise UserError("bad-store", message) from error
    outcome.obstacles.shared = hazards.shared(store, order.steps, records, outcome.paths)
    return outcome


def leave_blocked(working: Working, outcome: Outcome) -> None:
    blocked = working.blocked(outcome.writes)
    outcome.writes = [write for write in outcome.writes if write.path not in blocked]
    outcome.stuck = sorted({*outcome.stuck, *blocked})
    outcome.obstacles.conflicts = sorted({*outcome.obstacles.conflicts, *outcome.stuck})


def _take_endings(
    committed: dict[str, bytes], operations: dict[str, list[Operation]], outcome: Outcome
) -> None:
    """No log has the line ends that a call went over, but the project's last commit may."""
    for place, (path, old, new) in enumerate(outcome.writes):
        calls = [each for each in operations[path] if isinstance(each, Call)]
        if not (new and committed.get(path) and calls and not calls[-1].forwards):
            continue
        was_written = any(call.edit.kind == "write" for call in calls)
        if was_written or alike(new.data, committed[path]):
            data = in_style_of(committed[path], new.data)
            outcome.writes[place] = Write(path, old, File(new.mode, data))
    outcome.writes = [write for write in outcome.writes if write.old != write.new]


@contextlib.contextmanager
def locked_for_move(store: ProjectStore) -> Iterator[tuple[int, Move]]:
    with store.locked(LOCK_SECONDS):
        journal.recover(store)
        yield store.last_move()


def require_safe(
    store: ProjectStore, outcome: Outcome, steps: Collection[Step], overwrite: bool
) -> None:
    undone = {step.key for step in steps if not step.forwards}
    outcome.obstacles.jobs = not undone.isdisjoint(signs.at_work(store, "job"))
    outcome.obstacles.running = bool(outcome.writes) and signs.has_turn(store)
    if outcome.obstacles.stop(overwrite):
        raise refusal(outcome.obstacles)


def following(last: Move, keys: Collection[str]) -> Move:
    """Return the move that follows another, and undoes or redoes some parts in that order."""
    now = time.time() * 1000
    redone = {key: when for key, when in last.redone.items() if key not in keys}
    redone |= {key: now + place / 1000 for place, key in enumerate(keys) if key in last.undone}
    return Move(now, last.undone ^ set(keys), redone, list(keys), undoable=last.undoable)


def make(store: ProjectStore, order: Order) -> Outcome:
    with locked_for_move(store) as (number, last):
        if number != order.after:
            raise _stale()
        outcome = work_out(store, order)
        require_safe(store, outcome, order.steps, order.overwrite)
        move = following(last, dict.fromkeys(step.key for step in order.steps))
        if outcome.writes:
            move.undoable = [*sorted({*last.undoable} & {*store.move_numbers()}), number + 1]
        staying, going = carry.empty_directories(order.steps, records_of(store, order.steps))
        # A session cannot run without its directory.
        needed = (inside(store.project, each) for each in order.directories if Path(each).is_dir())
        staying.update(each for each in needed if each and each != ".")
        keep = {each: 0 for path in staying for each in (path, *above(path))}
        move.session, move.cut = order.session, order.cut
        with still_ignoring(store, outcome.paths):
            journal.commit(store, number + 1, move, outcome.writes, keep, going)
    return outcome
