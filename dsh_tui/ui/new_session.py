"""The screen on which the first prompt of a session is written."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.binding import BindingType

from dsh_tui.actions.workbench import Workbench
from dsh_tui.ui import edits, keys
from dsh_tui.ui.base import MainScreen
from dsh_tui.ui.editor import Editor
from dsh_tui.ui.submitting import NewSession


class NewSessionScreen(MainScreen):
    AUTO_FOCUS = "Editor"

    def __init__(self, bench: Workbench, cwd: str) -> None:
        super().__init__(bench)
        self.editor = Editor(bench)
        self._cwd = cwd

    @property
    def typing(self) -> bool:
        return True

    @property
    def commands(self) -> bool:
        return self.editor.read_only

    def first_help(self) -> list[BindingType]:
        return keys.EDITOR

    def compose_panes(self) -> ComposeResult:
        yield self.editor

    def on_mount(self) -> None:
        self.editor.open(edits.of_new(self.bench, self._cwd))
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
        self.app.run_worker(NewSession(self, event).see_through())
