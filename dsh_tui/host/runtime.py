"""Which DSH to run."""

from __future__ import annotations

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr

_PACKAGE = "deepseek_harness_runtime"
_REQUIREMENT = "deepseek-harness-runtime-bin==0.2.1rc2"


class Runtime(NamedTuple):
    command: tuple[str, ...]
    bundled: bool
    """Whether this is the build from PyPI, and not the user's own."""


def find_runtime(environ: Mapping[str, str], configured: str = "") -> Runtime:
    """Prefer the user's own DSH: it has their providers, plugins and log format."""
    search = environ.get("PATH", os.defpath)
    variable = environ.get("DSH_TURNS_DSH", "").strip()
    source = "DSH_TURNS_DSH" if variable else "config.toml: dsh"
    if configured := variable or configured:
        try:
            program, *arguments = shlex.split(configured)
        except ValueError as error:
            message = tr("{source} is not a command: {error}.", source=source, error=error)
            raise UserError("no-runtime", message) from error
        if found := shutil.which(os.path.expanduser(program), path=search):  # noqa: PTH111
            return Runtime((found, *arguments), bundled=False)
        message = tr(
            "{source} names {program!r}, which is not a program. Correct or unset it.",
            source=source,
            program=program,
        )
        raise UserError("no-runtime", message)
    bundled = bundled_runtime()
    # The package from PyPI installs a `dsh` beside us, which must not hide the user's own.
    ours = Path(sysconfig.get_path("scripts")) if bundled else None
    search = os.pathsep.join(part for part in search.split(os.pathsep) if Path(part) != ours)
    if own := shutil.which("dsh", path=search):
        return Runtime((own,), bundled=False)
    if bundled:
        return bundled
    message = tr(
        "Running a prompt needs DSH. Put your `dsh` on PATH, or install its runtime "
        "with: {executable} -m pip install {requirement}",
        executable=shlex.quote(sys.executable),
        requirement=_REQUIREMENT,
    )
    raise UserError("no-runtime", message)


def runtime_version(runtime: Runtime, home: Path, environ: Mapping[str, str]) -> str:
    try:
        answer = subprocess.run(
            [*runtime.command, "--version"],
            env={**environ, "DSH_HOME": str(home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise UserError("no-runtime", str(error)) from error
    return answer.stdout.decode(errors="replace").strip()


def bundled_runtime() -> Runtime | None:
    if importlib.util.find_spec(_PACKAGE) is None:
        return None
    try:
        return Runtime(importlib.import_module(_PACKAGE).resolve_bundled_launch_args(), True)
    except FileNotFoundError:
        return None
