"""Which sessions some DSH has open.

Taking even a shared lock to find out could make DSH fail to open the session, so this only
reads the kernel's table. Where there is none, as on macOS, no session appears held.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path


def taken() -> frozenset[str]:
    """Return the identities of all locked files."""
    try:
        table = Path("/proc/locks").read_text().splitlines()
    except OSError:
        return frozenset()
    return frozenset(fields[5] for line in table if (fields := line.split())[1] == "FLOCK")


def held(paths: Mapping[str, str]) -> set[str]:
    """Return the keys of the logs whose lock some process holds."""
    locked = taken()
    return {key for key, path in paths.items() if _identity(path) in locked} if locked else set()


def _identity(log: str) -> str | None:
    try:
        status = os.stat(f"{log.rpartition(os.sep)[0]}/session.lock")  # noqa: PTH116
    except OSError:
        return None
    return f"{os.major(status.st_dev):02x}:{os.minor(status.st_dev):02x}:{status.st_ino}"
