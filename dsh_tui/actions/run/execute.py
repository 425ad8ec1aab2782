"""Handing a job to a host, and saying how it ended. `keeping` has the rules for its draft."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from dsh_tui.actions.home import Home
from dsh_tui.actions.run import keeping
from dsh_tui.actions.run.advice import explain
from dsh_tui.actions.run.checks import conversion_flaw, sharing
from dsh_tui.actions.run.slash_commands import as_prompt_note, help_text
from dsh_tui.errors import RunFailed, UserError
from dsh_tui.host.client import Host
from dsh_tui.host.protocol import CommandResult, Job, Outgoing, Progress
from dsh_tui.i18n import tr
from dsh_tui.log.events import Failure, Message, Reason
from dsh_tui.model.lookup import own_cut
from dsh_tui.model.session import Session
from dsh_tui.sources.conversation import Conversation
from dsh_tui.text import count, one_line
from dsh_tui.userdata.drafts import Draft, for_session


@dataclass
class Running:
    """A job whose first prompt DSH has accepted."""

    home: Home
    job: Job
    draft: Draft
    ending: asyncio.Future[Progress]
    marker: int | None = None
    is_command: bool = False
    notes: list[str] = field(default_factory=list)
    sent: int = 0
    joined: bool = False
    """Whether it went into a turn that was running."""

    async def finish(self) -> str | None:
        """Wait for the last turn and return its reply, or raise what ended the run."""
        progress = await asyncio.shield(self.ending)
        self.sent = progress.sent
        if error := _error_of(progress, self.job):
            raise await self.failed(error)
        if progress.command:
            return progress.command.text
        if progress.joined:
            await keeping.remove(self.home, self.draft)
        return await asyncio.to_thread(self._last_reply) if self.job.prompts else None

    async def failed(self, error: UserError) -> UserError:
        """Keep the text, and return the error with what has changed already."""
        job, code, message = self.job, error.code, error.message
        _, session = await asyncio.to_thread(self._read)
        sent, cut = self._count_sent(session), self._was_cut(session)
        made = session is not None and bool(job.fork or job.create)
        changed = sent > 0 or cut or made
        left = job.prompts[sent:] if sent else []

        if code == "damaged" and not changed:
            message += await asyncio.to_thread(self._conversion_flaw)
        # A run that we are detached from may be going on.
        if code != "detached":
            message = _with_progress(message, sent, cut, left)

        # Steering and commands leave the drafts before they are in the context.
        belongs_there = changed or self.draft.target == for_session(job.session)
        first_failed = sent == 1 and code not in ("stopped", "detached")
        if belongs_there and (sent == 0 or first_failed):
            sent_as = job.prompts[0].id if job.prompts and sent == 0 else ""
            with contextlib.suppress(UserError):
                await keeping.leave_waiting(self.home, job, self.draft, sent_as)
                message += " " + tr("Your text is kept as the session's draft.")

        if changed:
            return RunFailed(code, message, job.session, accepted=sent > 0, left=len(left))
        return UserError(code, message)

    def _count_sent(self, session: Session | None) -> int:
        logged = session.prompt_ids if session else set()
        prompts = sum(prompt.id in logged for prompt in self.job.prompts)
        # A command leaves no prompt in the log, so for those the host's word must do.
        commands = sum(bool(prompt.line) for prompt in self.job.prompts[: self.sent])
        return prompts + commands

    def _was_cut(self, session: Session | None) -> bool:
        cut = self.job.cut
        # A cut without an anchor takes only an earlier try of the same prompt.
        if session is None or cut is None or cut.anchor is None:
            return False
        return own_cut(session, cut.id) is not None

    def _conversion_flaw(self) -> str:
        with contextlib.suppress(UserError):
            source = self.job.fork.source if self.job.fork else self.job.session
            if flaw := conversion_flaw(*self.home.named(source)):
                return f" {flaw}"
        return ""

    def _read(self) -> tuple[Conversation, Session] | tuple[None, None]:
        """Ask the log, since a host that was killed could not say how far it got."""
        try:
            conversation = self.home.conversation(self.job.session)
        except UserError:
            return None, None
        return conversation, conversation.session(conversation.named)

    def _last_reply(self) -> str | None:
        conversation, session = self._read()
        last = self.job.prompts[-1]
        turn = session and (session.turns[-1] if last.line else session.turn_of(last.id))
        replies = (
            conversation.transcript(self.job.session, turn).replies if conversation and turn else []
        )
        return replies[-1].text if replies else None


def _with_progress(message: str, sent: int, cut: bool, left: Sequence[Outgoing]) -> str:
    """Add to a failure's message how far the job had got."""
    if sent > 1:
        message = tr("Replayed prompt {n} did not finish. {message}", n=sent - 1, message=message)
    elif cut:
        message = tr("History was cut, but the rerun did not finish. {message}", message=message)
    if left:
        names = [f"“{one_line(Message(content=prompt.content).text, 24)}”" for prompt in left[:3]]
        if len(left) > len(names):
            names.append("…")
        message += " " + tr(
            "The replay ended with {prompts} left: {named}.",
            prompts=count(len(left), "prompt"),
            named=", ".join(names),
        )
    return message


