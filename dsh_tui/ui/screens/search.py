"""The screen that searches every session as you type."""

from __future__ import annotations

import asyncio
import contextlib
import time
from datetime import date, timedelta
from functools import partial
from pathlib import PurePath

from rich.cells import set_cell_size
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input

from dsh_tui.actions.home import Home
from dsh_tui.actions.search import Filters
from dsh_tui.errors import UserError
from dsh_tui.i18n import spaced, tr, worded
from dsh_tui.model.search import Hit, Query, Role
from dsh_tui.text import count, dotted, one_line, padded, when
from dsh_tui.ui import keymap
from dsh_tui.ui.dialogs.picker import Item, ask_line, pick
from dsh_tui.ui.screens.base import MainScreen
from dsh_tui.ui.screens.search_batches import batches
from dsh_tui.ui.widgets.lines import fitted, line
from dsh_tui.ui.widgets.row_list import Rows
from dsh_tui.ui.widgets.transcript.turn import Preview
from dsh_tui.ui.workers import in_thread
from dsh_tui.views.wording import caption

_REST_SECONDS = 0.08


class _Hits(Rows, can_focus=False):
    hits: list[Hit]

    def draw(self, index: int, width: int) -> Text:
        hit = self.hits[index]
        name = line([(one_line(worded(hit.session.name)), "muted")])
        name.truncate(max(10, width // 4), overflow="ellipsis", pad=True)
        before, match, after = (" ".join(f".{part}.".split())[1:-1] for part in hit.snippet)
        lead = line([(before, "")])
        if lead.cell_len > width // 5:
            lead = line([("…" + set_cell_size(before[::-1], width // 5 - 1)[::-1].lstrip(), "")])
        found = Text.assemble(name, " ", lead, line([(match, "match"), (after, "")]))
        number = hit.spot.number
        where = tr(hit.kind) if number is None else tr("turn {number}", number=number)
        day = padded(when(hit.spot.time, time.time() * 1000), 5, right=True)
        return fitted(found, line([(f"{where} {day}", "muted")]), width)


class SearchScreen(MainScreen):
    BINDINGS = keymap.SEARCH
    AUTO_FOCUS = "Input"

    def __init__(self, home: Home, here: str) -> None:
        super().__init__(home)
        self._here = here
        self._box = Input(
            placeholder=tr("Search every session"), compact=True, select_on_focus=False
        )
        self._rows, self._preview = _Hits(), Preview(home)
        self._rows.hits = []
        self._filters = Filters()
        self._query: Query | None = None
        self._moved = False
        self._landed = asyncio.Event()
        """Set once the rows belong to the text in the box."""

    @property
    def typing(self) -> bool:
        return True

    def compose_panes(self) -> ComposeResult:
        with Vertical(id="list"):
            yield self._box
            yield self._rows
        yield self._preview

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        self._landed.clear()
        self.supersede("search", self._search)

    async def _search(self) -> None:
        self._query, self._moved = None, False
        with contextlib.suppress(UserError):
            self._query = self._filters.query(self._box.value)
        if (query := self._query) is None:
            self._show([], tr("Search"), tr("Type to search prompts, replies, titles and labels."))
            self._landed.set()
            return
        await asyncio.sleep(_REST_SECONDS)
        hits: list[Hit] = []
        gaps = 0
        async for steps, share in batches(self.home, query):
            hits = [*hits, *(hit for step in steps for hit in step.hits)]
            gaps += sum(len(step.gaps) for step in steps)
            progress = f"{count(len(hits), 'hit')} · {tr('Searching…')} {share}"
            self._show(hits, progress.rstrip(), tr("Searching…"))
            if hits:
                self._landed.set()
        hint = " " + tr("{key} adds tool calls and output.", key=keymap.of("tools"))
        nothing = tr("Nothing matches.{hint}", hint="" if query.wants_tools else hint)
        self._show(hits, count(len(hits), "hit"), spaced(nothing))
        self._landed.set()
        unread = tr(
            "{files} could not be searched whole. `dsh-tui doctor` says why.",
            files=count(gaps, "file"),
        )
        self.notice.say(unread if gaps else "", "warning")

    def _show(self, hits: list[Hit], title: str, empty: str) -> None:
        rows, filters = self._rows, self._filters
        before = rows.hits[rows.cursor] if rows.hits else None
        rows.hits = sorted(hits, key=lambda hit: -hit.spot.time)
        stays = (n for n, hit in enumerate(rows.hits) if hit is before)
        rows.reset(len(hits), next(stays, 0) if self._moved else 0)
        title = dotted(
            title,
            filters.tools and tr("with tools"),
            filters.starred and "★",
            filters.role and tr(filters.role),
            filters.project and PurePath(filters.project).name,
            (filters.since or filters.until) and f"{filters.since or ''}…{filters.until or ''}",
        )
        rows.retitle(title)
        rows.empty, self._preview.display = Text(empty, "muted"), bool(hits)
        if hits and rows.hits[rows.cursor] is not before:
            self.on_rows_moved()

    def on_rows_moved(self) -> None:
        if self._rows.hits and self._query:
            show = partial(self._look, self._rows.hits[self._rows.cursor], self._query)
            self.supersede("preview", show)

    async def _look(self, hit: Hit, query: Query) -> None:
        await asyncio.sleep(_REST_SECONDS)
        find, pane = partial(self.home.named, hit.path), self._preview
        conversation, session = await in_thread(find, lambda meter: pane.say(str(meter)))
        turns = [turn for turn in session.turns if turn.key and hit.spot.key in ("", turn.key)]
        title = f"{one_line(worded(hit.session.name), 30)} · {PurePath(hit.session.cwd or '').name}"
        if not turns:
            pane.explain(title, "")
            return
        turn = turns[-1]
        title += f" · {caption(turn)}"
        read = partial(conversation.transcript, session.id, turn)
        pane.preview(title, session.id, turn, read, needle=query.needle, in_tools=query.wants_tools)

    def action_step(self, by: int) -> None:
        self._moved = True
        self._rows.action_move(by)

    def on_input_submitted(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        async def land() -> None:
            await self._landed.wait()
            if self._rows.hits and self._query:
                hit, query = self._rows.hits[self._rows.cursor], self._query
                screen = await self.turns_app.open_conversation(hit.path)
                screen.finding.land(hit, query)

        self.supersede("open", land)

    def _set(self, filters: Filters) -> None:
        filters.query("valid")
        self._filters = filters
        self.on_input_changed()

    def action_tools(self) -> None:
        self._set(self._filters._replace(tools=not self._filters.tools))

    def action_filters(self) -> None:
        self.attempt(self._choose_filter(), asks=True)

    async def _choose_filter(self) -> None:
        now, app = self._filters, self.app
        items = [
            Item(tr("Project"), now.project or tr("any")),
            Item(tr("Role"), tr(now.role or "any")),
            Item(tr("Since"), now.since or tr("any")),
            Item(tr("Until"), now.until or tr("any")),
            Item(tr("Only what has a star"), tr("on") if now.starred else tr("off")),
            Item(tr("Clear the filters")),
        ]

        async def ask(field: str, title: str, about: str, offer: str) -> None:
            async def take(text: str) -> None:
                self._set(now._replace(**{field: text.strip() or None}))  # type: ignore[arg-type]

            await ask_line(app, title, about, take, getattr(now, field) or offer)

        day = tr("A day such as 2026-03-31, or a month such as 2026-03. Blank text is any.")
        match await pick(app, tr("Filters"), items):
            case 0:
                about = tr("A directory, or its name. Blank text is any.")
                await ask("project", tr("Project"), about, self._here)
            case 1:
                roles: tuple[Role | None, ...] = (None, "user", "assistant", "tool")
                index = await pick(app, tr("Role"), [Item(tr(role or "any")) for role in roles])
                if index is not None:
                    self._set(now._replace(role=roles[index]))
            case 2:
                await ask("since", tr("Since"), day, str(date.today() - timedelta(days=30)))
            case 3:
                await ask("until", tr("Until"), day, str(date.today()))
            case 4:
                self._set(now._replace(starred=not now.starred))
            case 5:
                self._set(Filters())
