"""The files of the cache. Each has checksums and is never changed in place, so none needs a lock.

One that is absent, damaged or unwritable changes how fast an answer comes, and nothing else.
The checksums stand in for a costly sync.
"""

from __future__ import annotations

import contextlib
import os
import zlib
from collections.abc import Iterator, Set
from pathlib import Path

from dsh_tui.disk import GONE, stamp_of
from dsh_tui.userdata import files
from dsh_tui.userdata.places import Places, digest


def path_for(places: Places, kind: str, ending: str = "") -> Path:
    return places.cache / f"{kind}-{digest(str(places.sessions))[:12]}{ending}"


def _seal(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def write(path: Path, data: bytes) -> None:
    with contextlib.suppress(OSError), files.replacing(path, prefix=path.name) as file:
        file.writelines([_seal(data), data])


def read(path: Path) -> bytes:
    """Return what was written, or nothing."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        if file.read(4) == _seal(data := file.read()):
            return data
    return b""


@contextlib.contextmanager
def registering(places: Places, logs: Set[str]) -> Iterator[bool]:
    """Record which logs the cache may hold text of, and tell whether any earlier one may be gone.

    The record changes only once the block has ended, so that forgetting is never left half done.
    """
    ledger, root = path_for(places, "logs"), str(places.sessions)
    first, *before = _paths(ledger)
    yield first != root or not logs >= set(before)
    if first != root or logs != set(before):
        write(ledger, os.fsencode("\0".join([root, *logs])))
    _forget_other_stores(ledger)


def admit(places: Places, logs: Set[str]) -> None:
    """Call this after writing. One of the logs may have been deleted and forgotten meanwhile."""
    first, *before = _paths(ledger := path_for(places, "logs"))
    if first and not logs <= set(before):
        write(ledger, os.fsencode("\0".join([first, *{*logs, *before}])))


def _paths(ledger: Path) -> list[str]:
    return os.fsdecode(read(ledger)).split("\0")


def _forget_other_stores(ours: Path) -> None:
    """A store that was deleted whole is never looked at again, so any other sees to it."""
    with contextlib.suppress(OSError):
        for ledger in set(ours.parent.glob("logs-" + "?" * 12)) - {ours}:
            if stamp_of(_paths(ledger)[0]) == GONE:
                for path in sorted(ours.parent.glob(f"*-{ledger.name[-12:]}*"), reverse=True):
                    files.remove(path)
