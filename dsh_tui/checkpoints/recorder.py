"""Recording the turns of one project, from what the bridge says of them, in order."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.checkpoints import journal, signs
from dsh_tui.checkpoints.delta import brought_in, changes_between
from dsh_tui.checkpoints.git import GitError
from dsh_tui.checkpoints.project import Repository, inside
from dsh_tui.checkpoints.snapshot import Checkpoint, OverLimitError, Snapshotter
from dsh_tui.checkpoints.store import ProjectStore, tag_of
from dsh_tui.checkpoints.working import above
from dsh_tui.errors import UserError
from dsh_tui.model.calls import tools
from dsh_tui.model.files.parts import key_of
from dsh_tui.model.files.records import Flaw, Record

GAP_SECONDS = 60
"""For so long after a turn, what changes beside its jobs is taken for their work."""
_HEAD_START = 0.1
"""Seconds in which DSH sends a turn's request, before git takes every processor."""


class Notice(Struct, frozen=True):
    """One thing that has happened in a session. A subagent's calls count as its parent's."""

    type: str = ""
    session: str = ""
    cwd: str = ""
    time: float = 0
    turn: int = 0
    step: int = 0
    prompt: str = ""
    tool: str = ""
    directory: str = ""
    path: str = ""
    jobs: frozenset[str] = frozenset()
    subagents: frozenset[str] = frozenset()
    """Like `jobs`, those that are running."""
    completed: frozenset[str] = frozenset()
    """The jobs that have come to their own end."""
    parent: str = ""


@dataclass
class _Gap:
    """The time after a turn in which its jobs or subagents go on, and so may the user."""

    record: Record
    """As it was when the turn, or the last of its subagents, was at work."""
    jobs: frozenset[str]
    happened: object
    """What had happened in the project by the turn's end."""

    @property
    def is_long(self) -> bool:
        return _now() - self.record.ended > GAP_SECONDS * 1000


@dataclass
class _Open:
    """A part that may change more files."""

    began: Notice
    """The start of its turn."""
    record: Record
    before: Checkpoint | None
    earlier_jobs: frozenset[str]
    step: int = 1
    prompt: str = ""
    named: set[str] | None = field(default_factory=set)
    """The files that its calls named, or None once one of them could change any."""
    is_stale: bool = False
    """Whether files may have changed since its last checkpoint."""
    gap: _Gap | None = None
    sign: contextlib.ExitStack | None = None

    @property
    def key(self) -> str:
        return key_of(self.began.time, self.began.turn, self.prompt)

    def work_in(self, notice: Notice) -> frozenset[str]:
        return notice.jobs - self.earlier_jobs | notice.subagents


def _now() -> float:
    return time.time() * 1000


