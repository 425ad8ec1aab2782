"""Finding the sockets of a home's hosts, and starting a private host."""

from __future__ import annotations

import asyncio
import contextlib
import errno
import os
import re
import shutil
import signal
import socket
import stat
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from dsh_tui import codec
from dsh_tui.disk import content
from dsh_tui.errors import UserError
from dsh_tui.host import install, private
from dsh_tui.host.runtime import Runtime
from dsh_tui.i18n import tr
from dsh_tui.text import one_line
from dsh_tui.userdata import files
from dsh_tui.userdata.config import NAME
from dsh_tui.userdata.places import Places, socket_directory

START_SECONDS = 60
_SLOW_SECONDS = 10
_STARTING = "starting"
"""A file in a host's scratch directory, with its process id, until the bridge is up."""
_OUR_FAULT = re.compile(rf"^{NAME}(?: \(.*?\))?: (?!pending)(.*)", re.MULTILINE)
# Every start lists the plugins that need the web page, some with an error and its stack.
_USUAL_OUTPUT = re.compile(r"\s|\S+ \(\S+\): |dsh: warning: \d+ entr")


def _is_private(directory: Path) -> bool:
    try:
        status = directory.lstat()
    except OSError:
        return False
    return status.st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | 0o700


def sockets_of(places: Places) -> list[Path]:
    """Return the sockets of the hosts of a home. Some may be left by a host that was killed."""
    if not install.has_sockets() or not _is_private(socket_directory()):
        return []
    return sorted(socket_directory().glob(f"{places.tag}-*.sock"))


def _answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        # A host that is suspended takes no more once its backlog is full.
        probe.setblocking(False)
        return probe.connect_ex(str(path)) in (0, errno.EAGAIN)


def live_sockets(places: Places) -> list[Path]:
    return list(filter(_answers, sockets_of(places)))


def _is_starting(scratch: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        os.kill(int((scratch / _STARTING).read_text()), 0)
        return time.time() - (scratch / _STARTING).stat().st_mtime < START_SECONDS
    return False


def _clear_away(places: Places) -> None:
    """Remove what hosts that were killed have left."""
    live = tuple(path.stem for path in live_sockets(places))
    for left in socket_directory().glob(f"{places.tag}-*"):
        if not (left.name.startswith(live) or _is_starting(left)):
            files.remove(left)


class Launch:
    """The private host that has our environment. Whoever needs it first starts it."""

    def __init__(self, places: Places, runtime: Runtime, environ: Mapping[str, str]) -> None:
        self._places, self._runtime, self._environ = places, runtime, environ
        name = f"{places.tag}-{private.identity(places, runtime, environ)}"
        self.socket = socket_directory() / f"{name}.sock"
        self._output = places.state / f"host-{places.tag}.log"
        self._process: subprocess.Popen[bytes] | None = None
        """One that we have started, and that is not up yet."""
        self._scratch = Path()
        self._deadline = 0.0

    async def ensure(self, announce: Callable[[str], None]) -> None:
        """Return once the socket answers. If this is cancelled, the next call waits on."""
        directory, slow_at = self.socket.parent, time.monotonic() + _SLOW_SECONDS
        with files.writing(directory):
            directory.mkdir(mode=0o700, exist_ok=True)
        if not _is_private(directory):
            message = tr(
                "{directory} must be a directory of yours with mode 700.", directory=directory
            )
            raise UserError("host-failed", message)
        while not _answers(self.socket):
            if self._process:
                self._require_hope(self._process)
            elif not self._is_coming():
                # It is held only for the moment of starting, so that no suspended process has it.
                async with files.locked_async(self._places.ours / "host.lock", _SLOW_SECONDS):
                    if not (_answers(self.socket) or self._is_coming()):
                        await self._start_in_thread()
            if time.monotonic() > slow_at:
                slow_at = float("inf")
                announce(tr("DSH is slow to start. Waiting, {n} seconds at most…", n=START_SECONDS))
            await asyncio.sleep(0.02)
        self._process = None

    async def _start_in_thread(self) -> None:
        """It is waited for even when cancelled, so that `abandon` finds the process."""
        starting = asyncio.get_running_loop().run_in_executor(None, self._start)
        try:
            await asyncio.shield(starting)
        finally:
            await asyncio.wait([starting])

    def abandon(self) -> None:
        """End a start of ours that has not come up, with all that it has started."""
        process, self._process = self._process, None
        if process is None or _answers(self.socket):
            return
        # DSH gets a moment to give up its own lock files.
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(0.5)
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def failure(self, trouble: str) -> UserError:
        """Say why the host did not come up, with the error that it printed."""
        said = self._said()
        lines = [line for line in said.splitlines() if line and not _USUAL_OUTPUT.match(line)]
        errors = [line for line in lines if "error" in line.lower()]
        if causes := _OUR_FAULT.findall(said) or errors or lines[-1:]:
            trouble += " " + tr("It said: {value}.", value=one_line(causes[0], 300).rstrip("."))
        check = tr(
            "Check that `{command}` starts; its output is in {output}.",
            command=f"{self._runtime.command[0]} {private.profile(self._places)}",
            output=self._output,
        )
        return UserError("host-failed", f"{trouble} {check}")

    def _said(self) -> str:
        return content(self._output).decode(errors="replace")

    def _is_coming(self) -> bool:
        return any(map(_is_starting, self.socket.parent.glob(f"{self.socket.stem}-*")))

    def _require_hope(self, process: subprocess.Popen[bytes]) -> None:
        ended = process.poll() is not None
        if _OUR_FAULT.search(self._said()):
            trouble = tr("The bridge could not start in this DSH.")
        elif ended:
            status = process.returncode
            trouble = tr("DSH exited with status {returncode} while starting.", returncode=status)
        elif time.monotonic() > self._deadline:
            trouble = tr(
                "DSH did not start within {start_seconds} seconds.", start_seconds=START_SECONDS
            )
        else:
            return
        if not _answers(self.socket):
            self.abandon()
            raise self.failure(trouble)

    def _start(self) -> None:
        _clear_away(self._places)
        places = self._places
        self._scratch = self.socket.with_name(f"{self.socket.stem}-{time.time_ns():x}")
        patch = self._scratch / "patch.yml"
        with files.writing(self._output):
            files.private_directory(self._output.parent)
            self._scratch.mkdir(mode=0o700)
            patch.write_bytes(codec.encode(private.patch(places, self.socket, self._scratch)))
            # An earlier host may still be writing to the old file.
            self._output.unlink(missing_ok=True)
            output = self._output.open("wb")
        arguments = "--profile", private.profile(places), "--patch", str(patch)
        try:
            with output:
                self._process = subprocess.Popen(
                    [*self._runtime.command, *arguments],
                    cwd=private.directory(places),
                    env={**self._environ, "DSH_HOME": str(places.home)},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
        except OSError as error:
            shutil.rmtree(self._scratch, ignore_errors=True)
            raise self.failure(tr("DSH could not be run: {why}.", why=error.strerror)) from error
        self._deadline = time.monotonic() + START_SECONDS
        with files.writing(self._scratch):
            (self._scratch / _STARTING).write_text(str(self._process.pid))
