"""What the main screens have in common."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from typing import TYPE_CHECKING, Any, TypeVar, cast

from textual import events
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import Static

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.progress import Meter
from dsh_tui.ui import keymap
from dsh_tui.ui.runs.waiting import Waits
from dsh_tui.ui.textual_patches.frames import EarlyPaintScreen
from dsh_tui.ui.widgets.bars import KeyBar, NoticeBar
from dsh_tui.ui.widgets.lines import label
from dsh_tui.ui.workers import in_thread

if TYPE_CHECKING:
    from dsh_tui.ui.app import TurnsApp
    from dsh_tui.ui.widgets.editor.editor import Editor

T = TypeVar("T")

_WIDE = 100


class MainScreen(EarlyPaintScreen):
    """Panes side by side, or one above the other when narrow, over a notice and the keys."""

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (_WIDE, "-wide")]

    def __init__(self, home: Home) -> None:
        # Textual would set the class only after a first layout.
        super().__init__(classes="-wide" if self.app.size.width >= _WIDE else "-narrow")
        self.home = home
        self.notice = NoticeBar()
        self._reads = Waits(tr("Cancelled."))
        self._waits = Waits(tr("Cancelled. Nothing was sent to DSH."))
        self.editor: Editor | None = None
        self.turns_app = cast("TurnsApp", self.app)

    @property
    def typing(self) -> bool:
        """Whether letters are text just now, and no dialog may take them."""
        return False

    @property
    def commands(self) -> bool:
        """Whether a letter pressed now would go anywhere but into text."""
        editor = self.editor
        return not self.typing or bool(editor and editor.subject and editor.read_only)

    def first_help(self) -> list[BindingType]:
        """Return the keys whose sections the help begins with."""
        return self.BINDINGS

    def compose(self) -> ComposeResult:
        if self.app.sub_title:
            yield Static(label(self.app.sub_title), id="banner")
        with Container(id="panes"):
            yield from self.compose_panes()
        yield from self.compose_foot()
        yield self.notice
        yield KeyBar()

    def compose_panes(self) -> ComposeResult:
        raise NotImplementedError

    def compose_foot(self) -> ComposeResult:
        yield from ()

    def report(self, error: UserError) -> None:
        """Show an expected failure on the screen that is in view by now."""
        mild = error.code in ("not-found", "cancelled", "stopped")
        topmost(self.turns_app).notice.say(error.message, "warning" if mild else "error")

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.report(error)

    def attempt(self, work: Awaitable[object], *, asks: bool = False) -> None:
        """Do something in the background that outlives this screen, and report its failure.

        If it `asks` in dialogs, keys that are typed ahead wait for them.
        """
        app = self.turns_app

        async def run() -> None:
            try:
                with self.reporting():
                    await work
            finally:
                if asks:
                    app.dialogs -= 1

        if asks:
            app.dialogs += 1
        app.run_worker(run())

    def supersede(self, job: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Do something in the background until this screen goes, or the same `job` begins anew."""

        async def run() -> None:
            with self.reporting():
                await work()

        self.run_worker(cast("Any", run), group=job, exclusive=True)

    async def work(self, work: Callable[[], T]) -> T:
        """Wait for work that only reads. If it is slow the notice says so, and Esc cancels it."""
        told = False

        def tell(meter: Meter) -> None:
            nonlocal told
            told = True
            self.notice.say(cancellable(str(meter)))

        try:
            return await self._reads.see(in_thread(work, tell))
        finally:
            if told and self.is_attached:
                self.notice.say("")

    async def wait_for_dsh(
        self, action: Coroutine[Any, Any, T], leave: Callable[[], object] = lambda: None
    ) -> T:
        """Wait for an action. Esc cancels it, or if DSH has it already, calls `leave`.

        Afterwards the notice's `remark` is what the action announced, if it did.
        """

        def too_late() -> None:
            leave()
            message = tr("Too late to cancel: it has been sent, and DSH will carry it out.")
            topmost(self.turns_app).notice.say(message, "warning")

        self.notice.remark = ""
        return await self._waits.see(action, too_late)

    def cancel_work(self) -> bool:
        return any([self._waits.give_up(), self._reads.give_up()])

    def on_key(self, event: events.Key) -> None:
        if self.commands and (self._waits or self._reads):
            self.leave_on(event)

    def leave_on(self, event: events.Key) -> None:
        """Quit on a key that would otherwise be text, or copy some."""
        if event.key == "ctrl+c" or keymap.display(event.key) == keymap.of("quit"):
            event.stop()
            self.app.exit()

    def on_unmount(self) -> None:
        self._reads.give_up()

    def close_editor(self) -> None:
        """Put the editor away, if this screen has one."""

    def on_editor_left(self) -> None:
        self.close_editor()

    def runs_changed(self) -> None:
        """Called, at most once a frame, when a host has said something."""
        if self.editor:
            self.editor.describe()


def cancellable(doing: str) -> str:
    return tr("{progress} · esc cancels", progress=doing)


def topmost(app: App[Any]) -> MainScreen:
    """Return the main screen that is in view, perhaps beneath a dialog."""
    return next(screen for screen in reversed(app.screen_stack) if isinstance(screen, MainScreen))
