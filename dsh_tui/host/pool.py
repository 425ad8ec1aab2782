"""The hosts of one home that we can reach."""

from __future__ import annotations

import asyncio
import contextlib
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from dsh_tui.errors import UserError
from dsh_tui.host.client import GREETING_SECONDS, Host, silence
from dsh_tui.host.install import has_sockets
from dsh_tui.host.launch import START_SECONDS, Launch, sockets_of
from dsh_tui.host.protocol import Run
from dsh_tui.host.questions import Ask
from dsh_tui.host.runtime import Runtime, find_runtime
from dsh_tui.i18n import tr
from dsh_tui.text import one_line
from dsh_tui.userdata.files import absolute
from dsh_tui.userdata.places import Places


def sandbox_advice(flaw: str) -> str:
    if sys.platform == "linux" and not flaw.startswith("bwrap:"):
        return tr(
            "DSH has no sandbox here, so shell commands will fail unless a session has full "
            "access. Install bubblewrap (`apt install bubblewrap`), and check that `bwrap` can run."
        )
    return tr(
        "DSH's sandbox does not work here ({flaw}), so shell commands will fail unless a session "
        "has full access.",
        flaw=one_line(flaw, 200),
    )


class HostPool:
    def __init__(
        self,
        places: Places,
        environ: Mapping[str, str],
        command: str,
        announce: Callable[[str], None],
    ) -> None:
        self._announce = announce
        self._command = command
        self._places = places
        self._environ = environ
        self._hosts: dict[Path, Host] = {}
        self._same_store: set[Path] = set()
        self._connecting = asyncio.Lock()
        self._starting = asyncio.Lock()
        self._own: Host | None = None
        self._seen: set[Host] = set()
        self._launch: Launch | None = None
        self._silent: set[Path] = set()
        self.watchers: list[Callable[[], None]] = []
        """Called after anything about a run has changed."""

    def runtime(self) -> Runtime:
        if not has_sockets():
            raise UserError("no-runtime", tr("Running a prompt needs Linux or macOS."))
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

    @property
    def pending(self) -> set[str]:
        """The ids of the prompts that a host has in hand."""
        return {prompt_id for run in self.runs.values() for prompt_id in run.pending}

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
        faults = (fault for host in self.reachable for fault in host.about.faults)
        lines = [tr("The bridge reported: {f}", f=fault) for fault in faults]
        for host in self.reachable:
            if (unfit := host.unfit) and not host.about.private:
                remedy = "" if host.about.missing else " " + tr("`dsh-tui connect` renews it.")
                line = tr(
                    "Your DSH {unfit}, so runs do not go through it.{remedy}",
                    unfit=unfit,
                    remedy=remedy,
                )
                lines.append(line)
        return lines

    def warn_of_sandbox(self, host: Host) -> None:
        if host.about.sandbox:
            self._announce(sandbox_advice(host.about.sandbox))

    async def discover(self, starting: Path | None = None) -> list[Host]:
        """Connect to every host that is running, and start none. One that is new gets longer."""
        async with self._connecting:
            self._hosts = {host.path: host for host in self.reachable}
            paths = sockets_of(self._places)
            self._silent &= set(paths)
            for path in paths:
                if path not in self._hosts:
                    await self._connect(path, START_SECONDS if path == starting else 0)
        return self.reachable

    async def _connect(self, path: Path, seconds: float) -> None:
        # One that has been silent is asked again, but holds nothing up for long.
        seconds = seconds or (0.2 if path in self._silent else GREETING_SECONDS)
        try:
            host = await Host.connect(path, self._changed, self._on_quiet, seconds)
        except TimeoutError:
            self._silent.add(path)
            return
        self._silent.discard(path)
        if host:
            self._hosts[path] = host
            if absolute(host.about.sessions) == absolute(str(self._places.sessions)):
                self._same_store.add(path)
            self._changed()

    def _on_quiet(self, pid: int) -> None:
        """The process id is 0 until a host has greeted us."""
        waiting = tr("DSH has not answered for some seconds. Still waiting…")
        self._announce(f"{silence(pid).message} {tr('Still waiting…')}" if pid else waiting)

    def require_answers(self) -> None:
        for path in self._silent:
            # The socket of the user's own DSH is named for its process.
            if found := re.search(r"-user-(\d+)-", path.name):
                raise silence(found[1])
            message = tr(
                "The DSH at {value} does not answer. Wait, or end the process that `pgrep -f "
                "{stem}` names.",
                value=path,
                stem=path.stem,
            )
            raise UserError("host-failed", message)

    async def hold(self, session_id: str = "") -> Host:
        """Return a host to run things on.

        It is the one that has the session open, or the user's own, or else a private one,
        which then stays until we close.
        """
        await self.discover()
        host = await self.opener(session_id) if session_id else None
        if not (host := host or next(iter(self.connected), None)):
            async with self._starting:
                host = await self._private()
        return self.holder(session_id) or host

    async def keep(self) -> None:
        """Keep the private host that we would use, if it is up, for as long as we are open."""
        new = {host for host in self.reachable if host.about.private} - self._seen
        self._seen = set(self.reachable)
        if new:
            with contextlib.suppress(UserError):
                await self._hold(self._planned().socket)

    def _planned(self) -> Launch:
        launch = Launch(self._places, self.runtime(), self._environ)
        if not self._launch or self._launch.socket != launch.socket:
            if self._launch:
                self._launch.abandon()
            self._launch = launch
        return self._launch

    async def _hold(self, path: Path) -> Host | None:
        host = self._hosts.get(path)
        if host is None or not host.alive:
            return None
        if host.unfit:
            await host.tell("shutdown")
            message = tr(
                "This DSH {unfit}. Look for a newer dsh-tui, or a newer DSH.", unfit=host.unfit
            )
            raise UserError("host-failed", message)
        if host is not self._own:
            # It may be just leaving.
            try:
                await host.call("hold")
            except UserError:
                return None
            if self._own:
                # Its settings are out of date, and it can leave once it has no work.
                await self._own.tell("hold", on=False)
            self._own = host
        return host

    async def _private(self) -> Host:
        launch = self._planned()
        for _ in range(3):
            if host := await self._hold(launch.socket):
                return host
            if launch.socket in self._silent:
                self.require_answers()
            if leaving := self._hosts.get(launch.socket):
                await leaving.closed()
            # Each takes half a gigabyte, so no more than one other stays for nothing.
            for other in [each for each in self.reachable if each.about.private][1:]:
                await other.tell("shutdown", ifIdle=True)
            await launch.ensure(self._announce)
            await self.discover(starting=launch.socket)
        raise launch.failure(tr("DSH ended just after it started."))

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
        """Let go. Runs carry on, and a private host leaves once it has been idle for a while."""
        self.watchers.clear()
        if self._launch:
            self._launch.abandon()
        for host in self._hosts.values():
            host.close()

    def _changed(self) -> None:
        for watcher in self.watchers:
            watcher()
