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
from dsh_tui.ui.workers import in_thread


class NewSessionScreen(MainScreen):
    AUTO_FOCUS = "Editor"
    editor: Editor

    def __init__(self, home: Home, cwd: str) -> None:
        super().__init__(home)
        self.editor = Editor(home)
        self._cwd = cwd

    @property
    def typing(self) -> bool:
        return True

    def first_help(self) -> list[BindingType]:
        return keymap.EDITOR

    def compose_panes(self) -> ComposeResult:
        yield self.editor

    async def on_mount(self) -> None:
        self.editor.open(await in_thread(lambda: subject.of_new(self.home, self._cwd)))
        self.set_focus(self.editor)

    def close_editor(self) -> None:
        self.editor.shut()
        self.dismiss()

    def on_editor_submitted(self, event: Editor.Submitted) -> None:
        self.attempt(NewSession(self, event).see_through())
