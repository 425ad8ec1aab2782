"""The screen that ranks the alternatives at a fork by their figures."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from dsh_tui.actions.annotate import toggle_star
from dsh_tui.actions.compare import chosen_end
from dsh_tui.actions.home import Home
from dsh_tui.i18n import tr
from dsh_tui.model.branches import Branch
from dsh_tui.model.diff.compare import RANKED_BY, Figures
from dsh_tui.sources.conversation import Conversation
from dsh_tui.text import count, told_apart
from dsh_tui.ui import keymap, screens
from dsh_tui.ui.screens.base import MainScreen
from dsh_tui.ui.widgets.lines import clipped, label
from dsh_tui.ui.widgets.row_list import Rows
from dsh_tui.ui.widgets.transcript.turn import Preview
from dsh_tui.ui.workers import in_order
from dsh_tui.views.diff_lines import figure_cells, figure_names, table
from dsh_tui.views.wording import caption, preview


class _Table(Rows):
    lines: list[Text]

    def draw(self, index: int, width: int) -> Text:
        text = self.lines[index].copy()
        text.truncate(width, overflow="ellipsis")
        return text


class RankingScreen(MainScreen):
    BINDINGS = keymap.RANKING
    AUTO_FOCUS = "Rows"

    def __init__(
        self,
        home: Home,
        conversation: Conversation,
        attempts: list[tuple[Branch, Figures]],
        go: Callable[[Branch], None],
    ) -> None:
        super().__init__(home)
        self._conversation, self._attempts, self._go = conversation, attempts, go
        self._rows, self._head, self._preview = _Table(), Static(id="heads"), Preview(home)
        self._by = RANKED_BY.index("failures")
        self._marked: Branch | None = None

    def compose_panes(self) -> ComposeResult:
        with Vertical(id="table"):
            yield self._head
            yield self._rows
            yield self._preview

    def on_mount(self) -> None:
        self._rows.styles.height = len(self._attempts) + 2
        self.action_sort(0)

    @property
    def _branch(self) -> Branch:
        return self._attempts[self._rows.cursor][0]

    def _called(self, branch: Branch) -> str:
        session, turns = branch
        if turns[0].state == "cut":
            return tr("{label} (cut)", label=clipped(session.label, 14))
        star = "★ " if self.home.labels.all().on(session, None).star else ""
        return star + clipped(session.label, 20)

    def _draw(self, cursor: int) -> None:
        names = [f"{name}↑" if n == self._by else name for n, name in enumerate(figure_names())]
        prompts = told_apart([preview(branch.turns[0]) for branch, _ in self._attempts])
        rows = []
        for (branch, sums), prompt in zip(self._attempts, prompts, strict=True):
            mark = "◆ " if branch is self._marked else ""
            rows.append([mark + self._called(branch), *figure_cells(sums), prompt])
        head, *self._rows.lines = table([["", *names, tr("Prompt")], *rows], 0)
        self._head.update(label(head.plain))
        self._rows.retitle(count(len(rows), "alternative"))
        self._rows.reset(len(rows), cursor)
        self.on_rows_moved()

    def on_rows_moved(self) -> None:
        session, turn = self._branch.session, self._branch.turns[-1]
        title = tr("How it ends · {caption}", caption=caption(turn))
        read = partial(self._conversation.transcript, session.id, turn)
        self._preview.preview(title, session.id, turn, read)

    def action_sort(self, by: int) -> None:
        self._by, here = (self._by + by) % len(RANKED_BY), self._branch if by else None
        self._attempts.sort(key=lambda attempt: attempt[1].rank(RANKED_BY[self._by]))
        with self.reporting():
            self._draw(next((n for n, (each, _) in enumerate(self._attempts) if each is here), 0))

    def action_mark(self) -> None:
        self._marked = None if self._marked is self._branch else self._branch
        with self.reporting():
            self._draw(self._rows.cursor)

    def action_star(self) -> None:
        async def show() -> None:
            await in_order(partial(toggle_star, self.home, session, None))
            if self.is_attached:
                self._draw(self._rows.cursor)

        session, turns = self._branch
        if turns[0].state == "cut":
            key = keymap.of("revive")
            self.notice.say(tr("Cut turns are no branch. {key} in the tree revives them.", key=key))
            return
        self.attempt(show())

    def action_compare(self) -> None:
        others = (self._marked, *(branch for branch, _ in self._attempts))
        other = next(each for each in others if each and each is not self._branch)
        sides = (chosen_end(self._conversation, each) for each in (other, self._branch))
        self.app.push_screen(screens.CompareScreen(self.home, *sides))

    def action_open(self) -> None:
        self._go(self._branch)
        self.dismiss()
