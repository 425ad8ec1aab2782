"""Everything that an action works with, for one home."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Container, Mapping, Sequence
from typing import TYPE_CHECKING

from dsh_tui.checkpoints.projects import Projects
from dsh_tui.errors import UserError
from dsh_tui.model.session import Session
from dsh_tui.model.tree import Tree
from dsh_tui.sources.catalog import Catalog
from dsh_tui.sources.conversation import Conversation
from dsh_tui.sources.table import Sources
from dsh_tui.userdata.config import Config
from dsh_tui.userdata.drafts import Drafts
from dsh_tui.userdata.hidden import Hidden
from dsh_tui.userdata.labels import Labels
from dsh_tui.userdata.origins import Notes
from dsh_tui.userdata.places import Places
from dsh_tui.userdata.rewrites import Rewrites
from dsh_tui.userdata.sent_requests import SentRequests
from dsh_tui.userdata.settings import Settings
from dsh_tui.userdata.store import Store
from dsh_tui.views.wording import fault_text

if TYPE_CHECKING:
    from dsh_tui.host.pool import HostPool


class Home:
    def __init__(
        self, places: Places, environ: Mapping[str, str] = os.environ, config: Config | None = None
    ) -> None:
        self.config = config or Config()
        self.places = places
        self.environ = dict(environ)
        """What DSH is started with."""
        self.sources = Sources(places)
        self.catalog = Catalog(places, self.sources)
        self.settings = Settings(places)
        self.rewrites = Rewrites(places, self.settings)
        self.hidden = Hidden(places)
        self.labels = Labels(places)
        self.notes = Notes(places)
        self.drafts = Drafts(places)
        self.sent_requests = SentRequests(places)
        self.projects = Projects(places, self.environ)
        self.stores: tuple[Store, ...] = (
            self.notes,
            self.drafts,
            self.rewrites,
            self.labels,
            self.hidden,
            self.sent_requests,
            self.projects,
            self.settings,
        )
        """All that we store. `forget` lists them in this order, and `doctor` in reverse."""
        self._kept: dict[str, Conversation] = {}
        self.announce: Callable[[str], None] = lambda _: None
        """Tells the user what an action is doing, where that takes a while."""

    @functools.cached_property
    def hosts(self) -> HostPool:
        # Commands that only read do not pay for importing asyncio.
        from dsh_tui.host.pool import HostPool

        return HostPool(
            self.places, self.environ, self.config.dsh, lambda text: self.announce(text)
        )

    def conversation(self, name: str, keep: bool = False) -> Conversation:
        """With `keep`, the log's events stay in memory, and naming it again reads nothing."""
        entry, in_home = self.catalog.find(name)
        conversation = Conversation(self.catalog, entry, in_home, keep)
        return self._kept.setdefault(entry.address, conversation) if keep else conversation

    def named(
        self, name: str, keep: bool = False, readable: bool = False
    ) -> tuple[Conversation, Session]:
        """Also read the session. With `readable`, one of which nothing can be read is an error."""
        conversation = self.conversation(name, keep)
        session = conversation.session(conversation.named)
        if readable and session.faults and not session.turns:
            fault = session.faults[0]
            raise UserError(fault.code, f"{conversation.address(session.id)}: {fault_text(fault)}")
        return conversation, session

    def join(self, sessions: Sequence[Session], left_out: Container[str]) -> Tree:
        """Return the tree of some sessions. It leaves none out rather than all."""
        shown = [each for each in sessions if each.id not in left_out] or sessions
        return Tree(shown, self.notes.origins(each.id for each in shown))

    def tree(self, conversation: Conversation, session: Session, hidden_too: bool = False) -> Tree:
        """Return a session's whole conversation, with that session as it was read."""
        conversation.look_everywhere()
        others = [each for each in conversation.sessions() if each.id != session.id]
        return self.join([session, *others], () if hidden_too else self.hidden.all() - {session.id})
