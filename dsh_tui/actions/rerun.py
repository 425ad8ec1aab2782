"""Branch, truncate, send and stop: from a plan to the job that carries it out."""

from __future__ import annotations

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from dsh_tui.actions import checks
from dsh_tui.actions.advice import refusal
from dsh_tui.actions.execute import Running, execute
from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.host.client import Host
from dsh_tui.host.protocol import Job, Outgoing
from dsh_tui.log import vocabulary
from dsh_tui.log.events import Block, Message, Route
from dsh_tui.model.origins import OUR_MARKER, OURS, Origin
from dsh_tui.model.plan import Plan, Target, fruitless, next_title, require_in_context
from dsh_tui.model.session import Session
from dsh_tui.store import files, locks
from dsh_tui.store.drafts import Draft, for_prompt, for_session
from dsh_tui.store.family import Family
from dsh_tui.store.logs import read_turns
from dsh_tui.text import typed


def marker_id(request_id: str) -> str:
    """The request id is part of the marker's, so a repeat is known even after a restart."""
    return OUR_MARKER + request_id


def _read_prompts(family: Family, session: Session, targets: Sequence[Target]) -> list[Message]:
    turns = [session.turns[index] for index in dict.fromkeys(index for index, _ in targets)]
    bodies = read_turns(family.paths[session.id], turns)
    found = {message.id: message for _, body in bodies for message in body.prompts}
    if any(said.id not in found for _, said in targets):
        raise refusal("stale")
    messages = [found[said.id] for _, said in targets]
    for block in (block for message in messages for block in message.content):
        if block.type not in vocabulary.BLOCKS:
            message = f"The prompt has a block of type {block.type}, which cannot be sent again."
            raise UserError("unknown-block", message)
    return messages


def read_prompt(family: Family, session: Session, target: Target) -> Message:
    return _read_prompts(family, session, [target])[0]


def edit_of(original: Message, text: str | None) -> Draft:
    """Return a prompt with new text, or its own, and the attachments that it had."""
    new = original.text if text is None else typed(text)
    return Draft(for_prompt(original.id), new, tuple(original.attachments))


def outgoing(text: str, attachments: Iterable[Block] = ()) -> Outgoing:
    return Outgoing(str(uuid.uuid4()), [*([Block("text", text)] if text else []), *attachments])


def _again(family: Family, plan: Plan, targets: Sequence[Target]) -> list[Outgoing]:
    messages = _read_prompts(family, plan.session, targets)
    return [outgoing(message.text, message.attachments) for message in messages]


def _hand_over(bench: Workbench, draft: Draft, old_text: str | None = None) -> Outgoing:
    """Save a draft, unless the log has its text, and return the prompt that it becomes."""
    checks.require_prompt(draft)
    prompt = outgoing(draft.text, draft.attachments)
    if draft.text != old_text:
        bench.drafts.save(replace(draft, sent_as=prompt.id))
    return prompt


def _prompts(
    bench: Workbench, family: Family, plan: Plan, draft: Draft, replay: bool
) -> tuple[Message, list[Outgoing]]:
    """Return the prompt that is run again, and what is sent in its place."""
    old = read_prompt(family, plan.session, plan.target)
    first = _hand_over(bench, draft, old.text)
    return old, [first, *_again(family, plan, plan.later if replay else ())]


async def branch(
    bench: Workbench,
    family: Family,
    plan: Plan,
    draft: Draft,
    *,
    replay: bool = False,
    send: bool = True,
    model: str | None = None,
) -> Running:
    """Make a child with the history before a prompt, and run the draft there."""
    source = plan.session

    if plan.companions and not send:
        # With nothing sent, the prompts that came with this one can only wait in its draft.
        parts: list[Message | Draft] = [*_read_prompts(family, source, plan.companions), draft]
        attachments = tuple(block for part in parts for block in part.attachments)
        draft = replace(draft, text="\n\n".join(p.text for p in parts), attachments=attachments)
    old, prompts = await asyncio.to_thread(_prompts, bench, family, plan, draft, replay)
    checks.require_runnable(bench, family, source)
    kind = "edit" if draft.text != old.text else "retry" if plan.later else "regenerate"
    origin = Origin("replay" if prompts[1:] else kind, OURS, old.text, draft.text)
    async with new_session(bench, family, source, plan.target.said.seq, origin) as (host, job):
        job.fork = {"source": source.id, "anchor": plan.anchor._asdict()}
        job.model = plan.turn.route
        if model:
            job.model = _choose_model(await host.call("models"), model, job.model)
        if send:
            job.companions, job.prompts = _again(family, plan, plan.companions), prompts
        return _supersede(await execute(bench, family, job, draft), plan, old)


