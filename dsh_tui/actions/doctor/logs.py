"""Finding what is wrong with a log or its store. It changes nothing."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from dsh_tui import codec
from dsh_tui.actions.home import Home
from dsh_tui.disk import entries
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import NEWEST_FORMAT, Fault
from dsh_tui.log.parsing import split_lines
from dsh_tui.model.conversion.verdict import first_flaw
from dsh_tui.model.grammar import refused
from dsh_tui.model.problem import Effect, Problem
from dsh_tui.model.session import Session
from dsh_tui.progress import tracked
from dsh_tui.sources.catalog import Entry
from dsh_tui.sources.conversation import Conversation
from dsh_tui.sources.jsonl import layout
from dsh_tui.sources.jsonl.reader import first_batch, read_lines

_HEADER_KEYS = frozenset(
    "type version id createdAt cwd parentSession origin agentPreset isSeeded seedLength "  # noqa: SIM905
    "delegationDepth".split()
)
_UNFAMILIAR = ("unknown-event", "unknown-key")
_UNREAD = ("bad-frame", "bad-header", "empty", "unreadable", "newer-format")
"""Faults beside which the rules of conversion have nothing to say."""

Version = tuple[int, ...]


def problems(home: Home, name: str | None, dsh_version: str | None) -> list[Problem]:
    """Return the problems of one session and of its store, or of every session."""
    everything = home.catalog.entries(whole=name is None)
    chosen = everything
    if name is not None:
        path = home.catalog.find(name)[0].path
        chosen = [home.catalog.entry(layout.LogFile.at(path), whole=True)]
    subagents = {(e.summary.parent, e.summary.id): e.path for e in everything if e.summary.subagent}
    found: list[Problem] = []
    for entry in tracked(N_("Reading the sessions…"), chosen):
        found += _of_log(home, entry, dsh_version or "", subagents)
    return [*found, *_of_store(home, everything)]


def conversion_flaw(conversation: Conversation, session: Session) -> str | None:
    """Return why DSH will not convert a session's log, if it is of an old format and has a flaw."""
    if session.header.version >= NEWEST_FORMAT:
        return None
    return _conversion_flaw(
        conversation.path(session.id), session.header.version, conversation.subagent_path
    )


def _conversion_flaw(path: str, version: int, path_of: Callable[[str], str | None]) -> str | None:
    def lines(log: str | None) -> Iterator[bytes]:
        """Yield those that can be read. What stops that is a fault of its own."""
        with contextlib.suppress(UserError):
            for line in read_lines(log) if log else ():
                if isinstance(line, Fault):
                    return
                yield line

    if flaw := first_flaw(lines(path), lambda child: lines(path_of(child))):
        return tr("DSH 0.2.1 cannot convert this log from format {n}. {flaw}", n=version, flaw=flaw)
    return None


def _version(text: str) -> Version | None:
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else None


def _format_of(version: Version | None) -> int:
    """Return the format that a DSH writes. It converts only those before."""
    if version is None or version > (0, 1, 5):
        return NEWEST_FORMAT
    return 0 if version <= (0, 1, 2) else 2 if version == (0, 1, 3) else 3


def _of_log(
    home: Home, entry: Entry, dsh_version: str, subagents: dict[tuple[str | None, str], str]
) -> Iterator[Problem]:
    summary, session, version = entry.summary, entry.summary.id, _version(dsh_version)
    stored = NEWEST_FORMAT if summary.format is None else summary.format
    converts = stored < _format_of(version)
    # What old formats may hold is settled. In the newest, a later DSH may know more than we do.
    strict = converts or (version is not None and version <= (0, 2, 1))
    faults = [fault for fault in summary.faults if strict or fault.code not in _UNFAMILIAR]
    header_flaw = _header_flaw(entry, strict)
    judged = converts and all(refused(fault) and fault.code not in _UNREAD for fault in faults)
    flaw = None
    if judged and not header_flaw:
        flaw = _conversion_flaw(entry.path, stored, lambda child: subagents.get((session, child)))
    for fault in faults:
        # In converting, DSH passes over some faults, such as any after the last turn's end.
        passed_over = judged and not flaw and not header_flaw
        effect: Effect = "log" if refused(fault) and not passed_over else "none"
        older = "" if summary.turns else layout.older_hint(entry.path)
        yield Problem(session, fault.code, f"{fault.message} {older}".rstrip(), effect, entry.path)
    if flaw and not faults:
        yield Problem(session, "unconvertible", flaw, "log", entry.path)
    if summary.later and strict and not converts:
        message = tr(
            "The log was written by a later DSH than {dsh_version}, the one in use.",
            dsh_version=dsh_version,
        )
        yield Problem(session, "later-dsh", message, "log", entry.path)
    if header_flaw:
        yield Problem(session, "bad-header", header_flaw, "log", entry.path)
    with contextlib.suppress(UserError):
        directory = str(home.rewrites.directory)
        try:
            home.rewrites.history(session)
        except UserError as error:
            yield Problem(session, error.code, error.message, "none", directory)


def _header_flaw(entry: Entry, strict: bool) -> str | None:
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


def _of_store(home: Home, everything: list[Entry]) -> Iterator[Problem]:
    root = home.places.sessions
    if home.places.doubt:
        yield Problem(None, "unknown-root", home.places.doubt, "none", str(home.places.home))
    if store := layout.sqlite_store(root):
        yield Problem(None, "sqlite-store", tr(layout.SQLITE_NOTICE), "none", str(store))
    for project in layout.projects(root):
        for file in entries(project):
            if file.name.endswith((".jsonl", ".jsonl.zstd")) and file.is_file():
                message = tr("A log lies directly in a project's folder. Move it out of the store.")
                yield Problem(None, "misplaced-file", message, "store", file.path)
    ids = Counter(entry.summary.id for entry in everything)
    compressed = home.places.compressed
    if compressed is None:
        compressed = any(entry.path.endswith(".zstd") for entry in everything)
    for entry in everything:
        summary, path = entry.summary, Path(entry.path)
        for file in entries(path.parent):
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
            proper = root / layout.project_name(summary.cwd) / layout.escaped(summary.id) / name
            if path != proper and not _same_file(path, proper):
                message = tr(
                    "By its header this log belongs at {home}. Move it there, or out.", home=proper
                )
                yield Problem(summary.id, "misplaced-file", message, "store", entry.path)


def _same_file(path: Path, other: Path) -> bool:
    """DSH compares real paths, which follow links and, on macOS and Windows, ignore case."""
    with contextlib.suppress(OSError, ValueError):
        return path.name == other.name and path.parent.samefile(other.parent)
    return False
