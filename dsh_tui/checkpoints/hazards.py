"""The files of a move that may hold more than its parts' own work."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence

from dsh_tui.checkpoints.project import Repository
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.checkpoints.working import Write
from dsh_tui.model.files.carry import Step
from dsh_tui.model.files.edits import alike
from dsh_tui.model.files.parts import time_in
from dsh_tui.model.files.records import Record

_LONGEST_TURN = 24 * 3_600_000


def committed(
    repository: Repository,
    head: str,
    steps: Sequence[Step],
    records: Mapping[str, Record],
    writes: Sequence[Write],
) -> list[str]:
    """Return the files to be written that have been committed since their parts began."""
    moving = {write.path: write for write in writes}
    by_commit: dict[str, set[str]] = {}
    for record in records.values():
        by_commit.setdefault(record.head, set()).update(each.path for each in record.changes)
    found: set[str] = set()
    for commit, paths in by_commit.items():
        if commit != head and (paths := paths & moving.keys()):
            found |= repository.changed_between(commit, head, paths)

    # A log names no commit, so the time has to do.
    logged = [step for step in steps if step.edits]
    if paths := {edit.path for step in logged for edit in step.edits or ()} & moving.keys():
        commit = repository.commit_at(min(time_in(step.key) for step in logged))
        since = repository.changed_between(commit, head, paths) if commit != head else set()
        held = repository.files_at(head, since)
        for path in since:
            # A commit that holds the files of before or between the turns holds none of them.
            _, now, new = moving[path]
            is_target = alike(held.get(path), new.data if new else None)
            if not is_target and (path in held or now):
                found.add(path)
    return sorted(found)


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