class Recorder:
    def __init__(self, store: ProjectStore, private: Collection[Path]) -> None:
        self._store = store
        self._snapshotter = Snapshotter(store, private)
        self._open: dict[str, _Open] = {}
        """By session."""
        self._jobs: dict[tuple[str, str], tuple[frozenset[str], contextlib.ExitStack]] = {}
        """By session and key, what a part has left running, and the sign of that."""
        self.awaited = threading.Event()
        """Set unless it is known that nothing waits for a turn's first checkpoint yet."""
        self.awaited.set()

    def start(self, notice: Notice) -> None:
        self.end_gaps(notice)
        if unended := self._open.pop(notice.session, None):
            self._close(unended, notice)
        self._begin(notice, notice)

    def _begin(self, began: Notice, notice: Notice) -> _Open:
        record = Record(_now(), tag_of(notice.session))
        part = self._open[notice.session] = _Open(began, record, None, notice.jobs)
        # No other run moves the files under it while this shows.
        with contextlib.suppress(UserError):
            part.sign = signs.show(self._store, key_of(began.time, 0, notice.session), "turn")
        self.awaited.wait(_HEAD_START)
        with self._checkpointing(part):
            self._store.note_session(notice.cwd, notice.session, notice.parent)
            part.before = self._snapshotter.take()
            repository = Repository.of(self._store.project, self._store.environ)
            record.before, record.head = part.before.id, repository.head() if repository else ""
        return part

    def follow(self, notice: Notice) -> None:
        """Take anything but the start of a turn."""
        if notice.type in ("work", "end"):
            self._end_jobs(notice)
        if (part := self._open.get(notice.session)) is None:
            return
        if part.gap and notice.type not in ("work", "tool"):
            return
        match notice.type:
            case "prompt" if notice.step > part.step:
                self._close(part, notice)
                part = self._begin(part.began, notice)
                part.step, part.prompt = notice.step, notice.prompt
                self._save(part)
            case "prompt" if not part.prompt:
                part.prompt = notice.prompt
                self._save(part)
            case "tool":
                self._call(part, notice)
            case "late":
                # A call did not wait for the checkpoint, which may hold what it changed.
                self._fail(part, "late")
            case "stopping":
                self._settle(part, notice)
            case "end" if part.work_in(notice):
                self._settle(part, notice)
                self._take_down(part, notice)
                jobs = notice.jobs - part.earlier_jobs
                part.gap = _Gap(replace(part.record), jobs, self._happened())
            case "end":
                self._close(self._open.pop(notice.session), notice)
            case "work" if part.gap:
                self._follow_gap(part, part.gap, notice)
                if not part.work_in(notice):
                    del self._open[notice.session]

    def _follow_gap(self, part: _Open, gap: _Gap, notice: Notice) -> None:
        if gap.happened != self._happened():
            # Another process has run a turn or moved the files, and that is not this part's work.
            return
        if notice.subagents or not gap.is_long:
            self._settle(part, notice)
            if notice.subagents:
                gap.record = replace(part.record)
        elif gap.jobs <= notice.completed and not part.work_in(notice):
            self._settle(part, notice)
            later = set(part.record.changes).difference(gap.record.changes)
            part.record.unsure = sorted({*part.record.unsure, *(each.path for each in later)})
            self._save(part)
        elif part.record != gap.record:
            # A job that goes on and on is a server, and what changes beside it is the user's work.
            part.record = replace(gap.record)
            self._save(part)

    def end_gaps(self, notice: Notice) -> None:
        """From now on, what changes is no longer the work of jobs that turns have left running."""
        self._end_jobs(notice)
        for session, part in list(self._open.items()):
            if part.gap:
                running = self._jobs.get((session, part.key), (frozenset(),))[0]
                self._follow_gap(part, part.gap, Notice(jobs=running, completed=notice.completed))
                del self._open[session]

    def close(self) -> None:
        """The bridge has gone."""
        self.end_gaps(Notice())
        for part in self._open.values():
            part.record.interrupted = True
            self._close(part, Notice())
        for _, sign in self._jobs.values():
            sign.close()

    def _call(self, part: _Open, call: Notice) -> None:
        if call.tool in tools.WRITERS and call.path and part.named is not None:
            path = os.path.join(call.directory, call.path)  # noqa: PTH118
            part.named.add(inside(self._store.project, path) or path)
        else:
            part.named = None
        # A checkpoint of a turn that then goes on must not pass for its last.
        if not part.is_stale and (part.record.after or not part.prompt):
            part.record.after = ""
            self._save(part)
        part.is_stale = True

    def _settle(self, part: _Open, notice: Notice) -> None:
        """Bring a part's record up to now."""
        record, before = part.record, part.before
        if not (part.is_stale or part.prompt or record.after or record.flaw):
            return
        if record.after and not part.is_stale:
            return
        record.ended = _now()
        if before and not record.flaw:
            with self._checkpointing(part):
                after = self._snapshotter.take() if part.is_stale else before
                changes, unseen = changes_between(self._store, before, after)
                were, are = set(before.facts.empty), set(after.facts.empty)
                were, are = were - are, are - were
                if (named := part.named) is not None:
                    # What else changed meanwhile was the user's doing, or another session's.
                    folded = {path.casefold() for path in named}
                    changes = [each for each in changes if each.path.casefold() in folded]
                    around = {directory for each in changes for directory in above(each.path)}
                    were, are = were & around, are & around
                    unseen = (unseen & named) | self._not_held(named - {c.path for c in changes})
                record.unsure = brought_in(self._store, changes, record.started)
                record.were_empty, record.are_empty = sorted(were), sorted(are)
                record.after, record.changes, record.left_out = after.id, changes, sorted(unseen)
        record.unfinished = part.is_stale = bool(part.work_in(notice))
        self._save(part)

    def _not_held(self, paths: set[str]) -> set[str]:
        """Return those of some files that are there, and not in the last checkpoint."""
        outside = {path for path in paths if os.path.isabs(path)}  # noqa: PTH117
        there = [path for path in paths - outside if (self._store.project / path).is_file()]
        return outside | self._snapshotter.lacking(there)

    def _close(self, part: _Open, notice: Notice) -> None:
        self._settle(part, notice)
        self._take_down(part, notice)

    def _take_down(self, part: _Open, notice: Notice) -> None:
        if running := part.work_in(notice):
            with contextlib.suppress(UserError):
                sign = signs.show(self._store, part.key, "job")
                self._jobs[part.began.session, part.key] = running, sign
        if part.sign:
            part.sign.close()

    def _end_jobs(self, notice: Notice) -> None:
        for (session, key), (running, sign) in list(self._jobs.items()):
            if session == notice.session and running.isdisjoint(notice.jobs | notice.subagents):
                del self._jobs[session, key]
                sign.close()

    def _happened(self) -> object:
        return self._store.keys(), self._store.move_numbers()[-1:]

    @contextlib.contextmanager
    def _checkpointing(self, part: _Open) -> Iterator[None]:
        """If any step fails, the part has no checkpoint, and its record says why."""
        try:
            with self._store.locked():
                journal.recover(self._store)
                yield
        except OverLimitError as error:
            self._fail(part, error.flaw)
        except (GitError, OSError, UserError, ValueError) as error:
            self._fail(part, "failed", str(error))

    def _fail(self, part: _Open, flaw: Flaw, cause: str = "") -> None:
        record = part.record
        record.flaw, record.cause, record.after, record.changes = flaw, cause, "", []
        if part.prompt or part.is_stale:
            self._save(part)

    def _save(self, part: _Open) -> None:
        try:
            self._store.save(part.key, part.record)
        except UserError:
            # An older record must not pass for this one.
            with contextlib.suppress(OSError):
                (self._store.turns / f"{part.key}.json").unlink()
