"""Handing a job to a host, and saying how it ended. `keeping` has the rules for its draft."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from dsh_tui.actions.doctor.logs import conversion_flaw
from dsh_tui.actions.files import moving
from dsh_tui.actions.home import Home
from dsh_tui.actions.run import keeping
from dsh_tui.actions.run.advice import explain
from dsh_tui.actions.run.checks import sharing
from dsh_tui.actions.run.results import last_reply
from dsh_tui.actions.run.slash_commands import STARTS_TURNS, as_prompt_note, help_text
from dsh_tui.errors import RunFailed, UserError
from dsh_tui.host.client import Host
from dsh_tui.host.protocol import CommandResult, Job, Outgoing, Progress
from dsh_tui.i18n import tr
from dsh_tui.log.events import Failure, Message, Reason
from dsh_tui.model.lookup import own_cut
from dsh_tui.model.session import Session
from dsh_tui.text import count, one_line
from dsh_tui.userdata.drafts import Draft, for_session
from dsh_tui.views import files as files_wording


@dataclass
class Running:
    """A job whose first prompt DSH has accepted."""

    home: Home
    job: Job
    draft: Draft
    start: Progress
    """What the host said when it took the job."""
    ending: asyncio.Future[Progress]
    notes: list[str] = field(default_factory=list)
    sent: int = 0

    @property
    def is_command(self) -> bool:
        return self.job.command is not None

    @property
    def moved(self) -> list[str]:
        return self.start.moved.paths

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
        session = await asyncio.to_thread(self._read)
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
            return RunFailed(code, message, job.session, sent > 0, len(left), self.moved)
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

    def _read(self) -> Session | None:
        """Ask the log, since a host that was killed could not say how far it got."""
        with contextlib.suppress(UserError):
            return self.home.named(self.job.session)[1]
        return None

    def _last_reply(self) -> str | None:
        try:
            conversation, session = self.home.named(self.job.session)
        except UserError:
            return None
        last = self.job.prompts[-1]
        turn = session.turns[-1] if last.line else session.turn_of(last.id)
        return last_reply(conversation, session, turn)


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
        prompts, named = count(len(left), "prompt"), ", ".join(names)
        ended = tr("The replay ended with {prompts} left: {named}.", prompts=prompts, named=named)
        message += f" {ended}"
    return message


def _preset_notes(progress: Progress) -> list[str]:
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
        return explain(failure)
    if progress.command and progress.command.kind != "success":
        message = tr("DSH says: {text}.", text=progress.command.text.rstrip("."))
        return UserError("command-failed", message)
    if reason.kind == "aborted":
        return UserError("stopped", tr("The run was stopped."))
    if reason.kind == "completed" or (reason.kind == "max-tokens" and not left):
        return None
    return UserError("run-failed", tr("The turn ended as {kind}. Retry it.", kind=reason.kind))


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


async def make_session(home: Home, host: Host, job: Job) -> None:
    """See through a job that makes a session and sends it nothing."""
    for note in _preset_notes(await carry_out(host, job)):
        home.announce(note)


async def execute(
    home: Home, host: Host, job: Job, draft: Draft, start: moving.Start | None
) -> Running:
    """Hand a job to a host. `start` is in the session that it continues or forks.

    Every run, from either front end, comes here once, when all our checks have passed.
    """
    running = await _submit(home, host, job, draft, start)
    if not job.command or (offers := running.start.commands) is None:
        return running
    # DSH has no such command, and has listed those that it has.
    if job.command.name == "help":
        running.ending = _ended(Progress(command=CommandResult("success", help_text(offers))))
        await keeping.remove(home, draft)
        return running
    note = as_prompt_note(job.command, offers)
    plain = replace(job, command=None, create=None, cut=None, model=None)
    as_prompt = await _submit(home, host, plain, draft, start)
    as_prompt.notes += filter(None, [*running.notes, note])
    return as_prompt


async def _submit(
    home: Home, host: Host, job: Job, draft: Draft, start: moving.Start | None
) -> Running:
    joins = job.steer and job.session in home.hosts.running
    source, gaps = start.point.session if start else None, list[str]()
    if start and (job.prompts or job.cut) and not (joins or job.command):
        job, gaps = await moving.before_run(home, job, start)
    elif start and not joins and job.command and job.command.name in STARTS_TURNS:
        gaps = await moving.not_on_disk(home, start)
    if source and source.id == job.session:
        job = replace(job, route=source.route)
        await keeping.shelve(home, job.session, () if joins else source.queued, but=draft)
    cwd = job.cwd or (source.header.cwd if source else None)
    others = []
    if job.prompts and not job.command:
        job = replace(job, if_failed=keeping.for_bridge(home, job, draft))
        if not joins:
            others = sharing(home, cwd, but=job.session)
            others += await asyncio.to_thread(moving.notices, home, cwd or "/")
            home.hosts.warn_of_sandbox(host)
    progress, ending = await _start(host, job)
    if progress.error and progress.error.code == "already-sent":
        raise explain(progress.error)

    running = Running(home, job, draft, progress, ending, _preset_notes(progress))
    running.notes += files_wording.after_move(progress.moved.paths, progress.moved.stuck)
    running.notes += [] if progress.error else gaps
    running.notes += await keeping.shelve(home, job.session, progress.unqueued, but=draft)
    if job.command and progress.commands is not None:
        if error := _error_of(await ending, job):
            raise await running.failed(error)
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
