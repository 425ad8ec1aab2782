"""The screen that shows the messages of a request, and what their size is made of."""

from __future__ import annotations

from rich.text import Text
from textual.app import ComposeResult

from dsh_tui.actions.context import next_context, sent_context
from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.session import Session, Turn
from dsh_tui.sources.conversation import Conversation
from dsh_tui.text import count, dotted, one_line, padded, percent
from dsh_tui.ui import keymap
from dsh_tui.ui.screens.base import MainScreen
from dsh_tui.ui.widgets.lines import fitted, line
from dsh_tui.ui.widgets.row_list import Rows
from dsh_tui.ui.widgets.transcript.view import Piece, PieceView, text_pieces
from dsh_tui.ui.workers import in_thread
from dsh_tui.views.context import Context, Sent

_ROLES = {"prompt": "user", "reply": "assistant", "rewrite": "warning", "summary": "warning"}
_BAR = 5
_CUT = N_("Turns were cut here. The model is sent nothing of them.")


class _Messages(Rows):
    parts: list[Sent]
    total = largest = 0

    def draw(self, index: int, width: int) -> Text:
        part = self.parts[index]
        if part.kind == "cut":
            cut = line([(padded(tr("cut"), 9), "warning"), (tr(_CUT), "muted")])
            return fitted(cut, Text(), width)
        kind = padded(tr(part.kind), 9), _ROLES.get(part.kind, "muted")
        origin = part.origin and f"{one_line(part.origin, 24)}  ", "accent"
        left = line([kind, origin, (one_line(part.text or part.more), "")])
        bar = "█" * round(_BAR * part.size / max(self.largest, 1))
        share = f"{percent(part.size, self.total):>4}"
        return fitted(left, line([(f"{bar:>{_BAR}}", "faint"), (share, "muted")]), width)


class _Text(PieceView):
    part: Sent | None = None

    def pieces(self) -> list[Piece]:
        if (part := self.part) is None or part.kind == "cut":
            return [Piece("prose", tr(_CUT) if part else "", style="muted")]
        more = list(text_pieces(Piece("prose", style="muted"), part.more)) if part.more else []
        text = list(text_pieces(Piece("prose"), part.text)) if part.text or not more else []
        return [*text, *(each._replace(spaced=bool(text) and not n) for n, each in enumerate(more))]


class ContextScreen(MainScreen):
    BINDINGS = keymap.CONTEXT
    AUTO_FOCUS = "Rows"

    def __init__(
        self, home: Home, conversation: Conversation, session: Session, turn: Turn | None
    ) -> None:
        """With no turn, it shows what will be sent next."""
        super().__init__(home)
        self._conversation, self._session = conversation, session
        self._moments = [*(each for each in session.turns if each.key), None]
        self._at = self._moments.index(turn)
        self._rows, self._text = _Messages(), _Text()
        self._rows.parts = []

    def compose_panes(self) -> ComposeResult:
        yield self._rows
        yield self._text

    def on_mount(self) -> None:
        self._rows.empty = Text(tr("Reading the log…"), "muted")
        self.action_moment(0)

    def on_unmount(self) -> None:
        # The screen itself waits for the collector, and these are all of a log's text.
        self._rows.parts, self._rows.length = [], 0

    def action_moment(self, by: int) -> None:
        self._at = max(0, min(self._at + by, len(self._moments) - 1))
        self.supersede("load", self._load)

    async def _load(self) -> None:
        turn, rows = self._moments[self._at], self._rows
        known = self.home, self._conversation, self._session
        title = tr("To be sent next")
        if turn:
            title = tr("Sent in turn {number}, at its last step", number=turn.number)
        rows.retitle(f"{title}…")

        def read() -> tuple[Context, str, list[int]]:
            found = sent_context(*known, turn) if turn else next_context(*known)
            return found, found.summary(), [part.size for part in found.whole]

        try:
            found, summary, sizes = await in_thread(
                read, lambda meter: rows.retitle(f"{title}… {meter.share:.0%}")
            )
        except UserError as error:
            found, summary, sizes = Context([], None), "", []
            rows.empty = Text(error.message, "muted")
        self.notice.say(summary)
        rows.parts, rows.total, rows.largest = found.whole, sum(sizes), max(sizes, default=0)
        rows.retitle(f"{title} · {count(len(found.messages), 'message')}")
        rows.reset(len(rows.parts), max(0, len(rows.parts) - 1))
        self.on_rows_moved()

    def on_rows_moved(self) -> None:
        part = self._text.part = self._rows.parts[self._rows.cursor] if self._rows.parts else None
        title = ""
        if part:
            size = count(part.size, "character")
            title = dotted(tr(part.kind), tr("turn {turn}", turn=part.turn), size)
        self._text.retitle(title)
        self._text.start()

    def action_pane(self) -> None:
        self.set_focus(self._text if self.focused is self._rows else self._rows)
