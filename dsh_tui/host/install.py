"""The bridge in the user's own DSH: a copy under the home, and the line that loads it."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from dsh_tui import __version__, codec
from dsh_tui.disk import content
from dsh_tui.errors import UserError
from dsh_tui.host import patch
from dsh_tui.i18n import N_, tr
from dsh_tui.model.calls import tools
from dsh_tui.sources.dsh_config import PATCH_FILE
from dsh_tui.userdata import files
from dsh_tui.userdata.places import Places, digest, socket_directory

SOURCE = Path(__file__).with_name("bridge")
_STALE = N_("Your DSH follows the old settings of dsh-message-edit until you connect again.")
_CONFIG = "config.json"


class Status(NamedTuple):
    connected: bool = False
    agent_tool: bool = False
    plugin: Path | None = None
    caveat: str = ""


def has_sockets() -> bool:
    """On Windows the bridge sends rewrites, and cannot be spoken to."""
    return os.name == "posix"


def _edits(places: Places) -> str | None:
    return str(places.edits) if places.edits_apply else None


def settings(places: Places, agent_tool: bool) -> dict[str, object]:
    """Return what every bridge is told."""
    # -P, or a package of our name in the agent's directory would run outside its sandbox.
    command = [sys.executable, "-P", "-m", "dsh_tui", "message-edit", "--json"]
    command += ["--home", str(places.home), "--sessions", str(places.sessions)]
    worker = [sys.executable, "-P", "-m", "dsh_tui.actions.files.worker"]
    worker += map(str, (places.home, places.sessions))
    return {
        # A new release makes a new copy, and so ends a worker that has the old code.
        "version": __version__,
        "worker": worker,
        "readers": sorted(tools.READERS),
        "home": str(places.home),
        "ours": str(places.ours),
        "sessions": str(places.sessions),
        "sockets": str(socket_directory()) if has_sockets() else None,
        "edits": _edits(places),
        "agentTool": command if agent_tool else None,
    }


def patch_file(places: Places) -> Path:
    return places.home / PATCH_FILE


def status(places: Places) -> Status:
    plugin = None
    with contextlib.suppress(OSError, ValueError):
        if name := patch.plugin_in(patch_file(places).read_bytes().decode()):
            plugin = Path(name)
            config = codec.decode(plugin.with_name(_CONFIG).read_bytes(), dict[str, Any])
            is_own = config.get("ours") == str(places.ours)
            # A copy of a home loads the first one's bridge. Only one that names its home follows.
            if is_own or "home" in config:
                caveat = tr(_STALE) if is_own and config.get("edits") != _edits(places) else ""
                return Status(True, bool(config.get("agentTool")), plugin, caveat)
    return Status(plugin=plugin)


def outdated(places: Places) -> bool:
    """Whether the copy differs from what `install` would write now."""
    now = status(places)
    if now.plugin is None:
        return False
    directory, contents = _copy(places, now.agent_tool)
    intact = all(content(directory / name) == data for name, data in contents.items())
    return now.plugin.parent != directory or not intact


def _copy(places: Places, agent_tool: bool) -> tuple[Path, dict[str, bytes]]:
    """Node never loads a path twice, so the directory is named for what is in it."""
    contents = {path.name: path.read_bytes() for path in sorted(SOURCE.glob("*.mjs"))}
    contents[_CONFIG] = codec.encode(settings(places, agent_tool))
    return places.ours / "bridge" / digest(repr(contents))[:12], contents


@contextlib.contextmanager
def _editing(places: Places) -> Iterator[tuple[Path, str | None]]:
    """Give the patch file, or what it links to, and its text without our line."""
    file = patch_file(places).resolve()
    with files.locked(places.ours / "connect.lock"):
        try:
            yield file, patch.without_row(file.read_bytes().decode()) if file.exists() else None
        except (OSError, ValueError) as error:
            raise UserError(
                "bad-patch", tr("Cannot edit {file}: {error}.", file=file, error=error)
            ) from error


def _save(file: Path, text: str | None) -> None:
    if text is None:
        file.unlink(missing_ok=True)
    elif not file.exists():
        files.write_bytes(file, text.encode())
    elif file.read_bytes() != text.encode():
        files.write_bytes(file, text.encode(), stat.S_IMODE(file.stat().st_mode))


def install(places: Places, agent_tool: bool) -> None:
    """A copy, so that upgrading or removing dsh-tui cannot break DSH."""
    directory, contents = _copy(places, agent_tool)
    with _editing(places) as (file, text):
        new = patch.with_row(text, str(directory / "index.mjs"))
        for name, data in contents.items():
            if content(directory / name) != data:
                files.write_bytes(directory / name, data)
        _save(file, new)
        for old in set(directory.parent.iterdir()) - {directory}:
            shutil.rmtree(old, ignore_errors=True)


def uninstall(places: Places) -> None:
    with _editing(places) as (file, text):
        _save(file, text)
        shutil.rmtree(places.ours / "bridge", ignore_errors=True)
