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
    if options.undo and (options.session is not None or options.before):
        raise UserError("usage", tr("--undo takes no session, and no --before."))
    if not options.undo and options.session is None:
        message = tr("Name a session, or pass --undo. See `dsh-tui checkout --help`.")
        raise UserError("usage", message)
    overwrite = options.files == "overwrite"
    if options.undo:
        _report(await moving.undo(home, str(Path.cwd()), overwrite, options.dry_run), [], options)
        return
    chosen = find_branch(home, options.session)
    point = chosen.point
    require_directory(point.session.header.cwd)
    if options.before and point.turn:
        point = Point.ahead_of(point.session, point.turn)
    found = await moving.plan(home, chosen.conversation, point)
    restoring = await moving.restoring(home, chosen.conversation, point, found)
    if restoring and overwrite:
        found = restoring
    elif restoring and restoring.paths:
        found.gaps += [wording.taken_back(restoring.paths), tr("--files overwrite restores them.")]
    outcome = found.outcome if options.dry_run else await moving.carry_out(home, found, overwrite)
    _report(outcome, found.gaps, options)


def _report(outcome: Outcome, gaps: list[str], options: Namespace) -> None:
    lines = wording.after_move(outcome.paths, outcome.stuck)
    facts: dict[str, object] = {"moved": outcome.paths}
    if options.dry_run or not lines:
        lines = [wording.would_move(outcome.paths), *wording.causes(outcome.obstacles)]
    if options.dry_run:
        facts["safe"] = not outcome.obstacles.stop()
    hint = (
        [wording.how_to_undo()] if outcome.paths and not (options.dry_run or options.undo) else []
    )
    report(options, facts | {"notes": [*lines, *gaps]}, *lines, *hint, *gaps)
