"""What is done to a session as a whole: reviving, stopping, naming, labelling, hiding."""

from __future__ import annotations

from functools import partial

from dsh_tui.actions.annotate import set_hidden, toggle_star
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.lookup import find_cut
from dsh_tui.model.session import Session, Turn
from dsh_tui.text import one_line
from dsh_tui.ui import keymap
from dsh_tui.ui.dialogs.picker import Entry, Item, ask_line, menu
from dsh_tui.ui.screens.conversation.share import Sharing
from dsh_tui.ui.screens.conversation.shell import Controller
from dsh_tui.ui.workers import in_order


class Managing(Controller):
    async def _toggle_star(self, session: Session, turn: Turn | None) -> None:
        await in_order(partial(toggle_star, self.home, session, turn))
        await self.shell.reload()

    async def _edit_label(self, turn: Turn | None) -> None:
        session = self.state.session

        async def take(text: str) -> None:
            await in_order(lambda: self.home.labels.put(session, turn, label=text))

        title = tr("Label turn {number}", number=turn.number) if turn else tr("Label this branch")
        about = tr("A search finds it. Blank text takes it off.")
        await ask_line(self.app, title, about, take, self.home.labels.all().on(session, turn).label)

    def star(self) -> None:
        self.screen.attempt(self._toggle_star(self.state.session, self.state.turn))

    async def label(self) -> None:
        await self._edit_label(self.state.turn)

    def revive(self) -> None:
        if self.state.turn:
            self.screen.attempt(self._revive(self.state.session, self.state.turn.number))

    async def _revive(self, session: Session, number: int, cwd: str | None = None) -> None:
        from dsh_tui.actions.run import rerun
        from dsh_tui.ui.dialogs.rescue import ask_directory

        screen, cut = self.screen, find_cut(session, number)
        try:
            with self.shell.making(tr("Reviving…")):
                action = rerun.revive(self.home, self.conversation, session, cut, cwd)
                made = await screen.wait_for_dsh(action)
            await self._show_made(made, tr("Revived as a branch. Files stay as they are now."))
        except UserError as error:
            elsewhere = screen.typing or not screen.is_active
            if elsewhere or error.code not in ("damaged", "no-directory"):
                raise
            self.say("")
            title = tr("Branch in which directory?")
            if error.code == "damaged":
                await self._rescue(session, error.message)
            elif cwd := await ask_directory(screen, session.header.cwd, title):
                await self._revive(session, number, cwd)

    async def rescue(self) -> None:
        await self._rescue(self.state.session)

    async def _rescue(self, session: Session, why: str = "") -> str | None:
        from dsh_tui.ui.dialogs.rescue import offer_rescue

        if made := await offer_rescue(self.shell, session, why):
            done = tr("Rescued. {key} sends the new session a prompt.", key=keymap.of("prompt"))
            await self._show_made(made, done)
        return made

    async def _show_made(self, session_id: str, done: str) -> None:
        remark = self.screen.notice.remark
        with self.app.runs.owning("session", self.conversation):
            await self.shell.reveal(session_id)
        self.say(f"{done} {remark}")

    def stop(self) -> None:
        from dsh_tui.actions.run import carry_on

        async def stop(session_id: str) -> None:
            if notes := await carry_on.stop(self.home, self.conversation, session_id):
                self.say(" ".join([tr("The run was stopped."), *notes]), "warning")

        if session_id := self.state.stoppable:
            self.screen.attempt(stop(session_id))

    async def branch(self) -> None:
        session = self.state.session
        mark = self.home.labels.all().on(session, None)
        star = tr("Take the star off") if mark.star else tr("Star")
        hide = tr("Bring back") if session.id in self.state.snapshot.hidden else tr("Hide")
        entries: list[Entry] = [
            (Item(tr("Rename"), keymap.of("rename")), self.rename),
            (Item(tr("Label"), mark.label), partial(self._edit_label, None)),
            (Item(star), partial(self._toggle_star, session, None)),
            (Item(hide, keymap.of("hide")), self._hide),
            (Item(tr("Export"), keymap.of("export")), Sharing(self.shell).export),
        ]
        await menu(self.app, one_line(session.label, 60), entries)

    async def rename(self, typed: str = "") -> None:
        from dsh_tui.actions.run import carry_on
        from dsh_tui.ui.dialogs.slow_input import SlowLine

        session, refusal = self.state.session, ""

        async def take(title: str) -> None:
            nonlocal typed, refusal
            try:
                await carry_on.rename(self.home, self.conversation, session, title)
            except UserError as error:
                if error.code != "damaged" or not dialog.is_active:
                    raise
                typed, refusal = title, error.message
            else:
                self.say("")

        title, about = tr("Rename this session"), tr("DSH shows the title too.")
        dialog = SlowLine(self.screen, title, about, take, typed or session.title or "")
        await self.app.push_screen_wait(dialog)
        if refusal and await self._rescue(session, refusal):
            await self.rename(typed)

    def hide(self) -> None:
        self.screen.attempt(self._hide())

    async def _hide(self) -> None:
        session = self.state.session
        hiding, name = session.id not in self.state.snapshot.hidden, one_line(session.label, 40)
        if hiding and self.state.on_cut:
            key = keymap.of("fold")
            message = tr("Cut turns are part of “{name}”. {key} folds them.", name=name, key=key)
            raise UserError("not-found", message)
        await set_hidden(self.home, self.conversation, session.id, hiding)
        await self.shell.reload()
        done = tr(
            "Hid “{name}”; nothing was deleted. Press {key} to see what is hidden.",
            name=name,
            key=keymap.of("hidden"),
        )
        self.say(done if hiding else tr("“{name}” is no longer hidden.", name=name))
