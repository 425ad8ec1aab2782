"""A pane of pieces among which are files' diffs, with their tints and the colours of code."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import partial

from rich.console import Console
from rich.style import Style
from rich.text import Text
from rich.theme import Theme

from dsh_tui.ui import keymap
from dsh_tui.ui.widgets.transcript.view import Piece, PieceView
from dsh_tui.views.file_diff import FileDiff

_CODE = {"keyword": "assistant", "string": "warning", "constant": "accent", "name": "user"}
# Behind an added line, its changed words, a removed line, and its. By dark or light, and by
# whether the terminal has all colours: of 256, those nearest to a faint tint are greys.
_TINTS = {
    (True, True): ("#182a1b", "#26562c", "#331b1e", "#6e2a32"),
    (False, True): ("#e6ffec", "#abf2bc", "#ffebe9", "#ffc0bd"),
    (True, False): ("", "#005f00", "", "#870000"),
    (False, False): ("#d7ffd7", "#afffaf", "#ffd7d7", "#ffafaf"),
}


def diff_pieces(diff: FileDiff) -> Iterator[Piece]:
    yield from (Piece("prose", note, style="accent") for note in diff.notes)
    yield from (Piece("drawn", draw=partial(diff.draw, block)) for block in diff.blocks)


class DiffPane(PieceView):
    _taught: Console | None = None

    def recolour(self) -> None:
        """Draw anew, since a diff has found its tokens."""
        self._drawn.clear()
        self.lay_out()

    def line_keys(self, height: int) -> Sequence[Hashable]:
        if (console := self.palette.console) is not self._taught:
            self._taught = console
            console.push_theme(Theme(self._roles(console), inherit=False))
        return super().line_keys(height)

    def _roles(self, console: Console) -> dict[str, Style]:
        roles = {kind: Style(color=console.get_style(role).color) for kind, role in _CODE.items()}
        roles["comment"] = console.get_style("muted")
        app, depth = self.app, self.app.console.color_system
        tints: Sequence[str] = _TINTS[app.current_theme.dark, depth == "truecolor"]
        if app.native_ansi_color or app.no_color or depth not in ("truecolor", "256"):
            tints = [""] * 4
        sides = ("added", "good", *tints[:2]), ("removed", "error", *tints[2:])
        for name, role, line, words in sides:
            # Without a tint, the colour of the text has to tell the lines apart.
            roles[name] = Style(bgcolor=line) if line else console.get_style(role)
            marked = (
                Style(color=self.palette.plain.color, bgcolor=words)
                if words
                else Style(reverse=True)
            )
            roles[f"{name}-words"] = roles[name] + marked
        return roles


class FilePane(DiffPane, inherit_bindings=False):
    """Shows one file. It has no cursor, and scrolls by the line."""

    BINDINGS = keymap.MOVING
    _shown: list[Piece] = []

    def show(self, pieces: list[Piece]) -> None:
        """The same pieces again are drawn anew, and stay where the reader has scrolled them."""
        self._drawn.clear()
        if pieces is self._shown:
            self.lay_out()
        else:
            self._shown = pieces
            self.start()

    def pieces(self) -> list[Piece]:
        return self._shown

    def draw_line(self, y: int, width: int) -> tuple[Text, bool]:
        return Text.assemble(" ", self._visible[y][1]), False

    def action_move(self, by: int) -> None:
        self.slide(by)
