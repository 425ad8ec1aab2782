"""Taking a move back, with the turns of its conversation that have run since."""

from __future__ import annotations

from typing import NamedTuple

from dsh_tui.checkpoints import journal, moves
from dsh_tui.checkpoints.ignoring import still_ignoring
from dsh_tui.checkpoints.moves import Order, Outcome
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.checkpoints.working import Working, Write
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.files import carry
from dsh_tui.model.files.carry import Step
from dsh_tui.model.files.parts import time_in
from dsh_tui.model.files.records import Move


class Undo(NamedTuple):
    outcome: Outcome
    move: Move
    later: list[Step]
    """They undo the turns that ran on its files, which would otherwise be mixed with the old."""


def _run_since(store: ProjectStore, move: Move, last: Move) -> list[Step]:
    kin = store.with_descendants({move.session})
    keys = (key for key in store.keys() - last.undone if time_in(key) >= int(move.time))
    records = {key: record for key in keys if (record := store.record(key))}
    own = [key for key, r in records.items() if r.session in kin and r.after and r.has_effect]
    return [Step(key, False) for key in sorted(own, key=lambda key: -records[key].started)]


def work_out(store: ProjectStore) -> Undo:
    last = store.last_move()[1]
    number = max(last.undoable, default=0)
    if (move := store.move(number)) is None:
        message = tr("There is no move to undo in {project}.", project=store.project)
        raise UserError("not-found", message)
    later = _run_since(store, move, last)
    outcome = moves.work_out(store, Order(str(store.project), [], 0, later))
    writes = {write.path: write for write in outcome.writes}
    working, merge = Working(store.project), moves.merger(store)
    for path, old, new in journal.saved(store, store.moves / str(number), move):
        try:
            now = working.read(path)
        except OSError:
            outcome.stuck.append(path)
            continue
        then = writes[path].new if path in writes else now
        back, conflict = (old, False) if then == new else carry.merged(then, new, old, merge)
        if conflict:
            outcome.obstacles.conflicts.append(path)
        writes[path] = Write(path, now, back)
    outcome.writes = [write for _, write in sorted(writes.items()) if write.old != write.new]
    moves.leave_blocked(working, outcome)
    # What the two leave as it is needs nobody's word.
    obstacles, written = outcome.obstacles, set(outcome.paths)
    obstacles.committed = [path for path in obstacles.committed if path in written]
    obstacles.shared = [path for path in obstacles.shared if path in written]
    return Undo(outcome, move, later)


def make(store: ProjectStore, overwrite: bool) -> Outcome:
    """Take back the last move that has not been. One that overwrites can itself be undone."""
    with moves.locked_for_move(store) as (number, last):
        outcome, taken, later = work_out(store)
        moves.require_safe(store, outcome, later, overwrite)
        as_left = [key for key in taken.turned if (key in last.undone) == (key in taken.undone)]
        keys = dict.fromkeys([*(step.key for step in later), *reversed(as_left)])
        move = moves.following(last, keys)
        move.session, move.undoable = taken.session, last.undoable[:-1]
        if outcome.obstacles.stop() and outcome.writes:
            move.undoable.append(number + 1)
        _, going = carry.empty_directories(later, moves.records_of(store, later))
        with still_ignoring(store, outcome.paths):
            going.update(taken.made)
            journal.commit(store, number + 1, move, outcome.writes, taken.directories, going)
    return outcome
