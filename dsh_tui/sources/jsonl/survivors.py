"""The sessions that still exist, in whatever state. What cannot be looked at raises OSError."""

from __future__ import annotations

import os
from pathlib import Path

from dsh_tui.sources.jsonl import locks
from dsh_tui.sources.jsonl.layout import id_of, log_at
from dsh_tui.sources.roots import NOT_A_PROJECT, all_roots
from dsh_tui.sources.source import Survivors
from dsh_tui.userdata.places import Places

_LOCK = "session.lock"
_LOGS = (".jsonl", ".jsonl.zstd")
_DEPTH = 3
"""A log lies two directories below its root, or one more if someone has tidied up."""


def add_survivors(found: Survivors, places: Places, other_homes: bool) -> None:
    lock_files: dict[str, str] = {}
    for root in all_roots(places, other_homes):
        _walk(str(root), 0, found, lock_files)
    # DSH takes a session's lock before it writes the log.
    found.ids.update(locks.held(lock_files))


def _walk(directory: str, depth: int, found: Survivors, lock_files: dict[str, str]) -> None:
    with os.scandir(directory) as listed:
        inside = [each for each in listed if each.name != NOT_A_PROJECT]
    name = id_of(Path(directory).name)
    if depth == 2 and not any(each.name.endswith(_LOGS) for each in inside):
        found.without_log.add(name)
    for entry in inside:
        if entry.name == _LOCK:
            lock_files[name] = entry.path
            continue
        # Any other file may be a log that is being written, or mended.
        found.ids.add(name)
        if entry.is_symlink() and depth < 2:
            # This raises if it leads nowhere, as a link to an unmounted disk does.
            entry.stat()
        if entry.is_dir():
            if depth < _DEPTH:
                _walk(entry.path, depth + 1, found, lock_files)
        elif entry.name.endswith(_LOGS):
            found.logs.append(log_at(entry.path))
