"""A dialog for one line of text that only DSH can accept."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from typing import Any

from textual import events
from textual.binding import Binding
from textual.widgets import Input, Static

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.ui.dialogs.picker import Line
from dsh_tui.ui.screens.base import MainScreen, cancellable
from dsh_tui.ui.widgets.lines import label


class SlowLine(Line):
    """While DSH is waited for, Esc gives the text back, and the keys that quit work."""

    BINDINGS = [Binding("escape", "give_up", priority=True)]

    def __init__(
        self,
        home: MainScreen,
        title: str,
        about: str,
        take: Callable[[str], Coroutine[Any, Any, object]],
        value: str = "",
    ) -> None:
        async def wait(text: str) -> None:
            field = self.query_one(Input)
            field.select_on_focus = False
            self.query_one("#body", Static).update(label(cancellable(tr("Waiting for DSH…"))))
            self.set_focus(None)
            self._waiting = True
            try:
                await home.wait_for_dsh(take(text), self.dismiss)
            except UserError as error:
                if self.is_active:
                    raise
                home.report(error)
            finally:
                self._waiting = False
                if self.is_active:
                    self.set_focus(field)

        super().__init__(title, about, wait, value)
        self._owner, self._waiting = home, False

    def action_give_up(self) -> None:
        if not (self._waiting and self._owner.cancel_work()):
            self.dismiss()

    def on_key(self, event: events.Key) -> None:
        if self._waiting:
            self._owner.leave_on(event)
