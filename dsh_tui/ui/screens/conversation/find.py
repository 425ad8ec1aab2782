"""Finding text in one conversation."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from textual.widgets import Input

from dsh_tui.i18n import tr
from dsh_tui.model.marks import name_of
from dsh_tui.text import count
from dsh_tui.ui import keymap
from dsh_tui.ui.screens.conversation.shell import Controller, Shell

if TYPE_CHECKING:
    from dsh_tui.model.search import Hit, Query, Role


class Finding(Controller):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.field = Input(placeholder=tr("Find in this conversation"), compact=True, id="finder")

    @property
    def is_open(self) -> bool:
        return self.screen.focused is self.field

    def open(self) -> None:
        self.field.value, self.field.display = "", True
        self.screen.set_focus(self.field)

    def close(self) -> None:
        self.field.display = False
        reading = self.screen.has_class("-reading")
        self.screen.set_focus(self.shell.turn_pane if reading else self.shell.tree)

    def submit(self, text: str) -> None:
        from dsh_tui.model.search import Query

        self.close()
        if text.strip():
            # What the turn's pane shows is what is searched.
            role: Role | None = "user" if self.state.detail == "prompts" else None
            query = Query(text, tools=self.state.detail == "all", role=role)
            self.screen.supersede("find", partial(self._find, query))

    def land(self, hit: Hit, query: Query) -> None:
        """Go to a hit of the search of every session, once the conversation is read."""
        from dsh_tui.model.search import Query

        async def land() -> None:
            await self.shell.all_read.wait()
            tree = self.state.tree
            turns = tree.sessions[hit.session.id].turns if hit.session.id in tree.sessions else ()
            for turn in turns:
                if turn.key and turn.key == hit.spot.key and not self.screen.typing:
                    self.shell.go(tree.node_of(turn), hit.session.id)
            if query.needle:
                await self._find(Query(query.text, query.tools, query.role), stay=True)

        self.screen.supersede("find", land)

    async def _find(self, query: Query, stay: bool = False) -> None:
        from dsh_tui.ui.screens.search_batches import batches

        self.shell.highlight(query.needle, query.wants_tools)
        self.say(tr("Searching…"))
        logs, found = self.conversation.addresses_of(self.state.tree.sessions), set()
        async for steps, share in batches(self.home, query, logs):
            self.say(f"{tr('Searching…')} {share}")
            found |= {name_of(hit.spot) for step in steps for hit in step.hits}
        self.state.matches = found - {""}
        self.shell.tree.redraw()
        if stay or self.screen.typing or self.state.has_match(self.state.node):
            self._tell()
        else:
            self._jump(1)

    def match(self, by: int) -> None:
        if not self.state.needle:
            self.say(tr("{key} finds text in this conversation.", key=keymap.of("find")))
        elif not self.shell.turn_pane.seek(by):
            self._jump(by)

    def _jump(self, by: int) -> None:
        if node := self.state.nearest(by, self.state.has_match, around=True):
            self.shell.go(node)
        self._tell()

    def _tell(self) -> None:
        nodes = [row.node for row in self.state.snapshot.rows if not row.fault]
        nodes, here = list(filter(self.state.has_match, nodes)), self.state.node
        if not nodes:
            self.say(tr("No turn here has “{needle}”.", needle=self.state.needle), "warning")
            return
        where = count(len(nodes), "turn")
        if here in nodes:
            where = tr("{n} of {turns}", n=nodes.index(here) + 1, turns=where)
        said = tr(
            "“{needle}”: {where}. {forward} and {back} step, {clear} ends.",
            needle=self.state.needle,
            where=where,
            forward=keymap.of("next-match"),
            back=keymap.of("previous-match"),
            clear=keymap.of("back"),
        )
        self.say(said)
