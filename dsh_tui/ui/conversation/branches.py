"""What is done to a session as a whole: stepping through versions, reviving, naming, hiding."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from functools import partial

from dsh_tui.errors import UserError
from dsh_tui.language import tr
from dsh_tui.model.plan import find_cut
from dsh_tui.model.versions import Place, came_from, start_of, versions, went_to
from dsh_tui.text import one_line
from dsh_tui.ui import keys
from dsh_tui.ui.conversation.reviewing import Reviewing
from dsh_tui.ui.conversation.sharing import Sharing
from dsh_tui.ui.dialogs import Confirm
from dsh_tui.ui.ink import label
from dsh_tui.ui.pickers import Item, ask_line, pick


class Branching(Reviewing, Sharing):
    _trail: tuple[str, ...] = ()
    """The versions that were left by going back, the latest last."""

    def action_version(self, by: int) -> None:
        turns, tree = self.turns, self.turns.snapshot.tree
        start = start_of(tree, Place(turns.node, turns.current))
        place = went_to(tree, start, self._trail) if by > 0 else came_from(tree, start)
        if place is None:
            last, first = tr("No version was made from this one."), tr("This is the first version.")
            self.notice.say(last if by > 0 else first)
            return
        if by < 0:
            self._trail += (start.id,)
        self.go(*place)
        starts = [version.node for version in versions(tree)]
        number = starts.index(start_of(tree, Place(turns.node, turns.current))) + 1
        what = tr("{key} revives its cut turns.", key=keys.of("revive")) if self.on_cut else ""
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

    @contextlib.contextmanager
    def _making(self, message: str) -> Iterator[None]:
        self.require_settled()
        self.unsettled = True
        self.notice.say(message)
        try:
            yield
        finally:
            self.unsettled = False

    def action_revive(self) -> None:
        from dsh_tui.actions import rerun

        async def revive(number: int) -> None:
            with self._making(tr("Reviving…")):
                cut = find_cut(session, number)
                await self.reveal(await rerun.revive(self.bench, self.family, session, cut))
                self.notice.say(tr("Revived as a branch. Files stay as they are now."))

        session = self.turns.session
        if self.turn:
            self.attempt(revive(self.turn.number))

    def action_rescue(self) -> None:
        from dsh_tui.actions.rescue import plan_rescue, rescue

        async def carry_out() -> None:
            plan = await self.work(partial(plan_rescue, self.family, self.turns.session))
            hints = {"y": tr("Make the new session"), "n": tr("Not now")}
            dialog = Confirm(tr("Rescue this session?"), label("\n".join(plan.notes())), hints)
            if await self.app.push_screen_wait(dialog):
                with self._making(tr("Rescuing…")):
                    await self.reveal(await rescue(self.bench, self.family, plan))
                self.notice.say(
                    tr("Rescued. {key} sends the new session a prompt.", key=keys.of("prompt"))
                )

        self.converse(carry_out())

    def action_stop(self) -> None:
        from dsh_tui.actions import carry_on

        async def stop(session_id: str) -> None:
            if notes := await carry_on.stop(self.bench, self.family, session_id):
                self.notice.say(" ".join([tr("The run was stopped."), *notes]), "warning")

        if session_id := self.stoppable_session():
            self.attempt(stop(session_id))

    def action_branch(self) -> None:
        async def choose() -> None:
            session, mark = self.turns.session, self.mark_of(None)
            hidden = session.id in self.turns.snapshot.hidden
            entries = [
                (Item(tr("Rename"), keys.of("rename")), self._rename),
                (Item(tr("Label"), mark.label), lambda: self.edit_label(None)),
                (
                    Item(tr("Take the star off") if mark.star else tr("Star")),
                    lambda: self.toggle_star(None),
                ),
                (Item(tr("Bring back") if hidden else tr("Hide"), keys.of("hide")), self._hide),
                (Item(tr("Export"), keys.of("export")), self.export),
            ]
            index = await pick(self.app, one_line(session.label, 60), [item for item, _ in entries])
            if index is not None:
                await entries[index][1]()

        self.converse(choose())

    def action_rename(self) -> None:
        self.converse(self._rename())

    async def _rename(self) -> None:
        from dsh_tui.actions import carry_on

        session = self.turns.session

        async def take(title: str) -> None:
            await carry_on.rename(self.bench, self.family, session, title)

        about = tr("DSH shows the title too.")
        await ask_line(self.app, tr("Rename this session"), about, take, session.title or "")

    def action_hide(self) -> None:
        self.attempt(self._hide())

    async def _hide(self) -> None:
        session = self.turns.session
        hiding, name = session.id not in self.turns.snapshot.hidden, one_line(session.label, 40)
        if hiding and self.on_cut:
            message = tr(
                "Cut turns are part of “{name}”. {key} folds them.", name=name, key=keys.of("fold")
            )
            raise UserError("not-found", message)
        if hiding and self.turns.is_live(session):
            raise UserError(
                "busy", tr("This branch is running. {key} stops it.", key=keys.of("stop"))
            )
        self.bench.hidden.put(session.id, hiding)
        await self.reload()
        done = tr(
            "Hid “{name}”; nothing was deleted. Press {key} to see what is hidden.",
            name=name,
            key=keys.of("hidden"),
        )
        self.notice.say(done if hiding else tr("“{name}” is no longer hidden.", name=name))
