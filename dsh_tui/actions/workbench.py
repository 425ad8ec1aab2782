"""Everything that an action works with, for one home."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from dsh_tui.store.catalog import Catalog
from dsh_tui.store.drafts import Drafts
from dsh_tui.store.family import Family
from dsh_tui.store.hidden import Hidden
from dsh_tui.store.notes import Notes
from dsh_tui.store.places import Places
from dsh_tui.store.rewrites import Rewrites
from dsh_tui.store.settings import Settings

if TYPE_CHECKING:
    from dsh_tui.host.hosts import Hosts


class Workbench:
    def __init__(self, places: Places, environ: Mapping[str, str] = os.environ) -> None:
        self.places = places
        self.environ = dict(environ)
        """What DSH is started with."""
        self.catalog = Catalog(places)
        self.settings = Settings(places)
        self.rewrites = Rewrites(places, self.settings)
        self.hidden = Hidden(places)
        self.notes = Notes(places)
        self.drafts = Drafts(places)
        self.announce: Callable[[str], None] = lambda _: None
        """Tells the user what an action is doing, where that takes a while."""

    @functools.cached_property
    def hosts(self) -> Hosts:
        # Commands that only read do not pay for importing asyncio.
        from dsh_tui.host.hosts import Hosts

        return Hosts(self.places, self.environ)

    def family(self, name: str) -> Family:
        return Family(self.catalog, *self.catalog.find(name))
