"""What is done to a session as a whole: stepping through versions, reviving, naming, hiding."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.plan import find_cut
from dsh_tui.model.session import Session
from dsh_tui.model.versions import VersionPlace, came_from, start_of, versions, went_to
from dsh_tui.text import one_line
from dsh_tui.ui import keymap
from dsh_tui.ui.dialogs.picker import Item, pick
from dsh_tui.ui.screens.conversation.review import Reviewing
from dsh_tui.ui.screens.conversation.share import Sharing


class Branching(Reviewing, Sharing):
    _trail: tuple[str, ...] = ()
    """The versions that were left by going back, the latest last."""

    def action_version(self, by: int) -> None:
        turns, tree = self.turns, self.turns.snapshot.tree
        start = start_of(tree, VersionPlace(turns.node, turns.current))
        place = went_to(tree, start, self._trail) if by > 0 else came_from(tree, start)
        if place is None:
            last, first = tr("No version was made from this one."), tr("This is the first version.")
            self.notice.say(last if by > 0 else first)
            return
        if by < 0:
            self._trail += (start.id,)
        self.go(*place)
        starts = [version.node for version in versions(tree)]
        number = starts.index(start_of(tree, VersionPlace(turns.node, turns.current))) + 1
        what = tr("{key} revives its cut turns.", key=keymap.of("revive")) if self.on_cut else ""
        name = one_line(turns.session.label, 40)
        self.notice.say(
            tr(
                "Version {number} of {n}, in “{name}”. {what}",
                number=number,
                n=len(starts),
                name=name,
                what=what,
            )
        )

    def action_revive(self) -> None:
        from dsh_tui.actions.run import rerun
        from dsh_tui.ui.dialogs.rescue import ask_directory

        async def revive(number: int, cwd: str | None = None) -> None:
            try:
                with self.making(tr("Reviving…")):
                    cut = find_cut(session, number)
                    made = await self.wait_for_dsh(
                        rerun.revive(self.home, self.conversation, session, cut, cwd)
                    )
                await self._show_made(made, tr("Revived as a branch. Files stay as they are now."))
            except UserError as error:
                if (
                    error.code not in ("damaged", "no-directory")
                    or self.typing
                    or not self.is_active
                ):
                    raise
                self.notice.say("")
                if error.code == "damaged":
                    await self._rescue(session, error.message)
                elif cwd := await ask_directory(
                    self, session.header.cwd, tr("Branch in which directory?")
                ):
                    await revive(number, cwd)

        session = self.turns.session
        if self.turn:
            self.attempt(revive(self.turn.number))

    def action_rescue(self) -> None:
        self.converse(self._rescue(self.turns.session))

    async def _rescue(self, session: Session, why: str = "") -> str | None:
        from dsh_tui.ui.dialogs.rescue import offer_rescue

        if made := await offer_rescue(self, session, why):
            done = tr("Rescued. {key} sends the new session a prompt.", key=keymap.of("prompt"))
            await self._show_made(made, done)
        return made

    async def _show_made(self, session_id: str, done: str) -> None:
        remark, self.unsettled = self.notice.remark, True
        try:
            await self.reveal(session_id)
        finally:
            self.unsettled = False
        self.notice.say(f"{done} {remark}")

    def action_stop(self) -> None:
        from dsh_tui.actions.run import carry_on

        async def stop(session_id: str) -> None:
            if notes := await carry_on.stop(self.home, self.conversation, session_id):
                self.notice.say(" ".join([tr("The run was stopped."), *notes]), "warning")

        if session_id := self.stoppable_session():
            self.attempt(stop(session_id))

    def action_branch(self) -> None:
        async def choose() -> None:
            session, mark = self.turns.session, self.mark_of(self.turns.session, None)
            hidden = session.id in self.turns.snapshot.hidden
            entries: list[tuple[Item, Callable[[], Awaitable[None]]]] = [
                (Item(tr("Rename"), keymap.of("rename")), self._rename),
                (Item(tr("Label"), mark.label), lambda: self.edit_label(None)),
                (
                    Item(tr("Take the star off") if mark.star else tr("Star")),
                    lambda: self.toggle_star(None),
                ),
                (Item(tr("Bring back") if hidden else tr("Hide"), keymap.of("hide")), self._hide),
                (Item(tr("Export"), keymap.of("export")), self.export),
            ]
            index = await pick(self.app, one_line(session.label, 60), [item for item, _ in entries])
            if index is not None:
                await entries[index][1]()

        self.converse(choose())

    def action_rename(self) -> None:
        self.converse(self._rename())

    async def _rename(self, typed: str = "") -> None:
        from dsh_tui.actions.run import carry_on
        from dsh_tui.ui.dialogs.slow_input import SlowLine

        session, refusal = self.turns.session, ""

        async def take(title: str) -> None:
            nonlocal typed, refusal
            try:
                await carry_on.rename(self.home, self.conversation, session, title)
            except UserError as error:
                if error.code != "damaged" or not dialog.is_active:
                    raise
                typed, refusal = title, error.message
            else:
                self.notice.say("")

        title, about = tr("Rename this session"), tr("DSH shows the title too.")
        dialog = SlowLine(self, title, about, take, typed or session.title or "")
        await self.app.push_screen_wait(dialog)
        if refusal and await self._rescue(session, refusal):
            await self._rename(typed)

    def action_hide(self) -> None:
        self.attempt(self._hide())

    async def _hide(self) -> None:
        from dsh_tui.actions.hiding import set_hidden

        session = self.turns.session
        hiding, name = session.id not in self.turns.snapshot.hidden, one_line(session.label, 40)
        if hiding and self.on_cut:
            message = tr(
                "Cut turns are part of “{name}”. {key} folds them.",
                name=name,
                key=keymap.of("fold"),
            )
            raise UserError("not-found", message)
        await set_hidden(self.home, self.conversation, session.id, hiding)
        await self.reload()
        done = tr(
            "Hid “{name}”; nothing was deleted. Press {key} to see what is hidden.",
            name=name,
            key=keymap.of("hidden"),
        )
        self.notice.say(done if hiding else tr("“{name}” is no longer hidden.", name=name))
