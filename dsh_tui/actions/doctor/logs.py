"""Finding what is wrong with a session or its store. It changes nothing."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr, worded
from dsh_tui.log.events import NEWEST_FORMAT, Fault
from dsh_tui.model.grammar import refused
from dsh_tui.model.problem import Effect, Problem
from dsh_tui.model.session import Session
from dsh_tui.progress import tracked
from dsh_tui.sources.conversation import Conversation
from dsh_tui.sources.source import Entry, SessionReader
from dsh_tui.views.wording import fault_text

_UNFAMILIAR = ("unknown-event", "unknown-key")
_UNREAD = ("bad-frame", "bad-header", "empty", "unreadable", "newer-format")
"""Faults beside which the rules of conversion have nothing to say."""


def problems(home: Home, name: str | None, dsh_version: str | None) -> list[Problem]:
    """Return the problems of one session and of its store, or of every session."""
    everything = home.catalog.entries(whole=name is None)
    chosen = everything
    if name is not None:
        address = home.catalog.find(name)[0].address
        chosen = [home.catalog.entry(home.sources.of(address).ref(address), whole=True)]
    subagents = {
        (each.summary.parent, each.summary.id): each.address
        for each in everything
        if each.summary.subagent
    }
    found: list[Problem] = []
    for entry in tracked(N_("Reading the sessions…"), chosen):
        found += _of_log(home, entry, dsh_version or "", subagents)
    for source in home.sources.all:
        own = [each for each in everything if home.sources.of(each.address) is source]
        found += source.problems(own)
    return found


def conversion_flaw(conversation: Conversation, session: Session) -> str | None:
    """Return why DSH will not convert a session's log, if it is of an old format and has a flaw."""
    if session.header.version >= NEWEST_FORMAT:
        return None
    reader = conversation.reader(session.id)
    return _conversion_flaw(reader, session.header.version, conversation.subagent)


def _conversion_flaw(
    reader: SessionReader, version: int, subagent: Callable[[str], SessionReader | None]
) -> str | None:
    # The rules are many, and are imported only for a log that needs them.
    from dsh_tui.model.conversion.verdict import first_flaw

    def lines(log: SessionReader | None) -> Iterator[bytes]:
        """Yield those that can be read. What stops that is a fault of its own."""
        with contextlib.suppress(UserError):
            for line in log.raw() if log else ():
                if isinstance(line, Fault):
                    return
                yield line

    if flaw := first_flaw(lines(reader), lambda child: lines(subagent(child))):
        why = worded(flaw)
        return tr("DSH 0.2.1 cannot convert this log from format {n}. {flaw}", n=version, flaw=why)
    return None


def _version(text: str) -> tuple[int, ...] | None:
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else None


def _format_of(version: tuple[int, ...] | None) -> int:
    """Return the format that a DSH writes. It converts only those before."""
    if version is None or version > (0, 1, 5):
        return NEWEST_FORMAT
    return 0 if version <= (0, 1, 2) else 2 if version == (0, 1, 3) else 3


def _of_log(
    home: Home, entry: Entry, dsh_version: str, subagents: dict[tuple[str | None, str], str]
) -> Iterator[Problem]:
    summary, session, version = entry.summary, entry.summary.id, _version(dsh_version)
    source = home.sources.of(entry.address)

    def subagent(child: str) -> SessionReader | None:
        address = subagents.get((session, child))
        return home.sources.open(address) if address else None

    stored = NEWEST_FORMAT if summary.format is None else summary.format
    converts = stored < _format_of(version)
    # What old formats may hold is settled. In the newest, a later DSH may know more than we do.
    strict = converts or (version is not None and version <= (0, 2, 1))
    faults = [fault for fault in summary.faults if strict or fault.code not in _UNFAMILIAR]
    header_flaw = source.header_flaw(entry, strict)
    judged = converts and all(refused(fault) and fault.code not in _UNREAD for fault in faults)
    flaw = None
    if judged and not header_flaw:
        flaw = _conversion_flaw(source.open(entry.address), stored, subagent)
    for fault in faults:
        # In converting, DSH passes over some faults, such as any after the last turn's end.
        passed_over = judged and not flaw and not header_flaw
        effect: Effect = "log" if refused(fault) and not passed_over else "none"
        older = "" if summary.turns else source.older_hint(entry.address)
        message = f"{fault_text(fault)} {older}".rstrip()
        yield Problem(session, fault.code, message, effect, entry.address)
    if flaw and not faults:
        yield Problem(session, "unconvertible", flaw, "log", entry.address)
    if summary.later and strict and not converts:
        message = tr(
            "The log was written by a later DSH than {dsh_version}, the one in use.",
            dsh_version=dsh_version,
        )
        yield Problem(session, "later-dsh", message, "log", entry.address)
    if header_flaw:
        yield Problem(session, "bad-header", header_flaw, "log", entry.address)
    with contextlib.suppress(UserError):
        directory = str(home.rewrites.directory)
        try:
            home.rewrites.history(session)
        except UserError as error:
            yield Problem(session, error.code, error.message, "none", directory)
