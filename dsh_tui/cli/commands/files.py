"""The checkout command."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from dsh_tui.actions.compare import find_branch
from dsh_tui.actions.files import moving
from dsh_tui.actions.home import Home
from dsh_tui.actions.run.checks import require_directory
from dsh_tui.checkpoints.moves import Outcome
from dsh_tui.cli.output import report
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.files.parts import Point
from dsh_tui.views import files as wording


async def checkout(home: Home, options: Namespace) -> None:
    if options.undo == (options.session is not None) or (options.undo and options.before):
        raise UserError(
            "usage", tr("Name a session, or pass --undo. See `dsh-tui checkout --help`.")
        )
    overwrite, gaps = options.files == "overwrite", []
    if options.undo:
        outcome = await moving.undo(home, str(Path.cwd()), overwrite, options.dry_run)
    else:
        chosen = find_branch(home, options.session)
        point = chosen.point
        require_directory(point.session.header.cwd)
        if options.before and point.turn:
            point = Point.ahead_of(point.session, point.turn)
        found = await moving.plan(home, chosen.conversation, point)
        outcome = (
            found.outcome if options.dry_run else await moving.carry_out(home, found, overwrite)
        )
        gaps = found.gaps
    _report(outcome, gaps, options)


def _report(outcome: Outcome, gaps: list[str], options: Namespace) -> None:
    lines = wording.after_move(outcome.paths, outcome.stuck)
    if options.dry_run or not lines:
        lines = [wording.would_move(outcome.paths), *wording.causes(outcome.obstacles)]
    report(options, {"moved": outcome.paths, "notes": [*lines, *gaps]}, *lines, *gaps)