def preset_notes(progress: Progress) -> list[str]:
    if not (preset := progress.preset):
        return []
    message = tr(
        "DSH no longer has the preset “{gone}”, so the new session has “{used}”. Its permissions "
        "are no wider.",
        gone=preset.gone,
        used=preset.used,
    )
    return [message]


def _error_of(progress: Progress, job: Job) -> UserError | None:
    reason = progress.reason or Reason("completed")
    left = job.prompts[max(progress.sent, 1) :]
    if failure := progress.error or reason.error:
        error = explain(failure)
    elif progress.command and progress.command.kind != "success":
        error = UserError(
            "command-failed", tr("DSH says: {text}.", text=progress.command.text.rstrip("."))
        )
    elif reason.kind == "aborted":
        error = UserError("stopped", tr("The run was stopped."))
    elif reason.kind == "completed" or (reason.kind == "max-tokens" and not left):
        return None
    else:
        error = UserError("run-failed", tr("The turn ended as {kind}. Retry it.", kind=reason.kind))
    return error


def _ended(progress: Progress) -> asyncio.Future[Progress]:
    ending = asyncio.get_running_loop().create_future()
    ending.set_result(progress)
    return ending


async def _start(host: Host, job: Job) -> tuple[Progress, asyncio.Future[Progress]]:
    try:
        return await host.start(job)
    except UserError as refused:
        progress = Progress(error=Failure(refused.message, refused.code))
        return progress, _ended(progress)


async def carry_out(host: Host, job: Job) -> Progress:
    """See through a job that has no text of the user's to lose."""
    progress = await (await _start(host, job))[1]
    if error := _error_of(progress, job):
        raise error
    return progress


async def execute(
    home: Home, host: Host, job: Job, draft: Draft, source: Session | None
) -> Running:
    """Hand a job to a host. `source` is the session that it continues or forks."""
    joins = job.steer and job.session in home.hosts.running
    if source and source.id == job.session:
        job = replace(job, route=source.route)
        await keeping.shelve(home, job.session, () if joins else source.queued, but=draft)
    cwd = job.cwd or (source.header.cwd if source else None)
    others = []
    if job.prompts and not job.command:
        job = replace(job, if_failed=keeping.for_bridge(home, job, draft))
        if not joins:
            others = sharing(home, cwd, but=job.session)
            home.hosts.warn_of_sandbox(host)
    progress, ending = await _start(host, job)
    if progress.error and progress.error.code == "already-sent":
        raise explain(progress.error)

    running = Running(home, job, draft, ending, progress.marker, is_command=bool(job.command))
    running.joined = progress.joined
    running.notes += preset_notes(progress)
    running.notes += await keeping.shelve(home, job.session, progress.unqueued, but=draft)
    if job.command and progress.commands is not None:
        if error := _error_of(await ending, job):
            raise await running.failed(error)
        if job.command.name == "help":
            running.ending = _ended(
                Progress(command=CommandResult("success", help_text(progress.commands)))
            )
            await keeping.remove(home, draft)
            return running
        note = as_prompt_note(job.command, progress.commands)
        plain = replace(job, command=None, create=None, cut=None, model=None)
        notes, running = running.notes, await execute(home, host, plain, draft, source)
        running.notes += filter(None, [*notes, note])
        return running
    if not progress.sent:
        if error := _error_of(await ending, job):
            if error.code == "already-sent":
                await keeping.remove(home, draft)
                raise error
            error.message = " ".join([error.message, *running.notes])
            raise await running.failed(error)
        await keeping.leave_waiting(home, job, draft)
        return running
    running.notes += others
    running.notes += filter(None, [home.rewrites.caveat(), *home.hosts.warnings()])
    # A prompt that steers waits in DSH's queue, and is not in the log yet.
    if job.command or not progress.joined:
        await keeping.remove(home, draft)
    return running