@contextlib.asynccontextmanager
async def new_session(
    bench: Workbench, family: Family, source: Session, before: float, origin: Origin
) -> AsyncIterator[tuple[Host, Job]]:
    """Name a child of a session, and give it the rewrites of the replies before a seq."""
    # The lock is kept until the child is on disk, so that no two take the same number.
    async with bench.hosts.hold() as host, files.locked_async(bench.places.ours / "titles.lock"):
        job = Job(f"session-{uuid.uuid4()}")
        if source.title:
            job.title = next_title(source.title, await asyncio.to_thread(family.titles))
        replies = (reply for turn in source.turns for reply in turn.replies)
        bench.rewrites.copy(source.id, job.session, {r.id for r in replies if r.seq < before})
        bench.notes.put(job.session, source.id, origin)
        try:
            yield host, job
        except UserError as error:
            if not error.facts:
                bench.rewrites.forget(job.session)
                bench.notes.forget(job.session)
            raise


def _supersede(running: Running, plan: Plan, old: Message) -> Running:
    """A prompt that failed waits as a draft. Once it has been run again, it need not."""
    if running.job.prompts and plan.turn.outcome != "completed":
        waiting = Draft(for_session(plan.session.id), old.text, tuple(old.attachments))
        running.bench.drafts.discard(waiting)
    return running


async def truncate(
    bench: Workbench,
    family: Family,
    plan: Plan,
    draft: Draft,
    *,
    replay: bool = False,
    request_id: str | None = None,
) -> Running:
    """Drop a prompt and all after it from the context, and run the draft in its place."""
    session = plan.session
    old, prompts = await asyncio.to_thread(_prompts, bench, family, plan, draft, replay)
    require_in_context(plan)
    job = Job(session.id, cut=_cut(session, plan.target, request_id), prompts=prompts)
    return _supersede(await _continue(bench, family, session, job, draft), plan, old)


def _cut(session: Session, target: Target, request_id: str | None = None) -> dict[str, Any]:
    return {
        "from": target.said.id,
        "id": marker_id(request_id or str(uuid.uuid4())),
        # The bridge checks this under the session's lock: no turn goes that was not confirmed.
        "lastTurn": session.turns[-1].number,
    }


async def send(bench: Workbench, family: Family, session: Session, draft: Draft) -> Running:
    """Run a new prompt at the end of a session."""
    job = Job(session.id, prompts=[_hand_over(bench, draft)])
    if (failed := fruitless(session)) and read_prompt(family, session, failed).text == draft.text:
        # The same words go in place of the attempt that failed, or the model would get both.
        job = replace(job, cut=_cut(session, failed))
    return await _continue(bench, family, session, job, draft)


async def _continue(
    bench: Workbench, family: Family, session: Session, job: Job, draft: Draft
) -> Running:
    await checks.require_writable(bench, family, session)
    # The bridge would go on without the rewrites if it could not read them.
    bench.rewrites.history(session.id)
    job = replace(job, provider=session.route.provider if session.route else None)
    return await execute(bench, family, job, draft, session.queued)


async def stop(bench: Workbench, family: Family, session_id: str) -> bool:
    """Stop a session's run and its background jobs. Return whether there was any."""
    await bench.hosts.discover()
    if host := bench.hosts.holder(session_id):
        await host.tell("stop", session=session_id)
        return True
    if locks.held({session_id: family.paths[session_id]}) and family.session(session_id).is_open:
        raise UserError("held", "Another DSH is running this session. Stop it there.")
    return False


def _choose_model(catalog: dict[str, Any], name: str, before: Route | None) -> Route:
    routes = [Route(g["id"], model["id"]) for g in catalog["groups"] for model in g["models"]]
    wanted = name.strip().lower()
    found = [r for r in routes if wanted in (r.model.lower(), f"{r.provider}/{r.model}".lower())]
    if not routes:
        raise refusal("no-credential")
    if not found:
        names = ", ".join(dict.fromkeys(route.model for route in routes))
        raise UserError("not-found", f"DSH has no model {name!r}. It has {names}.")
    same = [route for route in found if before and route.provider == before.provider]
    return (
        replace(same[0], reasoning_effort=before.reasoning_effort) if same and before else found[0]
    )
