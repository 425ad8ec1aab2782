"""The settings of one home. They are JSON, and lie in the home, because the bridge reads them."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta, Struct

from dsh_tui.disk import Fresh
from dsh_tui.userdata.places import Places
from dsh_tui.userdata.store import SingleFileStore

MAX_LIMIT = 4_000_000


class RewriteSettings(Struct, frozen=True):
    """The defaults are those of the plugin dsh-message-edit."""

    enabled: bool = True
    apply: bool = True
    """False makes each rewrite an annotation, which the model is not sent."""
    card: bool = True
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT)] = 20_000
    directory: Annotated[str, Meta(pattern="^(/.*)?$")] = ""


class _Content(Struct):
    rewrites: RewriteSettings = RewriteSettings()


class Settings(SingleFileStore[_Content]):
    def __init__(self, places: Places) -> None:
        super().__init__(places.ours / "settings.json", _Content)
        self._content = Fresh(self.path, self._file.read)

    @property
    def rewrites(self) -> RewriteSettings:
        found = self._content.get()
        return found.rewrites if found else RewriteSettings()

    def save(self, rewrites: RewriteSettings) -> None:
        self._file.write(_Content(rewrites))
