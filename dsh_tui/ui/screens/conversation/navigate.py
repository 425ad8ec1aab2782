"""Getting around a conversation, and choosing how much of it is shown."""

from __future__ import annotations

from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.files.position import may_change_files
from dsh_tui.model.tree import Node
from dsh_tui.model.versions import VersionPlace, came_from, start_of, versions, went_to
from dsh_tui.text import one_line
from dsh_tui.ui import keymap
from dsh_tui.ui.screens.conversation.shell import Controller
from dsh_tui.ui.screens.conversation.turn import DETAILS


class Navigating(Controller):
    _trail: tuple[str, ...] = ()
    """The versions that were left by going back, the latest last."""

    def version(self, by: int) -> None:
        state, tree = self.state, self.state.tree
        start = start_of(tree, VersionPlace(state.node, state.current))
        place = went_to(tree, start, self._trail) if by > 0 else came_from(tree, start)
        if place is None:
            last, first = tr("No version was made from this one."), tr("This is the first version.")
            self.say(last if by > 0 else first)
            return
        if by < 0:
            self._trail += (start.id,)
        self.shell.go(*place)
        starts = [version.node for version in versions(tree)]
        number = starts.index(start_of(tree, VersionPlace(state.node, state.current))) + 1
        what = tr("{key} revives its cut turns.", key=keymap.of("revive")) if state.on_cut else ""
        name = one_line(state.session.label, 40)
        version = N_("Version {number} of {n}, in “{name}”. {what}")
        said = tr(version, number=number, n=len(starts), name=name, what=what).rstrip()
        if any(may_change_files(turn) for each in tree.sessions.values() for turn in each.turns):
            files = N_("No file was moved: {key} puts a turn's files on disk.")
            said += " " + tr(files, key=keymap.of("checkout"))
        self.say(said)

    def hidden(self) -> None:
        some, key = bool(self.state.snapshot.hidden), keymap.of("hide")
        if not some:
            self.say(tr("No branch of this conversation is hidden. {key} hides one.", key=key))
        self.shell.watch.hidden_too = some and not self.shell.watch.hidden_too
        self.screen.attempt(self.shell.reload())

    def detail(self) -> None:
        levels = list(DETAILS)
        self.state.detail = levels[(levels.index(self.state.detail) + 1) % len(levels)]
        self.shell.show_turn()

    def raw(self) -> None:
        self.state.raw = not self.state.raw
        self.shell.show_turn()

    async def subagent(self) -> None:
        if not (child := self.shell.turn_pane.subagent):
            raise UserError("not-found", tr("The subagent's log is not in this store."))
        await self.app.open_conversation(child)

    def _select(self, node: Node | None, otherwise: str) -> None:
        if node:
            self.shell.tree.select(node)
        else:
            self.say(otherwise)

    def alternative(self, by: int) -> None:
        none = tr("No fork above this turn. {key} edits it into one.", key=keymap.of("edit"))
        self._select(self.state.next_alternative(by), none)

    def fork(self, by: int) -> None:
        if (row := self.state.next_fork(by)) is not None:
            self.shell.tree.go(row)
        else:
            self.say(tr("No other fork below.") if by > 0 else tr("No other fork above."))

    def failure(self, by: int) -> None:
        def failed(node: Node) -> bool:
            return bool(node.faults) or any(turn.failures for turn in node.copies.values())

        none = tr("No failure below.") if by > 0 else tr("No failure above.")
        self._select(self.state.nearest(by, failed), none)

    def marked(self, by: int) -> None:
        marks = self.state.snapshot.marks
        none = tr("No label or star below.") if by > 0 else tr("No label or star above.")
        self._select(self.state.nearest(by, lambda node: any(marks.at(node))), none)

    def pane(self) -> None:
        screen, tree = self.screen, self.shell.tree
        reading = screen.focused is tree
        screen.set_class(reading, "-reading")
        screen.set_focus(self.shell.turn_pane if reading else tree)

    def zoom(self) -> None:
        screen = self.screen
        screen.set_class(screen.focused is self.shell.turn_pane, "-reading")
        screen.toggle_class("-zoom")

    def back(self) -> None:
        shell, screen = self.shell, self.screen
        if self.state.needle:
            screen.workers.cancel_group(screen, "find")
            shell.highlight("")
            shell.say("")
        elif screen.has_class("-zoom"):
            screen.remove_class("-zoom")
        elif screen.focused is shell.turn_pane:
            self.pane()
        else:
            shell.app.go_back()
