"""Where things are kept."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

import platformdirs
from msgspec import Struct

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.sources.dsh_config import read_dsh_config
from dsh_tui.userdata.config import NAME
from dsh_tui.userdata.files import absolute

DIGEST = "[0-9a-f]" * 64
"""The pattern of a file's name that `digest` gave."""


def digest(text: str) -> str:
    """Return a file name for any text. The bridge computes the same."""
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()


def socket_directory() -> Path:
    """A socket's path must be short, and must outlive a logout, unlike $XDG_RUNTIME_DIR."""
    # Windows has no such ids, and no socket is made there.
    return Path(f"/tmp/{NAME}-{os.getuid() if hasattr(os, 'getuid') else 0}")


class Places(Struct, frozen=True):
    home: Path
    """DSH's home."""
    state: Path
    cache: Path
    sessions: Path
    storages: Path
    edits: Path
    """The rewrites of the plugin dsh-message-edit."""
    edits_apply: bool = True
    compressed: bool | None = None
    """Whether DSH is configured to compress its logs, if that is said anywhere."""
    doubt: str = ""
    """Why `sessions` may not be where DSH keeps them."""
    profile: str = "web"
    """The profile of DSH that a private host runs."""

    @classmethod
    def of(
        cls,
        home: Path,
        state: Path,
        cache: Path,
        sessions: Path | None = None,
        profile: str = "web",
    ) -> Places:
        said = read_dsh_config(home, profile)
        return cls(
            home,
            state,
            cache,
            sessions or said.sessions or home / "sessions",
            said.storages or home / "storages",
            said.edits,
            said.edits_apply,
            said.compressed,
            "" if sessions else said.doubt,
            profile,
        )

    @classmethod
    def find(
        cls, home: str | None = None, sessions: str | None = None, profile: str = "web"
    ) -> Places:
        chosen = (home or "").strip() or os.environ.get("DSH_HOME", "").strip() or "~/.dsh"
        root = absolute(sessions) if sessions else None
        if root and not root.is_dir():
            message = tr("--sessions names {root}, which is not a directory.", root=root)
            raise UserError("not-found", message)
        state, cache = platformdirs.user_state_path(NAME), platformdirs.user_cache_path(NAME)
        return cls.of(absolute(chosen), state, cache, root, profile)

    @property
    def tag(self) -> str:
        """A short name for the home."""
        return digest(str(self.home))[:12]

    @property
    def ours(self) -> Path:
        """Our own directory under the home."""
        return self.home / NAME
