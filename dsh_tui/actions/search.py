"""Searching every session of a home."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.model.search import Distinct, Hit, Query, find, hit_in
from dsh_tui.store.index import Index, MissError, Page
from dsh_tui.store.layout import all_logs
from dsh_tui.store.rewrites import Rewrites


class Step(NamedTuple):
    done: int
    total: int
    """Both count logs."""
    hits: Sequence[Hit] = ()
    """Those found since the last step."""
    gaps: Sequence[str] = ()
    """A sentence for each thing that could not be searched."""


def search(bench: Workbench, query: Query) -> Generator[Step, None, None]:
    """Yield a step for each log, and empty ones within a long log. To cancel, stop taking them.

    The log that changed last comes first, and its last turn first. A turn that matches only in
    sessions that inherited it comes in the last step. Threads may search at the same time.
    """
    logs = sorted(all_logs(bench.places.sessions), key=lambda log: (-log.stamp[2], log.path))
    index = Index(bench.places, logs, query.wants_tools)
    if query.project:
        heads = bench.catalog.entries(whole=False)
        inside = {head.path for head in heads if query.covers(head.summary.cwd)}
        logs = [log for log in logs if log.path in inside]
    rewrites = bench.rewrites if bench.rewrites.directory.is_dir() else None
    distinct = Distinct()
    for done, log in enumerate(logs):
        busy = Step(done, len(logs))
        try:
            hits, gaps = yield from _scan(log.path, index.cached(log), query, rewrites, busy)
        except MissError:
            hits, gaps = yield from _scan(log.path, index.fresh(log), query, rewrites, busy)
        yield Step(done + 1, len(logs), distinct.take(hits[::-1]), gaps)
    yield Step(len(logs), len(logs), distinct.rest())


def _scan(
    path: str, pages: Iterator[Page], query: Query, rewrites: Rewrites | None, busy: Step
) -> Generator[Step, None, tuple[list[Hit], list[str]]]:
    """Return one log's hits, oldest first, and its gaps."""
    hits: list[Hit] = []
    gaps: list[str] = []
    rewritten: dict[str, str] = {}
    try:
        for number, page in enumerate(pages):
            if number:
                yield busy
            else:
                cover = page.cover()
                if cover.partial:
                    gaps.append(f"{path}: Not all of the log can be read.")
                try:
                    texts = rewrites.in_force(cover.id) if rewrites else {}
                    rewritten = {k: text for k, text in texts.items() if find(query.needle, text)}
                except UserError as error:
                    gaps.append(error.message)
            if rewritten or page.may_hold(query.needle):
                found = (hit_in(query, cover, section, rewritten) for section in page.sections())
                hits += filter(None, found)
    except UserError as error:
        gaps.append(f"{path}: {error.message}")
    return hits, gaps
