"""Dialogs: confirming, approving, answering, and help."""

from __future__ import annotations

from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from dsh_tui.host.questions import Question, answer_to
from dsh_tui.language import tr
from dsh_tui.ui import keys
from dsh_tui.ui.ink import label

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """A titled box of text that scrolls. Esc closes it with no answer."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(None)", priority=True),
        Binding("j,down", "slide(1)"),
        Binding("k,up", "slide(-1)"),
        Binding("pagedown,space", "slide(8)"),
        Binding("pageup", "slide(-8)"),
    ]

    def __init__(self, title: str, body: Content, hints: dict[str, str]) -> None:
        super().__init__()
        self._title, self._body, self._hints = title, body, hints

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = label(self._title)
            yield from self.compose_above()
            with VerticalScroll():
                yield Static(self._body, id="body")
            yield from self.compose_input()
            hints = (((key, "$accent"), f" {does}   ") for key, does in self._hints.items())
            yield Static(Content.assemble(*(part for hint in hints for part in hint)), id="hints")

    def compose_above(self) -> ComposeResult:
        yield from ()

    def compose_input(self) -> ComposeResult:
        yield from ()

    def action_slide(self, by: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=by, animate=False)


class Confirm(Dialog[str]):
    """Returns the letter of a hint, or "" for n. Enter is too easily left over to agree."""

    commands = True

    def __init__(self, title: str, body: Content, hints: dict[str, str]) -> None:
        super().__init__(title, body, hints)
        for key in (key for key in hints if len(key) == 1):
            answer = "" if key == "n" else key
            self._bindings.bind(f"{key},{key.upper()}", f"dismiss({answer!r})", priority=True)


class Answer(Dialog[dict[str, object]]):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "choose(1)"),
        Binding("up", "choose(-1)"),
    ]

    def __init__(self, title: str, question: Question) -> None:
        options = (
            f"  {number}. {option.label}{option.description and ': '}{option.description}"
            for number, option in enumerate(question.options, 1)
        )
        body = "\n".join(filter(None, [question.question, question.detail, *options]))
        super().__init__(title, label(body), {"enter": tr("Answer"), "esc": tr("Later")})
        self._question = question

    def compose_input(self) -> ComposeResult:
        hint = (
            tr("A number (↑ ↓), or your own words") if self._question.options else tr("Your answer")
        )
        yield Input(
            placeholder=tr("A number (↑ ↓)") if self._question.closed else hint, compact=True
        )

    def action_choose(self, by: int) -> None:
        field = self.query_one(Input)
        numbers = [str(number + 1) for number in range(len(self._question.options))]
        if field.value in numbers:
            field.value = numbers[(numbers.index(field.value) + by) % len(numbers)]
        elif numbers and not field.value:
            field.value = numbers[0]

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip() and (answer := answer_to(self._question, event.value)):
            self.dismiss(answer)


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,f1,q", "dismiss(None)")]

    def __init__(self, first: list[BindingType]) -> None:
        lines: list[Content] = []
        for name, section in sorted(
            keys.SECTIONS.items(), key=lambda pair: pair[1][0] not in first
        ):
            lines += [Content(), Content.styled(tr(name), "bold")]
            for each in keys.declared(section):
                pressed = " ".join(map(keys.display, keys.keys_of(each)))
                lines.append(Content.assemble((f"  {pressed:<14} ", "$accent"), tr(each.tooltip)))
        marks = (
            tr("● a turn   ○ a cut turn   ◌ a session with no turn of its own   ✗ damage"),
            tr("★ a star   ◆ the turn that is marked to compare with"),
            tr("The current session is bold, has an @ at its end, and names the tree."),
        )
        lines += [Content(), Content.styled(tr("Marks"), "bold"), *(label(f"  {m}") for m in marks)]
        super().__init__(
            tr("Keys"), Content("\n").join(lines[1:]), {"j k": tr("Scroll"), "esc": tr("Close")}
        )
