"""Where things are kept."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

NAME = "dsh-turns"


def digest(text: str) -> str:
    """Return a file name for any text. The bridge computes the same."""
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()


@dataclass(frozen=True)
class Places:
    home: Path
    """DSH's home."""
    state: Path
    cache: Path

    @classmethod
    def find(cls, home: str | None = None) -> Places:
        chosen = (home or "").strip() or os.environ.get("DSH_HOME", "").strip() or "~/.dsh"
        return cls(
            Path(chosen).expanduser().resolve(),
            platformdirs.user_state_path(NAME),
            platformdirs.user_cache_path(NAME),
        )

    @property
    def tag(self) -> str:
        """A short name for the home."""
        return digest(str(self.home))[:12]

    @property
    def sessions(self) -> Path:
        return self.home / "sessions"

    @property
    def ours(self) -> Path:
        """The only directory under the home that we write to."""
        return self.home / NAME
