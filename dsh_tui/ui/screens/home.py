"""The first screen: the list of conversations, with a filter and a preview."""

from __future__ import annotations

import asyncio
import contextlib
import time
from itertools import islice
from pathlib import Path, PurePath

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input

from dsh_tui.actions.home import Home
from dsh_tui.actions.listing import Listing, listings
from dsh_tui.actions.rewrite import all_rewritten
from dsh_tui.disk import stamp_of
from dsh_tui.i18n import tr, worded
from dsh_tui.model.listing import ConversationSummary
from dsh_tui.model.status import is_live, status_of
from dsh_tui.progress import Meter
from dsh_tui.sources.changes import ChangeDetector
from dsh_tui.sources.source import transcripts
from dsh_tui.text import age, count, dotted, escape_controls, one_line, padded
from dsh_tui.ui import keymap, screens
from dsh_tui.ui.screens.base import MainScreen
from dsh_tui.ui.widgets.lines import Span, fitted, line
from dsh_tui.ui.widgets.row_list import Rows
from dsh_tui.ui.widgets.transcript.turn import Preview
from dsh_tui.ui.workers import in_thread
from dsh_tui.views.wording import caption, fault_text, trouble_word

_PATIENCE_SECONDS = 0.25
_POLL_SECONDS = 0.4
_RECENT = 10
_OWN_ACTIONS = keymap.actions(keymap.CONVERSATIONS)


def _matches(group: ConversationSummary, words: list[str]) -> bool:
    facts = (f"{worded(s.name)}\n{s.cwd}\n{worded(s.opening)}\n{s.id}" for s in group.sessions)
    text = "\n".join(facts).casefold()
    return all(word in text for word in words)


