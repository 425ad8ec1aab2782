"""The dialog for one of the model's questions, or for a plan that it wants approved."""

from __future__ import annotations

import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size
from textual.widgets import Static

from dsh_tui.host.questions import Question
from dsh_tui.i18n import tr
from dsh_tui.readiness import PAUSE_SECONDS
from dsh_tui.text import normalize_input, one_line
from dsh_tui.ui.dialogs.base import Guarded
from dsh_tui.ui.textual_patches.text_area import LongTextArea
from dsh_tui.ui.widgets.lines import LineWidget, label, line
from dsh_tui.ui.widgets.transcript.view import Piece, PieceView, text_pieces
from dsh_tui.views.wrapping import wrap

_NUMBERED = 9
_PINNED_CELLS = 140
"""A longer question scrolls with its detail, so that the choices stay in view."""


@dataclass
class Reply:
    """An answer in the making. It is kept while the question is put off."""

    cursor: int | None = None
    """At first nothing is chosen, so that a stray Enter answers nothing."""
    ticked: set[int] = field(default_factory=set)
    words: str = ""


class _Detail(PieceView, can_focus=False):
    def __init__(self, question: str, detail: str) -> None:
        super().__init__()
        self._all = [
            *text_pieces(Piece("prose", style="user"), question),
            *text_pieces(Piece("markdown"), detail),
        ]
        self._all[:1] = [first._replace(spaced=False) for first in self._all[:1]]

    def pieces(self) -> list[Piece]:
        return self._all


class _Choices(LineWidget):
    """Each choice in full. If they do not fit, only that under the cursor is, and they scroll."""

    def __init__(self, question: Question, reply: Reply, share: float) -> None:
        super().__init__()
        self._question, self._reply, self._share = question, reply, share
        self._all = question.choices
        self._rows: list[tuple[int, Text]] = []

    def _drawn(self, index: int, width: int, whole: bool) -> list[tuple[int, Text]]:
        question, reply = self._question, self._reply
        choice = self._all[index]
        mark = "> " if index == reply.cursor else "  "
        mark += f"{index + 1}. " if index < _NUMBERED else "   "
        if question.multi_select and index < len(question.options):
            mark += "[x] " if index in reply.ticked else "[ ] "
        name, about = (" ".join(each.split()) for each in (choice.label, choice.description))
        text = line([(name, ""), (about and f"  {about}", "muted")])
        if not whole:
            text.truncate(width - len(mark), overflow="ellipsis")
        return [
            (index, Text.assemble((" " * len(mark) if n else mark, "accent"), row))
            for n, row in enumerate(wrap(text, max(4, width - len(mark))))
        ]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        room = max(3, int(viewport.height * self._share))
        cursor, every = self._reply.cursor, range(len(self._all))
        rows = [row for index in every for row in self._drawn(index, width, whole=True)]
        height = min(room, len(rows))
        if len(rows) > room:
            rows = [row for index in every for row in self._drawn(index, width, index == cursor)]
        if len(rows) > room:
            here = [y for y, (index, _) in enumerate(rows) if index == cursor] or [0]
            top = max(0, min(here[0], here[-1] - room + 2))
            arrows = ("↑" if top else "") + ("↓" if top + room - 1 < len(rows) else "")
            more = Text("     " + tr("more {arrows}", arrows=arrows), "muted")
            rows = [*rows[top : top + room - 1], (-1, more)]
        self._rows = rows
        return height

    def line_keys(self, height: int) -> Sequence[Hashable]:
        return [(index, text.plain, index == self._reply.cursor) for index, text in self._rows]

    def draw_line(self, y: int, width: int) -> tuple[Text, bool]:
        index, text = self._rows[y]
        return text, index == self._reply.cursor


class _Words(LongTextArea):
    """Enter is acted on here, in its turn after the text that was typed before it."""

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and isinstance(self.screen, Answer):
            event.stop().prevent_default()
            self.screen.submit()


