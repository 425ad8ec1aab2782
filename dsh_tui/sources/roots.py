"""Every directory in which a home's sessions may be. Our data about them does not say which."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from msgspec import Struct

from dsh_tui.cache import storage
from dsh_tui.disk import entries
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.sources.dsh_config import PATCH_FILE, read_dsh_config
from dsh_tui.userdata.config import NAME
from dsh_tui.userdata.jsonfile import JsonFile
from dsh_tui.userdata.places import Places, digest

NOT_A_PROJECT = "lost+found"
_SQLITE_ROW = b"session-persistence-sqlite"


class _Record(Struct):
    root: str


def unsure(why: str) -> UserError:
    return UserError("cannot-tell", tr("Cannot tell which sessions were deleted. {why}", why=why))


def _records(places: Places) -> Path:
    return places.state / "roots" / places.tag


def remember(places: Places) -> None:
    """Record that the root in use has sessions of this home."""
    root = places.sessions
    record = _records(places) / f"{digest(str(root))[:12]}.json"
    with contextlib.suppress(UserError, OSError):
        if not (record.exists() or _is_bare(root)):
            JsonFile(record, _Record).write(_Record(str(root)))


def all_roots(places: Places, other_homes: bool) -> set[Path]:
    """Return the roots, or raise if there may be sessions that cannot be seen from here."""
    roots = {places.sessions, *_configured(places)}
    for root in roots:
        if _is_bare(root):
            raise unsure(tr("{root} is missing or empty, and may not be mounted.", root=root))
    for path in _records(places).glob("*.json"):
        if record := JsonFile(path, _Record).read():
            roots.add(root := Path(record.root))
            if _is_bare(root):
                message = tr(
                    "{root} had some, and is missing or empty. If it is gone for good, "
                    "delete {path}.",
                    root=root,
                    path=path,
                )
                raise unsure(message)
    # The cache knows the roots that were only read, or were used before any was recorded.
    ledgers = places.cache.glob("logs-" + "?" * 12)
    seen = {Path(os.fsdecode(storage.read(each).partition(b"\0")[0])) for each in ledgers}
    seen = {root for root in seen if other_homes or not os.path.isdir(root.parent / NAME)}  # noqa: PTH112
    seen.add(places.home / "sessions")
    roots |= {root for root in seen if root.is_absolute() and os.path.lexists(root)}
    if any(os.path.lexists(root / ".segments") for root in roots):
        raise _in_sqlite()
    return roots


def _configured(places: Places) -> set[Path]:
    """Return the roots that DSH uses, under any of its profiles."""
    if places.doubt:
        raise unsure(places.doubt)
    own = read_dsh_config(places.home, places.profile)
    profiles = [each.name for each in entries(places.home / "profiles")]
    found = set()
    for profile in (places.profile, *profiles):
        said = read_dsh_config(places.home, profile)
        # The user has answered the doubt about this profile, with --sessions.
        if said.doubt not in ("", own.doubt):
            raise unsure(said.doubt)
        if said.sessions:
            found.add(said.sessions)
        for directory in (places.home, places.home / "profiles" / profile):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                if _SQLITE_ROW in (directory / PATCH_FILE).read_bytes():
                    raise _in_sqlite()
    usual = places.home / "sessions"
    if not (own.sessions or own.doubt) and os.path.lexists(usual):
        found.add(usual)
    return found


def _in_sqlite() -> UserError:
    return unsure(tr("DSH keeps some in its SQLite store, which dsh-tui cannot read."))


def _is_bare(root: Path) -> bool:
    """Deleting a session leaves its project's directory. Unmounting a store does not."""
    return not any(each.is_dir() and each.name != NOT_A_PROJECT for each in entries(root))
