"""Running in a directory that has been deleted."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr


def leave_if_gone(options: Namespace) -> None:
    """Refuse a command that needs the directory. Any other moves out, as DSH cannot start there."""
    try:
        Path.cwd()
    except OSError as error:
        paths = (os.path.expanduser(each.strip()) for each in _paths(options))  # noqa: PTH111
        if any(path not in ("", "-") and not Path(path).is_absolute() for path in paths):
            message = tr("The current directory has been deleted. Change to one that exists.")
            raise UserError("no-directory", message) from error
        os.chdir(os.sep)


def _paths(options: Namespace) -> list[str]:
    """Return the paths that a command will use."""
    given = vars(options)
    paths = [options.home or os.environ.get("DSH_HOME"), options.sessions, *given.get("image", ())]
    paths += [given.get("cwd"), given.get("output")]
    if "directory" in (given.get("name") or "").lower() and options.value != "default":
        paths.append(options.value)
    for name in filter(None, map(given.get, ("session", "left", "right", "project"))):
        if os.sep in name or name.strip() in (".", ".."):
            paths.append(name)
    saves_here = given.get("part") == "attachment" and options.output is None
    if saves_here or given.get("undo") or options.runs.startswith("screen."):
        paths.append(".")
    return [path for path in paths if path]
