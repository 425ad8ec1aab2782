"""Keeping a project's store small: packing it, and letting old checkpoints expire."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable, Container
from pathlib import Path

from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.disk import entries, stamp_of
from dsh_tui.model.files.parts import time_in

MAX_DAYS = 30
MAX_BYTES = 2 << 30
_DAY = 86_400_000
_LOOSE = 64
"""How many directories of loose objects make packing worth its while."""
_FULL_PACK = 8 << 20
"""A pack of this size is not merged with others, which would take long and save little."""


def pack(store: ProjectStore) -> None:
    """It drops nothing, and so needs no lock."""
    if len(entries(store.path / "git/objects")) > _LOOSE:
        for each in _packs(store):
            if stamp_of(each)[1] > _FULL_PACK:
                each.with_suffix(".keep").touch(0o600)
        store.objects.run("repack", "-dnq", "--geometric=2")


def _packs(store: ProjectStore) -> list[Path]:
    return list(store.path.glob("git/objects/pack/pack-*.pack"))


def expire(store: ProjectStore, starred: Callable[[], Container[str]]) -> None:
    """Remove what is too old, and then the oldest of the rest for as long as there is too much.

    `starred` gives the keys of the parts of starred branches, which stay. So does the last undo.
    """
    limit = time.time() * 1000 - MAX_DAYS * _DAY
    # A week's worth goes at a time, since each time the whole store is written anew.
    is_due = any(when < limit - 7 * _DAY for when, _ in _expirable(store, ()))
    if not is_due and store.size() <= MAX_BYTES:
        return
    protected = starred()
    with store.locked():
        oldest_first = _expirable(store, protected)
        going = sum(when < limit for when, _ in oldest_first)
        while oldest_first and (going or store.size() > MAX_BYTES):
            going = going or -(-len(oldest_first) // 4)
            for _, name in oldest_first[:going]:
                if name.isdecimal():
                    shutil.rmtree(store.moves / name)
                else:
                    (store.turns / f"{name}.json").unlink()
            _collect(store)
            oldest_first, going = oldest_first[going:], 0


def _expirable(store: ProjectStore, protected: Container[str]) -> list[tuple[float, str]]:
    """Return the time and the name of each record and move that may go, oldest first."""
    number, last = store.last_move()
    undo = max(last.undoable, default=0)
    turned = (store.move(undo) or last).turned
    moves = {each: move for each in store.move_numbers() if (move := store.move(each))}
    # What has been moved lately is in use, however old its turn.
    used = {key: move.time for move in moves.values() for key in move.turned}
    keys = (key for key in store.keys().difference(turned) if key not in protected)
    found = [(max(time_in(key), used.get(key, 0)), key) for key in keys]
    found += [(move.time, str(each)) for each, move in moves.items() if each not in (number, undo)]
    return sorted(found)


def _collect(store: ProjectStore) -> None:
    """Drop every object that no record needs. Refs exist only to tell git which those are."""
    git = store.objects
    records = filter(None, map(store.record, store.keys()))
    commits = {commit for each in records for commit in (each.before, each.after) if commit}
    if not commits:
        shutil.rmtree(git.repository, ignore_errors=True)
        return
    refs = "".join(f"{commit} refs/checkpoints/{commit}\n" for commit in sorted(commits))
    (git.repository / "packed-refs").write_text(refs)
    for each in _packs(store):
        each.with_suffix(".keep").unlink(missing_ok=True)
    git.run("repack", "-adnq", "--window=0")
    git.run("prune")
    (git.repository / "packed-refs").unlink()
