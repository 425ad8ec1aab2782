"""Carrying a job out, so that whatever fails, no text is lost and none runs twice.

A draft is on disk before DSH is asked for anything, and is removed only once its prompt is
in the log. If the run then fails, the text is saved again, as the session's waiting draft.
"""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field

from msgspec.structs import replace

from dsh_tui.actions.advice import explain
from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.host.protocol import Job, Progress
from dsh_tui.log.events import Failure, Message, Reason
from dsh_tui.model.plan import own_cut
from dsh_tui.model.session import Session
from dsh_tui.store.drafts import Draft, for_session
from dsh_tui.store.family import Family
from dsh_tui.text import count


@dataclass
class Running:
    """A job whose first prompt DSH has accepted."""

    bench: Workbench
    family: Family
    job: Job
    draft: Draft
    ending: asyncio.Future[Progress]
    marker: int | None = None
    notes: list[str] = field(default_factory=list)

    async def finish(self) -> str | None:
        """Wait for the last turn and return its reply, or raise what ended the run."""
        progress = await asyncio.shield(self.ending)
        if error := _error_of(progress, self.job):
            raise await self.failed(error)
        return await asyncio.to_thread(self._last_reply) if self.job.prompts else None

    async def failed(self, error: UserError) -> UserError:
        """Keep the text, and add to the error what has changed already."""
        session = await asyncio.to_thread(self._session)
        logged = session.prompt_ids if session else set()
        sent = sum(prompt.id in logged for prompt in self.job.prompts)
        cut = self.job.cut and session and own_cut(session, self.job.cut["id"])
        if not (sent or cut or (self.job.fork and session)):
            return error
        error.facts |= {"history_changed": True, "session": self.job.session, "accepted": sent > 0}
        if sent > 1:
            error.message = f"Replayed prompt {sent - 1} did not finish. {error.message}"
            return error
        if cut:
            error.message = f"History was cut, but the rerun did not finish. {error.message}"
        if not sent or error.code != "stopped":
            self.leave_waiting()
            error.message += " Your text is kept as the session's draft."
        return error

    def leave_waiting(self) -> None:
        waiting = Draft(for_session(self.job.session), self.draft.text, self.draft.attachments)
        self.bench.drafts.save(waiting)
        if waiting.target != self.draft.target:
            self.bench.drafts.discard(self.draft)

    def _session(self) -> Session | None:
        """Ask the log, since a host that was killed could not say how far it got."""
        self.family.look_nearby()
        known = self.job.session in self.family.paths
        return self.family.session(self.job.session) if known else None

    def _last_reply(self) -> str | None:
        session = self._session()
        turn = session.turn_of(self.job.prompts[-1].id) if session else None
        replies = self.family.transcript(self.job.session, turn).replies if turn else []
        return replies[-1].text if replies else None


def _error_of(progress: Progress, job: Job) -> UserError | None:
    reason = progress.reason or Reason("completed")
    left = len(job.prompts) - max(progress.sent, 1)
    if failure := progress.error or reason.error:
        error = explain(failure)
    elif reason.kind == "aborted":
        error = UserError("stopped", "The run was stopped.")
    elif reason.kind == "completed" or (reason.kind == "max-tokens" and left <= 0):
        return None
    else:
        error = UserError("run-failed", f"The turn ended as {reason.kind}. Retry it.")
    if left > 0 and progress.sent:
        error.message += f" The replay ended with {count(left, 'prompt')} left."
        error.facts["left"] = left
    return error


async def execute(
    bench: Workbench, family: Family, job: Job, draft: Draft, queued: tuple[Message, ...] = ()
) -> Running:
    """Hand a job to a host. `queued` is what waits in DSH's queue, and must not run first."""
    async with bench.hosts.hold() as host:
        _shelve(bench, job.session, queued)
        try:
            progress, ending = await (bench.hosts.holder(job.session) or host).start(job)
        except UserError as refused:
            progress = Progress(error=Failure(refused.message, refused.code))
            ending = asyncio.get_running_loop().create_future()
            ending.set_result(progress)

    running = Running(bench, family, job, draft, ending, progress.marker)
    _shelve(bench, job.session, tuple(progress.unqueued))
    if progress.unqueued:
        waited = count(len(progress.unqueued), "prompt")
        running.notes.append(f"Moved {waited} from DSH's queue to this session's drafts.")
    if not progress.sent:
        if error := _error_of(await ending, job):
            error.message = " ".join([error.message, *running.notes])
            raise await running.failed(error)
        running.leave_waiting()
        return running
    bench.drafts.discard(draft)
    return running


def _shelve(bench: Workbench, session_id: str, queued: tuple[Message, ...]) -> None:
    # The first in the queue is saved last, so that it is the first to be offered.
    for message in reversed(queued):
        # Should it stay in the queue after all, and run, `sent_as` makes the draft go.
        draft = Draft(for_session(session_id), message.text, tuple(message.attachments))
        bench.drafts.save(replace(draft, id=message.id, sent_as=message.id))
