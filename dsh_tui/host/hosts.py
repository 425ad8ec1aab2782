"""The hosts of one home that we can reach."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path

from dsh_tui.errors import UserError
from dsh_tui.host.client import Host
from dsh_tui.host.launch import ensure_host, sockets_of, start_failure
from dsh_tui.host.protocol import Run
from dsh_tui.host.questions import Ask
from dsh_tui.host.runtime import Runtime, find_runtime
from dsh_tui.language import tr
from dsh_tui.store.files import absolute
from dsh_tui.store.places import Places

_RETRY_SECONDS = 15


class Hosts:
    def __init__(self, places: Places, environ: Mapping[str, str], command: str) -> None:
        self._command = command
        self._places = places
        self._environ = environ
        self._hosts: dict[Path, Host] = {}
        self._same_store: set[Path] = set()
        self._connecting = asyncio.Lock()
        self._starting = asyncio.Lock()
        self._own: Host | None = None
        self._holds = 0
        self._silent: list[Path] = []
        self.watchers: list[Callable[[], None]] = []
        """Called after anything about a run has changed."""

    def runtime(self) -> Runtime:
        return find_runtime(self._environ, self._command)

    @property
    def reachable(self) -> list[Host]:
        return [host for host in self._hosts.values() if host.alive]

    @property
    def _here(self) -> list[Host]:
        """Those that work on the logs that we read. A copy of a store has the same ids."""
        return [host for host in self.reachable if host.path in self._same_store]

    @property
    def runs(self) -> dict[str, Run]:
        return {key: run for host in self._here for key, run in host.runs.items()}

    @property
    def running(self) -> dict[str, Run]:
        return {key: run for key, run in self.runs.items() if run.running}

    def holder(self, session_id: str) -> Host | None:
        return next((host for host in self._here if session_id in host.runs), None)

    @property
    def connected(self) -> list[Host]:
        """The user's own DSH, where the bridge is in it and works."""
        return [host for host in self._here if not (host.about.private or host.unfit)]

    async def opener(self, session_id: str) -> Host | None:
        """Return the host that has a session open, at work or not."""
        if host := self.holder(session_id):
            return host
        for host in self.connected:
            with contextlib.suppress(UserError):
                if await host.call("has", session=session_id):
                    return host
        return None

    def warnings(self) -> list[str]:
        """Say what is wrong with the bridge, in each host."""
        lines = [
            tr("The bridge reported: {f}", f=f)
            for host in self.reachable
            for f in host.about.faults
        ]
        for host in self.reachable:
            if host.unfit and not host.about.private:
                remedy = "" if host.about.missing else " " + tr("`dsh-tui connect` renews it.")
                lines.append(
                    tr(
                        "Your DSH {unfit}, so runs do not go through it.{remedy}",
                        unfit=host.unfit,
                        remedy=remedy,
                    )
                )
        return lines

    async def discover(self) -> list[Host]:
        """Connect to every host that is running, and start none."""
        async with self._connecting:
            self._hosts = {host.path: host for host in self.reachable}
            self._silent = []
            for path in sockets_of(self._places):
                try:
                    if path not in self._hosts and (
                        host := await Host.connect(path, self._changed)
                    ):
                        self._hosts[path] = host
                        if absolute(host.about.sessions) == absolute(str(self._places.sessions)):
                            self._same_store.add(path)
                        self._changed()
                except TimeoutError:
                    self._silent.append(path)
        return self.reachable

    def require_answers(self) -> None:
        if self._silent:
            raise UserError(
                "host-failed",
                tr(
                    "The DSH at {value} does not answer. Wait, or end the process that `pgrep -f "
                    "{stem}` names.",
                    value=self._silent[0],
                    stem=self._silent[0].stem,
                ),
            )

    @contextlib.asynccontextmanager
    async def hold(self, session_id: str = "") -> AsyncIterator[Host]:
        """Give a host to run things on, and keep it from leaving.

        It is the one that has the session open, or the user's own, or else a private one.
        """
        await self.discover()
        opener = await self.opener(session_id) if session_id else None
        if (host := opener or next(iter(self.connected), None)) and not host.about.private:
            yield host
            return
        self._holds += 1
        try:
            async with self._starting:
                host = await self._hold()
            yield self.holder(session_id) or host
        finally:
            self._holds -= 1
            if not self._holds and self._own:
                await self._own.tell("hold", on=False)

    async def _hold(self) -> Host:
        # A host that was idle may leave between our finding it and our holding it.
        for _ in range(2):
            began = time.monotonic()
            if not (self._own and self._own.alive):
                path = await asyncio.to_thread(
                    ensure_host, self._places, self.runtime(), self._environ
                )
                await self.discover()
                self._own = self._hosts.get(path)
            if self._own and self._own.unfit:
                message = tr(
                    "This DSH {unfit}. Look for a newer dsh-tui, or a newer DSH.",
                    unfit=self._own.unfit,
                )
                raise UserError("host-failed", message)
            with contextlib.suppress(UserError):
                if self._own:
                    await self._own.call("hold", on=True)
                    return self._own
            self._own = None
            self.require_answers()
            if time.monotonic() - began > _RETRY_SECONDS:
                break
        raise start_failure(self._places, self.runtime(), tr("DSH ended just after it started."))

    async def answer(self, session_id: str, ask: Ask, value: object) -> None:
        if host := self.holder(session_id):
            await host.tell("answer", ask=ask.ask, value=value)

    async def stop_all(self) -> None:
        """End the private hosts, and return when they have let go of their sessions."""
        for host in await self.discover():
            if host.about.private:
                await host.tell("shutdown")
                await host.closed()

    def close(self) -> None:
        """Let go. Runs carry on, and each host leaves by itself once it is idle."""
        self.watchers.clear()
        for host in self._hosts.values():
            host.close()

    def _changed(self) -> None:
        for watcher in self.watchers:
            watcher()
