"""The commands about labels and stars: label, star and labels."""

from __future__ import annotations

from argparse import Namespace

from dsh_tui.actions.workbench import Workbench
from dsh_tui.cli.inputs import text_option
from dsh_tui.cli.output import emit, remark, say
from dsh_tui.language import tr
from dsh_tui.model.marks import Mark
from dsh_tui.model.plan import find_turn
from dsh_tui.text import short_id


def _line(mark: Mark) -> str:
    place = short_id(mark.session) + ("" if mark.turn is None else f"@{mark.turn}")
    return f"{place:<14}{'★' if mark.star else ' '} {mark.label}".rstrip()


def put(bench: Workbench, options: Namespace) -> None:
    session = bench.readable(options.session)[1]
    turn = None if options.turn is None else find_turn(session, options.turn)
    if options.command == "star":
        mark = bench.labels.put(session, turn, star=not options.off)
    else:
        mark = bench.labels.put(session, turn, label=text_option(options.text))
    if options.json:
        emit(mark)
    else:
        say(_line(mark))


def list_labels(bench: Workbench, options: Namespace) -> None:
    marks = bench.labels.all()
    found = [*marks.sessions.values(), *marks.turns.values()]
    if options.session:
        tree = bench.tree(*bench.readable(options.session), hidden_too=True)
        found = [mark for node in tree.nodes.values() for mark in marks.at(node) if mark]
    if options.json:
        emit(found)
    elif found:
        say("\n".join(map(_line, found)))
    else:
        remark(tr("Nothing has a label or a star."))
