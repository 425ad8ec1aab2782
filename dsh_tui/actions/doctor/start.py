"""Starting the user's DSH with their settings and plugins, in a stand-in for their home."""

from __future__ import annotations

import asyncio
import contextlib
import shutil
import tempfile
from pathlib import Path

from dsh_tui.actions.home import Home
from dsh_tui.disk import entries
from dsh_tui.errors import UserError
from dsh_tui.host.pool import sandbox_advice
from dsh_tui.model.problem import Problem
from dsh_tui.userdata import files
from dsh_tui.userdata.config import NAME
from dsh_tui.userdata.places import Places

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
            of_profiles = "profiles" in (entry.name, source.name) and entry.name != "node_modules"
            if entry.is_file():
                shutil.copy(entry.path, copy)
            elif depth < 2 and of_profiles:
                _mirror(Path(entry.path), copy / entry.name, depth + 1)
            else:
                (copy / entry.name).symlink_to(entry.path)


async def _try(home: Home, root: Path) -> list[Problem]:
    real, copy_of_home = home.places, root / "home"
    _mirror(real.home, copy_of_home, depth=0)
    # What DSH printed stays until the next try.
    state = real.state / "doctor"
    shutil.rmtree(state, ignore_errors=True)
    places = Places.of(copy_of_home, state, root, root / "sessions", real.profile)
    trial = Home(places, home.environ, home.config)
    trial.announce = home.announce
    with contextlib.closing(trial.hosts):
        try:
            flaw = (await trial.hosts.hold()).about.sandbox
            await trial.hosts.stop_all()
        except UserError as error:
            message = error.message.replace(str(copy_of_home), str(real.home))
            return [Problem(None, error.code, message, "none", str(real.home))]
    return (
        [Problem(None, "no-sandbox", sandbox_advice(flaw), "none", str(real.home))] if flaw else []
    )


def start_problems(home: Home) -> list[Problem]:
    """Return what would keep a run from starting, or its shell commands from running."""
    try:
        home.hosts.runtime()
    except UserError:
        # Reading needs no DSH.
        return []
    with tempfile.TemporaryDirectory(prefix="dsh-doctor-", ignore_cleanup_errors=True) as name:
        return asyncio.run(_try(home, files.absolute(name)))
