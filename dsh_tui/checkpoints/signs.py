"""Signs that a part's turn or job is at work. Each is a lock, so it goes with its recorder."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Literal

from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.disk import entries
from dsh_tui.userdata import files

Kind = Literal["turn", "job"]


def show(store: ProjectStore, key: str, kind: Kind) -> contextlib.ExitStack:
    """Return what takes the sign down when it is closed."""
    path, sign = store.at_work / f"{key}.{kind}", contextlib.ExitStack()
    sign.callback(path.unlink, missing_ok=True)
    sign.enter_context(files.locked(path))
    return sign


def at_work(store: ProjectStore, kind: Kind) -> set[str]:
    """Return the keys of the parts that show such a sign."""
    found = set()
    for entry in entries(store.at_work):
        key, _, shown = entry.name.rpartition(".")
        if shown == kind and _is_held(entry.path):
            found.add(key)
    return found


def has_turn(store: ProjectStore) -> bool:
    return bool(at_work(store, "turn"))


def _is_held(path: str) -> bool:
    from filelock import FileLock

    try:
        with FileLock(path, timeout=0, mode=0o600):
            Path(path).unlink(missing_ok=True)
    except TimeoutError:
        return True
    return False
