"""Where DSH puts its logs, and which of a session's files counts."""

from __future__ import annotations

import os
import re
from pathlib import Path

from dsh_tui.disk import GONE, Stamp, entries, stamp_of
from dsh_tui.i18n import N_
from dsh_tui.sources.dsh_config import SESSIONS_ROW
from dsh_tui.sources.source import SessionRef
from dsh_tui.userdata.places import Places, digest

LOG_NAME = re.compile(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?")
SUBAGENTS = "subagents"
"""The folder in an export, beside the session's log."""
SQLITE_NOTICE = N_("DSH keeps sessions in its SQLite store here. dsh-tui cannot read those.")


MOVED: Stamp = (0, -1, 0)
"""The session is in DSH's SQLite store now, and its file has gone stale."""


def log_at(path: str) -> SessionRef:
    root, _, directory, _ = ["", "", "", *path.rsplit(os.sep, 3)][-4:]
    marker = f"{root}/.segments/{digest(id_of(directory))}.json"
    return SessionRef(path, stamp_of(path) if stamp_of(marker) == GONE else MOVED)


def archive_of(path: str) -> str | None:
    """Return the ZIP that a log's path is, or leads into."""
    if LOG_NAME.fullmatch(path.rpartition(os.sep)[2]):
        path, inside, _ = path.rpartition(f"{os.sep}{SUBAGENTS}{os.sep}")
        if not inside:
            return None
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            return path if file.read(4) in (b"PK\3\4", b"PK\5\6") else None
    except (OSError, ValueError):
        return None


def sqlite_store(root: Path) -> Path | None:
    store = root / ".segments" / "sessions.sqlite"
    return store if stamp_of(store) != GONE else None


def newest_log(directory: str) -> str | None:
    """Return the log that DSH would use in a session's directory: the highest format."""
    found = [
        (int(match[1] or 0), entry.path)
        for entry in entries(directory)
        if (match := LOG_NAME.fullmatch(entry.name))
    ]
    return max(found)[1] if found else None


def projects(root: Path) -> list[str]:
    return [entry.path for entry in entries(root) if entry.name != ".segments"]


def logs_in(project: str) -> list[SessionRef]:
    paths = (path for entry in entries(project) if (path := newest_log(entry.path)))
    if stamp_of(f"{project}/../.segments") != GONE:
        return [log_at(path) for path in paths]
    return [SessionRef(path, stamp_of(path)) for path in paths]


def store_rows(places: Places) -> list[dict[str, object]]:
    """Point a DSH at the logs that we read, where its defaults would not find or accept them."""
    compressed = places.compressed
    if compressed is None:
        logs = (log for project in projects(places.sessions) for log in logs_in(project))
        compressed = next((log.address.endswith(".zstd") for log in logs), True)
    if compressed and places.sessions == places.home / "sessions":
        return []
    config = {"root": str(places.sessions), "compression": "zstd" if compressed else "none"}
    return [{"id": SESSIONS_ROW, "config": config}]


def escaped(text: str) -> str:
    """Return an id, or a path's part, as DSH writes it in a directory's name."""

    def units(match: re.Match[str]) -> str:
        digits = match[0].encode("utf-16-be", "surrogatepass").hex().upper()
        return "".join(f"~{digits[at : at + 4]}" for at in range(0, len(digits), 4))

    return re.sub(r"[^A-Za-z0-9._-]", units, text)


def id_of(directory_name: str) -> str:
    def characters(match: re.Match[str]) -> str:
        return bytes.fromhex(match[0].replace("~", "")).decode("utf-16-be", "surrogatepass")

    return re.sub(r"(?:~[0-9A-F]{4})+", characters, directory_name)


def project_name(cwd: str | None) -> str:
    if cwd is None:
        return "_no-cwd"
    name = escaped(re.sub(r"[/\\:]+", "-", cwd)).lstrip("-") or "root"
    return f"--{name[:251]}--"
