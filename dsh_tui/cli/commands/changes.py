"""The changes command: the files that differ between two points, as a list or a patch."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator

from rich.text import Text

from dsh_tui.actions.compare import find_branch
from dsh_tui.actions.files.changes import Changes
from dsh_tui.actions.files.history import History
from dsh_tui.actions.home import Home
from dsh_tui.cli.output import emit, hand_over, remark, say
from dsh_tui.cli.page import Page
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.files.diffs import FileChange
from dsh_tui.model.files.parts import Point
from dsh_tui.model.lookup import find_turn
from dsh_tui.views import changes as wording
from dsh_tui.views.json import changes_json
from dsh_tui.views.patch import coloured, patch


def changes(home: Home, options: Namespace) -> None:
    chosen = find_branch(home, options.session)
    session, end = chosen.branch.session, chosen.point
    if options.turn is not None:
        if chosen.by_turn:
            raise UserError("usage", tr("Name the turn once: with @N, or with --turn."))
        end = Point(session, find_turn(session, options.turn))
    history = History.of(home, chosen.conversation, session)
    if options.against is not None:
        other = find_branch(home, options.against)
        start, history = (
            other.point,
            history.with_session(other.conversation, other.branch.session),
        )
    elif options.turn is not None and end.turn:
        start = Point.ahead_of(session, end.turn)
    else:
        start = Point(session, None)
    found = Changes(history, start, end)
    if options.json:
        whole = b"".join(_patches(found)) if options.patch else None
        emit(changes_json(found.files, found.complete, whole))
        return
    gaps = found.gaps
    if not options.patch:
        _print_list(found.files, bool(gaps))
    elif sys.stdout.isatty():
        page = Page()
        for file, pieces in found.diffs(found.listed):
            page.print(coloured(file.path, pieces))
    else:
        for data in _patches(found):
            hand_over(data)
    for line in gaps:
        remark(line)


def _patches(found: Changes) -> Iterator[bytes]:
    return (patch(file.path, pieces) for file, pieces in found.diffs(found.listed))


def _print_list(files: list[FileChange], has_gaps: bool) -> None:
    if not files:
        say(wording.nothing(has_gaps))
        return
    page = Page()
    page.print(wording.listing(files, page.width))
    if page.width:
        page.print([Text(wording.total(files), "muted")])
