"""Starting a private DSH: one that opens no port and leaves the user's own host alone."""

from __future__ import annotations

import contextlib
import os
import shutil
import socket
import stat
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

from dsh_tui import __version__, codec
from dsh_tui.errors import UserError
from dsh_tui.host import connection
from dsh_tui.host.runtime import Runtime
from dsh_tui.language import tr
from dsh_tui.store import files
from dsh_tui.store.config import NAME
from dsh_tui.store.dsh_config import SESSIONS_ROW, STORAGE_ROW
from dsh_tui.store.layout import logs_in, projects
from dsh_tui.store.places import Places, digest, socket_directory
from dsh_tui.text import one_line

START_SECONDS = 60
IDLE_MS = 2000
# What differs between two commands of one shell.
_FLEETING = frozenset({"_", "OLDPWD", "SHLVL", "COLUMNS", "LINES"})


def _is_private(directory: Path) -> bool:
    try:
        status = directory.lstat()
    except OSError:
        return False
    return status.st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | 0o700


def sockets_of(places: Places) -> list[Path]:
    """Return the sockets of the hosts of a home. Some may be left by a host that was killed."""
    if os.name != "posix" or not _is_private(socket_directory()):
        return []
    return sorted(socket_directory().glob(f"{places.tag}-*.sock"))


def _answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


def ensure_host(places: Places, runtime: Runtime, environ: Mapping[str, str]) -> Path:
    """Return the socket of a host that has our environment, starting one if there is none.

    Tools inherit the host's environment, and so does the API key, so a host that was started
    from a different one is not shared.
    """
    if os.name != "posix":
        raise UserError("no-runtime", tr("Running a prompt needs Linux or macOS."))
    directory = socket_directory()
    with files.writing(directory):
        directory.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(directory):
        raise UserError(
            "host-failed",
            tr("{directory} must be a directory of yours with mode 700.", directory=directory),
        )
    lasting = sorted(item for item in environ.items() if item[0] not in _FLEETING)
    identity = digest(repr((__version__, runtime, places.sessions, places.profile, lasting)))
    path = directory / f"{places.tag}-{identity[:12]}.sock"
    with files.locked(places.ours / "host.lock"):
        if not _answers(path):
            _clear_away(places)
            _start(places, runtime, environ, path)
    return path


def live_sockets(places: Places) -> list[Path]:
    return list(filter(_answers, sockets_of(places)))


def _clear_away(places: Places) -> None:
    """Remove what hosts that were killed have left."""
    live = tuple(path.stem for path in live_sockets(places))
    for left in socket_directory().glob(f"{places.tag}-*"):
        if not left.name.startswith(live):
            shutil.rmtree(left, ignore_errors=True) if left.is_dir() else left.unlink(
                missing_ok=True
            )


def _output(places: Places) -> Path:
    return places.state / f"host-{places.tag}.log"


def start_failure(places: Places, runtime: Runtime, trouble: str) -> UserError:
    """Say why a host did not come up, with the first error that it printed."""
    said = ""
    with contextlib.suppress(OSError):
        lines = _output(places).read_text(errors="replace").strip().splitlines()
        errors = [line for line in lines if "error" in line.lower()] or lines[-1:]
        said = (
            " " + tr("It said: {value}.", value=one_line(errors[0], 300).rstrip("."))
            if errors
            else ""
        )
    command, output = f"{runtime.command[0]} {places.profile}", _output(places)
    check = tr(
        "Check that `{command}` starts; its output is in {output}.", command=command, output=output
    )
    return UserError("host-failed", f"{trouble}{said} {check}")


def _start(places: Places, runtime: Runtime, environ: Mapping[str, str], path: Path) -> None:
    scratch = path.with_name(f"{path.stem}-{time.time_ns():x}")
    agent_tool = connection.status(places).agent_tool
    settings = connection.settings(places, agent_tool)
    settings |= {"socket": str(path), "scratch": str(scratch), "idleMs": IDLE_MS}
    bridge = {"id": NAME, "name": str(connection.SOURCE / "index.mjs")}
    patch: list[dict[str, object]] = [
        {"insert": [bridge | {"config": settings}]},
        # A second host would overwrite the first one's workspaces and run its schedules again.
        {"id": STORAGE_ROW, "config": {"root": str(scratch / "storages")}},
        {"id": "schedule", "disabled": True},
        {"id": "web-runtime", "disabled": True},
        {"id": "webserver", "disabled": True},
    ]
    if (store := _session_store(places)) is not None:
        patch.append({"id": SESSIONS_ROW, "config": store})
    output = _output(places)
    with files.writing(output):
        files.private_directory(output.parent)
        scratch.mkdir(mode=0o700)
        (scratch / "patch.yml").write_bytes(codec.encode(patch))
        log = output.open("wb")
    with log:
        try:
            process = subprocess.Popen(
                [
                    *runtime.command,
                    "--profile",
                    places.profile,
                    "--patch",
                    str(scratch / "patch.yml"),
                ],
                env={**environ, "DSH_HOME": str(places.home)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            trouble: str | None = tr("DSH could not be run: {why}.", why=error.strerror)
        else:
            trouble = _wait_until_ready(process, path)
    if trouble:
        shutil.rmtree(scratch, ignore_errors=True)
        raise start_failure(places, runtime, trouble)


def _session_store(places: Places) -> dict[str, str] | None:
    """Point DSH at the logs that we read, where its defaults would not find or accept them."""
    compressed = places.compressed
    if compressed is None:
        logs = (log for project in projects(places.sessions) for log in logs_in(project))
        compressed = next((log.path.endswith(".zstd") for log in logs), True)
    if compressed and places.sessions == places.home / "sessions":
        return None
    return {"root": str(places.sessions), "compression": "zstd" if compressed else "none"}


def _wait_until_ready(process: subprocess.Popen[bytes], path: Path) -> str | None:
    """Return what went wrong, if anything did."""
    deadline = time.monotonic() + START_SECONDS
    while not _answers(path):
        if process.poll() is not None:
            return tr(
                "DSH exited with status {returncode} while starting.", returncode=process.returncode
            )
        if time.monotonic() > deadline:
            process.kill()
            return tr(
                "DSH did not start within {start_seconds} seconds.", start_seconds=START_SECONDS
            )
        time.sleep(0.02)
    return None
