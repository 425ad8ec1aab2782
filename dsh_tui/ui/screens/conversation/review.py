"""Comparing, ranking, the context, labels and stars, and the jumps between them."""

from __future__ import annotations

from collections.abc import Awaitable
from typing import TYPE_CHECKING

from dsh_tui.i18n import tr
from dsh_tui.model.branches import Branch, alternatives, branch_to
from dsh_tui.model.marks import Mark
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.tree import Node, ancestry
from dsh_tui.ui import keymap
from dsh_tui.ui.dialogs.picker import ask_line
from dsh_tui.ui.screens.conversation.base import TurnsScreen
from dsh_tui.ui.workers import in_order

if TYPE_CHECKING:
    from dsh_tui.actions.compare import Chosen


class Reviewing(TurnsScreen):
    def _here(self) -> Chosen:
        from dsh_tui.actions.compare import Chosen

        session, turn = self.turns.session, self.turn
        at_end = turn is None or self.turns.node.ends is session
        return Chosen(
            self.conversation, branch_to(session, turn.number if turn else None), by_turn=not at_end
        )

    def action_mark(self) -> None:
        node, app = self.turns.node, self.shell
        if app.marked and app.marked[0] == node.id:
            app.marked = None
            self.notice.say(tr("The mark is gone."))
        else:
            app.marked = node.id, self._here()
            self.notice.say(
                tr(
                    "Marked. {key} on any other turn compares it with this.",
                    key=keymap.of("compare"),
                )
            )
        self.on_screen_resume()

    def action_compare(self) -> None:
        from dsh_tui.actions.compare import chosen_end
        from dsh_tui.ui.screens.compare import CompareScreen

        turns, marked = self.turns, self.shell.marked
        if marked and marked[0] != turns.node.id:
            self.app.push_screen(CompareScreen(self.home, marked[1], self._here()))
            return
        tree = turns.snapshot.tree
        branches = alternatives(tree, self._fork_end(), turns.current)
        if not branches:
            self.notice.say(
                tr("No fork is near. {key} marks any turn to compare with.", key=keymap.of("mark"))
            )
            return
        way = set(ancestry(self._fork_end()))
        own = next((n for n, each in enumerate(branches) if tree.node_of(each.turns[0]) in way), 0)
        sides = (chosen_end(self.conversation, branches[n]) for n in (own - 1 if own else 1, own))
        self.app.push_screen(CompareScreen(self.home, *sides))

    def _fork_end(self) -> Node:
        """Return the cursor's node, or with no fork above it the first alternative below."""
        tree, node = self.turns.snapshot.tree, self.turns.node
        way = (
            []
            if alternatives(tree, node, self.turns.current)
            else ancestry(tree.heads[self.turns.current])
        )
        return next((each for each in reversed(list(way)) if len(tree.siblings(each)) > 1), node)

    def action_rank(self) -> None:
        from dsh_tui.actions.compare import attempts
        from dsh_tui.ui.screens.ranking import RankingScreen

        def go(branch: Branch) -> None:
            if node := self.turns.snapshot.tree.nodes.get(tree.node_of(branch.turns[-1]).id):
                self.go(node, branch.session.id)

        tree = self.turns.snapshot.tree
        with self.reporting():
            found = attempts(tree, self._fork_end(), self.turns.current)
            self.app.push_screen(RankingScreen(self.home, self.conversation, found, go))

    def action_context(self) -> None:
        from dsh_tui.ui.screens.context import ContextScreen

        session = self.turns.session
        turn = None if self.turns.node.ends is session else self.turn
        self.app.push_screen(ContextScreen(self.home, self.conversation, session, turn))

    def mark_of(self, session: Session, turn: Turn | None) -> Mark:
        marks = self.home.labels.all()
        found = marks.of(turn) if turn else marks.sessions.get(session.id)
        return found or Mark(session.id, None)

    def toggle_star(self, turn: Turn | None) -> Awaitable[None]:
        def toggle() -> None:
            self.home.labels.put(session, turn, star=not self.mark_of(session, turn).star)

        async def show() -> None:
            await toggled
            await self.reload()

        session = self.turns.session
        toggled = in_order(toggle)
        return show()

    async def edit_label(self, turn: Turn | None) -> None:
        session = self.turns.session

        async def take(text: str) -> None:
            await in_order(lambda: self.home.labels.put(session, turn, label=text))

        title = tr("Label turn {number}", number=turn.number) if turn else tr("Label this branch")
        about = tr("A search finds it. Blank text takes it off.")
        await ask_line(self.app, title, about, take, self.mark_of(session, turn).label)

    def action_star(self) -> None:
        self.attempt(self.toggle_star(self.turn))

    def action_label(self) -> None:
        self.converse(self.edit_label(self.turn))

    def action_failure(self, by: int) -> None:
        def failed(node: Node) -> bool:
            return bool(node.faults) or any(turn.failures for turn in node.copies.values())

        if node := self.turns.nearest(by, failed):
            self.turns.select(node)
        else:
            self.notice.say(tr("No failure below.") if by > 0 else tr("No failure above."))

    def action_marked(self, by: int) -> None:
        marks = self.turns.snapshot.marks
        if node := self.turns.nearest(by, lambda node: any(marks.at(node))):
            self.turns.select(node)
        else:
            self.notice.say(
                tr("No label or star below.") if by > 0 else tr("No label or star above.")
            )
