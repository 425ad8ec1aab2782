"""The conversations of a home as the first screen lists them, while they are being read."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

from dsh_tui.actions.home import Home
from dsh_tui.model.listing import ConversationSummary, conversations
from dsh_tui.sources.catalog import Flags
from dsh_tui.sources.source import Entry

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


def listings(home: Home, here: str) -> Iterator[Listing]:
    """Read the logs newest first, and yield what is known now and then. The last has all."""
    entries: dict[str, Entry] = {}
    deadline, seconds = 0.0, _FIRST_SECONDS
    for unread, entry in home.catalog.scan():
        if entry:
            entries[entry.address] = entry
        deadline = deadline or time.monotonic() + seconds
        if unread and (not entry or time.monotonic() > deadline):
            yield _listing(home, entries.values(), unread, here)
            deadline, seconds = 0, _LATER_SECONDS
    yield _listing(home, entries.values(), 0, here)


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
