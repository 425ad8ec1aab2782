"""Which rewrites past requests had. The bridge adds a line for each request that it changes."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from msgspec import Struct

from dsh_tui import codec
from dsh_tui.userdata.places import Places, digest

_FORMAT = 1


class Request(Struct):
    version: int
    time: float
    last: str
    """The id of its last message."""
    rewrites: dict[str, float]
    """By reply, the time of the revision that was sent."""


def requests_of(places: Places, session_id: str) -> Iterator[Request]:
    path = places.ours / "sent" / f"{digest(session_id)}.jsonl"
    with contextlib.suppress(OSError), path.open("rb") as file:
        for line in file:
            # A full disk may have cut a line short.
            with contextlib.suppress(ValueError):
                if (request := codec.decode(line, Request)).version == _FORMAT:
                    yield request
