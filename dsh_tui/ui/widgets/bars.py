"""The two lines at the foot of a screen: what just happened, and the keys that apply."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Literal

from rich.text import Text
from textual.widgets import Static

from dsh_tui.i18n import spaced, tr
from dsh_tui.ui import keymap
from dsh_tui.ui.widgets.lines import LineWidget, fitted, label, line

Level = Literal["info", "warning", "error"]


class NoticeBar(Static):
    """Says what happened, until the cursor moves or something else happens."""

    remark = ""
    """The last message, unless that was of a failure or of something still going on."""

    def say(self, message: str, level: Level = "info") -> None:
        self.remark = message if level == "info" and not message.endswith("…") else ""
        if message or self.display:
            self.set_classes(level)
            self.update(label(spaced(message)))
            self.display = bool(message)


class KeyBar(LineWidget):
    """One line about here and now, with help always in view."""

    _text = Text()

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._update())

    def on_resize(self) -> None:
        self._update()

    def _update(self) -> None:
        if not self.screen.is_active:
            return
        hints: dict[str, Text] = {}
        active = (each.binding for each in self.screen.active_bindings.values())
        ours = (binding for binding in active if binding.show and keymap.is_ours(binding))
        for binding in sorted(ours, key=keymap.hint_order):
            key, does = keymap.display(binding.key), tr(binding.description)
            hints.setdefault(binding.action, line([(f" {key}", "accent"), (f" {does} ", "")]))
        width, right, left = self.size.width, hints.pop("help", Text()), Text()
        right.rstrip()
        for hint in hints.values():
            if left.cell_len + hint.cell_len + right.cell_len > width:
                break
            left += hint
        left.rstrip()
        if (text := fitted(left, right, width)) != self._text:
            self._text = text
            self.refresh()

    def line_keys(self, height: int) -> Sequence[Hashable]:
        return [self._text.plain]

    def draw_line(self, y: int, width: int) -> tuple[Text, bool]:
        return self._text, False
