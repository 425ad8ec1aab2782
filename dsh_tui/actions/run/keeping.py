"""What becomes of a job's draft, so that whatever fails, no text is lost and none runs twice.

A draft is on disk before DSH is asked for anything, and is removed only once its prompt is
in the log. If the run then fails, the text is saved again, as the session's waiting draft:
by the bridge, since nobody may be waiting for the run, and by us, since the host may have died.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.host.protocol import File, Job
from dsh_tui.i18n import tr
from dsh_tui.log.events import Message
from dsh_tui.text import count
from dsh_tui.userdata.drafts import Draft, for_session


async def _in_thread(write: Callable[[], None]) -> None:
    """The write is finished even if whoever waits for it is cancelled."""
    await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, write))


def _waiting(job: Job, draft: Draft) -> Draft:
    """Return a draft as it waits in the job's session. It has one id, whoever saves it."""
    name = job.prompts[0].id if job.prompts else job.session
    return Draft(for_session(job.session), draft.text, draft.attachments, id=f"after-{name}")


def for_bridge(home: Home, job: Job, draft: Draft) -> File:
    """Return the file by which the bridge leaves a draft waiting."""
    path, text = home.drafts.as_file(_waiting(job, draft))
    return File(str(path), text)


async def leave_waiting(home: Home, job: Job, draft: Draft, sent_as: str = "") -> None:
    """Should the prompt be in DSH's queue after all, and run, `sent_as` makes the draft go."""
    waiting = replace(_waiting(job, draft), sent_as=sent_as)

    def move() -> None:
        home.drafts.save(waiting)
        if waiting.target != draft.target:
            home.drafts.discard(draft)

    await _in_thread(move)


async def remove(home: Home, draft: Draft) -> None:
    """Remove a draft whose prompt is in the log. If that fails, `sent_as` sees to it later."""
    with contextlib.suppress(UserError):
        await _in_thread(lambda: home.drafts.remove(draft))


async def stop_waiting(home: Home, session_id: str, prompt: Message) -> None:
    """Drop the draft that a prompt left when it failed."""
    waiting = Draft(for_session(session_id), prompt.text, tuple(prompt.attachments))
    await _in_thread(lambda: home.drafts.discard(waiting))


async def shelve(
    home: Home, session_id: str, queued: Sequence[Message], but: Draft | None = None
) -> list[str]:
    """Save prompts from DSH's queue as drafts, and return what to tell the user."""
    queued = [message for message in queued if not but or message.id not in (but.id, but.sent_as)]
    if not queued:
        return []

    def save() -> None:
        # The first in the queue is saved last, so that it is the first to be offered.
        for message in reversed(queued):
            # Should it stay in the queue after all, and run, `sent_as` makes the draft go.
            draft = Draft(for_session(session_id), message.text, tuple(message.attachments))
            home.drafts.save(replace(draft, id=message.id, sent_as=message.id))

    await _in_thread(save)
    prompts = count(len(queued), "prompt")
    return [tr("Moved {prompts} from DSH's queue to this session's drafts.", prompts=prompts)]
