"""The search command."""

from __future__ import annotations

import time
from argparse import Namespace
from collections.abc import Iterator

from dsh_tui.actions.home import Home
from dsh_tui.actions.search import Filters, search
from dsh_tui.cli.inputs import text_option
from dsh_tui.cli.output import emit, remark, say, warn
from dsh_tui.i18n import tr, worded
from dsh_tui.model.search import Hit
from dsh_tui.text import count, one_line, padded, short_id, when
from dsh_tui.views.json import hit_json

_GAPS = 3


def run(home: Home, options: Namespace) -> None:
    # Here a lone dash is text to find, and not standard input.
    text = "-" if options.text == "-" else text_option(options.text) or ""
    query = Filters(*(getattr(options, name) for name in Filters._fields)).query(text)
    steps = list(search(home, query))
    hits = [hit for step in steps for hit in step.hits]
    hits.sort(key=lambda hit: (-hit.spot.time, hit.session.id))
    if options.json:
        emit([hit_json(hit) for hit in hits])
    elif hits:
        say("\n".join(_lines(hits)))
    else:
        hint = " " + tr("--tools adds tool calls and output.")
        hint = "" if query.wants_tools or query.role else hint
        sessions = count(steps[-1].total, "session")
        remark(tr("No match in {sessions}.{hint}", sessions=sessions, hint=hint))
    gaps = [gap for step in steps for gap in step.gaps]
    if len(gaps) > _GAPS:
        gaps[_GAPS:] = [tr("And {n:,} more. See `dsh-tui doctor`.", n=len(gaps) - _GAPS)]
    warn(*gaps, home.catalog.caveat())


def _lines(hits: list[Hit]) -> Iterator[str]:
    groups: dict[str, list[Hit]] = {}
    for hit in hits:
        groups.setdefault(hit.session.id, []).append(hit)
    now = time.time() * 1000
    for group in groups.values():
        session = group[0].session
        words = (short_id(session.id), one_line(worded(session.name), 60), session.cwd or "")
        yield "  ".join(map(one_line, words)).rstrip()
        for hit in group:
            number = "" if hit.spot.number is None else hit.spot.number
            day = padded(when(hit.spot.time, now), 11, right=True)
            where = f"{day} {number:>4} {padded(tr(hit.kind), 7)}"
            yield f"{where} {one_line(str(hit.snippet))}"
