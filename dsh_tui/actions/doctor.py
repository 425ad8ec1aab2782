"""Finding what is wrong with a log or its store. It changes nothing."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dsh_tui import codec
from dsh_tui.actions.problem import Effect, Problem
from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.language import tr
from dsh_tui.log.events import NEWEST_FORMAT
from dsh_tui.log.parsing import split_lines
from dsh_tui.model.grammar import refused
from dsh_tui.store import layout
from dsh_tui.store.catalog import Entry
from dsh_tui.store.logs import first_batch

_HEADER_KEYS = frozenset(
    "type version id createdAt cwd parentSession origin agentPreset isSeeded seedLength "  # noqa: SIM905
    "delegationDepth".split()
)


def problems(bench: Workbench, name: str | None, dsh_version: str | None) -> list[Problem]:
    """Return the problems of one session and of its store, or of every session."""
    everything = bench.catalog.entries(whole=name is None)
    chosen = everything
    if name is not None:
        path = bench.catalog.find(name)[0].path
        chosen = [bench.catalog.entry(layout.LogFile.at(path), whole=True)]
    found = [problem for entry in chosen for problem in _of_log(bench, entry, dsh_version or "")]
    return [*found, *_of_store(bench, everything)]


def _of_log(bench: Workbench, entry: Entry, dsh_version: str) -> Iterator[Problem]:
    session = entry.summary.id
    for fault in entry.summary.faults:
        effect: Effect = "log" if refused(fault) else "none"
        older = "" if entry.summary.turns else layout.older_hint(entry.path)
        yield Problem(session, fault.code, f"{fault.message} {older}".rstrip(), effect, entry.path)
    if entry.summary.later and dsh_version.startswith(("0.1.", "0.2.0", "0.2.1")):
        message = tr(
            "The log was written by a later DSH than {dsh_version}, the one in use.",
            dsh_version=dsh_version,
        )
        yield Problem(session, "later-dsh", message, "log", entry.path)
    if flaw := _header_flaw(entry):
        yield Problem(session, "bad-header", flaw, "log", entry.path)
    with contextlib.suppress(UserError):
        directory = str(bench.rewrites.directory)
        try:
            bench.rewrites.history(session)
        except UserError as error:
            yield Problem(session, error.code, error.message, "none", directory)


def _header_flaw(entry: Entry) -> str | None:
    """Return what DSH does not accept in a header that can be read."""
    path, summary = entry.path, entry.summary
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


def _of_store(bench: Workbench, everything: list[Entry]) -> Iterator[Problem]:
    root = bench.places.sessions
    if bench.places.doubt:
        yield Problem(None, "unknown-root", bench.places.doubt, "none", str(bench.places.home))
    if store := layout.sqlite_store(root):
        yield Problem(None, "sqlite-store", tr(layout.SQLITE_NOTICE), "none", str(store))
    for project in layout.projects(root):
        for file in layout.entries(project):
            if file.name.endswith((".jsonl", ".jsonl.zstd")) and file.is_file():
                message = tr("A log lies directly in a project's folder. Move it out of the store.")
                yield Problem(None, "misplaced-file", message, "store", file.path)
    ids = Counter(entry.summary.id for entry in everything)
    compressed = bench.places.compressed
    if compressed is None:
        compressed = any(entry.path.endswith(".zstd") for entry in everything)
    for entry in everything:
        summary, path = entry.summary, Path(entry.path)
        for file in layout.entries(path.parent):
            if layout.LOG_NAME.fullmatch(file.name) and file.name.endswith(".zstd") != compressed:
                plain = tr("This log is plain, among compressed logs. Move it out of the store.")
                packed = tr("This log is compressed, among plain logs. Move it out of the store.")
                message = plain if compressed else packed
                yield Problem(summary.id, "mixed-compression", message, "store", file.path)
        if ids[summary.id] > 1:
            message = tr("Another log has the same id. Move one of them out of the store.")
            yield Problem(summary.id, "duplicate-id", message, "store", entry.path)
        elif summary.created:
            version = f".v{summary.format}" if summary.format else ""
            name = f"session{version}.jsonl{'.zstd' if path.suffix == '.zstd' else ''}"
            home = root / layout.project_name(summary.cwd) / layout.escaped(summary.id) / name
            if path != home:
                message = tr(
                    "By its header this log belongs at {home}. Move it there, or out.", home=home
                )
                yield Problem(summary.id, "misplaced-file", message, "store", entry.path)
