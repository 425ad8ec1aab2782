"""The conversations of a home as the first screen lists them, while they are being read."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from dsh_tui.actions.home import Home
from dsh_tui.cache.parallel import ahead
from dsh_tui.model.listing import ConversationSummary, conversations
from dsh_tui.sources.catalog import Flags
from dsh_tui.sources.source import Entry

_AHEAD_SECONDS = 0.1
_AHEAD_ROWS = 300
_PATIENCE_SECONDS = 0.2
_FIRST_SECONDS = 0.05
_LATER_SECONDS = 0.3


class Listing(NamedTuple):
    conversations: list[ConversationSummary] = []
    """Those of this directory first, and then the latest."""
    addresses: dict[str, str] = {}
    flags: Flags = Flags()
    held: set[str] = set()
    unread: int = 0
    hidden: frozenset[str] = frozenset()
    uncounted: frozenset[str] = frozenset()
    """The sessions of which only the ends have been read."""


def listings(home: Home, here: str, seconds: float = _FIRST_SECONDS) -> Iterator[Listing]:
    """Read the logs newest first, and yield what is known now and then. The last has all."""
    entries: dict[str, Entry] = {}
    deadline = 0.0
    for unread, entry in home.catalog.scan():
        if entry:
            entries[entry.address] = entry
        deadline = deadline or time.monotonic() + seconds
        if unread and (not entry or time.monotonic() > deadline):
            yield _listing(home, entries.values(), unread, here)
            deadline, seconds = 0, _LATER_SECONDS
    yield _listing(home, entries.values(), 0, here)


def list_ahead(home: Home, here: str) -> Callable[[], Listing | None]:
    """Have another process make the top of the first listing while the screen starts."""

    def top() -> Listing:
        # Handing thousands of rows over would take as long as drawing the first frame.
        listing = next(listings(home, here, _AHEAD_SECONDS))
        groups = listing.conversations[:_AHEAD_ROWS]
        addresses = {
            each.id: listing.addresses[each.id] for group in groups for each in group.sessions
        }
        left_out = (
            len(listing.addresses) - len(addresses) if listing.conversations[_AHEAD_ROWS:] else 0
        )
        return listing._replace(
            conversations=groups,
            addresses=addresses,
            held=listing.held & addresses.keys(),
            unread=listing.unread + left_out,
        )

    return ahead(top, _PATIENCE_SECONDS)


def _listing(home: Home, entries: Collection[Entry], unread: int, here: str) -> Listing:
    hidden = home.hidden.known()
    groups = conversations(entry.summary for entry in entries)
    groups = [group for group in groups if not group.latest.blank]
    if hidden:
        # A conversation is hidden only if all its branches are.
        kept = ([s for s in group.sessions if s.id not in hidden] for group in groups)
        groups = [ConversationSummary(s) if s else g for s, g in zip(kept, groups, strict=True)]
    groups.sort(key=lambda group: (group.first.cwd != here, -group.latest.updated))
    addresses = {entry.summary.id: entry.address for entry in entries}
    uncounted = frozenset(entry.summary.id for entry in entries if not entry.whole)
    flags, held = home.catalog.flags(), home.sources.held(addresses)
    return Listing(groups, addresses, flags, held, unread, hidden, uncounted)