class Answer(Guarded[dict[str, object]]):
    AUTO_FOCUS = ""
    BINDINGS = [
        Binding("pagedown", "page(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
    ]

    def __init__(self, title: str, question: Question, reply: Reply) -> None:
        pinned = cell_len(question.wording) <= _PINNED_CELLS and "\n" not in question.wording
        scrolls = bool(question.detail.strip()) or not pinned
        hints = {}
        if question.options:
            numbers = f"1-{min(len(question.choices), _NUMBERED)}"
            hints[f"{numbers} ↑↓"] = tr("Choose")
            hints |= {"space": tr("Tick")} if question.multi_select else {}
        hints["enter"] = tr("Answer")
        hints |= {"pgup/pgdn": tr("Scroll")} if scrolls else {}
        super().__init__(title, Content(), hints | {"esc": tr("Later")}, invited=False)
        self.set_class(scrolls, "-tall")
        self._question, self._reply = question, reply
        self._pinned = question.wording if pinned else ""
        self._detail = _Detail("" if pinned else question.wording, question.detail)
        self._detail.display = scrolls
        self._choices = _Choices(question, reply, 0.35 if scrolls else 0.55)
        self._words = _Words(reply.words, compact=True, highlight_cursor_line=False)
        self._words.can_focus = not question.closed
        self._own = len(question.options)
        """The choice to answer in words, which follows the options."""
        self._last: events.Key | None = None

    def compose_body(self) -> ComposeResult:
        yield self._detail
        if self._pinned:
            yield Static(label(one_line(self._pinned)), id="question")
        yield self._choices
        yield self._words

    def on_mount(self) -> None:
        self._words.move_cursor(self._words.document.end)
        self._go(self._reply.cursor if self._question.options else self._own)

    def on_text_area_changed(self) -> None:
        self._reply.words = self._words.text

    def on_descendant_focus(self) -> None:
        if self.focused is self._words:
            self._go(self._own)

    def on_resize(self) -> None:
        self._choices.refresh(layout=True)

    def _go(self, cursor: int | None) -> None:
        self._reply.cursor, self._last = cursor, None
        self.set_focus(self._words if cursor == self._own else None)
        self._choices.refresh(layout=True)

    @property
    def _typing_answers(self) -> bool:
        """Whether a letter begins an answer in words. At a plan, "ok" would reject it."""
        return not (self._question.is_plan or self._question.closed)

    def answers_with(self, key: str) -> bool:
        return key not in ("escape", "pageup", "pagedown", "up", "down")

    def takes(self, event: events.Key | events.Paste, repeats: bool) -> bool:
        writing = self._reply.cursor == self._own
        key = event.key if isinstance(event, events.Key) else ""
        if not (writing or self._typing_answers) and self._scroll(key):
            return True
        if super().takes(event, repeats):
            return True
        if key in ("up", "down"):
            by, cursor = (1 if key == "down" else -1), self._reply.cursor
            start = min(by, 0) if cursor is None else cursor + by
            self._go(start % len(self._question.choices))
            return True
        return not writing and self._while_choosing(event)

    def _while_choosing(self, event: events.Key | events.Paste) -> bool:
        last, self._last = self._last, None
        if isinstance(event, events.Key):
            if event.is_printable and last and event.time - last.time < PAUSE_SECONDS:
                # The number was no choice, but the start of an answer such as "2 of each".
                self._words.insert(last.character or "")
            elif self._choose(unicodedata.normalize("NFKC", event.key)):
                single = self._typing_answers and not self._question.multi_select
                self._last = event if single and event.key.isdigit() else None
                return True
            elif not event.is_printable:
                return False
        if self._typing_answers:
            self._go(self._own)
            return False
        self._go(None)
        self.refuse(event.time, self._how_to_choose())
        return True

    def _how_to_choose(self) -> str:
        if self._question.is_plan:
            return tr("Choose by number. To write feedback, first choose {n}.", n=self._own + 1)
        return tr("Choose by number, or with ↑ and ↓.")

    def _scroll(self, key: str) -> bool:
        if key in ("j", "k"):
            self._detail.slide(1 if key == "j" else -1)
        elif key == "space" and not self._question.multi_select:
            self.action_page(1)
        elif key in ("home", "end"):
            self._detail.action_edge(1 if key == "end" else -1)
        else:
            return False
        return True

    def _choose(self, key: str) -> bool:
        """Act on a key that picks, ticks or answers, and return whether it is one."""
        numbers = [str(index + 1) for index in range(len(self._question.choices))][:_NUMBERED]
        if key == "enter":
            self.submit()
        elif key in numbers or key == "space":
            cursor = self._reply.cursor if key == "space" else numbers.index(key)
            if self._question.multi_select and cursor is not None and cursor != self._own:
                self._reply.ticked ^= {cursor}
            self._go(cursor)
        else:
            return False
        return True

    def action_page(self, by: int) -> None:
        self._detail.action_page(by)

    def submit(self) -> None:
        question, cursor = self._question, self._reply.cursor
        self._reply.words = self._words.text
        # Where only one answer counts, words that were left for an option are not it.
        in_words = question.multi_select or cursor == self._own
        words = normalize_input(self._words.text) if in_words else ""
        here = [] if cursor is None or in_words else [cursor]
        if not self.is_active:
            return
        if (chosen := sorted(self._reply.ticked) or here) or words:
            self.dismiss(question.answer(chosen, words))
        elif cursor == self._own:
            self.say(tr("Type your answer first."))
        elif question.multi_select:
            self.say(tr("Tick at least one, by its number or with space."))
        else:
            self.say(self._how_to_choose())
