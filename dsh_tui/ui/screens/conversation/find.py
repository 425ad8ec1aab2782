"""Finding text in one conversation."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from textual.widgets import Input

from dsh_tui.i18n import tr
from dsh_tui.model.marks import name_of
from dsh_tui.text import count
from dsh_tui.ui import keymap
from dsh_tui.ui.screens.conversation.base import TurnsScreen

if TYPE_CHECKING:
    from dsh_tui.model.search import Hit, Query, Role


class Finding(TurnsScreen):
    def action_find(self) -> None:
        self.finder.value, self.finder.display = "", True
        self.set_focus(self.finder)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self.focused is self.finder:
            self.highlight(event.value.strip().casefold())

    def on_input_submitted(self, event: Input.Submitted) -> None:
        from dsh_tui.model.search import Query

        self.close_finder()
        if event.value.strip():
            # What the turn's pane shows is what is searched.
            role: Role | None = "user" if self.detail == "prompts" else None
            query = Query(event.value, tools=self.detail == "all", role=role)
            self.supersede("find", partial(self._find, query))

    def land(self, hit: Hit, query: Query) -> None:
        """Go to a hit of the search of every session, once the conversation is read."""
        from dsh_tui.model.search import Query

        async def land() -> None:
            await self.whole.wait()
            tree = self.turns.snapshot.tree
            turns = tree.sessions[hit.session.id].turns if hit.session.id in tree.sessions else ()
            for turn in turns:
                if turn.key and turn.key == hit.spot.key and not self.typing:
                    self.go(tree.node_of(turn), hit.session.id)
            if query.needle:
                await self._find(Query(query.text, query.tools, query.role), stay=True)

        self.supersede("find", land)

    async def _find(self, query: Query, stay: bool = False) -> None:
        from dsh_tui.ui.screens.search_batches import batches

        self.highlight(query.needle, query.wants_tools)
        self.notice.say(tr("Searching…"))
        logs, found = self.conversation.paths_of(self.turns.snapshot.tree.sessions), set()
        async for steps, share in batches(self.home, query, logs):
            self.notice.say(f"{tr('Searching…')} {share}")
            found |= {name_of(hit.spot) for step in steps for hit in step.hits}
        self.turns.matches = found - {""}
        self.turns.redraw()
        if stay or self.typing or self.turns.has_match(self.turns.node):
            self._tell()
        else:
            self._jump(1)

    def action_match(self, by: int) -> None:
        if not self.needle:
            self.notice.say(tr("{key} finds text in this conversation.", key=keymap.of("find")))
        elif not self.turn_pane.seek(by):
            self._jump(by)

    def _jump(self, by: int) -> None:
        if node := self.turns.nearest(by, self.turns.has_match, around=True):
            self.go(node)
        self._tell()

    def _tell(self) -> None:
        nodes = [row.node for row in self.turns.snapshot.rows if not row.fault]
        nodes, here = list(filter(self.turns.has_match, nodes)), self.turns.node
        if not nodes:
            self.notice.say(tr("No turn here has “{needle}”.", needle=self.needle), "warning")
            return
        turns = count(len(nodes), "turn")
        where = (
            tr("{n} of {turns}", n=nodes.index(here) + 1, turns=turns) if here in nodes else turns
        )
        forward, back, clear = map(keymap.of, ("next-match", "previous-match", "back"))
        self.notice.say(
            tr(
                "“{needle}”: {where}. {forward} and {back} step, {clear} ends.",
                needle=self.needle,
                where=where,
                forward=forward,
                back=back,
                clear=clear,
            )
        )
