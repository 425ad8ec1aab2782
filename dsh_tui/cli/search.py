"""The search command. The parser imports this, so all that is heavy is imported late."""

from __future__ import annotations

import math
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from dsh_tui.text import age, count, one_line, short_id, typed

if TYPE_CHECKING:
    from dsh_tui.actions.search import Step
    from dsh_tui.actions.workbench import Workbench
    from dsh_tui.model.search import Hit

_GAPS = 3


def _word(text: str) -> str:
    return typed(text.strip())


def _moment(text: str, end_of_day: bool = False) -> float:
    """Return the milliseconds of a date or a time, which is local unless it says otherwise."""
    from datetime import datetime

    text = _word(text).upper()
    try:
        moment = datetime.fromisoformat(text)
        if end_of_day and len(text) <= len("YYYY-MM-DD"):
            moment = datetime.combine(moment, datetime.max.time())
        return moment.timestamp() * 1000
    except (ValueError, OverflowError, OSError):
        message = f"{text!r} is not a date such as 2026-03-31, or a time such as 2026-03-31T14:00"
        raise ArgumentTypeError(message) from None


def _project(text: str) -> str:
    from dsh_tui.store.files import absolute

    if not (text := _word(text)):
        raise ArgumentTypeError("the directory is blank")
    relative = text.startswith("~") or text.replace("\\", "/").split("/")[0] in (".", "..")
    return str(absolute(text)) if relative else text


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="taken literally, in any letter case")
    parser.add_argument("--tools", action="store_true", help="also tool calls and their output")
    parser.add_argument("--project", type=_project, metavar="DIR", help="a directory, or its name")
    parser.add_argument(
        "--role",
        type=lambda text: _word(text).lower(),
        choices=("user", "assistant", "tool"),
        help="only prompts, only replies, or only tool calls and output",
    )
    parser.add_argument(
        "--since", type=_moment, default=-math.inf, metavar="DATE", help="from this day or time on"
    )
    parser.add_argument(
        "--until",
        type=lambda text: _moment(text, end_of_day=True),
        default=math.inf,
        metavar="DATE",
        help="through this day or time",
    )


def run(bench: Workbench, options: Namespace) -> None:
    from dsh_tui.actions.search import search
    from dsh_tui.cli.direct import text_option
    from dsh_tui.cli.output import emit, remark, say
    from dsh_tui.model.search import Query

    # Here a lone dash is text to find, and not standard input.
    text = "-" if options.text == "-" else text_option(options.text) or ""
    project = options.project or ""
    query = Query(text, options.tools, options.role, project, options.since, options.until)
    steps = list(_with_progress(search(bench, query)))
    hits = [hit for step in steps for hit in step.hits]
    hits.sort(key=lambda hit: (-hit.spot.time, hit.session.id))
    if options.json:
        emit(
            [
                {"session": hit.session.id, "turn": hit.spot.number, "snippet": str(hit.snippet)}
                for hit in hits
            ]
        )
    elif hits:
        say("\n".join(_lines(hits)))
    else:
        hint = "" if query.wants_tools or query.role else " --tools adds tool calls and output."
        remark(f"No match in {count(steps[-1].total, 'session')}.{hint}")
    gaps = [gap for step in steps for gap in step.gaps]
    if len(gaps) > _GAPS:
        gaps[_GAPS:] = [f"And {len(gaps) - _GAPS:,} more. See `dsh-tui doctor`."]
    for note in filter(None, [*gaps, bench.catalog.caveat()]):
        remark(f"dsh-tui: {note}")


def _with_progress(steps: Iterable[Step]) -> Iterator[Step]:
    """Count the logs on a terminal, once a search has taken a second."""
    due, line = time.monotonic() + 1 if sys.stderr.isatty() else math.inf, ""
    try:
        for step in steps:
            if time.monotonic() > due:
                due, line = time.monotonic() + 0.1, f"Searching {step.done:,} / {step.total:,}"
                print(line, end="\r", file=sys.stderr, flush=True)
            yield step
    finally:
        if line:
            print(" " * len(line), end="\r", file=sys.stderr, flush=True)


def _lines(hits: list[Hit]) -> Iterator[str]:
    groups: dict[str, list[Hit]] = {}
    for hit in hits:
        groups.setdefault(hit.session.id, []).append(hit)
    now = time.time() * 1000
    for group in groups.values():
        session = group[0].session
        words = (short_id(session.id), one_line(session.label, 60), session.cwd or "")
        yield "  ".join(map(one_line, words)).rstrip()
        for hit in group:
            number = "" if hit.spot.number is None else hit.spot.number
            where = f"{age(now - hit.spot.time):>6} {number:>4} {hit.kind:<7}"
            yield f"{where} {one_line(str(hit.snippet))}"
