"""The files of a move that may hold more than its parts' own work."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from dsh_tui.checkpoints.project import Repository, repository_of
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.checkpoints.working import Write, above
from dsh_tui.model.files.carry import Step
from dsh_tui.model.files.edits import alike
from dsh_tui.model.files.parts import time_in
from dsh_tui.model.files.records import Record

_LONGEST_TURN = 24 * 3_600_000


def committed(
    store: ProjectStore,
    steps: Sequence[Step],
    records: Mapping[str, Record],
    writes: Sequence[Write],
) -> list[str]:
    """Return the files to be written that have been committed since their parts began."""
    found: set[str] = set()
    for top, own in _by_repository(store.project, writes).items():
        repository = Repository.of(store.project / top, store.environ)
        if not (repository and (head := repository.head())):
            continue
        by_commit: dict[str, set[str]] = {}
        timed: dict[str, float] = {}
        for step in steps:
            record = records.get(step.key)
            touched = record.changes if record else step.edits or ()
            paths = {each.path.removeprefix(top) for each in touched if each.path.startswith(top)}
            # A log names no commit, and a record only that of the project's own repository.
            if record and not top:
                by_commit.setdefault(record.head, set()).update(paths & own.keys())
            else:
                for path in paths & own.keys():
                    timed[path] = min(timed.get(path, math.inf), time_in(step.key))
        since = _since(repository, head, timed, own) if timed else set()
        for commit, paths in by_commit.items():
            if paths and commit != head:
                since |= repository.changed_between(commit, head, paths)
        # Going back to what is committed takes nothing from it.
        held = repository.files_at(head, since)
        for path in since:
            new = own[path].new
            if held.get(path) != (new.data if new else None) or not path.isprintable():
                found.add(top + path)
    return sorted(found)


def _by_repository(project: Path, writes: Sequence[Write]) -> dict[str, dict[str, Write]]:
    """Return the writes by the nearest repository's top, with its slash, and the path below it."""
    directories = {each for write in writes for each in above(write.path)}
    tops = {each for each in directories if repository_of(project / each)}
    found: dict[str, dict[str, Write]] = {}
    for write in writes:
        top = next((f"{each}/" for each in above(write.path) if each in tops), "")
        found.setdefault(top, {})[write.path.removeprefix(top)] = write
    return found


def _since(
    repository: Repository, head: str, times: Mapping[str, float], writes: Mapping[str, Write]
) -> set[str]:
    commit = repository.commit_at(min(times.values()))
    changed = repository.changed_between(commit, head, times) if commit != head else set()
    held, found = repository.files_at(head, changed), set()
    for path in changed:
        # A commit of the same second that holds the files of before the turns holds none of them.
        _, now, new = writes[path]
        if not alike(held.get(path), new.data if new else None) and (path in held or now):
            found.add(path)
    return found


def shared(
    store: ProjectStore,
    steps: Sequence[Step],
    records: Mapping[str, Record],
    paths: Collection[str],
) -> list[str]:
    """Return those of some paths that a part to be undone may only have seen change."""
    undone = [records[step.key] for step in steps if not step.forwards and step.key in records]
    if not undone:
        return []
    found = {path for record in undone for path in record.unsure}
    first, last = min(each.started for each in undone), max(each.ended for each in undone)
    for key in store.keys() - records.keys():
        if first - _LONGEST_TURN < time_in(key) < last and (other := store.record(key)):
            theirs = {each.path for each in other.changes}
            for record in undone if theirs else ():
                at_once = other.started < record.ended and record.started < (
                    other.ended or math.inf
                )
                if at_once:
                    found.update(each.path for each in record.changes if each.path in theirs)
    return sorted(found.intersection(paths))
