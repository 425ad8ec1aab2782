"""Opening the screens that show changes, compare, rank and show the context."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from dsh_tui.i18n import N_, tr
from dsh_tui.model.branches import Branch, alternatives, branch_to
from dsh_tui.model.tree import Node, ancestry
from dsh_tui.ui import keymap, screens
from dsh_tui.ui.screens.conversation.shell import Controller

if TYPE_CHECKING:
    from dsh_tui.actions.compare import Chosen


class Reviewing(Controller):
    def _here(self) -> Chosen:
        from dsh_tui.actions.compare import Chosen

        session, turn = self.state.session, self.state.turn
        at_end = turn is None or self.state.node.ends is session
        branch = branch_to(session, turn.number if turn else None)
        return Chosen(self.conversation, branch, by_turn=not at_end)

    def mark(self) -> None:
        node, app = self.state.node, self.app
        if app.marked and app.marked[0] == node.id:
            app.marked = None
            self.say(tr("The mark is gone."))
        else:
            app.marked = node.id, self._here()
            message = N_(
                "Marked. On any other turn, {c} compares with this and {f} shows the diff."
            )
            self.say(tr(message, c=keymap.of("compare"), f=keymap.of("changes")))
        self.shell.tree.redraw()

    def changes(self) -> None:
        tree, marked, here = self.state.tree, self.app.marked, self._here()
        session, turns = here.branch
        if not turns:
            self.say(tr("No turn has run yet."))
            return
        forks = {
            turn.index
            for turn in session.turns
            if turn.key and sum(bool(n.copies) for n in tree.siblings(tree.node_of(turn))) > 1
        }
        against = marked[1] if marked and marked[0] != self.state.node.id else None
        self.app.push_screen(screens.ChangesScreen(self.home, here, against, forks))

    def compare(self) -> None:
        from dsh_tui.actions.compare import chosen_end

        state, marked = self.state, self.app.marked
        if marked and marked[0] != state.node.id:
            self.app.push_screen(screens.CompareScreen(self.home, marked[1], self._here()))
            return
        tree = state.tree
        branches = alternatives(tree, self._fork_end(), state.current)
        if not branches:
            key = keymap.of("mark")
            self.say(tr("No fork is near. {key} marks any turn to compare with.", key=key))
            return
        way = set(ancestry(self._fork_end()))
        own = next((n for n, each in enumerate(branches) if tree.node_of(each.turns[0]) in way), 0)
        sides = (chosen_end(self.conversation, branches[n]) for n in (own - 1 if own else 1, own))
        self.app.push_screen(screens.CompareScreen(self.home, *sides))

    def _fork_end(self) -> Node:
        """Return the cursor's node, or with no fork above it the first alternative below."""
        tree, node = self.state.tree, self.state.node
        if alternatives(tree, node, self.state.current):
            return node
        way = reversed(list(ancestry(tree.heads[self.state.current])))
        return next((each for each in way if len(tree.siblings(each)) > 1), node)

    async def rank(self) -> None:
        from dsh_tui.actions.compare import attempts

        def go(branch: Branch) -> None:
            if node := self.state.tree.nodes.get(tree.node_of(branch.turns[-1]).id):
                self.shell.go(node, branch.session.id)

        tree = self.state.tree
        found = await self.screen.work(
            partial(attempts, self.home, tree, self._fork_end(), self.state.current)
        )
        self.app.push_screen(screens.RankingScreen(self.home, self.conversation, found, go))

    def context(self) -> None:
        session = self.state.session
        turn = None if self.state.node.ends is session else self.state.turn
        self.app.push_screen(screens.ContextScreen(self.home, self.conversation, session, turn))
