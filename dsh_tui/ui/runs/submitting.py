"""From a key press to an action, and back to what the screen says about it."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from dsh_tui.actions.files import moving
from dsh_tui.actions.rewrite import rewrite
from dsh_tui.actions.run import carry_on, previews, rerun
from dsh_tui.actions.run.execute import Running
from dsh_tui.actions.run.options import USUAL, Options
from dsh_tui.actions.run.prompts import edit_of, read_prompt, require_prompt
from dsh_tui.actions.run.slash_commands import STARTS_TURNS
from dsh_tui.errors import RunFailed, UserError
from dsh_tui.host.protocol import Command
from dsh_tui.i18n import N_, tr
from dsh_tui.model.lookup import find_target
from dsh_tui.model.plan import Plan, plan_from
from dsh_tui.model.session import Session
from dsh_tui.model.transcript import Reply
from dsh_tui.sources.conversation import Conversation
from dsh_tui.ui import keymap, screens
from dsh_tui.ui.dialogs.base import Confirm, Dialog
from dsh_tui.ui.dialogs.connection import connect_now
from dsh_tui.ui.dialogs.rescue import ask_directory, offer_rescue
from dsh_tui.ui.runs import moved, questions
from dsh_tui.ui.runs.owner import Kind, OwnRun
from dsh_tui.ui.runs.planning import move_before, wait_for_plan
from dsh_tui.ui.screens.base import MainScreen, cancellable, topmost
from dsh_tui.ui.widgets.editor.editor import Editor, handing
from dsh_tui.ui.widgets.lines import label
from dsh_tui.ui.workers import in_order, in_thread
from dsh_tui.userdata.drafts import Draft, for_session
from dsh_tui.views import plan_wording
from dsh_tui.views.files import FilesUnsafe, without_options

if TYPE_CHECKING:
    from dsh_tui.ui.screens.conversation.shell import Shell


class Submission:
    """One text on its way to DSH. A refusal that has a way out becomes a question."""

    _kind: Kind = "prompt"
    _conversation: Conversation | None = None

    def __init__(
        self, screen: MainScreen, draft: Draft, options: Options, editor: Editor | None
    ) -> None:
        self._owner, self._app, self._home = screen, screen.turns_app, screen.home
        self._draft, self._options = draft, options
        self._editor = editor
        """The editor that holds the text still, until it is closed or given back."""
        self._watched = True
        """False once the user has stopped waiting, and gone on to other things."""

    async def _attempt(self) -> Running | None:
        raise NotImplementedError

    async def _arrive(self, session_id: str, prompt_id: str = "") -> None:
        """Show a session, at the turn of a prompt if one is named."""
        raise NotImplementedError

    async def _way_out(self, error: UserError) -> bool:
        """Return whether to try again, or raise the error if there is nothing to ask."""
        if error.code != "unknown-command":
            raise error
        hints = {"y": tr("Send it as a prompt"), "n": tr("Keep editing")}
        self._options = replace(self._options, literal=True)
        return bool(await self._ask(tr("Not a command"), label(error.message), hints))

    @property
    def _may_ask(self) -> bool:
        elsewhere = not self._editor and (self._owner.typing or not self._owner.is_active)
        return self._watched and not elsewhere

    async def _ask(self, title: str, body: Content, hints: dict[str, str]) -> str | None:
        return await self._app.push_screen_wait(Confirm(title, body, hints))

    def _close_editor(self) -> None:
        editor, self._editor = self._editor, None
        if editor:
            self._owner.close_editor()

    def _leave(self) -> None:
        self._watched = False
        self._close_editor()

    async def _start(self) -> Running | None:
        unanswered, owner = self._home.drafts.unanswered, self._owner
        while True:
            unanswered.add(draft_id := self._draft.id)
            try:
                return await owner.wait_for_dsh(self._attempt(), self._leave)
            except UserError as error:
                if isinstance(error, RunFailed) or not self._may_ask:
                    raise
                if not await self._way_out(error):
                    return None
            finally:
                unanswered.discard(draft_id)

    async def see_through(self) -> None:
        with self._app.runs.owning(self._kind, self._conversation) as own:
            await self._run(own)

    async def _run(self, own: OwnRun) -> None:
        app, running = self._app, None
        try:
            try:
                running = await self._start()
            finally:
                own.starting = False
            if running is None:
                return self._give_back()
            job, remark = running.job, self._owner.notice.remark
            await self._arrive(job.session, job.prompts[0].id if job.prompts else "")
            notes = moved.with_keys(running.notes, running.moved)
            topmost(app).notice.say(" ".join([*notes, remark]).strip())
            if running.is_command and job.command:
                await self._see_command_through(running, job.command)
            else:
                await running.finish()
        except UserError as error:
            if running is None and isinstance(error, RunFailed):
                await self._arrive(error.session)
            elif running is None:
                self._give_back()
            elif running.job.prompts[1:] and not topmost(app).typing and self._owner.is_active:
                # A replay that ends early is looked at where it ended.
                await self._arrive(running.job.session)
            # A run that fails has moved its files all the same.
            undo = moved.with_undo(running.moved) if running else []
            error.message = " ".join([without_options(error.message), *undo])
            self._owner.report(error)
        return None

    async def _see_command_through(self, running: Running, command: Command) -> None:
        app, name, session_id = self._app, command.name, running.job.session
        topmost(app).notice.say(tr("Running /{name}…", name=name))
        if name in STARTS_TURNS:
            await self._follow(session_id)
        first, _, more = (said := await running.finish() or tr("done")).partition("\n")
        # Lines that were asked for get room. Those that only confirm are soon out of date.
        if more and not command.rest and not topmost(app).typing:
            topmost(app).notice.say("")
            await app.push_screen(Dialog[None](f"/{name}", label(said), {"esc": tr("Close")}))
        else:
            topmost(app).notice.say(f"/{name}: {first if name in STARTS_TURNS else said}")

    async def _follow(self, session_id: str) -> None:
        """Put the cursor on the turn that a command has started, once the tree has it."""
        screen = self._app.screen
        if not (self._watched and isinstance(screen, screens.ConversationScreen)):
            return
        while screen.is_active and (run := self._home.hosts.running.get(session_id)):
            session = screen.shell.state.tree.sessions.get(session_id)
            shown = session.turns[session.tip].number if session and session.tip >= 0 else 0
            if run.stream and shown >= run.stream.turn:
                break
            await asyncio.sleep(0.02)
        await screen.shell.reveal(session_id)

    def _give_back(self) -> None:
        if self._editor:
            self._editor.wait("")


class NewSession(Submission):
    """A prompt that begins a conversation of its own."""

    def __init__(self, screen: MainScreen, asked: Editor.Submitted) -> None:
        super().__init__(screen, asked.draft, asked.options, asked.editor)
        self._cwd = asked.edit.cwd or ""

    async def _attempt(self) -> Running:
        return await carry_on.start(self._home, self._cwd, self._draft, self._options)

    async def _way_out(self, error: UserError) -> bool:
        if error.code != "no-directory":
            return await super()._way_out(error)
        cwd = await ask_directory(self._owner, self._cwd, tr("Start it in which directory?"))
        self._cwd = cwd or self._cwd
        return cwd is not None

    async def _arrive(self, session_id: str, prompt_id: str = "") -> None:
        if self._watched:
            conversation = await in_thread(partial(self._home.conversation, session_id))
            self._close_editor()
            await self._app.push_screen(screens.ConversationScreen(self._home, conversation))


class InConversation(Submission):
    """An old prompt that is run again by its plan, or with no plan a new one."""

    _conversation: Conversation

    def __init__(
        self,
        shell: Shell,
        session: Session,
        plan: Plan | None,
        draft: Draft,
        asked: Editor.Submitted | None = None,
    ) -> None:
        options = replace(asked.options, send=asked.way != "park") if asked else USUAL
        super().__init__(shell.screen, draft, options, asked.editor if asked else None)
        self._shell, self._conversation = shell, shell.state.conversation
        self._session, self._plan = session, plan
        self._in_place = asked is not None and asked.way == "truncate"
        self._agreed: moving.Agreed = asked.agreed if asked else frozenset()

    async def _arrive(self, session_id: str, prompt_id: str = "") -> None:
        self._close_editor()
        if self._watched:
            await self._shell.reveal(session_id, prompt_id)

    async def _attempt(self) -> Running | None:
        # Each attempt is a task of its own, and this ends with it.
        moving.AGREED.set(self._agreed)
        if self._plan and not self._in_place:
            # What is replayed is what the editor's line said would be.
            return await self._branch(self._plan)
        # The session may have moved on while the editor was open.
        session = await in_thread(partial(self._conversation.session, self._session.id))
        if self._plan:
            return await self._truncate(session, self._plan.target.said.id)
        return await carry_on.send(
            self._home, self._conversation, session, self._draft, self._options, steer=True
        )

    async def _branch(self, plan: Plan) -> Running:
        running = await rerun.branch(
            self._home, self._conversation, plan, self._draft, self._options
        )
        done = tr("Branched from turn {number}.", number=plan.turn.number)
        running.notes[:0] = [done, *_waiting(self._options)]
        return running

    async def _truncate(self, session: Session, message: str) -> Running | None:
        plan = plan_from(session, find_target(session, "prompt", None, message))
        require_prompt(self._draft)

        home, conversation = self._home, self._conversation
        try:
            preview = await rerun.to_agree_to(home, conversation, plan, self._options)
        except FilesUnsafe:
            preview = await previews.of_truncation(home, conversation, plan, self._options)
        options = await self._choose(questions.before_truncation(plan, preview, self._options))
        if options is None:
            return None
        moving.AGREED.set(preview.move.stakes if preview.move else frozenset())
        self._say_moving(preview.move, options)
        running = await rerun.truncate(home, conversation, plan, self._draft, options)
        done = N_("Truncated: {brief}. {key} shows what was dropped.")
        brief = plan_wording.brief(plan, options.replay)
        running.notes[:0] = [tr(done, brief=brief, key=keymap.of("undo")), *_waiting(options)]
        return running

    async def _choose(self, question: questions.Question) -> Options | None:
        """Return how the run is to go, if it is."""
        hints = {key: says for key, (says, _) in question.answers.items()}
        hints["n"] = tr("Keep editing") if self._editor else tr("Cancel")
        key = await self._ask(question.title, question.body, hints)
        return question.answers[key][1] if key else None

    async def _agree_to(self, move: moving.MovePlan) -> bool:
        self._agreed = move.stakes
        if goes_on := await self._take_answer(
            questions.before_move(move, self._plan, self._options)
        ):
            self._say_moving(move, self._options)
        return goes_on

    async def _take_answer(self, question: questions.Question) -> bool:
        if options := await self._choose(question):
            self._options = options
        elif not self._editor:
            self._shell.say("")
        return options is not None

    def _say_moving(self, move: moving.MovePlan | None, options: Options) -> None:
        if self._editor:
            moves = move and move.paths and not previews.keeps_files(self._home, options)
            self._editor.wait(handing(bool(moves)))

    async def _way_out(self, error: UserError) -> bool:
        if isinstance(error, moving.NotAgreed):
            # A truncation's own question has the files in it.
            return self._in_place or await self._agree_to(error.move)
        if isinstance(error, moving.Unmovable):
            return await self._take_answer(questions.without_move(error.message, self._options))
        match error.code:
            case "held" | "unproven":
                return await self._branch_or_connect(error)
            case "no-directory" if self._plan:
                return await self._branch_elsewhere(self._plan)
            case "no-directory":
                return await self._rescue("")
            case "damaged":
                await self._rescue(error.message)
                return False
        return await super()._way_out(error)

    async def _branch_or_connect(self, error: UserError) -> bool:
        held = error.code == "held"
        hints = {"b": tr("Branch instead")} if self._plan else {}
        hints |= {"c": tr("Connect to it")} if held else {}
        title = tr("Another DSH has this session open") if held else tr("Cannot truncate here")
        why = label(tr(_HELD) if held else error.message)
        match await self._ask(title, why, hints | {"n": tr("Keep editing")}):
            case "b":
                self._in_place = False
                return True
            case "c":
                return await self._owner.wait_for_dsh(connect_now(self._owner))
        return False

    async def _branch_elsewhere(self, plan: Plan) -> bool:
        gone = self._options.cwd or plan.session.header.cwd
        title = tr("Branch in which directory?")
        if self._in_place:
            title = tr("It cannot be truncated. Branch in which directory?")
        cwd = await ask_directory(self._owner, gone, title)
        self._options, self._in_place = replace(self._options, cwd=cwd), False
        if cwd is None:
            self._shell.say("")
        return cwd is not None

    async def _rescue(self, why: str) -> bool:
        """Move the text to a new session. With no `why`, the history is sound and it is sent."""
        screen, old, typed = self._owner, self._draft, self._editor is not None
        if (made := await offer_rescue(self._shell, self._session, why, self._leave)) is None:
            screen.notice.say(why, "error")
            return False
        remark = screen.notice.remark
        await self._shell.reload()
        self._session = await in_thread(partial(self._conversation.session, made))
        prompt_id = self._plan.target.said.id if self._plan else ""
        kept = prompt_id in self._session.prompt_ids
        if typed and not kept:
            model, effort = self._options.model, self._options.effort
            self._draft = Draft(
                for_session(made), old.text, old.attachments, model=model, effort=effort
            )
            self._home.drafts.revise(old, self._draft)
            await in_order(partial(self._home.drafts.save, self._draft))
        await self._arrive(made, prompt_id)
        waits = tr("Your text waits: {key} opens it.", key=keymap.of("edit" if kept else "prompt"))
        said = [tr("Rescued."), remark, waits if typed and why else ""]
        screen.notice.say(" ".join(filter(None, said)))
        return True


class Retry(InConversation):
    """An old prompt as it is, on a new branch."""

    _kind = "retry"
    _plan: Plan

    def __init__(self, shell: Shell, plan: Plan) -> None:
        super().__init__(shell, plan.session, plan, Draft("", ""))

    async def see_through(self) -> None:
        if not self._app.runs.is_starting("retry", self._conversation):
            await super().see_through()

    async def _start(self) -> Running | None:
        read = partial(read_prompt, self._conversation, self._session, self._plan.target)
        self._draft = edit_of(await self._owner.work(read), None)
        if not await self._may_move():
            return None
        retrying = tr("Retrying turn {number} on a new branch…", number=self._plan.turn.number)
        self._shell.say(cancellable(retrying))
        return await super()._start()

    async def _may_move(self) -> bool:
        """No border has named the files. They are asked about before DSH takes seconds to start."""
        if previews.keeps_files(self._home, self._options):
            return True
        planning = move_before(self._home, self._conversation, self._session, self._plan)
        try:
            move = await wait_for_plan(self._owner, planning)
            if move and (move.paths or not move.is_safe("auto")):
                raise moving.NotAgreed(move)
        except (moving.NotAgreed, moving.Unmovable) as error:
            if not self._may_ask:
                raise
            return await self._way_out(error)
        return True


def _waiting(options: Options) -> list[str]:
    return [] if options.send else [tr("Your text waits: {key} opens it.", key=keymap.of("prompt"))]


async def submit(shell: Shell, asked: Editor.Submitted) -> None:
    edit = asked.edit
    assert edit.session
    if edit.reply:
        await _rewrite(shell, asked, edit.session, edit.reply)
    elif asked.way == "new":
        await NewSession(shell.screen, asked).see_through()
    else:
        await InConversation(shell, edit.session, edit.plan, asked.draft, asked).see_through()


async def _rewrite(shell: Shell, asked: Editor.Submitted, session: Session, reply: Reply) -> None:
    def save() -> str | None:
        saved = rewrite(shell.state.home, session.id, reply, asked.draft.text)
        shell.state.home.drafts.discard(asked.draft)
        return saved

    try:
        saved = await in_order(save)
    except UserError:
        asked.editor.wait("")
        raise
    shell.screen.close_editor()
    await shell.reload()
    done = tr("Rewritten. The log keeps the original, and files are as they were.")
    shell.say(done if saved else tr("The reply is the original."))


_HELD = N_(
    "Only the DSH that has a session open can write to it, and it keeps the "
    "session until it ends.\n\nConnecting adds one line to DSH's patch file, so "
    "that dsh-tui can work through that DSH. It needs no restart, and can be "
    "undone."
)
