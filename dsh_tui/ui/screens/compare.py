"""The screen that holds two branches, two turns, or their edits to a file against each other."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from dsh_tui.actions.compare import Chosen, Comparison, compare
from dsh_tui.actions.home import Home
from dsh_tui.i18n import tr
from dsh_tui.model.diff.compare import edits
from dsh_tui.text import count, one_line
from dsh_tui.ui import keymap
from dsh_tui.ui.dialogs.picker import Item, pick
from dsh_tui.ui.screens.base import MainScreen
from dsh_tui.ui.widgets.lines import clipped
from dsh_tui.ui.widgets.transcript.view import Piece, PieceView, row
from dsh_tui.ui.workers import in_thread
from dsh_tui.views.diff_lines import DiffLines, portions, summary
from dsh_tui.views.pairs import Pair, edit_pairs
from dsh_tui.views.wording import preview


def _drawn(draw: Callable[[DiffLines], list[Text]], spaced: bool = False) -> Piece:
    return Piece("drawn", draw=lambda width: draw(DiffLines(width, styled=True)), spaced=spaced)


def _pieces(pairs: Iterator[Pair]) -> Iterator[Piece]:
    for pair in pairs:
        yield _drawn(partial(DiffLines.heading, pair=pair), spaced=True)
        parts = (part for section in pair.sections for part in portions(section))
        yield from (_drawn(partial(DiffLines.section, section=part)) for part in parts)


class _Sheet(PieceView):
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
        self._file = ""

    def compose_panes(self) -> ComposeResult:
        yield self._view

    def on_mount(self) -> None:
        self._view.say(tr("Comparing…"))
        self._show()

    def on_unmount(self) -> None:
        self._view.found, self._view.body = None, []
        self._view.say("")

    def _show(self, file: str = "") -> None:
        self._file = file
        self.supersede("load", self._load)

    async def _load(self) -> None:
        view = self._view
        read = in_thread(self._read, lambda meter: view.retitle(str(meter)))
        view.found, view.head, view.body = await read
        what = tr("Edits to {file}", file=one_line(self._file)) if self._file else tr("Compare")
        view.retitle(tr("{what} · only the last turns", what=what) if self._ends_only else what)
        view.start()

    def _read(self) -> tuple[Comparison, list[Piece], list[Piece]]:
        found = compare(self.home, *self._sides, self._ends_only)
        left, right = (
            (clipped(side.branch.session.label, 24) + _turn(side), read.figures)
            for side, read in zip(self._sides, (found.left, found.right), strict=True)
        )
        head = [Piece("drawn", draw=partial(summary, left, right))]
        if self._file:
            pairs = edit_pairs(edits(found.left, self._file), edits(found.right, self._file))
            note = tr("What commands and scripts did to the file is not shown.")
        else:
            pairs = found.pairs()
            has_turns = found.left.turns or found.right.turns
            note = "" if has_turns else tr("Neither side has a turn of its own.")
        end = [Piece("prose", note, style="muted", spaced=True)] if note else []
        return found, head, [*_pieces(pairs), *end]

    def action_ends(self) -> None:
        self._ends_only = not self._ends_only
        self._show()

    def action_file(self) -> None:
        if self._view.found:
            self.attempt(self._choose_file(self._view.found), asks=True)

    async def _choose_file(self, found: Comparison) -> None:
        files, items = found.files(), []
        for file in files:
            left, right = (count(len(edits(s, file)), "edit") for s in (found.left, found.right))
            items.append(Item(one_line(file), f"- {left}  + {right}"))
        if not files:
            self.notice.say(tr("Neither side's own turns changed a file."))
            return
        index = await pick(self.app, tr("Files"), items) if files[1:] else 0
        if index is not None:
            self._show(files[index])

    def action_back(self) -> None:
        if self._file:
            self._show()
        else:
            self.dismiss()


def _turn(side: Chosen) -> str:
    return f" @{side.branch.turns[-1].number}" if side.by_turn and side.branch.turns else ""
