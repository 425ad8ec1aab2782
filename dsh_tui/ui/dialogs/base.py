"""Dialogs: confirming, approving, answering, and help."""

from __future__ import annotations

import asyncio
import time
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from dsh_tui.i18n import tr
from dsh_tui.readiness import GLANCE_SECONDS, PAUSE_SECONDS, Gate
from dsh_tui.ui import keymap
from dsh_tui.ui.textual_patches.private import bind_key
from dsh_tui.ui.widgets.lines import label

T = TypeVar("T")

_WIDTH = 76
"""That of a dialog in app.tcss, with its border and padding."""


class Dialog(ModalScreen[T | None]):
    """A titled box of text that scrolls. Esc closes it with no answer."""

    BINDINGS = [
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
            yield from self.compose_body()
            yield from self.compose_input()
            hints = self._hints.items()
            each = [Content.assemble((key, "$accent"), f" {does}   ") for key, does in hints]
            yield Static(self.join_hints(each), id="hints")

    def join_hints(self, hints: list[Content]) -> Content:
        return Content().join(hints)

    def compose_body(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(self._body, id="body")

    def compose_input(self) -> ComposeResult:
        yield from ()

    def action_slide(self, by: int) -> None:
        for body in self.query(VerticalScroll):
            body.scroll_relative(y=by, animate=False)


class Guarded(Dialog[T]):
    """A dialog whose answer can do harm. It takes only a key pressed after it could be read.

    Until then its hints are faint. It waits longer if it was not `invited` by a key.
    """

    def __init__(self, title: str, body: Content, hints: dict[str, str], invited: bool) -> None:
        super().__init__(title, body, hints)
        self._gate = Gate(GLANCE_SECONDS if invited else PAUSE_SECONDS)
        self._note = Static(id="note")
        self._refusal = ""
        self.drawn = asyncio.Event()
        """Set after the first frame. Code is coloured only then."""

    @property
    def ready(self) -> bool:
        return time.monotonic() >= self._gate.opens

    def compose_input(self) -> ComposeResult:
        yield self._note

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self._shown)

    def on_screen_suspend(self) -> None:
        self._gate.hide()

    def _shown(self) -> None:
        self.drawn.set()
        if self.is_active:
            self._gate.show(time.monotonic())

    def _show_readiness(self) -> None:
        self.query("#hints").set_class(self.ready, "-ready")

    def on_mount(self) -> None:
        self.set_interval(0.05, self._show_readiness)

    def say(self, note: str) -> None:
        self._note.update(label(note))

    def refuse(self, when: float, note: str) -> None:
        self._gate.refuse(when)
        self._refusal = note
        self.say(note)

    def answers_with(self, key: str) -> bool:
        """Whether a key could be part of an answer. The others work at once."""
        raise NotImplementedError

    def takes(self, event: events.Key | events.Paste, repeats: bool) -> bool:
        """See input before anything else does, and return whether that is the end of it."""
        if not self.answers_with(event.key if isinstance(event, events.Key) else ""):
            return False
        if self._gate.admits(event.time, repeats):
            self._refusal = ""
            self.say("")
            return False
        self.say(self._refusal or tr("That key came too soon. Wait a moment, then press it again."))
        return True


class Confirm(Guarded[str]):
    """Returns the letter of a hint, or "" for n. Enter is too easily left over to agree."""

    commands = True

    def __init__(
        self, title: str, body: Content, hints: dict[str, str], invited: bool = True
    ) -> None:
        super().__init__(title, body, hints, invited)
        for key in (key for key in hints if len(key) == 1):
            answer = "" if key == "n" else key
            bind_key(self, f"{key},{key.upper()}", f"dismiss({answer!r})")

    def join_hints(self, hints: list[Content]) -> Content:
        """A line ends between two answers, never within one."""
        width, lines = min(self.app.size.width, _WIDTH) - 4, [Content()]
        for hint in hints:
            if lines[-1] and (lines[-1] + hint).rstrip().cell_length > width:
                lines.append(Content())
            lines[-1] += hint
        return Content("\n").join(line.rstrip() for line in lines)

    def answers_with(self, key: str) -> bool:
        return len(key) == 1 and key.lower() in map(str.lower, self._hints)


class Help(Dialog[None]):
    BINDINGS = [Binding("question_mark,f1,q", "dismiss(None)")]

    def __init__(self, first: list[BindingType]) -> None:
        lines: list[Content] = []
        sections = sorted(keymap.SECTIONS.items(), key=lambda pair: pair[1][0] not in first)
        for name, section in sections:
            lines += [Content(), Content.styled(tr(name), "bold")]
            for each in keymap.declared(section):
                pressed = " ".join(map(keymap.display, keymap.keys_of(each)))
                lines.append(Content.assemble((f"  {pressed:<14} ", "$accent"), tr(each.tooltip)))
        marks = (
            tr("● a turn   ○ a cut turn   ◌ a session with no turn of its own   ✗ damage"),
            tr("★ a star   ◆ the turn that is marked to compare with"),
            tr("The current session is bold, has an @ at its end, and names the tree."),
        )
        lines += [Content(), Content.styled(tr("Marks"), "bold"), *(label(f"  {m}") for m in marks)]
        hints = {"j k": tr("Scroll"), "esc": tr("Close")}
        super().__init__(tr("Keys"), Content("\n").join(lines[1:]), hints)
