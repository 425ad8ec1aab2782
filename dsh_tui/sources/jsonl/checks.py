"""What DSH does not accept in a log's header, or in where logs lie. It changes nothing."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dsh_tui import codec
from dsh_tui.disk import entries
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.log.events import NEWEST_FORMAT
from dsh_tui.log.parsing import split_lines
from dsh_tui.model.problem import Problem
from dsh_tui.sources.jsonl import layout
from dsh_tui.sources.jsonl.reader import first_batch
from dsh_tui.sources.source import Entry
from dsh_tui.userdata.places import Places

_HEADER_KEYS = frozenset(
    "type version id createdAt cwd parentSession origin agentPreset isSeeded seedLength "  # noqa: SIM905
    "delegationDepth".split()
)


def header_flaw(entry: Entry, strict: bool) -> str | None:
    path, summary = entry.address, entry.summary
    try:
        first, *more = split_lines(first_batch(path))
        header = codec.decode(first, dict[str, Any])
    except (UserError, ValueError):
        return None
    if header.get("type") != "session" or header.get("version") not in range(NEWEST_FORMAT + 1):
        return None
    if more and path.endswith(".zstd"):
        return tr("The first frame holds more than the header.")
    if header.get("isSeeded") and not summary.inherited and not summary.faults:
        return tr("The header says that the log is a fork, and no event marks what it inherited.")
    if not strict:
        return None
    if unknown := sorted(header.keys() - _HEADER_KEYS):
        return tr(
            "The header has the key {value!r}, which DSH 0.2.1 does not know.", value=unknown[0]
        )
    if header.get("origin") not in (None, "subagent", "side"):
        return tr(
            "The header has the origin {value!r}, which DSH 0.2.1 does not know.",
            value=header["origin"],
        )
    return None


def store_problems(places: Places, everything: Sequence[Entry]) -> Iterator[Problem]:
    root = places.sessions
    if places.doubt:
        yield Problem(None, "unknown-root", places.doubt, "none", str(places.home))
    if store := layout.sqlite_store(root):
        yield Problem(None, "sqlite-store", tr(layout.SQLITE_NOTICE), "none", str(store))
    for project in layout.projects(root):
        for file in entries(project):
            if file.name.endswith((".jsonl", ".jsonl.zstd")) and file.is_file():
                message = tr("A log lies directly in a project's folder. Move it out of the store.")
                yield Problem(None, "misplaced-file", message, "store", file.path)
    ids = Counter(entry.summary.id for entry in everything)
    compressed = places.compressed
    if compressed is None:
        compressed = any(entry.address.endswith(".zstd") for entry in everything)
    for entry in everything:
        summary, path = entry.summary, Path(entry.address)
        for file in entries(path.parent):
            if layout.LOG_NAME.fullmatch(file.name) and file.name.endswith(".zstd") != compressed:
                plain = tr("This log is plain, among compressed logs. Move it out of the store.")
                packed = tr("This log is compressed, among plain logs. Move it out of the store.")
                message = plain if compressed else packed
                yield Problem(summary.id, "mixed-compression", message, "store", file.path)
        if ids[summary.id] > 1:
            message = tr("Another log has the same id. Move one of them out of the store.")
            yield Problem(summary.id, "duplicate-id", message, "store", entry.address)
        elif summary.created:
            version = f".v{summary.format}" if summary.format else ""
            name = f"session{version}.jsonl{'.zstd' if path.suffix == '.zstd' else ''}"
            proper = root / layout.project_name(summary.cwd) / layout.escaped(summary.id) / name
            if path != proper and not _same_file(path, proper):
                message = tr(
                    "By its header this log belongs at {home}. Move it there, or out.", home=proper
                )
                yield Problem(summary.id, "misplaced-file", message, "store", entry.address)


def _same_file(path: Path, other: Path) -> bool:
    """DSH compares real paths, which follow links and, on macOS and Windows, ignore case."""
    with contextlib.suppress(OSError, ValueError):
        return path.name == other.name and path.parent.samefile(other.parent)
    return False
