"""Going on at the end: a prompt, steering, a slash command, a new session, a stop, a title."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator

import msgspec

from dsh_tui.actions import checks
from dsh_tui.actions.choices import USUAL, Options, chosen_route
from dsh_tui.actions.commands import command_in, require_offered
from dsh_tui.actions.execute import Running, carry_out, execute, shelve
from dsh_tui.actions.prompts import hand_over, read_prompt
from dsh_tui.actions.proof import require_proof
from dsh_tui.actions.rerun import cut_of
from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.host.protocol import Job, Progress
from dsh_tui.language import tr
from dsh_tui.model.plan import TITLE_BYTES, fruitless
from dsh_tui.model.session import Session
from dsh_tui.store import locks
from dsh_tui.store.drafts import Draft, for_new_session
from dsh_tui.store.family import Family
from dsh_tui.text import count, typed


async def send(
    bench: Workbench,
    family: Family,
    session: Session,
    draft: Draft,
    options: Options = USUAL,
    *,
    steer: bool = False,
) -> Running:
    """Run a new prompt or a slash command. With `steer`, a prompt joins a turn that is running."""
    prompt = await asyncio.to_thread(hand_over, bench, draft)
    job, options = Job(session.id, prompts=[prompt]), options.over(draft)
    job.command = None if options.literal else command_in(draft)
    require_offered(job.command)
    # The model of a turn that is running cannot be changed.
    job.steer = steer and not (options.model or options.effort)
    await checks.require_writable(bench, family, session, running_too=job.steer, may_try=True)
    async with bench.hosts.hold(session.id) as host:
        job.model = await chosen_route(host, options, session.route)
        failed = fruitless(session) if session.id not in bench.hosts.running else None
        if failed and not job.command and read_prompt(family, session, failed).text == draft.text:
            # The same words go in place of the attempt that failed, or the model would get both.
            with contextlib.suppress(UserError):
                await require_proof(bench, host)
                job.cut = cut_of(session, failed)
        try:
            return await execute(bench, host, job, draft, session)
        except UserError as error:
            if error.code == "held":
                # It can say more: the session may be running there, or that DSH be suspended.
                await checks.require_not_held(bench, family, session, job.steer)
            raise


async def start(bench: Workbench, cwd: str, draft: Draft, options: Options = USUAL) -> Running:
    """Run the first prompt of a new session, with DSH's default preset and permissions."""
    prompt = await asyncio.to_thread(hand_over, bench, draft)
    # Named for its prompt, so that `begun` can find it if this process dies.
    job = Job(f"session-{prompt.id}", create={"cwd": cwd}, prompts=[prompt])
    job.command = None if options.literal else command_in(draft)
    require_offered(job.command)
    checks.require_directory(cwd)
    async with bench.hosts.hold() as host:
        job.model = await chosen_route(host, options.over(draft), None)
        return await execute(bench, host, job, draft, None)


def begun(bench: Workbench) -> Iterator[Session]:
    """Yield the sessions that drafts for a new session may have become."""
    for draft in bench.drafts.all():
        if draft.sent_as and draft.target.startswith(for_new_session("")):
            with contextlib.suppress(UserError):
                family = bench.family(f"session-{draft.sent_as}")
                yield family.session(family.named)


async def stop(bench: Workbench, family: Family, session_id: str) -> list[str] | None:
    """Stop a session's run. Return what the user should be told, or None if there was no run."""
    await bench.hosts.discover()
    if host := bench.hosts.holder(session_id):
        run = host.runs[session_id]
        left = count(run.total - run.sent, "prompt")
        notes = [tr("The replay ended with {left} left.", left=left)] * (0 < run.sent < run.total)
        # Only what is safe in the drafts is taken out of DSH's queue.
        unqueue = False
        with contextlib.suppress(UserError):
            shelve(bench, session_id, family.session(session_id).queued)
            unqueue = True
        if answer := await host.tell("stop", session=session_id, unqueue=unqueue):
            with contextlib.suppress(UserError):
                notes += shelve(bench, session_id, msgspec.convert(answer, Progress).unqueued)
        return notes
    if locks.held({session_id: family.path(session_id)}) and family.session(session_id).is_open:
        bench.hosts.require_answers()
        message = tr(
            "Another DSH is running this session. Stop it there, or run `dsh-tui connect`."
        )
        raise UserError("held", message)
    return None


async def rename(bench: Workbench, family: Family, session: Session, title: str) -> str:
    """Have DSH give a session a title, and return the title as DSH keeps it."""
    title = " ".join(typed(title).split())
    if not title:
        raise UserError("empty-text", tr("The title is empty."))
    if (size := len(title.encode("utf-8", "replace"))) > TITLE_BYTES:
        limit, chinese = TITLE_BYTES, TITLE_BYTES // 3
        message = tr(
            "A title can have {limit} bytes, or {chinese} Chinese characters; this has {size}.",
            limit=limit,
            chinese=chinese,
            size=size,
        )
        raise UserError("text-too-large", message)
    await checks.require_writable(bench, family, session, running_too=True)
    async with bench.hosts.hold(session.id) as host:
        return (await carry_out(host, Job(session.id, steer=True, title=title))).title
