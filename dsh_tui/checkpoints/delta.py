"""What changed between two checkpoints. Absence from one does not prove that a file was gone."""

from __future__ import annotations

import os

from dsh_tui.checkpoints.git import split
from dsh_tui.checkpoints.ignoring import hidden_at
from dsh_tui.checkpoints.snapshot import Checkpoint
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.checkpoints.working import Working
from dsh_tui.model.files.records import Blob, Change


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
