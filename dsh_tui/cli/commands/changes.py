"""The changes command: the files that differ between two points, as a list or a patch."""

from __future__ import annotations

import sys
from argparse import Namespace

from dsh_tui.actions.compare import find_branch
from dsh_tui.actions.files import moving
from dsh_tui.actions.files.changes import Changes
from dsh_tui.actions.files.history import History
from dsh_tui.actions.home import Home
from dsh_tui.cli.output import emit, hand_over, remark, say
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.files.diffs import FileChange
from dsh_tui.model.files.parts import Point
from dsh_tui.model.lookup import find_turn
from dsh_tui.text import one_line, padded
from dsh_tui.views import files as wording
from dsh_tui.views.patch import patch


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
    if options.patch:
        _print_patch(found, options)
    elif options.json:
        emit(_as_json(found))
    elif not found.files:
        say(tr("No file changed."))
    else:
        _print_list(found.files)
    if not options.json:
        for line in moving.gaps_in(history, found.known):
            remark(line)


def _as_json(found: Changes) -> dict[str, object]:
    files = [
        {"path": each.path, "status": each.status, "added": each.added, "removed": each.removed}
        for each in found.files
    ]
    return {"files": files, "complete": found.complete}


def _print_list(files: list[FileChange]) -> None:
    names = [one_line(each.path, 1000) for each in files]
    width = min(max(map(len, names)), 60)
    for each, name in zip(files, names, strict=True):
        lines = wording.lines_changed(each.added, each.removed)
        say(f"{each.status[0].upper()} {padded(name, width)}  {lines}".rstrip())


def _print_patch(found: Changes, options: Namespace) -> None:
    read = found.read([each.path for each in found.files])
    patches = (patch(path, sides) for path, pieces in read for sides in pieces)
    if options.json:
        emit(_as_json(found) | {"patch": b"".join(patches).decode("utf-8", "surrogateescape")})
        return
    for data in patches:
        if sys.stdout.isatty():
            say(data.decode("utf-8", "surrogateescape"), end="")
        else:
            hand_over(data)
