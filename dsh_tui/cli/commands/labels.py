"""The commands about labels and stars: label, star and labels."""

from __future__ import annotations

from argparse import Namespace

from dsh_tui.actions.home import Home
from dsh_tui.cli.inputs import text_option
from dsh_tui.cli.output import remark, report
from dsh_tui.i18n import tr
from dsh_tui.model.lookup import find_turn
from dsh_tui.model.marks import Mark
from dsh_tui.text import short_id


def _line(mark: Mark) -> str:
    place = short_id(mark.session) + ("" if mark.turn is None else f"@{mark.turn}")
    return f"{place:<14}{'★' if mark.star else ' '} {mark.label}".rstrip()


def put(home: Home, options: Namespace) -> None:
    session = home.named(options.session, readable=True)[1]
    turn = None if options.turn is None else find_turn(session, options.turn)
    if options.command == "star":
        mark = home.labels.put(session, turn, star=not options.off)
    else:
        mark = home.labels.put(session, turn, label=text_option(options.text))
    report(options, mark, _line(mark))


def list_labels(home: Home, options: Namespace) -> None:
    marks = home.labels.all()
    found = [*marks.sessions.values(), *marks.turns.values()]
    if options.session:
        tree = home.tree(*home.named(options.session, readable=True), hidden_too=True)
        found = [mark for node in tree.nodes.values() for mark in marks.at(node) if mark]
    report(options, found, *map(_line, found))
    if not (found or options.json):
        remark(tr("Nothing has a label or a star."))
