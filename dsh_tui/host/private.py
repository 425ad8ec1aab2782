"""What a private DSH is told, so that it opens no port and leaves the user's own host alone."""

from __future__ import annotations

import contextlib
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dsh_tui import __version__, codec
from dsh_tui.disk import stamp_of
from dsh_tui.host import install
from dsh_tui.host.runtime import Runtime
from dsh_tui.sources.dsh_config import PATCH_FILE, STORAGE_ROW, configs_in
from dsh_tui.sources.jsonl.layout import store_rows
from dsh_tui.userdata.config import NAME
from dsh_tui.userdata.places import Places, digest

IDLE_SECONDS = 300
"""How long it stays once no screen or command wants it, and it has no work."""

# What differs between two commands, or two terminals, of one user.
_FLEETING = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|WINDOW|STY|GPG_TTY|TMUX_PANE|SSH_(CLIENT|CONNECTION|TTY)"
    r"|.*(WINDOW_?ID|SESSION_ID)|(ALACRITTY|ATUIN|GNOME_TERMINAL|KITTY|KONSOLE|STARSHIP)_.*"
    r"|(TERMINATOR|TILIX|VSCODE|WEZTERM|WT|ZELLIJ)_.*|(COLOR)?TERM(_PROGRAM.*)?|TMUX|VTE_VERSION"
)
# The model reads this, so it is not translated.
_NO_SCHEDULES = (
    "Reminders are kept by the user's own DSH, and this run is in a private one that dsh-tui "
    "started. Tell the user to run `dsh-tui connect` and keep their DSH running."
)
_DESKTOP = "desktop"
_PROVIDERS_ROW = "llm-pi-ai"
_MODEL_ROWS = (_PROVIDERS_ROW, "llm-deepseek", "agent-default-model")


def profile(places: Places) -> str:
    """Desktop's cannot be started from the command line."""
    return "web" if places.profile == _DESKTOP else places.profile


def directory(places: Places) -> Path:
    """Return where to start it: where we are, unless that has been deleted."""
    with contextlib.suppress(OSError):
        return Path.cwd()
    return places.home


def identity(places: Places, runtime: Runtime, environ: Mapping[str, str]) -> str:
    """Name all that a host takes in at its start. One that began otherwise is not shared.

    Tools inherit its environment, and so does the API key. It looks for its sandbox only once.
    Its directory matters for a `.env` there, and to a command such as `npx dsh`.
    """
    lasting = sorted(item for item in environ.items() if not _FLEETING.fullmatch(item[0]))
    read = (directory(places) / ".env", places.home / ".env", *runtime.command)
    stamps = [stamp_of(str(path)) for path in read]
    sandbox = shutil.which("bwrap", path=environ.get("PATH"))
    where = directory(places) if runtime.command[1:] else None
    settings = (where, places.sessions, places.profile, _from_desktop(places))
    return digest(repr((__version__, runtime, settings, lasting, stamps, sandbox)))[:12]


def patch(places: Places, socket: Path, scratch: Path) -> list[dict[str, object]]:
    settings = install.settings(places, install.status(places).agent_tool)
    settings |= {"socket": str(socket), "scratch": str(scratch), "idleMs": IDLE_SECONDS * 1000}
    settings["refused"] = {"schedule_": _NO_SCHEDULES}
    bridge = {"id": NAME, "name": str(install.SOURCE / "index.mjs"), "config": settings}
    return [
        {"insert": [bridge]},
        # A second host would overwrite the first one's workspaces and run its schedules again.
        {"id": STORAGE_ROW, "config": {"root": str(scratch / "storages")}},
        {"id": "web-runtime", "disabled": True},
        {"id": "webserver", "disabled": True},
        *_from_desktop(places),
        *store_rows(places),
    ]


def _model_settings(file: Path) -> dict[str, dict[str, Any]]:
    with contextlib.suppress(ValueError):
        return dict(configs_in(file, _MODEL_ROWS))
    return {}


def _from_desktop(places: Places) -> list[dict[str, object]]:
    """Return Desktop's providers and default model, where the profile that we run has none."""
    profiles = places.home / "profiles"
    if not (theirs := _model_settings(profiles / _DESKTOP / PATCH_FILE)):
        return []
    own = _model_settings(profiles / profile(places) / PATCH_FILE)
    everywhere = _model_settings(places.home / PATCH_FILE)
    rows: list[dict[str, object]] = []
    for row, config in theirs.items():
        # Settings that are JavaScript cannot be handed on.
        with contextlib.suppress(TypeError):
            if row == _PROVIDERS_ROW:
                ours = (own | everywhere).get(row, {})
                providers = config.get("providers", {}) | ours.get("providers", {})
                config = ours | {"providers": providers}
            elif row in everywhere or (row in own and places.profile != _DESKTOP):
                continue
            codec.encode(config)
            rows.append({"id": row, "config": config})
    return rows
