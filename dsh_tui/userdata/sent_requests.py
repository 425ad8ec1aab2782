"""Which rewrites past requests had. The bridge adds a line for each request that it changes."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from msgspec import Struct

from dsh_tui import codec
from dsh_tui.i18n import N_
from dsh_tui.userdata.places import DIGEST, Places, digest
from dsh_tui.userdata.store import Holding, Kind, Store

_FORMAT = 1


class Request(Struct):
    version: int
    time: float
    last: str
    """The id of its last message."""
    rewrites: dict[str, float]
    """By reply, the time of the revision that was sent."""


class SentRequests(Store):
    kind: Kind = Kind("requests", N_("request record"))

    def __init__(self, places: Places) -> None:
        self._directory = places.ours / "sent"

    def of(self, session_id: str) -> Iterator[Request]:
        path = self._directory / f"{digest(session_id)}.jsonl"
        with contextlib.suppress(OSError), path.open("rb") as file:
            for line in file:
                # A full disk may have cut a line short.
                with contextlib.suppress(ValueError):
                    if (request := codec.decode(line, Request)).version == _FORMAT:
                        yield request

    def holdings(self) -> list[Holding]:
        paths = sorted(self._directory.glob(f"{DIGEST}.jsonl"))
        return [Holding(self.kind, path, None) for path in paths]
