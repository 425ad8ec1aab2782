"""The screen on which the first prompt of a session is written."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.binding import BindingType

from dsh_tui.actions.home import Home
from dsh_tui.ui import keymap
from dsh_tui.ui.runs.submitting import NewSession
from dsh_tui.ui.screens.base import MainScreen
from dsh_tui.ui.widgets.editor import subject
from dsh_tui.ui.widgets.editor.editor import Editor


class NewSessionScreen(MainScreen):
    AUTO_FOCUS = "Editor"

    def __init__(self, home: Home, cwd: str) -> None:
        super().__init__(home)
        self.editor = Editor(home)
        self._cwd = cwd

    @property
    def typing(self) -> bool:
        return True

    @property
    def commands(self) -> bool:
        return self.editor.read_only

    def first_help(self) -> list[BindingType]:
        return keymap.EDITOR

    def compose_panes(self) -> ComposeResult:
        yield self.editor

    def on_mount(self) -> None:
        self.editor.open(subject.of_new(self.home, self._cwd))
        self.set_focus(self.editor)

    def save_draft(self) -> None:
        self.editor.save_now()

    def runs_changed(self) -> None:
        self.editor.describe()

    def close_editor(self) -> None:
        self.editor.shut()
        self.dismiss()

    def on_editor_left(self) -> None:
        self.close_editor()

    def on_editor_submitted(self, event: Editor.Submitted) -> None:
        self.attempt(NewSession(self, event).see_through())
