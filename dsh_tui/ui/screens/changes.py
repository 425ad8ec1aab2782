"""The screen that shows the files which differ between two points, beside their diffs."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Static

from dsh_tui.actions.compare import Chosen
from dsh_tui.actions.files.changes import Changes, Touch, history_of
from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.branches import Branch, branch_to
from dsh_tui.model.files.diffs import FileChange
from dsh_tui.model.files.parts import Point
from dsh_tui.model.session import Turn
from dsh_tui.text import dotted, escape_controls, one_line
from dsh_tui.ui import keymap, screens
from dsh_tui.ui.screens.base import MainScreen
from dsh_tui.ui.widgets.diff_pane import FilePane, diff_pieces
from dsh_tui.ui.widgets.lines import LineWidget, clipped, fitted, label, line
from dsh_tui.ui.widgets.row_list import Rows
from dsh_tui.ui.widgets.transcript.view import Piece, row
from dsh_tui.ui.workers import in_thread
from dsh_tui.views import changes as wording
from dsh_tui.views.file_diff import FileDiff
from dsh_tui.views.files import lines_changed
from dsh_tui.views.plan_wording import turns_named
from dsh_tui.views.wording import preview

_PATIENCE_SECONDS = 0.15
_COLOUR_SECONDS = 0.04
_TURNS_LISTED = 3


T = TypeVar("T")


async def _patiently(
    work: Callable[[], T], meanwhile: Callable[[], None], seconds: float = _PATIENCE_SECONDS
) -> T:
    """Wait for work in a thread, and show something else if it is not done at once."""
    timer = asyncio.get_running_loop().call_later(seconds, meanwhile)
    try:
        return await in_thread(work)
    finally:
        timer.cancel()


class _Scope(NamedTuple):
    name: str
    about: str
    start: Point
    against: Chosen | None = None


class _Found(NamedTuple):
    scope: _Scope
    changes: Changes
    files: list[FileChange]
    gaps: list[str]


class _Scopes(LineWidget):
    """One line that names the scopes, and says what the chosen one covers."""

    _text = Text()

    def show(self, scopes: list[_Scope], chosen: _Scope) -> None:
        tabs = [(f" {s.name} ", "heading" if s is chosen else "muted") for s in scopes]
        self._text = line([*tabs, (" │ ", "faint"), (chosen.about, "")])
        self._text.highlight_words([f" {chosen.name} "], "reverse")
        self.refresh()

    def line_keys(self, height: int) -> list[tuple[object, ...]]:
        return [(self._text.plain, *self._text.spans)]

    def draw_line(self, y: int, width: int) -> tuple[Text, bool]:
        return fitted(self._text.copy(), Text(), width), False


class _Files(Rows):
    files: list[FileChange] = []

    def draw(self, index: int, width: int) -> Text:
        figures = wording.figures(file := self.files[index])
        return fitted(wording.file_row(file, width - figures.cell_len - 1), figures, width)


class ChangesScreen(MainScreen):
    BINDINGS = keymap.CHANGES
    AUTO_FOCUS = "Rows"

    def __init__(
        self, home: Home, here: Chosen, against: Chosen | None, forks: set[int] | None = None
    ) -> None:
        """`forks` are the indexes of the session's turns that have alternatives.

        Without them it shows the two sides of a comparison, and has no other scope.
        """
        super().__init__(home)
        self._here, self._against, self._forks = here, against, forks
        self._chosen = -1 if against else 0
        self._found: _Found | None = None
        self._path = ""
        """The file that the reader last chose, which stays chosen where it is listed."""
        self._bar, self._gaps = _Scopes(), Static(id="gaps")
        self._files, self._diff = _Files(), FilePane()
        self._filled = asyncio.Event()
        session, turns = here.branch
        whole = branch_to(session).turns
        self._turns = whole if whole[: len(turns)] == turns else turns
        """Those that the reader can step through."""

    def compose_panes(self) -> ComposeResult:
        yield self._bar
        yield self._files
        yield self._diff

    def compose_foot(self) -> ComposeResult:
        yield self._gaps

    async def on_mount(self) -> None:
        self._load()
        # Most changes are read at once, and are better shown whole than in steps.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._filled.wait(), _PATIENCE_SECONDS)

    def on_unmount(self) -> None:
        self._found, self._files.files = None, []
        self._diff.show([])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._forks is not None or action not in ("scope", "moment")

    # The scopes

    def _scopes(self) -> list[_Scope]:
        (session, turns), scopes = self._here.branch, []
        if self._forks is not None:
            name = tr("Turn {number}", number=turns[-1].number)
            scopes.append(_Scope(name, preview(turns[-1]), Point.ahead_of(session, turns[-1])))
            fork = max((n for n, t in enumerate(turns) if t.index in self._forks), default=None)
            name = tr("Whole branch") if fork is None else tr("Since the fork")
            about = turns_named([turn.number for turn in turns[fork:]])
            scopes.append(_Scope(name, about, Point.ahead_of(session, turns[fork or 0])))
        if other := self._against:
            name = tr("Compare") if self._forks is None else tr("Against the mark")
            about = f"- {_called(other)}  + {_called(self._here)}"
            scopes.append(_Scope(name, about, other.point, other))
        return scopes

    def action_scope(self) -> None:
        if files := self._files.files:
            self._path = files[self._files.cursor].path
        self._chosen = (self._chosen + 1) % len(self._scopes())
        self._load()

    def action_moment(self, by: int) -> None:
        session, turns = self._here.branch
        if 0 < len(turns) + by <= len(self._turns):
            branch = Branch(session, self._turns[: len(turns) + by])
            self._here = Chosen(self._here.conversation, branch, by_turn=True)
            self._load()

    # The files

    def _load(self) -> None:
        scopes = self._scopes()
        self._bar.show(scopes, scopes[self._chosen])
        self.workers.cancel_group(self, "file")
        self._found = None
        self.supersede("files", partial(self._list, scopes[self._chosen]))

    def _read(self, scope: _Scope, here: Chosen) -> _Found:
        sides = [here, scope.against] if scope.against else [here]
        history = history_of(self.home, *((s.conversation, s.branch.session) for s in sides))
        changes = Changes(history, scope.start, here.point)
        return _Found(scope, changes, changes.listed, changes.gaps)

    async def _list(self, scope: _Scope) -> None:
        rows = self._files
        read, wait = partial(self._read, scope, self._here), partial(self._take, [], tr("Reading…"))
        try:
            self._found = found = await _patiently(read, wait)
        except UserError as error:
            self._take([], error.message, "error")
            return
        self._take(found.files, wording.nothing(bool(found.gaps), scope.against is not None))
        self._gaps.update(label("\n".join(found.gaps)))
        self._gaps.display = bool(found.gaps)
        if not all(file.counted for file in found.files):
            await in_thread(lambda: found.changes.files, lambda _: rows.redraw())
            rows.retitle(wording.total(found.files))
            rows.redraw()

    def _take(self, files: list[FileChange], otherwise: str, role: str = "muted") -> None:
        rows, paths = self._files, [file.path for file in files]
        rows.files, self._gaps.display = files, False
        rows.retitle(wording.total(files) if files else tr("Files"))
        rows.styles.height = max(len(files), 1) + 2
        rows.reset(len(files), paths.index(self._path) if self._path in paths else 0)
        self.notice.say("")
        if files:
            self.supersede("file", self._show_file)
        else:
            self._say("", otherwise, role)

    def on_rows_moved(self) -> None:
        if self._found and self._found.files:
            self._path = self._found.files[self._files.cursor].path
            self.supersede("file", self._show_file)

    # One file

    def _show(self, title: str, pieces: list[Piece]) -> None:
        self._diff.retitle(title)
        self._diff.show(pieces)
        self._filled.set()

    def _say(self, title: str, message: str, role: str = "muted") -> None:
        self._show(title, [Piece("prose", escape_controls(message), style=role)])

    async def _show_file(self) -> None:
        if not (found := self._found):
            return
        file = found.files[self._files.cursor]
        title = wording.shown(file.path)

        def read() -> tuple[FileDiff, list[Piece]]:
            diff = FileDiff(file.path, next(found.changes.diffs([file]))[1])
            return diff, list(diff_pieces(diff))

        try:
            diff, pieces = await _patiently(read, partial(self._say, title, tr("Comparing…")))
        except UserError as error:
            self._say(title, error.message, "error")
            return
        show = partial(self._show, title, [*self._turn_rows(found, file), *pieces])
        if not self.drawn.is_set():
            # Colouring competes with drawing, so the first frame goes first.
            show()
            await self.drawn.wait()
        # A short file would flicker, if it were shown plain first.
        await _patiently(diff.colour, show, _COLOUR_SECONDS)
        show()

    def _turn_rows(self, found: _Found, file: FileChange) -> list[Piece]:
        """Name the last turns that changed a file, unless the scope is one turn."""
        if self._forks is not None and self._chosen == 0:
            return []
        turns = found.changes.turns_of(file.path)
        rows = [row((_named(found, each), "muted")) for each in turns[-_TURNS_LISTED:]]
        if more := len(turns) - len(rows):
            also = tr("{n:,} more; {key} lists them", n=more, key=keymap.of("turns"))
            rows.insert(0, row((f"… {also}", "muted")))
        return [*rows, row()]

    def action_file(self, by: int) -> None:
        self._files.action_move(by)

    def action_slide(self, by: int) -> None:
        self._diff.slide(by * max(1, self._diff.size.height // 2))

    def action_pane(self) -> None:
        self.remove_class("-zoom")
        self.set_focus(self._files if self.focused is self._diff else self._diff)

    def action_zoom(self) -> None:
        self.toggle_class("-zoom")
        self.set_focus(self._diff if self.has_class("-zoom") else self._files)

    def action_back(self) -> None:
        if self.focused is self._diff:
            self.action_pane()
        else:
            self.dismiss()

    # The turns that changed a file

    def action_turns(self) -> None:
        if self._found and self._found.files:
            file = self._found.files[self._files.cursor]
            self.attempt(self._choose_turn(self._found, file.path), asks=True)

    async def _choose_turn(self, found: _Found, path: str) -> None:
        from dsh_tui.ui.dialogs.picker import Item, pick

        changes, here = found.changes, self._here
        if not found.scope.against:
            session = here.branch.session
            whole = Point(session, None), Point(session, self._turns[-1])
            changes = await self.work(partial(Changes, changes.history, *whole))
        turns = changes.turns_of(path)
        items = [Item(_named(found, t), lines_changed(t.added, t.removed)) for t in turns]
        title = tr("Turns that changed {file}", file=one_line(wording.shown(path)))
        keys = [each.turn.key for each in turns]
        own = here.point.turn.key if here.point.turn else ""
        start = keys.index(own) if own in keys else len(keys) - 1
        index = await pick(self.app, title, items, verb=tr("Go there"), start=start)
        if index is not None:
            against = None if turns[index].forwards else found.scope.against
            await self._go(against or here, turns[index].turn)

    async def _go(self, side: Chosen, turn: Turn) -> None:
        """Go back to the turn's tree, or open that if it is another conversation's."""
        app, session_id = self.turns_app, side.branch.session.id
        trees = (s for s in reversed(app.screen_stack) if isinstance(s, screens.ConversationScreen))
        if screen := next((s for s in trees if session_id in s.state.tree.sessions), None):
            while app.screen is not screen:
                await app.pop_screen()
        else:
            screen = await app.open_conversation(side.conversation.address(session_id))
            await screen.shell.all_read.wait()
        if node := screen.state.tree.nodes.get(turn.key):
            screen.shell.go(node, session_id if session_id in node.copies else None)


def _named(found: _Found, touch: Touch) -> str:
    """In a comparison, a sign tells whose turn it is."""
    sign = ("+ " if touch.forwards else "- ") if found.scope.against else ""
    return sign + dotted(tr("Turn {number}", number=touch.turn.number), preview(touch.turn))


def _called(side: Chosen) -> str:
    session, turns = side.branch
    return clipped(session.label, 20) + (f" @{turns[-1].number}" if turns else "")