class ConversationRows(Rows):
    def __init__(self, home: Home) -> None:
        super().__init__()
        self._home = home
        self.listing = Listing()
        self.groups: list[ConversationSummary] = []

    def _state(self, group: ConversationSummary) -> Span:
        runs, connected = self._home.hosts.runs, bool(self._home.hosts.connected)
        ids = {session.id for session in group.sessions}
        doing = {
            status_of(runs.get(each.id), each.is_open, each.id in self.listing.held, connected)
            for each in group.sessions
        }
        trouble = max(trouble_word(session) for session in group.sessions)
        states = (
            ("waiting" in doing, tr("waiting"), "warning"),
            ("running" in doing, tr("running"), "accent"),
            (trouble, trouble, "error"),
            ("held" in doing, tr("held"), "muted"),
            (ids & self.listing.hidden, tr("hidden"), "muted"),
            (group.is_within(self.listing.flags.archived), tr("archived"), "muted"),
            (group.first.subagent, tr("subagent"), "muted"),
            (ids & self.listing.flags.pinned, tr("pinned"), "muted"),
        )
        return next(((word, role) for holds, word, role in states if holds), ("", ""))

    def draw(self, index: int, width: int) -> Text:
        group = self.groups[index]
        word, role = self._state(group)
        project = line([(one_line(PurePath(group.first.cwd or "").name), "muted")])
        project.truncate(max(6, width // 7), overflow="ellipsis", pad=True)
        branches = len(group.sessions)
        counted = self.listing.uncounted.isdisjoint(session.id for session in group.sessions)
        figures = " " + padded(count(group.turns, "turn") if counted else "…", 11, right=True)
        if width >= 60:
            forks = tr("{branches} branches", branches=branches) if branches > 1 else ""
            figures += padded(forks, 12, right=True)
        figures += padded(age(time.time() * 1000 - group.latest.updated), 9, right=True)
        right = line([(word and f"{word} ", role)]) + project + line([(figures, "muted")])
        return fitted(line([(one_line(worded(group.first.name)), "")]), right, width)


class ConversationsScreen(MainScreen):
    BINDINGS = keymap.CONVERSATIONS
    AUTO_FOCUS = "ConversationRows"

    def __init__(
        self, home: Home, here: Path, chosen: str | None = None, first: Listing | None = None
    ) -> None:
        """`first` is shown until as much has been read again."""
        super().__init__(home)
        self._here = str(here)
        self._rows = ConversationRows(home)
        self._rows.listing = first or Listing()
        self._preview = Preview(home)
        self._filter = Input(placeholder=tr("Filter"), compact=True, select_on_focus=False)
        self._changes = ChangeDetector()
        self._activity: object = None
        self._facts = ""
        self._archived = False
        self._loading = first is None or first.unread > 0
        self._has_rows = asyncio.Event()
        self._chosen = chosen
        """A session of the row that the cursor stays on. Without one it stays at the top."""

    @property
    def typing(self) -> bool:
        return self.focused is self._filter

    def compose_panes(self) -> ComposeResult:
        with Vertical(id="list"):
            yield self._rows
            yield self._filter
        yield self._preview

    async def on_mount(self) -> None:
        self._arrange()
        self.notice.say(self.home.catalog.caveat(), "warning")
        self.supersede("follow", self._follow)
        self.supersede("previews", self._begin_previews)
        # Ages go on. Only a row that reads differently is sent.
        self.set_interval(60, self._rows.redraw)
        if not self._rows.listing.addresses:
            # Drawing an empty list first would only hold the rows up.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._has_rows.wait(), _PATIENCE_SECONDS)

    async def _begin_previews(self) -> None:
        """The rows go first, since a preview needs the Markdown parser to be imported."""
        await self.drawn.wait()
        self._show_preview()

    def _is_due(self) -> bool:
        """A new session changes its folder, and DSH takes hold of a session before writing."""
        listing, sources = self._rows.listing, self.home.sources
        likely = {*listing.held, *islice(listing.addresses, _RECENT)}
        signs = sources.signs([*sources.folders(), *(listing.addresses[each] for each in likely)])
        sign = signs, sources.sign_of_holders(), stamp_of(self.home.hidden.path)
        return self._changes.is_due(sign)

    async def _follow(self) -> None:
        if self._rows.listing.addresses:
            await self.drawn.wait()
        while True:
            if self.is_active and await in_thread(self._is_due):
                with self._changes.looking():
                    await self._scan()
            await asyncio.sleep(_POLL_SECONDS)

    async def _scan(self) -> None:
        """The first time, show rows as they come."""
        scan, rows = listings(self.home, self._here), self._rows
        while listing := await in_thread(lambda: next(scan, None), self._retitle):
            further = self._loading and len(listing.addresses) >= len(rows.listing.addresses)
            if further or (not listing.unread and listing != rows.listing):
                self._loading, rows.listing = bool(listing.unread), listing
                self._arrange()
                self._has_rows.set()
        self._retitle()

    def _arrange(self) -> None:
        rows, words = self._rows, self._filter.value.casefold().split()
        known = [g for g in rows.listing.conversations if not words or _matches(g, words)]
        aside = rows.listing.hidden, rows.listing.flags.archived
        rows.groups = [group for group in known if self._archived or group.is_listed(*aside)]
        hidden = len(known) - len(rows.groups)
        self._facts = dotted(
            count(len(rows.groups), "conversation") if rows.groups else tr("Conversations"),
            hidden and tr("{hidden} hidden", hidden=hidden),
        )
        self._retitle()
        rows.empty = Text(escape_controls(self._why_empty(hidden)), "muted")
        chosen = self._chosen
        place = (n for n, g in enumerate(rows.groups) if any(s.id == chosen for s in g.sessions))
        rows.reset(len(rows.groups), next(place, 0) if chosen else 0)
        self._show_preview()
        self.refresh_bindings()

    def _retitle(self, meter: Meter | None = None) -> None:
        unread = self._rows.listing.unread
        reading = unread and tr("reading {logs}", logs=count(unread, "more log"))
        self._rows.retitle(dotted(self._facts, reading, meter and f"{meter.share:.0%}"))

    def _why_empty(self, hidden: int) -> str:
        if self._loading:
            return tr("Reading the sessions in {sessions}…", sessions=self.home.places.sessions)
        if hidden:
            key = keymap.of("hidden")
            return tr(
                "All here are archived, hidden or subagents. Press {key} to show them.", key=key
            )
        if self._filter.value.strip():
            return tr(
                "No title has “{text}”. Press {clear}, then {search} to search every turn.",
                text=self._filter.value.strip(),
                clear=keymap.of("back"),
                search=keymap.of("search"),
            )
        return tr(
            "No conversations in {root}.\n\nPress {new} to start one here. If DSH keeps "
            "its home elsewhere, pass --home or --sessions. To look around first, run: "
            "dsh-tui demo",
            root=self.home.places.sessions,
            new=keymap.of("new"),
        )

    def on_rows_moved(self) -> None:
        self._stay()
        self._show_preview()

    def _stay(self) -> None:
        if self._rows.groups:
            self._chosen = self._rows.groups[self._rows.cursor].first.id

    def _show_preview(self) -> None:
        rows = self._rows
        self._preview.display = bool(rows.groups)
        if not (rows.groups and self.drawn.is_set()):
            return
        group = rows.groups[rows.cursor]
        latest = group.latest
        if (turn := latest.last) is None:
            unread = latest.id in rows.listing.uncounted
            why = tr("Reading the log…") if unread else tr("It has no turn to show.")
            faults = " ".join(map(fault_text, latest.faults))
            self._preview.explain(one_line(worded(latest.name)), faults or why)
            return
        run = self.home.hosts.runs.get(latest.id)
        running = latest.is_open and is_live(run, True, latest.id in rows.listing.held)
        address, stream = rows.listing.addresses[latest.id], run.stream if run and running else None
        self._preview.preview(
            f"{one_line(worded(latest.name), 40)} · {caption(turn)}",
            latest.id,
            turn,
            lambda: next(transcripts(self.home.sources.open(address), [turn]))[1],
            running=running,
            stream=stream,
        )

    def runs_changed(self) -> None:
        hosts = self.home.hosts
        states = {key: (run.running, bool(run.questions)) for key, run in hosts.runs.items()}
        activity = states, bool(hosts.connected)
        if activity != self._activity:
            self._activity = activity
            self._rows.redraw()
        self._show_preview()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "clear":
            return bool(self._filter.display)
        return action not in _OWN_ACTIONS or not self.typing

    async def action_open(self) -> None:
        if rows := self._rows.groups:
            self._stay()
            address = self._rows.listing.addresses[rows[self._rows.cursor].latest.id]
            with self.reporting():
                await self.turns_app.open_conversation(address)

    async def action_new(self) -> None:
        await self.app.push_screen(screens.NewSessionScreen(self.home, self._here))

    def action_rewrites(self) -> None:
        from dsh_tui.ui.dialogs.rewrites import browse_rewrites

        self.attempt(browse_rewrites(self, lambda: all_rewritten(self.home)), asks=True)

    def on_screen_suspend(self) -> None:
        # Reading on would take half the time from what was opened.
        if isinstance(self.app.screen, MainScreen):
            self.workers.cancel_group(self, "follow")

    def on_screen_resume(self) -> None:
        if not any(each.node is self and each.group == "follow" for each in self.workers):
            self.supersede("follow", self._follow)
        self._show_preview()

    def action_filter(self) -> None:
        self._filter.display = True
        self.set_focus(self._filter)

    def action_clear(self) -> None:
        self._stay()
        self._filter.value, self._filter.display = "", False
        self.set_focus(self._rows)

    def action_archived(self) -> None:
        self._archived = not self._archived
        self._arrange()

    def on_input_changed(self) -> None:
        self._chosen = None if self.typing else self._chosen
        self._arrange()

    async def on_input_submitted(self) -> None:
        self.set_focus(self._rows)
        await self.action_open()

    def on_key(self, event: events.Key) -> None:
        if self.typing and event.key in ("up", "down"):
            self._rows.action_move(1 if event.key == "down" else -1)
