"""What is done to a session as a whole: stepping through versions, reviving, naming, hiding."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dsh_tui.actions import carry_on, rerun
from dsh_tui.actions.rescue import plan_rescue, rescue
from dsh_tui.errors import UserError
from dsh_tui.model.plan import find_cut
from dsh_tui.model.versions import Place, came_from, start_of, versions, went_to
from dsh_tui.text import one_line
from dsh_tui.ui.dialogs import Confirm
from dsh_tui.ui.ink import label
from dsh_tui.ui.pickers import ask_line

if TYPE_CHECKING:
    from dsh_tui.ui.conversation import ConversationScreen


class Branches:
    def __init__(self, screen: ConversationScreen) -> None:
        self._screen = screen
        self._bench, self._family, self._turns = screen.bench, screen.family, screen.turns
        self._trail: list[str] = []
        """The versions that were left by going back, the latest last."""
        self._reviving = False

    def step(self, by: int) -> None:
        screen, turns, tree = self._screen, self._turns, self._turns.snapshot.tree
        start = start_of(tree, Place(turns.node, turns.current))
        place = went_to(tree, start, self._trail) if by > 0 else came_from(tree, start)
        if place is None:
            screen.notice.say("No version was made from this one." if by > 0 else _ORIGINAL)
            return
        if by < 0:
            self._trail.append(start.id)
        screen.go(*place)
        starts = [version.node for version in versions(tree)]
        number = starts.index(start_of(tree, Place(turns.node, turns.current))) + 1
        what = "U revives its cut turns." if screen.on_cut else ""
        name = one_line(turns.session.label, 40)
        screen.notice.say(f"Version {number} of {len(starts)}, in “{name}”. {what}")

    async def revive(self) -> None:
        screen, session, turn = self._screen, self._turns.session, self._screen.turn
        if self._reviving or turn is None:
            return
        self._reviving = True
        try:
            screen.notice.say("Reviving…")
            cut = find_cut(session, turn.number)
            await screen.reveal(await rerun.revive(self._bench, self._family, session, cut))
            screen.notice.say(
                "Revived as a branch. Files are as they are now. i goes on from here."
            )
        finally:
            self._reviving = False

    async def rescue(self) -> None:
        screen, plan = self._screen, plan_rescue(self._family, self._turns.session)
        hints = {"y": "Make the new session", "n": "Not now"}
        dialog = Confirm("Rescue this session?", label("\n".join(plan.notes())), hints)
        if await screen.app.push_screen_wait(dialog):
            screen.notice.say("Rescuing…")
            await screen.reveal(await rescue(self._bench, self._family, plan))
            screen.notice.say("Rescued. i sends the new session a prompt.")

    async def rename(self) -> None:
        session = self._turns.session

        async def take(title: str) -> None:
            await carry_on.rename(self._bench, self._family, session, title)

        about = "DSH shows the title too."
        await ask_line(self._screen.app, "Rename this session", about, take, session.title or "")

    async def hide(self) -> None:
        screen, session, snapshot = self._screen, self._turns.session, self._turns.snapshot
        hiding, name = session.id not in snapshot.hidden, one_line(session.label, 40)
        if hiding and screen.on_cut:
            raise UserError("not-found", f"Cut turns are part of “{name}”. Space folds them.")
        if hiding and self._turns.is_live(session):
            raise UserError("busy", "This branch is running. x stops it.")
        self._bench.hidden.put(session.id, hiding)
        await screen.reload()
        done = f"Hid “{name}”; nothing was deleted. The . key shows hidden branches."
        screen.notice.say(done if hiding else f"“{name}” is no longer hidden.")

    async def stop(self, session_id: str) -> None:
        if notes := await carry_on.stop(self._bench, self._family, session_id):
            self._screen.notice.say(" ".join(["The run was stopped.", *notes]), "warning")


_ORIGINAL = "This is the first version."
