"""Finding what is wrong with a home, a log or the runtime. It changes nothing."""

from __future__ import annotations

import asyncio
import contextlib
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from dsh_tui import __version__, codec
from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.host import connection
from dsh_tui.host.launch import live_sockets
from dsh_tui.language import later, tr
from dsh_tui.log.events import NEWEST_FORMAT
from dsh_tui.log.parsing import split_lines
from dsh_tui.model.grammar import refused
from dsh_tui.store import layout
from dsh_tui.store.catalog import Entry
from dsh_tui.store.logs import first_batch

Effect = Literal["store", "log", "none"]

EFFECTS = {
    "store": later("This costs DSH its whole session list."),
    "log": later("DSH will refuse this log."),
    "none": "",
}
_HEADER_KEYS = frozenset(
    "type version id createdAt cwd parentSession origin agentPreset isSeeded seedLength "  # noqa: SIM905
    "delegationDepth".split()
)


class Problem(Struct):
    session: str | None
    code: str
    message: str
    refuses: Effect
    """What DSH refuses because of it."""
    path: str


def surroundings(bench: Workbench) -> dict[str, Any]:
    """Return the home, runtime and bridge in use."""
    places = bench.places
    try:
        found = bench.hosts.runtime()
        runtime = {"command": found.command, "bundled": found.bundled, "version": None}
        answer = subprocess.run(
            [*found.command, "--version"],
            env={**bench.environ, "DSH_HOME": str(places.home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
            check=True,
        )
        runtime["version"] = answer.stdout.decode(errors="replace").strip()
    except UserError as error:
        runtime = {"command": None, "error": error.message}
    except (OSError, subprocess.SubprocessError) as error:
        runtime["error"] = str(error)
    connected = connection.status(places)
    bridge = {
        "path": str(connection.SOURCE),
        "version": __version__,
        "sockets": [str(path) for path in live_sockets(places)],
        "connected": connected.connected,
        "agent_tool": connected.agent_tool,
    }
    return {
        "home": str(places.home),
        "sessions": str(places.sessions),
        "config": str(bench.config.path),
        "runtime": runtime,
        "bridge": bridge,
    }


def problems(bench: Workbench, name: str | None, dsh_version: str | None) -> list[Problem]:
    """Return the problems of one session and of its store, or of every session."""
    everything = bench.catalog.entries(whole=name is None)
    chosen = everything
    if name is not None:
        path = bench.catalog.find(name)[0].path
        chosen = [bench.catalog.entry(layout.LogFile.at(path), whole=True)]
    found = [problem for entry in chosen for problem in _of_log(bench, entry, dsh_version or "")]
    return [*found, *_of_store(bench, everything), *_of_ours(bench)]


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


def _of_ours(bench: Workbench) -> Iterator[Problem]:
    """Yield what is wrong with the bridge, and with the files that it reads."""

    async def ask_hosts() -> list[str]:
        with contextlib.closing(bench.hosts):
            await bench.hosts.discover()
            return bench.hosts.warnings()

    places, patch = bench.places, str(connection.patch_file(bench.places))
    for read in (lambda: bench.settings.rewrites, bench.hidden.all, bench.labels.all):
        try:
            read()
        except UserError as error:
            yield Problem(None, error.code, error.message, "none", str(places.ours))
    if caveat := bench.rewrites.caveat():
        yield Problem(None, "bad-store", caveat, "none", str(places.edits))
    if connection.outdated(places):
        message = tr(
            "The bridge in your DSH is missing or out of date. `dsh-tui connect` renews it."
        )
        yield Problem(None, "old-bridge", message, "none", patch)
    for warning in asyncio.run(ask_hosts()):
        yield Problem(None, "bridge-fault", warning, "none", patch)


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
