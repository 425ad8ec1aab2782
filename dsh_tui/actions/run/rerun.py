"""Branch, truncate and revive: from a plan to the job that carries it out."""

from __future__ import annotations

import asyncio
import uuid

from msgspec.structs import replace

from dsh_tui.actions.files import moving
from dsh_tui.actions.home import Home
from dsh_tui.actions.run import checks, keeping, previews, side_effects
from dsh_tui.actions.run.children import child_of, fork_of
from dsh_tui.actions.run.execute import Running, execute, make_session
from dsh_tui.actions.run.options import USUAL, Options, chosen_route
from dsh_tui.actions.run.prompts import (
    again,
    differs,
    for_rerun,
    read_prompts,
)
from dsh_tui.actions.run.trial import require_trial
from dsh_tui.host.client import Host
from dsh_tui.host.protocol import Cutting, Job, Point
from dsh_tui.log.events import Message
from dsh_tui.model.lookup import Target
from dsh_tui.model.origins import OUR_MARKER, OURS, Origin
from dsh_tui.model.plan import Anchor, Plan, require_in_context
from dsh_tui.model.session import Cut, Session
from dsh_tui.sources.conversation import Conversation
from dsh_tui.userdata.drafts import Draft


async def branch(
    home: Home, conversation: Conversation, plan: Plan, draft: Draft, options: Options = USUAL
) -> Running:
    """Make a child with the history before a prompt, and run the draft there."""
    source = plan.session
    if plan.companions and not options.send:
        # With nothing sent, the prompts that came with this one can only wait in its draft.
        parts: list[Message | Draft] = [*read_prompts(conversation, source, plan.companions), draft]
        attachments = tuple(block for part in parts for block in part.attachments)
        draft = replace(draft, text="\n\n".join(p.text for p in parts), attachments=attachments)
    replay = options.replay and options.send
    old, prompts = await asyncio.to_thread(for_rerun, home, conversation, plan, draft, replay)
    checks.require_runnable(conversation, source)
    fork = fork_of(source, plan.anchor, plan.cwd, options.cwd)
    if options.cwd:
        # Its title follows those of the branches that are in other directories already.
        await asyncio.to_thread(conversation.look_everywhere)
    kind = "edit" if differs(draft, old) else "retry" if plan.later else "regenerate"
    origin = Origin("replay" if prompts[1:] else kind, OURS, old.text, draft.text)
    before = plan.target.said.seq
    async with child_of(home, conversation, source, before, origin, fork.cwd) as child:
        job = Job(
            child.id,
            fork=fork,
            title=child.title,
            model=await chosen_route(child.host, options, plan.turn.route) or plan.turn.route,
            companions=again(conversation, plan, plan.companions) if options.send else [],
            prompts=prompts if options.send else [],
        )
        start = moving.Start.of_rerun(conversation, plan, options.files)
        return await _run_again(home, child.host, job, draft, start, old)


async def revive(
    home: Home, conversation: Conversation, source: Session, cut: Cut, cwd: str | None = None
) -> str:
    """Make a child that is the session as it stood just before a cut, and return its id."""
    checks.require_runnable(conversation, source)
    fork = fork_of(source, Anchor(cut.id, "before-turn"), source.cwd_before(cut.seq), cwd)
    origin = Origin("revive", OURS)
    async with child_of(home, conversation, source, cut.seq, origin, fork.cwd) as child:
        await make_session(home, child.host, Job(child.id, fork=fork, title=child.title))
    return child.id


async def _run_again(
    home: Home, host: Host, job: Job, draft: Draft, start: moving.Start, old: Message
) -> Running:
    running = await execute(home, host, job, draft, start)
    session, turn, _ = start.point
    # A prompt that failed waits as a draft. Once it has been run again, it need not.
    if job.prompts and turn and turn.outcome != "completed":
        await keeping.stop_waiting(home, session.id, old)
    return running


async def truncate(
    home: Home,
    conversation: Conversation,
    plan: Plan,
    draft: Draft,
    options: Options = USUAL,
    request_id: str | None = None,
) -> Running:
    """Drop a prompt and all after it from the context, and run the draft in its place."""
    session = plan.session
    old, prompts = await asyncio.to_thread(
        for_rerun, home, conversation, plan, draft, options.replay
    )
    await _require_truncatable(home, conversation, plan)
    host = await home.hosts.hold(session.id)
    await require_trial(home, host)
    schedules = None
    if not host.about.private:
        reminders = await asyncio.to_thread(side_effects.reminders_of, home, conversation, plan)
        schedules = list(reminders.made)
    cut = cut_of(session, plan.target, request_id, Point(*plan.anchor), schedules)
    model = await chosen_route(host, options, plan.turn.route) or plan.turn.route
    job = Job(session.id, cut=cut, model=model, prompts=prompts if options.send else [])
    start = moving.Start.of_rerun(conversation, plan, options.files)
    return await _run_again(home, host, job, draft, start, old)


async def _require_truncatable(home: Home, conversation: Conversation, plan: Plan) -> None:
    require_in_context(plan)
    await checks.require_writable(home, conversation, plan.session)


async def to_agree_to(
    home: Home, conversation: Conversation, plan: Plan, options: Options
) -> previews.Preview:
    """Nobody is asked about a truncation that would be refused."""
    await _require_truncatable(home, conversation, plan)
    preview = await previews.of_truncation(home, conversation, plan, options)
    if preview.move:
        preview.move.require_safe(options.files or home.config.files, of_run=True)
    return preview


def cut_of(
    session: Session,
    target: Target,
    request_id: str | None = None,
    anchor: Point | None = None,
    schedules: list[str] | None = None,
) -> Cutting:
    # The request id is part of the marker's, so a repeat is known even after a restart.
    marker = OUR_MARKER + (request_id or str(uuid.uuid4()))
    return Cutting(target.said.id, marker, session.turns[-1].number, anchor, schedules)
