"""Searching every session of a home."""

from __future__ import annotations

import calendar
import functools
import math
import re
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple

from msgspec.structs import replace

from dsh_tui import codec
from dsh_tui.actions.home import Home
from dsh_tui.cache import storage
from dsh_tui.cache.parallel import spread
from dsh_tui.cache.search_index import Index, MissError
from dsh_tui.cache.search_pages import Page, read_prefilter
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.marks import Mark, Marks, start_in
from dsh_tui.model.search import Distinct, Hit, Passage, Query, Role, find, hit_in, snippet_in
from dsh_tui.progress import tracked
from dsh_tui.sources.source import SessionRef
from dsh_tui.text import normalize_input
from dsh_tui.userdata.files import absolute


class Filters(NamedTuple):
    """What narrows a search, as someone typed it."""

    tools: bool = False
    starred: bool = False
    role: Role | None = None
    project: str | None = None
    since: str | None = None
    until: str | None = None

    def query(self, text: str) -> Query:
        since = -math.inf if self.since is None else _moment(self.since, end_of_day=False)
        until = math.inf if self.until is None else _moment(self.until, end_of_day=True)
        project = "" if self.project is None else _project(self.project)
        return Query(text, self.tools, self.role, project, since, until, self.starred)


def _moment(text: str, end_of_day: bool) -> float:
    """Return the milliseconds of a date or a time, which is local unless it says otherwise."""
    text = normalize_input(text.strip()).upper()
    try:
        if month := re.fullmatch(r"(\d{4})-(\d\d?)", text):
            year, number = map(int, month.groups())
            day = calendar.monthrange(year, number)[1] if end_of_day else 1
            text = date(year, number, day).isoformat()
        moment = datetime.fromisoformat(text)
        if end_of_day and len(text) <= len("2026-03-31"):
            moment = datetime.combine(moment, datetime.max.time())
        return moment.timestamp() * 1000
    except (ValueError, OverflowError, OSError):
        message = tr(
            "{text!r} is not a date such as 2026-03-31, or a time such as 2026-03-31T14:00.",
            text=text,
        )
        raise UserError("usage", message) from None


def _project(text: str) -> str:
    if not (text := normalize_input(text.strip())):
        raise UserError("usage", tr("The project's directory is blank."))
    relative = text.startswith("~") or text.replace("\\", "/").split("/")[0] in (".", "..")
    return str(absolute(text)) if relative else text


class Step(NamedTuple):
    done: int
    total: int
    """Both count logs."""
    hits: Sequence[Hit] = ()
    """Those found since the last step."""
    gaps: Sequence[str] = ()
    """A sentence for each thing that could not be searched."""


def search(
    home: Home, query: Query, only: Collection[str] | None = None
) -> Generator[Step, None, None]:
    """Yield a step for each log that may have a hit.

    The log that changed last comes first, and its last turn first. A turn that matches only in
    sessions that inherited it comes in the last step. Threads may search at the same time.
    `only` has the addresses of the logs to search, if not all.
    """
    logs = home.catalog.logs()
    index = Index(home.places, home.sources, logs, query.wants_tools)
    stored = {log.address for log in logs}
    if only is not None:
        logs = [home.sources.of(address).ref(address) for address in only]
    if query.project:
        heads = home.catalog.entries(whole=False)
        inside = {head.address for head in heads if query.covers(head.summary.cwd)}
        logs = [log for log in logs if log.address in inside]
    try:
        marks = home.labels.all()
    except UserError as error:
        marks = Marks({}, {})
        yield Step(0, len(logs), gaps=[error.message])
    scanner, distinct = _Scanner(home, query, marks), Distinct()
    prefilters = index.prefilters() if scanner.uses_prefilters else {}
    open_logs = [
        log for log in logs if not (log in prefilters and scanner.rules_out(prefilters[log]))
    ]

    def look(log: SessionRef) -> tuple[Page | None, list[Hit], list[str]]:
        prefilter = None
        if scanner.uses_prefilters and log not in prefilters:
            prefilter = read_prefilter(home.sources.open(log.address))
        if prefilter and scanner.rules_out(prefilter):
            return prefilter, [], []
        try:
            return prefilter, *scanner.scan(log.address, index.cached(log))
        except MissError:
            return prefilter, *scanner.scan(log.address, index.fresh(log))

    found = spread(look, open_logs, index.share)
    done = len(logs) - len(open_logs)
    try:
        for log, (prefilter, hits, gaps) in zip(
            tracked(N_("Searching…"), open_logs), found, strict=True
        ):
            done += 1
            if prefilter:
                prefilters[log] = prefilter
            yield Step(done, len(logs), distinct.take(hits[::-1]), gaps)
        yield Step(len(logs), len(logs), distinct.rest())
    finally:
        if scanner.uses_prefilters:
            index.keep_prefilters(prefilters)
        storage.admit(home.places, stored)


class _Scanner:
    def __init__(self, home: Home, query: Query, marks: Marks) -> None:
        self._home, self._query, self._marks = home, query, marks

        def wanted(mark: Mark) -> object:
            return mark.star if query.starred else find(query.needle, mark.label)

        # These have hits that are not in their logs. A turn's session may since have been deleted.
        self._sessions = {name for name, mark in marks.sessions.items() if wanted(mark)}
        self._starts = {start_in(name) for name, mark in marks.turns.items() if wanted(mark)}
        self.uses_prefilters = bool(query.needle) and not (query.wants_tools or self._starts)
        """Whether a log's prefilter can rule it out."""

    @functools.cached_property
    def _has_rewrites(self) -> Callable[[str], bool]:
        return self._home.rewrites.prefilter()

    def rules_out(self, prefilter: Page) -> bool:
        session_id = codec.decode(prefilter.cover_json, str)
        if not session_id or session_id in self._sessions or prefilter.may_hold(self._query.needle):
            return False
        try:
            return not self._rewritten(session_id)
        except UserError:
            return False

    def _rewritten(self, session_id: str) -> dict[str, str]:
        if not self._has_rewrites(session_id):
            return {}
        texts, needle = self._home.rewrites.texts(session_id).items(), self._query.needle
        return {key: text for key, text in texts if snippet_in(needle, Passage("rewrite", text))}

    def scan(self, path: str, pages: Iterator[Page]) -> tuple[list[Hit], list[str]]:
        """Return one log's hits, oldest first, and its gaps."""
        query, marks = self._query, self._marks
        hits: list[Hit] = []
        gaps: list[str] = []
        rewritten: dict[str, str] = {}
        try:
            for number, page in enumerate(pages):
                if not number:
                    cover = page.cover()
                    if cover.partial:
                        gaps.append(tr("{path}: Not all of the log can be read.", path=path))
                    try:
                        rewritten = self._rewritten(cover.id)
                    except UserError as error:
                        gaps.append(error.message)
                marked = cover.id in self._sessions or any(map(page.has_start, self._starts))
                if marked or (not query.starred and (rewritten or page.may_hold(query.needle))):
                    found = (hit_in(query, cover, s, rewritten, marks) for s in page.sections())
                    hits += (replace(hit, path=path) for hit in found if hit)
        except UserError as error:
            gaps.append(f"{path}: {error.message}")
        if query.browsing:
            own = [hit for hit in hits if hit.spot.number is not None and not hit.spot.inherited]
            hits = own[-1:]
        return hits, gaps
