"""The screen that holds two branches or two turns, and their files, against each other."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from dsh_tui.actions.compare import Chosen, Comparison, compare
from dsh_tui.actions.files.changes import Changes
from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.text import count, escape_controls
from dsh_tui.ui import keymap, screens
from dsh_tui.ui.screens.base import MainScreen
from dsh_tui.ui.widgets.diff_pane import DiffPane, diff_pieces
from dsh_tui.ui.widgets.lines import clipped
from dsh_tui.ui.widgets.transcript.view import Piece, row
from dsh_tui.ui.workers import in_thread
from dsh_tui.views.changes import heading, nothing
from dsh_tui.views.diff_lines import DiffLines, portions, summary
from dsh_tui.views.file_diff import FileDiff
from dsh_tui.views.pairs import Pair
from dsh_tui.views.wording import preview
from dsh_tui.views.wrapping import wrap

_FILES = 20


def _drawn(draw: Callable[[DiffLines], list[Text]], spaced: bool = False) -> Piece:
    return Piece("drawn", draw=lambda width: draw(DiffLines(width, styled=True)), spaced=spaced)


def _pieces(pairs: Iterator[Pair]) -> Iterator[Piece]:
    for pair in pairs:
        yield _drawn(partial(DiffLines.heading, pair=pair), spaced=True)
        parts = (part for section in pair.sections for part in portions(section))
        yield from (_drawn(partial(DiffLines.section, section=part)) for part in parts)


def _said(text: str, role: str) -> Piece:
    return Piece("prose", escape_controls(text), style=role, spaced=True)


def _verdict(changes: Changes) -> str:
    if not changes.listed:
        return nothing(bool(changes.gaps), compared=True)
    sentence = (
        N_("The two differ in {files}: see below, or press {key}.")
        if changes.complete
        else N_("The two differ in at least {files}: see below, or press {key}.")
    )
    return tr(sentence, files=count(len(changes.listed), "file"), key=keymap.of("files"))


def _file_pieces(changes: Changes, diffs: list[FileDiff]) -> Iterator[Piece]:
    """Yield the first files' diffs, which are also added to `diffs`."""
    for file, pieces in changes.diffs(changes.listed[:_FILES]):
        diffs.append(FileDiff(file.path, pieces))
        yield Piece("drawn", draw=partial(wrap, heading(file)), spaced=True)
        yield from diff_pieces(diffs[-1])
    if more := len(changes.listed[_FILES:]):
        rest = tr("{n:,} more; {key} lists them", n=more, key=keymap.of("files"))
        yield _said(f"… {rest}", "muted")
    yield from (_said(line, "warning") for line in changes.gaps)


class _Sheet(DiffPane):
    head: list[Piece]
    body: list[Piece]
    found: Comparison | None = None

    def pieces(self) -> list[Piece]:
        if self.found is None:
            return super().pieces()
        is_open = "shared" in self.toggled
        mark = "▾ " if is_open else "▸ "
        fold = row((mark + self.found.folded, "muted"), fold="shared", spaced=True)
        turns = self.found.shared if is_open else ()
        lines = [
            row((f"  {each.number} {preview(each)}", "muted"), fold="shared") for each in turns
        ]
        return [*self.head, fold, *lines, *self.body]


class CompareScreen(MainScreen):
    BINDINGS = keymap.COMPARE
    AUTO_FOCUS = "PieceView"

    def __init__(self, home: Home, left: Chosen, right: Chosen) -> None:
        super().__init__(home)
        self._sides = left, right
        self._view = _Sheet()
        self._ends_only = False

    def compose_panes(self) -> ComposeResult:
        yield self._view

    def on_mount(self) -> None:
        self._view.say(tr("Comparing…"))
        self._show()

    def on_unmount(self) -> None:
        self._view.found, self._view.body = None, []
        self._view.say("")

    def _show(self) -> None:
        self.supersede("load", self._load)

    async def _load(self) -> None:
        view, diffs = self._view, list[FileDiff]()
        read = in_thread(partial(self._read, diffs), lambda meter: view.retitle(str(meter)))
        view.found, view.head, view.body = await read
        what = tr("Compare")
        view.retitle(tr("{what} · only the last turns", what=what) if self._ends_only else what)
        view.start()
        await self.drawn.wait()
        for diff in diffs:
            await in_thread(diff.colour)
            view.recolour()

    def _read(self, diffs: list[FileDiff]) -> tuple[Comparison, list[Piece], list[Piece]]:
        found = compare(self.home, *self._sides, self._ends_only)
        left, right = (
            (clipped(side.branch.session.label, 24) + _turn(side), sums)
            for side, sums in zip(self._sides, found.figures, strict=True)
        )
        body = list(_pieces(found.pairs()))
        try:
            verdict = Text(_verdict(found.changes), "accent")
            body += _file_pieces(found.changes, diffs)
        except UserError as error:
            verdict = Text(escape_controls(error.message), "error")
        if not (found.left.turns or found.right.turns):
            body.append(_said(tr("Neither side has a turn of its own."), "muted"))
        head = Piece("drawn", draw=lambda width: summary(left, right, width) + wrap(verdict, width))
        return found, [head], body

    def action_ends(self) -> None:
        self._ends_only = not self._ends_only
        self._show()

    def action_files(self) -> None:
        left, right = self._sides
        self.app.push_screen(screens.ChangesScreen(self.home, right, left))


def _turn(side: Chosen) -> str:
    return f" @{side.branch.turns[-1].number}" if side.by_turn and side.branch.turns else ""
