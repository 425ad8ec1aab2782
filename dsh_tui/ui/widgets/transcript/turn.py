"""The pane that shows one turn."""

from __future__ import annotations

from dsh_tui.ui.widgets.transcript.layout import Layout, TurnDisplay
from dsh_tui.ui.widgets.transcript.view import Piece, PieceView


def _identity(shown: TurnDisplay) -> object:
    return (
        shown.turn.key,
        shown.editing,
        shown.raw is None,
        shown.detail,
        shown.needle,
        shown.in_tools,
    )


class TurnView(PieceView):
    shown: TurnDisplay | None = None
    _layout: tuple[object, Layout] | None = None

    @property
    def grows(self) -> bool:
        return bool(self.shown and self.shown.running)

    @property
    def message(self) -> str:
        """The id of the prompt or reply under the cursor, if the reader is in this pane."""
        return self._pieces[self._cursor].message if self.has_focus and self._pieces else ""

    @property
    def part(self) -> int | None:
        """Likewise, the place of the part under the cursor."""
        return self._pieces[self._cursor].part if self.has_focus and self._pieces else None

    @property
    def subagent(self) -> str:
        """The subagent at or after the cursor, or else the turn's first."""
        start = self._cursor if self.has_focus else 0
        pieces = self._pieces[start:] + self._pieces[:start]
        return next((piece.subagent for piece in pieces if piece.subagent), "")

    def pieces(self) -> list[Piece]:
        if self.shown is None:
            return super().pieces()
        key = self.shown, set(self.toggled), self.size
        if self._layout is None or self._layout[0] != key:
            self._layout = key, Layout(self.shown, key[1], *self.size)
        return self._layout[1].pieces()

    def say(self, message: str) -> None:
        self.shown = None
        super().say(message)

    def show(self, shown: TurnDisplay) -> None:
        """Show a turn. If it is the one in view, the reader keeps their place."""
        before, self.shown, self.needle = self.shown, shown, shown.needle
        if before and _identity(before) == _identity(shown):
            # A stream grows in place.
            if shown.stream or before != shown:
                self.lay_out()
            return
        self.start()
        if self.needle:
            # The pane may not have its size yet.
            self.call_after_refresh(self.seek, 1, in_view=True)
