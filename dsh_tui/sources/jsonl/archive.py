"""The ZIP that DSH's web page exports: a session's log, its subagents' logs, and attachments.

The session's log goes by the ZIP's own path, and a subagent's by its path inside. The logs are
read into memory, and nothing is unpacked onto the disk.
"""

from __future__ import annotations

import functools
import re
import zipfile
import zlib
from pathlib import Path

from dsh_tui.disk import Stamp
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.sources.jsonl.layout import SUBAGENTS

LIMIT = 256 << 20
"""Bytes that the logs in one ZIP may take together."""

# Someone may have unpacked it and packed its folder again.
_MEMBER = re.compile(rf"(?:[^/]+/)??(?:{SUBAGENTS}/([\w-]+)/)?session(?:\.v\d+)?\.jsonl", re.ASCII)
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@functools.lru_cache(maxsize=2)
def logs_of(archive: str, _: Stamp) -> dict[str, bytes]:
    """Return the logs by the paths that they go by. They are read again when the stamp changes."""
    try:
        with zipfile.ZipFile(archive) as packed:
            logs = {}
            for path, member in _members(archive, packed.infolist()).items():
                with packed.open(member) as file:
                    logs[path] = file.read(member.file_size + 1)
            return logs
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        message = tr("The ZIP is damaged or incomplete ({error}). Export it again.", error=error)
        raise UserError("bad-archive", message) from error


def _members(archive: str, everything: list[zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    found = [(match[1], each) for each in everything if (match := _MEMBER.fullmatch(each.filename))]
    sessions = sum(subagent is None for subagent, _ in found)
    if not sessions:
        message = tr("This ZIP is not one that DSH exported: it has no session.jsonl at its top.")
    elif sessions > 1:
        message = tr("This ZIP holds several sessions. Unpack it, and give the path of one.")
    elif any(each.flag_bits & 1 or each.compress_type not in _METHODS for _, each in found):
        message = tr("This ZIP is encrypted, or packed as DSH does not. Unpack it first.")
    elif sum(each.file_size for _, each in found) > LIMIT:
        message = tr(
            "The logs in this ZIP are over the limit of {n} MB. Unpack it, and give the folder.",
            n=LIMIT >> 20,
        )
        raise UserError("too-large", message)
    else:
        return {_path(archive, subagent, each.filename): each for subagent, each in found}
    raise UserError("bad-archive", message)


def _path(archive: str, subagent: str | None, member: str) -> str:
    name = member.rpartition("/")[2]
    return str(Path(archive, SUBAGENTS, subagent, name)) if subagent else archive
