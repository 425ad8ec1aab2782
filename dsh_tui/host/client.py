"""One connection to a bridge, and what it has told us of its runs."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from dsh_tui import codec
from dsh_tui.errors import UserError
from dsh_tui.host.handover import ON_HANDOVER
from dsh_tui.host.protocol import PROTOCOL, Hello, Incoming, Job, Progress, Run
from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Failure

GREETING_SECONDS = 10
QUIET_SECONDS = 3
"""After this long with no word from a host that we wait for, the user is told."""
SILENT_SECONDS = 60
"""After this long we give up."""
MAX_REQUEST = 64 << 20
_MAX_LINE = 256 << 20
_LOST = Failure(N_("DSH ended unexpectedly."), "host-lost")
_DETACHED = Failure(code="detached")


def silence(pid: object) -> UserError:
    message = tr(
        "DSH (process {pid}) does not answer. If it is suspended, `kill -CONT {pid}` lets it go "
        "on with what it was handed.",
        pid=pid,
    )
    return UserError("host-failed", message)


class Host:
    def __init__(
        self,
        path: Path,
        streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        changed: Callable[[], None],
        quiet: Callable[[int], None],
    ) -> None:
        self.path = path
        self.about = Hello()
        self.runs: dict[str, Run] = {}
        self._reader, self._writer = streams
        self._changed, self._quiet = changed, quiet
        self._lines = 0
        self._watchdog: asyncio.Task[None] | None = None
        self._silent = False
        self._ids = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Incoming]] = {}
        self._endings: dict[str, asyncio.Future[Progress]] = {}
        self._started: set[str] = set()
        self._listener = asyncio.create_task(self._listen())

    @classmethod
    async def connect(
        cls, path: Path, changed: Callable[[], None], quiet: Callable[[int], None], seconds: float
    ) -> Host | None:
        """Return None if nothing answers there, or the host is just leaving.

        Raise TimeoutError if it is there and says nothing.
        """
        try:
            streams = await asyncio.open_unix_connection(path, limit=_MAX_LINE)
        except OSError:
            return None
        host = cls(path, streams, changed, quiet)
        try:
            await asyncio.wait_for(host.call("hello"), seconds)
        except UserError:
            return None
        except (TimeoutError, asyncio.CancelledError):
            host.close()
            raise
        return host

    @property
    def alive(self) -> bool:
        return not self._listener.done()

    @property
    def unfit(self) -> str:
        """Say why nothing can be run here, if that is so."""
        if self.about.protocol != PROTOCOL:
            return tr("has the bridge of another release of dsh-tui")
        if self.about.missing:
            return tr("lacks {names}, which dsh-tui needs", names=", ".join(self.about.missing))
        return ""

    async def tell(self, op: str, **arguments: object) -> Any:
        """Make a call that has lost its point if the host is gone."""
        try:
            return await self.call(op, **arguments)
        except UserError:
            if self._silent:
                raise
            return None

    async def start(self, job: Job) -> tuple[Progress, asyncio.Future[Progress]]:
        """Hand a job over. Return once its first prompt is on disk, or it has ended sooner."""
        ON_HANDOVER.get()()
        run = str(uuid.uuid4())
        if not job.steer:
            self._started.add(job.session)
        ending = self._endings[run] = asyncio.get_running_loop().create_future()
        try:
            value = await self.call("run", run=run, **msgspec.to_builtins(job))
        except UserError:
            self._endings.pop(run, None)
            self._started.discard(job.session)
            raise
        if not (progress := msgspec.convert(value, Progress)).joined:
            self._started.add(job.session)
        return progress, ending

    async def stop_started(self) -> bool:
        """Stop the runs that were begun on this connection, and return whether there were any."""
        # A host that is held up reads the requests when it goes on.
        with contextlib.suppress(TimeoutError):
            stops = (self.tell("stop", session=session_id) for session_id in self._started)
            await asyncio.wait_for(asyncio.gather(*stops), QUIET_SECONDS)
        return bool(self._started)

    async def closed(self) -> None:
        await asyncio.wait([self._listener], timeout=SILENT_SECONDS)
        if self.alive:
            raise silence(self.about.pid)

    def close(self) -> None:
        self._listener.cancel()
        self._writer.close()

    async def call(self, op: str, **arguments: object) -> Any:
        number = next(self._ids)
        request = codec.encode({**arguments, "id": number, "op": op})
        if len(request) > MAX_REQUEST:
            message = tr("DSH can be handed {n} MB at once, and this is more.", n=MAX_REQUEST >> 20)
            raise UserError("text-too-large", message)
        if not self.alive:
            raise UserError("host-lost", tr(_LOST.message))
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        self._writer.write(request + b"\n")
        if self._watchdog is None or self._watchdog.done():
            self._watchdog = asyncio.create_task(self._watch())
        line = await answer
        if line.error and line.error.code == "silent":
            raise silence(self.about.pid)
        if line.error:
            raise UserError(line.error.code, line.error.message)
        return line.value

    async def _watch(self) -> None:
        """While anything is awaited, tell a model that is slow from a host that has stopped."""
        quiet, lines = 0, self._lines
        while self._answers or self._endings:
            # Counted, not timed: it may be this process that was suspended.
            await asyncio.sleep(1)
            quiet = quiet + 1 if lines == self._lines else 0
            lines = self._lines
            if quiet == 1:
                self._writer.write(b'{"id":0,"op":"ping"}\n')
            elif quiet == QUIET_SECONDS:
                self._quiet(self.about.pid)
            elif quiet >= SILENT_SECONDS:
                self._silent = True
                self.close()
                return

    async def _listen(self) -> None:
        try:
            with contextlib.suppress(OSError, ValueError, asyncio.IncompleteReadError):
                while True:
                    self._take(codec.decode(await self._reader.readuntil(), Incoming))
                    self._lines += 1
                    self._changed()
        finally:
            if self._watchdog:
                self._watchdog.cancel()
            self.runs = {}
            self._writer.close()
            waiting: list[asyncio.Future[Any]] = [*self._answers.values(), *self._endings.values()]
            failure = _LOST if self.about.private else _DETACHED
            if self._silent:
                failure = Failure(str(self.about.pid), "silent")
            for future in waiting:
                _settle(future, Incoming(error=failure))
            self._changed()

    def _take(self, line: Incoming) -> None:
        if line.id is not None:
            # The greeting is taken here, so that the events behind it find its runs.
            if line.id == 1 and not line.error:
                self._greet(line.value)
            if answer := self._answers.pop(line.id, None):
                _settle(answer, line)
            return
        run = self.runs.get(line.session)
        match line.event:
            case "state" if line.state:
                # Those who follow a stream know it by its identity.
                line.state.stream = run.stream if run and line.state.stream else line.state.stream
                self.runs[line.session] = line.state
            case "released":
                self.runs.pop(line.session, None)
            case "stream" if run:
                run.stream = line.stream
            case "delta" if run and run.stream:
                run.stream.text += line.text
                run.stream.reasoning += line.reasoning
            case "ended" if ending := self._endings.pop(line.run, None):
                _settle(ending, line)
            case "fault" if line.text not in self.about.faults:
                self.about.faults.append(line.text)

    def _greet(self, hello: dict[str, Any]) -> None:
        # Of another release's greeting, only these are sure to mean the same.
        if hello.get("protocol") != PROTOCOL:
            hello = {key: hello[key] for key in ("pid", "protocol", "private") if key in hello}
        self.about = msgspec.convert(hello, Hello)
        self.runs = {run.session: run for run in self.about.runs}


def _settle(future: asyncio.Future[Any], line: Incoming) -> None:
    if not future.done():
        future.set_result(line)
