"""From a key press to an action, and back to what the screen says about it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from dsh_tui.actions import carry_on, checks, rerun
from dsh_tui.actions.choices import USUAL, Options
from dsh_tui.actions.execute import Running
from dsh_tui.actions.prompts import edit_of, read_prompt, require_prompt
from dsh_tui.actions.rewrite import rewrite
from dsh_tui.errors import UserError
from dsh_tui.language import later, tr
from dsh_tui.model.plan import Plan, find_target, plan_from, require_in_context
from dsh_tui.store.drafts import Draft
from dsh_tui.text import one_line
from dsh_tui.ui import keys
from dsh_tui.ui.base import MainScreen, topmost
from dsh_tui.ui.dialogs import Confirm
from dsh_tui.ui.editor import Editor
from dsh_tui.ui.ink import label
from dsh_tui.ui.managing import connect_now

if TYPE_CHECKING:
    from dsh_tui.ui.conversation.editing import Editing

Arrive = Callable[[str, str], Awaitable[None]]
"""Shows a session, at the turn of a prompt if one is named."""


async def _see_through(
    screen: MainScreen, start: Awaitable[Running | None], arrive: Arrive, stay: Callable[[], None]
) -> None:
    """`stay` is called in place of `arrive` if nothing was changed."""
    app, running = screen.app, None
    try:
        if (running := await start) is None:
            return stay()
        job = running.job
        await arrive(job.session, job.prompts[0].id if job.prompts else "")
        topmost(app).notice.say(" ".join(running.notes))
        if running.is_command and job.command:
            topmost(app).notice.say(tr("Running /{name}…", name=job.command.name))
            said = await running.finish() or tr("done")
            topmost(app).notice.say(f"/{job.command.name}: {said}")
        else:
            await running.finish()
    except UserError as error:
        if running is None:
            await arrive(str(error.facts["session"]), "") if error.facts else stay()
        elif running.job.prompts[1:] and not topmost(app).typing and screen.is_active:
            # A replay that ends early is looked at where it ended.
            await arrive(running.job.session, "")
        topmost(app).notice.say(error.message, "warning" if error.code == "stopped" else "error")
    return None


async def _unless_misspelt(
    screen: MainScreen, start: Callable[[Options], Awaitable[Running]], options: Options
) -> Running | None:
    """Ask about text that is almost one of DSH's commands."""
    try:
        return await start(options)
    except UserError as error:
        if error.code != "unknown-command":
            raise
        hints = {"y": tr("Send it as a prompt"), "n": tr("Keep editing")}
        dialog = Confirm(tr("Not a command"), label(error.message), hints)
    agreed = await screen.app.push_screen_wait(dialog)
    return await start(replace(options, literal=True)) if agreed else None


async def begin_elsewhere(
    screen: MainScreen, cwd: str, asked: Editor.Submitted, close: Callable[[], None]
) -> None:
    """See a run through that begins a conversation of its own."""
    from dsh_tui.ui.conversation import ConversationScreen

    app, bench = screen.app, screen.bench

    async def arrive(session_id: str, _: str) -> None:
        family = await asyncio.to_thread(bench.family, session_id)
        close()
        await app.push_screen(ConversationScreen(bench, family))

    start = _unless_misspelt(
        screen, partial(carry_on.start, bench, cwd, asked.draft), asked.options
    )
    await _see_through(screen, start, arrive, lambda: asked.editor.wait(False))


