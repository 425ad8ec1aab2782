"""Carrying a job out, so that whatever fails, no text is lost and none runs twice.

A draft is on disk before DSH is asked for anything, and is removed only once its prompt is
in the log. If the run then fails, the text is saved again, as the session's waiting draft:
by the bridge, since nobody may be waiting for the run, and by us, since the host may have died.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from dsh_tui.actions.home import Home
from dsh_tui.actions.run.advice import explain
from dsh_tui.actions.run.checks import conversion_flaw, sharing
from dsh_tui.actions.run.slash_commands import as_prompt_note, help_text
from dsh_tui.errors import UserError
from dsh_tui.host.client import Host
from dsh_tui.host.protocol import CommandResult, File, Job, Progress
from dsh_tui.i18n import tr
from dsh_tui.log.events import Failure, Message, Reason
from dsh_tui.model.plan import own_cut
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
            await asyncio.to_thread(_remove, self.home, self.draft)
        return await asyncio.to_thread(self._last_reply) if self.job.prompts else None

    async def failed(self, error: UserError) -> UserError:
        """Keep the text, and add to the error what has changed already."""
        job, (_, session) = self.job, await asyncio.to_thread(self._read)
        logged = session.prompt_ids if session else set()
        # A command leaves no prompt in the log, so for those the host's word must do.
        sent = sum(prompt.id in logged for prompt in job.prompts)
        sent += sum(bool(prompt.line) for prompt in job.prompts[: self.sent])
        # A cut without an anchor takes only an earlier try of the same prompt.
        cut = job.cut and "anchor" in job.cut and session and own_cut(session, job.cut["id"])
        changed = sent or cut or (session and (job.fork or job.create))
        if changed:
            error.facts |= {"history_changed": True, "session": job.session, "accepted": sent > 0}
        if error.code == "damaged" and not changed:
            error.message += await asyncio.to_thread(self._conversion_flaw)
        if error.code == "detached":
            pass
        elif sent > 1:
            error.message = tr(
                "Replayed prompt {n} did not finish. {message}", n=sent - 1, message=error.message
            )
        elif cut:
            error.message = tr(
                "History was cut, but the rerun did not finish. {message}", message=error.message
            )
        if sent and (left := job.prompts[sent:]):
            texts = (Message(content=prompt.content).text for prompt in left[:3])
            named = ", ".join(
                [*(f"“{one_line(text, 24)}”" for text in texts), *"…" * bool(left[3:])]
            )
            error.facts["left"] = len(left)
            if error.code != "detached":
                error.message += " " + tr(
                    "The replay ended with {prompts} left: {named}.",
                    prompts=count(len(left), "prompt"),
                    named=named,
                )
        # Steering and commands leave the drafts before they are in the context.
        wanted = changed or self.draft.target == for_session(job.session)
        if wanted and (not sent or (sent == 1 and error.code not in ("stopped", "detached"))):
            with contextlib.suppress(UserError):
                self.leave_waiting(job.prompts[0].id if job.prompts and not sent else "")
                error.message += " " + tr("Your text is kept as the session's draft.")
        return error

    def leave_waiting(self, sent_as: str = "") -> None:
        """Should the prompt be in DSH's queue after all, and run, `sent_as` makes the draft go."""
        waiting = replace(_waiting(self.job, self.draft), sent_as=sent_as)
        self.home.drafts.save(waiting)
        if waiting.target != self.draft.target:
            self.home.drafts.discard(self.draft)

    def _conversion_flaw(self) -> str:
        with contextlib.suppress(UserError):
            source = self.job.fork["source"] if self.job.fork else self.job.session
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


def _waiting(job: Job, draft: Draft) -> Draft:
    """Return a draft as it waits in the job's session. It has one id, whoever saves it."""
    name = job.prompts[0].id if job.prompts else job.session
    return Draft(for_session(job.session), draft.text, draft.attachments, id=f"after-{name}")


def _remove(home: Home, draft: Draft) -> None:
    """Remove a draft whose prompt is in the log. If that fails, `sent_as` sees to it later."""
    with contextlib.suppress(UserError):
        home.drafts.remove(draft)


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
        job.route = source.route
        shelve(home, job.session, () if joins else source.queued, but=draft)
    cwd = (job.fork or job.create or {}).get("cwd") or (source.header.cwd if source else None)
    others = []
    if job.prompts and not job.command:
        path, text = home.drafts.as_file(_waiting(job, draft))
        job.if_failed = File(str(path), text)
        if not joins:
            others = sharing(home, cwd, but=job.session)
            home.hosts.warn_of_sandbox(host)
    progress, ending = await _start(host, job)
    if progress.error and progress.error.code == "already-sent":
        raise explain(progress.error)

    running = Running(home, job, draft, ending, progress.marker, is_command=bool(job.command))
    running.joined = progress.joined
    running.notes += preset_notes(progress)
    running.notes += shelve(home, job.session, progress.unqueued, but=draft)
    if job.command and progress.commands is not None:
        if error := _error_of(await ending, job):
            raise await running.failed(error)
        if job.command.name == "help":
            running.ending = _ended(
                Progress(command=CommandResult("success", help_text(progress.commands)))
            )
            _remove(home, draft)
            return running
        note = as_prompt_note(job.command, progress.commands)
        plain = replace(job, command=None, create=None, cut=None, model=None)
        notes, running = running.notes, await execute(home, host, plain, draft, source)
        running.notes += filter(None, [*notes, note])
        return running
    if not progress.sent:
        if error := _error_of(await ending, job):
            if error.code == "already-sent":
                _remove(home, draft)
                raise error
            error.message = " ".join([error.message, *running.notes])
            raise await running.failed(error)
        running.leave_waiting()
        return running
    running.notes += others
    running.notes += filter(None, [home.rewrites.caveat(), *home.hosts.warnings()])
    # A prompt that steers waits in DSH's queue, and is not in the log yet.
    if job.command or not progress.joined:
        _remove(home, draft)
    return running


def shelve(
    home: Home, session_id: str, queued: Sequence[Message], but: Draft | None = None
) -> list[str]:
    """Save prompts from DSH's queue as drafts, and return what to tell the user."""
    queued = [message for message in queued if not but or message.id not in (but.id, but.sent_as)]
    # The first in the queue is saved last, so that it is the first to be offered.
    for message in reversed(queued):
        # Should it stay in the queue after all, and run, `sent_as` makes the draft go.
        draft = Draft(for_session(session_id), message.text, tuple(message.attachments))
        home.drafts.save(replace(draft, id=message.id, sent_as=message.id))
    moved = tr(
        "Moved {prompts} from DSH's queue to this session's drafts.",
        prompts=count(len(queued), "prompt"),
    )
    return [moved] if queued else []
