"""The diff command: two branches, their versions of a file, or a ranking of a fork's branches."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable

from rich.text import Text

from dsh_tui.actions.compare import Chosen, Comparison, attempts, compare, find_branch
from dsh_tui.actions.files.changes import Changes
from dsh_tui.actions.home import Home
from dsh_tui.cli.output import emit, report_damage
from dsh_tui.cli.page import Page
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.files.diffs import FileChange
from dsh_tui.text import escape_controls, one_line, short_id
from dsh_tui.views.changes import heading, nothing
from dsh_tui.views.diff_lines import DiffLines, figure_cells, figure_names, summary, table
from dsh_tui.views.file_diff import FileDiff
from dsh_tui.views.json import changes_json, diff_json
from dsh_tui.views.pairs import Pair
from dsh_tui.views.patch import patch
from dsh_tui.views.wording import preview
from dsh_tui.views.wrapping import wrap


class _Page(Page):
    def __init__(self) -> None:
        super().__init__()
        self.lines = DiffLines(self.width, self.styled)

    def print(self, rows: Iterable[Text]) -> None:
        for row in rows:
            if self.width:
                # A wrapped row keeps the space after its last word, which may not fit.
                row.rstrip()
            super().print([row])

    def names(self, *sides: Chosen) -> None:
        names = (f"{side.name}  {one_line(side.branch.session.label, 60)}" for side in sides)
        self.print(self.lines.names(*names))

    def note(self, text: str) -> None:
        self.print([Text(), *self._wrapped(Text(escape_controls(f"… {text}"), "muted"))])

    def pairs(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            self.print([Text(), *self.lines.heading(pair)])
            for section in pair.sections:
                self.print(self.lines.section(section))

    def files(self, changes: Changes, files: list[FileChange]) -> None:
        for file, pieces in changes.diffs(files):
            diff = FileDiff(file.path, pieces)
            head = [heading(file), *(Text(note, "accent") for note in diff.notes)]
            self.print([Text(), *(row for text in head for row in self._wrapped(text))])
            for block in diff.blocks:
                self.print(diff.draw(block, self.width, self.styled))
        gaps = changes.gaps
        for line in gaps if files else [nothing(bool(gaps), compared=True), *gaps]:
            self.note(line)

    def _wrapped(self, text: Text) -> list[Text]:
        return wrap(text, self.width) if self.width else [text]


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
        _one_file(found, options, a, b)
    elif options.json:
        differs = changes_json(found.changes.files, found.changes.complete)
        emit(diff_json(len(found.shared), left, right, found.figures, differs))
    else:
        page = _Page()
        page.names(a, b)
        page.note(found.folded)
        page.pairs(found.pairs())
        if left.turns or right.turns:
            page.files(found.changes, found.changes.listed)
            sums = summary((a.name, found.figures[0]), (b.name, found.figures[1]), page.width)
            page.print([Text(), *sums])
        else:
            page.note(tr("Neither side has a turn of its own."))
    return report_damage([left.session, right.session])


def _one_file(found: Comparison, options: Namespace, *sides: Chosen) -> None:
    name, changes = found.find_file(options.file), found.changes
    files = [file for file in changes.listed if file.path == name]
    if options.json:
        ours, theirs = (found.edits(side, name) for side in (found.left, found.right))
        whole = b"".join(patch(file.path, pieces) for file, pieces in changes.diffs(files))
        differs = changes_json(files, changes.complete, whole)
        emit({"file": name, "left": ours, "right": theirs, "changes": differs})
        return
    page = _Page()
    page.names(*sides)
    page.files(changes, files)


def _rank(home: Home, chosen: Chosen, options: Namespace) -> None:
    session = chosen.branch.session
    tree = home.tree(chosen.conversation, session)
    ranked = attempts(home, tree, chosen.end_in(tree), session.id)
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
