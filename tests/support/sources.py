"""A second store of sessions, whose addresses are no paths. It has logs hidden behind them."""

from dsh_tui.sources import table
from dsh_tui.sources.jsonl.follower import Follower
from dsh_tui.sources.jsonl.layout import log_at
from dsh_tui.sources.source import SessionRef


class Vault:
    def __init__(self, directory, monkeypatch):
        self._directory, self._files = directory, {}
        monkeypatch.setattr(table, "SOURCES", (lambda _: self, *table.SOURCES))

    def put(self, log):
        self._files[f"vault:{log.header['id']}"] = str(log.write(self._directory))

    def owns(self, address):
        return address.startswith("vault:")

    def folders(self):
        return ["vault:"]

    def folder_of(self, address):
        return "vault:"

    def sessions_in(self, folder):
        return [self.ref(address) for address in list(self._files)]

    def ref(self, address):
        return SessionRef(address, log_at(self._files[address]).version)

    def presumed_id(self, address):
        return address.removeprefix("vault:")

    def locate(self, name, listed):
        return (self.ref(name), True) if name in self._files else None

    def caveat(self):
        return ""

    def open(self, address, keep=False):
        return Follower(self._files[address], keep)

    def is_readable(self, address):
        return True

    def sign(self, address):
        return len(self._files) if address == "vault:" else self.ref(address)

    def held(self, addresses):
        return set()

    def sign_of_holders(self):
        return None
