"""From a key press to an action, and back to what the screen says about it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from typing import TYPE_CHECKING

from textual.content import Content

from dsh_tui.actions import checks, rerun
from dsh_tui.actions.execute import Running
from dsh_tui.actions.rescue import Rescue, rescue
from dsh_tui.actions.rewrite import rewrite
from dsh_tui.errors import UserError
from dsh_tui.model.plan import Plan, find_target, plan_from, require_in_context
from dsh_tui.store.drafts import Draft
from dsh_tui.text import one_line
from dsh_tui.ui.base import topmost
from dsh_tui.ui.dialogs import Confirm
from dsh_tui.ui.edits import Edit
from dsh_tui.ui.ink import label

if TYPE_CHECKING:
    from dsh_tui.ui.conversation import ConversationScreen


class Submitter:
    def __init__(self, screen: ConversationScreen) -> None:
        self._screen = screen
        self._bench, self._family = screen.bench, screen.family
        self._retrying = False

    def submit(self, way: str, edit: Edit, draft: Draft, replay: bool) -> None:
        # The app's worker, not the screen's: a run outlives a return to the list.
        self._screen.app.run_worker(self._submit(way, edit, draft, replay))

    def retry(self, plan: Plan) -> None:
        original = rerun.read_prompt(self._family, plan.session, plan.target)

        async def start() -> Running:
            try:
                return await self._branch(plan, rerun.edit_of(original, None), replay=False)
            finally:
                self._retrying = False

        if not self._retrying:
            self._retrying = True
            self._screen.notice.say(f"Retrying turn {plan.turn.number} on a new branch…")
            self._screen.app.run_worker(self._see_through(start(), editing=False))

    def rescue(self, plan: Rescue) -> None:
        screen = self._screen

        async def carry_out() -> None:
            hints = {"y": "Make the new session", "n": "Not now"}
            dialog = Confirm("Rescue this session?", label("\n".join(plan.notes())), hints)
            if await screen.app.push_screen_wait(dialog):
                screen.notice.say("Rescuing…")
                with screen.reporting():
                    await self._arrive(False, await rescue(self._bench, self._family, plan))
                    screen.notice.say("Rescued. i sends the new session a prompt.")

        screen.app.run_worker(carry_out())

    async def _submit(self, way: str, edit: Edit, draft: Draft, replay: bool) -> None:
        if edit.reply:
            await self._rewrite(edit, draft)
        else:
            await self._see_through(self._start(way, edit, draft, replay), editing=True)

    async def _rewrite(self, edit: Edit, draft: Draft) -> None:
        assert edit.reply
        screen = self._screen
        with screen.reporting():
            saved = rewrite(self._bench, edit.session.id, edit.reply, draft.text)
            self._bench.drafts.discard(draft)
            screen.close_editor()
            await screen.reload()
            done = "Rewritten. The log keeps the original, and files are as they were."
            screen.notice.say(done if saved else "The reply is the original.")
        screen.editor.wait(False)

    async def _start(self, way: str, edit: Edit, draft: Draft, replay: bool) -> Running | None:
        # The session may have moved on while the editor was open.
        session = await asyncio.to_thread(self._family.session, edit.session.id)
        if edit.plan is None:
            return await rerun.send(self._bench, self._family, session, draft)
        if way == "branch":
            # What is replayed is what the editor's line said would be.
            return await self._branch(edit.plan, draft, replay)
        plan = plan_from(session, find_target(session, "prompt", None, edit.message))
        checks.require_prompt(draft)
        require_in_context(plan)
        await checks.require_writable(self._bench, self._family, session)
        if not await self._screen.app.push_screen_wait(_confirmation(plan, replay)):
            return None
        running = await rerun.truncate(self._bench, self._family, plan, draft, replay=replay)
        running.notes.insert(0, f"Truncated: {plan.brief(replay)}.")
        return running

    async def _branch(self, plan: Plan, draft: Draft, replay: bool) -> Running:
        running = await rerun.branch(self._bench, self._family, plan, draft, replay=replay)
        running.notes[:0] = [f"Branched from turn {plan.turn.number}.", *plan.leftovers()]
        return running

    async def _see_through(self, start: Awaitable[Running | None], editing: bool) -> None:
        screen, app = self._screen, self._screen.app
        try:
            running = await start
            if running is None:
                screen.editor.wait(False)
                return
            await self._arrive(editing, running.job.session, running.job.prompts[0].id)
            editing = False
            screen.notice.say(" ".join(running.notes))
            await running.finish()
        except UserError as error:
            if editing and error.facts:
                await self._arrive(editing, str(error.facts["session"]))
            elif editing:
                screen.editor.wait(False)
            topmost(app).notice.say(
                error.message, "warning" if error.code == "stopped" else "error"
            )

    async def _arrive(self, editing: bool, session_id: str, prompt_id: str = "") -> None:
        screen = self._screen
        if editing:
            screen.close_editor()
        # An editor that was opened meanwhile keeps its turn in view.
        if screen.is_attached and not screen.typing:
            await screen.reveal(session_id, prompt_id)


def _confirmation(plan: Plan, replay: bool) -> Confirm:
    lead = f"The model will forget {plan.loss} of “{one_line(plan.session.label)}”."
    turns = [turn for turn in plan.session.turns if turn.number in set(plan.dropped[:4])]
    lines = [f"  {turn.number} {one_line(turn.preview, 56)}" for turn in turns]
    lines += [f"  and {len(plan.dropped) - 4} more"] if plan.dropped[4:] else []
    lines += ["", *plan.truncation_notes(replay)]
    body = Content("\n").join([label(lead).stylize("bold"), *map(label, lines)])
    return Confirm("Truncate and rerun?", body, {"y": "Truncate and rerun", "n": "Keep editing"})
