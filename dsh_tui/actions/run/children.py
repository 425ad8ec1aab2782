"""Making room for a new session that comes from another: its place, its title and our data."""

from __future__ import annotations

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator
from pathlib import Path, PurePath
from typing import NamedTuple

from dsh_tui.actions.home import Home
from dsh_tui.actions.run import checks
from dsh_tui.errors import UserError
from dsh_tui.host.client import QUIET_SECONDS, Host
from dsh_tui.host.protocol import Forking, Point
from dsh_tui.i18n import tr
from dsh_tui.model.origins import Origin
from dsh_tui.model.plan import Anchor, next_title
from dsh_tui.model.session import Session
from dsh_tui.sources.conversation import Conversation
from dsh_tui.userdata import files
from dsh_tui.userdata.store import Child


def fork_of(source: Session, anchor: Anchor, was_in: str | None, cwd: str | None) -> Forking:
    """With `cwd`, the child goes to the same place in that directory as its source was in."""
    if cwd is None:
        checks.require_directory(source.header.cwd)
        return Forking(source.id, Point(*anchor))
    root = checks.chosen_directory(cwd)
    directory = Path(root)
    with contextlib.suppress(ValueError):
        directory /= PurePath(was_in or "").relative_to(source.header.cwd or "")
    return Forking(source.id, Point(*anchor), root, str(directory if directory.is_dir() else root))


@contextlib.asynccontextmanager
async def _one_at_a_time(home: Home) -> AsyncIterator[None]:
    """The lock is kept until the child is on disk, so that no two take the same number."""
    waiting = tr("Waiting for another dsh-tui, which is making a branch…")
    telling = asyncio.get_running_loop().call_later(QUIET_SECONDS, home.announce, waiting)
    try:
        async with files.locked_async(home.places.ours / "titles.lock"):
            telling.cancel()
            yield
    finally:
        telling.cancel()


class NewChild(NamedTuple):
    host: Host
    """The one that is to make it."""
    id: str
    title: str | None


@contextlib.asynccontextmanager
async def child_of(
    home: Home,
    conversation: Conversation,
    source: Session,
    before: float,
    origin: Origin,
    cwd: str | None = None,
) -> AsyncIterator[NewChild]:
    """Name a child of a session, and give it the rewrites of the replies before a seq.

    `cwd` is the directory that is named for it, if one is.
    """
    host = await home.hosts.hold()
    async with _one_at_a_time(home):
        child_id, title = f"session-{uuid.uuid4()}", None
        if source.title:
            title = next_title(source.title, await asyncio.to_thread(conversation.titles))
        replies = (reply for turn in source.turns for reply in turn.replies)
        inherited = {reply.id for reply in replies if reply.seq < before}
        child = Child(child_id, source.id, origin, inherited)
        try:
            for store in home.stores:
                await asyncio.to_thread(store.inherit, child)
            yield NewChild(host, child_id, title)
        except UserError as error:
            await asyncio.to_thread(conversation.look_everywhere)
            # A host that does not answer may make the child yet.
            if child_id not in conversation.addresses and error.code != "host-failed":
                for store in home.stores:
                    await asyncio.to_thread(store.forget, child_id)
            raise
        if cwd not in (None, source.header.cwd):
            await asyncio.to_thread(conversation.look_everywhere)
