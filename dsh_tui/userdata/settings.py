"""The settings of one home. They are JSON, and lie in the home, because the bridge reads them."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta, Struct

from dsh_tui.sources.jsonl.layout import Fresh
from dsh_tui.userdata import files
from dsh_tui.userdata.places import Places

_FORMAT = 1
MAX_LIMIT = 4_000_000


class RewriteSettings(Struct, frozen=True):
    """The defaults are those of the plugin dsh-message-edit."""

    enabled: bool = True
    apply: bool = True
    """False makes each rewrite an annotation, which the model is not sent."""
    card: bool = True
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT)] = 20_000
    directory: Annotated[str, Meta(pattern="^(/.*)?$")] = ""


class _File(Struct):
    version: int
    rewrites: RewriteSettings = RewriteSettings()


class Settings:
    def __init__(self, places: Places) -> None:
        self.path = places.ours / "settings.json"
        self._file = Fresh(self.path, lambda: files.read(self.path, _File, _FORMAT))

    @property
    def rewrites(self) -> RewriteSettings:
        found = self._file.get()
        return found.rewrites if found else RewriteSettings()

    def save(self, rewrites: RewriteSettings) -> None:
        files.write(self.path, _File(_FORMAT, rewrites))
