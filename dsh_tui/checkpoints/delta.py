"""What changed between two checkpoints. Absence from one does not prove that a file was gone."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from dsh_tui.checkpoints.git import split
from dsh_tui.checkpoints.ignoring import hidden_at
from dsh_tui.checkpoints.snapshot import Checkpoint
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.checkpoints.working import Working
from dsh_tui.model.files.records import Blob, Change

_CLOCKS_APART_MS = 1000


def changes_between(
    store: ProjectStore, before: Checkpoint, after: Checkpoint
) -> tuple[list[Change], set[str]]:
    """Return the changes, and the files that changed and are left out. `after` was just taken."""
    if before.id == after.id:
        return [], set()
    changes = _differences(store, before, after)
    was, now = before.facts, after.facts
    unseen = {path for path, _ in was.left_out.items() ^ now.left_out.items()}

    # It has become ignored, or too large.
    working = Working(store.project)
    unseen |= {each.path for each in changes if each.new is None and working.has_file(each.path)}

    # It may have been there all along, and ignored.
    come = {each.path for each in changes if each.old is None}.difference(was.forced)
    new_rules = (was.rules, was.forced) != (now.rules, now.forced)
    if come and (new_rules or any(os.path.basename(c.path) == ".gitignore" for c in changes)):  # noqa: PTH119
        unseen |= hidden_at(store, before.id, was.rules, come)
    return [each for each in changes if each.path not in unseen], unseen


def brought_in(store: ProjectStore, changes: list[Change], since: float) -> list[str]:
    """Return the new files that are older than a time, and that were not just renamed.

    One may have been moved from an ignored place, or from outside, and be the only copy.
    """
    known = {each.old.id for each in changes if each.old}
    new = (each.path for each in changes if each.new and not each.old and each.new.id not in known)
    limit = (since - _CLOCKS_APART_MS) * 1e6
    return [path for path in new if 0 < _written(store.project / path) < limit]


def _written(path: Path) -> int:
    with contextlib.suppress(OSError):
        return path.lstat().st_mtime_ns
    return 0


def _differences(store: ProjectStore, before: Checkpoint, after: Checkpoint) -> list[Change]:
    asked = ("diff-tree", "-r", "-z", "--raw", "--numstat", "--no-renames", before.id, after.id)
    fields = split(store.git.run(*asked))
    # Two fields for each file, and then one of figures for each.
    count = len(fields) // 3
    changes = []
    for place in range(count):
        old_mode, new_mode, old_id, new_id, _ = fields[2 * place][1:].split()
        path = fields[2 * place + 1]
        figures = fields[2 * count + place].split("\t")[:2]
        added, removed = (int(each) if each.isdecimal() else 0 for each in figures)
        old, new = _blob(before, path, old_mode, old_id), _blob(after, path, new_mode, new_id)
        changes.append(Change(path, old, new, added, removed))
    return changes


def _blob(checkpoint: Checkpoint, path: str, git_mode: str, blob_id: str) -> Blob | None:
    if not (mode := int(git_mode, 8)):
        return None
    return Blob(checkpoint.facts.modes.get(path) or checkpoint.facts.usual_for(mode), blob_id)
