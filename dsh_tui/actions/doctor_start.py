"""Starting the user's DSH with their settings and plugins, in a stand-in for their home."""

from __future__ import annotations

import asyncio
import contextlib
import shutil
import tempfile
from pathlib import Path

from dsh_tui.actions.problem import Problem
from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.host.hosts import sandbox_advice
from dsh_tui.host.launch import host_output
from dsh_tui.store import files
from dsh_tui.store.config import NAME
from dsh_tui.store.layout import entries
from dsh_tui.store.places import Places

# A start needs no key, and a token that DSH renewed in the copy would be lost with it.
_LEFT_OUT = ("sessions", "storages", "attachments", "logs", ".credentials.yaml", NAME)


def _mirror(source: Path, copy: Path, depth: int) -> None:
    """Copy the files that a start may write to, and link to the directories below them."""
    copy.mkdir(mode=0o700)
    for entry in entries(source):
        # A file that cannot be read is as missing to DSH.
        with contextlib.suppress(OSError):
            if depth == 0 and entry.name in _LEFT_OUT:
                continue
            if entry.is_file():
                shutil.copy(entry.path, copy)
            elif (
                depth < 2
                and "profiles" in (entry.name, source.name)
                and entry.name != "node_modules"
            ):
                _mirror(Path(entry.path), copy / entry.name, depth + 1)
            else:
                (copy / entry.name).symlink_to(entry.path)


async def _try(bench: Workbench, root: Path) -> list[Problem]:
    real, home = bench.places, root / "home"
    _mirror(real.home, home, depth=0)
    places = Places.of(home, real.state, root, root / "sessions", real.profile)
    trial = Workbench(places, bench.environ, bench.config)
    trial.announce = bench.announce
    with contextlib.closing(trial.hosts):
        try:
            async with trial.hosts.hold() as host:
                flaw = host.about.sandbox
            await trial.hosts.stop_all()
        except UserError as error:
            message = error.message.replace(str(home), str(real.home))
            return [Problem(None, error.code, message, "none", str(real.home))]
    host_output(places).unlink(missing_ok=True)
    return (
        [Problem(None, "no-sandbox", sandbox_advice(flaw), "none", str(real.home))] if flaw else []
    )


def start_problems(bench: Workbench) -> list[Problem]:
    """Return what would keep a run from starting, or its shell commands from running."""
    try:
        bench.hosts.runtime()
    except UserError:
        # Reading needs no DSH.
        return []
    with tempfile.TemporaryDirectory(prefix="dsh-doctor-", ignore_cleanup_errors=True) as name:
        return asyncio.run(_try(bench, files.absolute(name)))