class Submitter:
    def __init__(self, screen: Editing) -> None:
        self._screen = screen
        self._bench, self._family = screen.bench, screen.family
        self._retrying = False

    def submit(self, asked: Editor.Submitted) -> None:
        screen, editor = self._screen, asked.editor

        async def arrive(session_id: str, prompt_id: str) -> None:
            screen.close_editor()
            await screen.reveal(session_id, prompt_id)

        if asked.edit.reply:
            work = self._rewrite(asked)
        elif asked.way == "new":
            work = begin_elsewhere(screen, asked.edit.cwd or "", asked, screen.close_editor)
        else:
            work = _see_through(screen, self._start(asked), arrive, lambda: editor.wait(False))
        # The app's worker, not the screen's: a run outlives a return to the list.
        screen.app.run_worker(work)

    def retry(self, plan: Plan) -> None:
        screen, family = self._screen, self._family

        async def start() -> Running:
            try:
                original = await asyncio.to_thread(read_prompt, family, plan.session, plan.target)
                return await self._branch(plan, edit_of(original, None), USUAL)
            finally:
                self._retrying = False

        if not self._retrying:
            self._retrying = True
            screen.notice.say(
                tr("Retrying turn {number} on a new branch…", number=plan.turn.number)
            )
            screen.app.run_worker(_see_through(screen, start(), screen.reveal, lambda: None))

    async def _rewrite(self, asked: Editor.Submitted) -> None:
        screen, edit = self._screen, asked.edit
        assert edit.reply
        assert edit.session
        with screen.reporting():
            saved = rewrite(self._bench, edit.session.id, edit.reply, asked.draft.text)
            self._bench.drafts.discard(asked.draft)
            screen.close_editor()
            await screen.reload()
            done = tr("Rewritten. The log keeps the original, and files are as they were.")
            screen.notice.say(done if saved else tr("The reply is the original."))
        asked.editor.wait(False)

    async def _start(self, asked: Editor.Submitted) -> Running | None:
        try:
            return await self._attempt(asked)
        except UserError as error:
            if error.facts or error.code not in ("held", "unproven"):
                raise
            app, plan, held = self._screen.app, asked.edit.plan, error.code == "held"
            hints = {"b": tr("Branch instead")} if plan else {}
            hints |= {"c": tr("Connect to it")} if held else {}
            why = tr(_HELD) if held else error.message
            title = tr("Another DSH has this session open") if held else tr("Cannot truncate here")
            dialog = Confirm(title, label(why), hints | {"n": tr("Keep editing")})
            match await app.push_screen_wait(dialog):
                case "b" if plan:
                    return await self._branch(plan, asked.draft, asked.options)
                case "c" if await connect_now(app, self._bench):
                    return await self._attempt(asked)
            return None

    async def _attempt(self, asked: Editor.Submitted) -> Running | None:
        bench, family, edit = self._bench, self._family, asked.edit
        draft, options = asked.draft, asked.options
        assert edit.session
        if edit.plan and asked.way != "truncate":
            # What is replayed is what the editor's line said would be.
            return await self._branch(edit.plan, draft, replace(options, send=asked.way != "park"))
        # The session may have moved on while the editor was open.
        session = await asyncio.to_thread(family.session, edit.session.id)
        if edit.plan is None:
            send = partial(carry_on.send, bench, family, session, draft, steer=True)
            return await _unless_misspelt(self._screen, send, options)
        plan = plan_from(session, find_target(session, "prompt", None, edit.message))
        require_prompt(draft)
        require_in_context(plan)
        await checks.require_writable(bench, family, session)
        if not await self._screen.app.push_screen_wait(_confirmation(plan, options.replay)):
            return None
        running = await rerun.truncate(bench, family, plan, draft, options)
        running.notes.insert(
            0,
            tr(
                "Truncated: {brief}. {key} goes back.",
                brief=plan.brief(options.replay),
                key=keys.of("undo"),
            ),
        )
        return running

    async def _branch(self, plan: Plan, draft: Draft, options: Options) -> Running:
        running = await rerun.branch(self._bench, self._family, plan, draft, options)
        waits = (
            "" if options.send else tr("Your text waits: {key} opens it.", key=keys.of("prompt"))
        )
        running.notes[:0] = filter(
            None,
            [tr("Branched from turn {number}.", number=plan.turn.number), waits, *plan.leftovers()],
        )
        return running


_HELD = later(
    "Only the DSH that has a session open can write to it, and it keeps the "
    "session until it ends.\n\nConnecting adds one line to DSH's patch file, so "
    "that dsh-tui can work through that DSH. It needs no restart, and can be "
    "undone."
)


def _confirmation(plan: Plan, replay: bool) -> Confirm:
    lead = tr(
        "The model will forget {loss} of “{label}”.",
        loss=plan.loss,
        label=one_line(plan.session.label),
    )
    first = set(plan.dropped[:4])
    turns = [turn for turn in plan.session.turns if turn.number in first]
    lines = [f"  {turn.number} {one_line(turn.preview, 56)}" for turn in turns]
    lines += ["  " + tr("and {n} more", n=len(plan.dropped) - 4)] if plan.dropped[4:] else []
    lines += ["", *plan.truncation_notes(replay)]
    body = Content("\n").join([label(lead).stylize("bold"), *map(label, lines)])
    return Confirm(
        tr("Truncate and rerun?"), body, {"y": tr("Truncate and rerun"), "n": tr("Keep editing")}
    )
