"""The stores of sessions that can be read, and the way from an address to its store."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from dsh_tui.i18n import N_
from dsh_tui.progress import tracked
from dsh_tui.sources.jsonl.source import JsonlSource
from dsh_tui.sources.source import SessionReader, SessionRef, SessionSource, Survivors
from dsh_tui.userdata.places import Places

SOURCES: tuple[Callable[[Places], SessionSource], ...] = (JsonlSource,)
"""An address goes to the first that owns it. JSONL takes any, so it is last."""


class Sources:
    def __init__(self, places: Places) -> None:
        self.all = [make(places) for make in SOURCES]

    def of(self, address: str) -> SessionSource:
        return next(source for source in self.all if source.owns(address))

    def open(self, address: str, keep: bool = False) -> SessionReader:
        return self.of(address).open(address, keep)

    def folders(self) -> list[str]:
        return [folder for source in self.all for folder in source.folders()]

    def sessions(self) -> list[SessionRef]:
        return [log for folder in self.folders() for log in self.of(folder).sessions_in(folder)]

    def folder_of(self, address: str) -> str:
        return self.of(address).folder_of(address)

    def presumed_id(self, address: str) -> str:
        return self.of(address).presumed_id(address)

    def signs(self, addresses: Iterable[str]) -> dict[str, object]:
        return {address: self.of(address).sign(address) for address in addresses}

    def sign_of_holders(self) -> object:
        return [source.sign_of_holders() for source in self.all]

    def held(self, addresses: Mapping[str, str]) -> set[str]:
        found = set()
        for source in self.all:
            own = {key: each for key, each in addresses.items() if self.of(each) is source}
            found |= source.held(own)
        return found

    def survivors(self, other_homes: bool) -> Survivors:
        found = Survivors(set(), set(), set(), [])
        for source in self.all:
            source.add_survivors(found, other_homes)
        found.without_log.intersection_update(found.ids)
        # A log that was moved or renamed is known only by its header.
        for log in tracked(N_("Reading the sessions…"), found.logs):
            header = self.open(log.address).read(head_only=True).header
            found.ids.add(header.id)
            if header.subagent and header.parent_session:
                found.spawners.add(header.parent_session)
        return found
