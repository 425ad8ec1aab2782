"""The diff command: two branches, their edits to a file, or a ranking of a fork's branches."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text
from rich.theme import Theme

from dsh_tui.actions.compare import Chosen, Comparison, attempts, compare, find_branch
from dsh_tui.actions.home import Home
from dsh_tui.cli.output import emit, report_damage, say
from dsh_tui.cli.progress import PROGRESS
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.diff.compare import edits
from dsh_tui.text import count, escape_controls, one_line, short_id
from dsh_tui.views.diff_lines import DiffLines, figure_cells, figure_names, summary, table
from dsh_tui.views.json import diff_json
from dsh_tui.views.pairs import Pair, edit_pairs
from dsh_tui.views.wording import preview

_COLOURS = {"error": "red", "good": "green", "accent": "cyan", "muted": "dim", "faint": "dim"}


class _Page:
    def __init__(self) -> None:
        console = Console(theme=Theme(_COLOURS)) if sys.stdout.isatty() else None
        self.width = console.width if console else 0
        coloured = console and console.color_system and not console.no_color
        self._console = console if coloured else None
        self.lines = DiffLines(self.width, styled=self._console is not None)

    def print(self, rows: Iterable[Text]) -> None:
        PROGRESS.give_way()
        for row in rows:
            if self.width:
                # A wrapped row keeps the space after its last word, which may not fit.
                row.rstrip()
            if self._console:
                self._console.print(row, soft_wrap=True)
            else:
                say(row.plain)

    def names(self, *sides: Chosen) -> None:
        names = (f"{side.name}  {one_line(side.branch.session.label, 60)}" for side in sides)
        self.print(self.lines.names(*names))

    def note(self, text: str) -> None:
        self.print([Text(), Text(escape_controls(f"… {text}"), "muted")])

    def pairs(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            self.print([Text(), *self.lines.heading(pair)])
            for section in pair.sections:
                self.print(self.lines.section(section))


def diff(home: Home, options: Namespace) -> None:
    if (options.right is None) != bool(options.rank):
        message = tr("Name two sessions to compare, or one with --rank. See `dsh-tui diff --help`.")
        raise UserError("usage", message)
    a = find_branch(home, options.left)
    if options.rank:
        return _rank(home, a, options)
    b = find_branch(home, options.right)
    found = compare(home, a, b, ends_only=a.by_turn and b.by_turn)
    left, right = found.left, found.right
    if options.file is not None:
        _edits(found, options, a, b)
    elif options.json:
        emit(diff_json(len(found.shared), left, right))
    else:
        page = _Page()
        page.names(a, b)
        page.note(found.folded)
        page.pairs(found.pairs())
        if left.turns or right.turns:
            sums = summary((a.name, left.figures), (b.name, right.figures), page.width)
            page.print([Text(), *sums])
        else:
            page.note(tr("Neither side has a turn of its own."))
    return report_damage([left.session, right.session])


def _edits(found: Comparison, options: Namespace, *sides: Chosen) -> None:
    file = found.find_file(options.file)
    ours, theirs = edits(found.left, file), edits(found.right, file)
    if options.json:
        emit({"file": file, "left": ours, "right": theirs})
        return
    page = _Page()
    page.names(*sides)
    name, made = one_line(file), count(len(ours), "edit")
    page.note(tr("{file}: {edits} against {n:,}", file=name, edits=made, n=len(theirs)))
    page.pairs(edit_pairs(ours, theirs))
    page.note(tr("What commands and scripts did to the file is not shown."))


def _rank(home: Home, chosen: Chosen, options: Namespace) -> None:
    session = chosen.branch.session
    tree = home.tree(chosen.conversation, session)
    ranked = attempts(tree, chosen.end_in(tree), session.id)
    ranked.sort(key=lambda pair: pair[1].rank(options.rank))
    if options.json:
        emit([{"session": s.id, "turn": ts[0].number, "figures": sums} for (s, ts), sums in ranked])
    else:
        rows = [[tr("Starts at"), *figure_names(), tr("Prompt")]]
        for (each, (turn, *_)), sums in ranked:
            cut = tr("(cut)") + " " if turn.state == "cut" else ""
            prompt = cut + one_line(preview(turn), 60)
            rows.append([f"{short_id(each.id)}@{turn.number}", *figure_cells(sums), prompt])
        page = _Page()
        page.print(table(rows, page.width))
    report_damage(branch.session for branch, _ in ranked)
