"""Branch, truncate and revive: from a plan to the job that carries it out."""

from __future__ import annotations

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from msgspec.structs import replace

from dsh_tui.actions.home import Home
from dsh_tui.actions.run import checks, keeping, side_effects
from dsh_tui.actions.run.execute import Running, carry_out, execute, preset_notes
from dsh_tui.actions.run.options import USUAL, Options, chosen_route
from dsh_tui.actions.run.prompts import differs, hand_over, outgoing, read_prompt, read_prompts
from dsh_tui.actions.run.slash_commands import in_place_of_prompt
from dsh_tui.actions.run.trial import require_trial
from dsh_tui.errors import UserError
from dsh_tui.host.client import QUIET_SECONDS, Host
from dsh_tui.host.protocol import Cutting, Forking, Job, Outgoing, Point
from dsh_tui.i18n import tr
from dsh_tui.log.events import Event, Message
from dsh_tui.model.lookup import Target, own_cut
from dsh_tui.model.origins import OUR_MARKER, OURS, Origin
from dsh_tui.model.plan import Anchor, Plan, next_title, require_in_context
from dsh_tui.model.session import Cut, Session
from dsh_tui.sources.conversation import Conversation
from dsh_tui.text import normalize_input
from dsh_tui.userdata import files
from dsh_tui.userdata.drafts import Draft
from dsh_tui.userdata.store import Child


def _again(conversation: Conversation, plan: Plan, targets: Sequence[Target]) -> list[Outgoing]:
    messages = read_prompts(conversation, plan.session, targets)
    prompts = [outgoing(message.text, message.attachments) for message in messages]
    for prompt, target in zip(prompts, targets, strict=True):
        prompt.line = target.said.command
    return prompts


def _prompts(
    home: Home, conversation: Conversation, plan: Plan, draft: Draft, replay: bool
) -> tuple[Message, list[Outgoing]]:
    """Return the prompt that is run again, and what is sent in its place."""
    old = read_prompt(conversation, plan.session, plan.target)
    first = hand_over(home, draft, old)
    if plan.target.said.command or differs(draft, old):
        in_place_of_prompt(first, draft)
    if not replay:
        return old, [first]
    later, modes = _again(conversation, plan, plan.later), _plan_commands(conversation, plan)
    for prompt, target in zip(later, plan.later, strict=True):
        prompt.before = modes.get(target.said.id, "")
    return old, [first, *later]


def _plan_commands(conversation: Conversation, plan: Plan) -> dict[str, str]:
    """Return, by later prompt, the command by which plan mode was last switched just before it."""
    turns = plan.session.turns[plan.target.turn_index :]
    later = {target.said.id for target in plan.later}
    commands, line = {}, ""
    for _, items in conversation.items(plan.session.id, turns):
        for event in items:
            if not isinstance(event, Event) or event.seq <= plan.target.said.seq:
                continue
            if event.type == "command/run" and event.data.name == "plan":
                line = "/plan off" if str(event.data.args).strip() == "off" else "/plan"
            elif event.type == "user/message" and event.data.id in later:
                commands[event.data.id], line = line, ""
    return commands


def _fork(source: Session, anchor: Anchor, was_in: str | None, cwd: str | None) -> Forking:
    """With `cwd`, the child goes to the same place in that directory as its source was in."""
    if cwd is None:
        checks.require_directory(source.header.cwd)
        return Forking(source.id, Point(*anchor))
    root = checks.chosen_directory(cwd)
    directory = Path(root)
    with contextlib.suppress(ValueError):
        directory /= PurePath(was_in or "").relative_to(source.header.cwd or "")
    return Forking(source.id, Point(*anchor), root, str(directory if directory.is_dir() else root))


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
    old, prompts = await asyncio.to_thread(_prompts, home, conversation, plan, draft, replay)
    checks.require_runnable(conversation, source)
    fork = _fork(source, plan.anchor, plan.cwd, options.cwd)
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
            companions=_again(conversation, plan, plan.companions) if options.send else [],
            prompts=prompts if options.send else [],
        )
        return await _run_again(home, child.host, job, draft, plan, old)


async def revive(
    home: Home, conversation: Conversation, source: Session, cut: Cut, cwd: str | None = None
) -> str:
    """Make a child that is the session as it stood just before a cut, and return its id."""
    checks.require_runnable(conversation, source)
    was_in = source.cwd_before(cut.seq)
    fork = _fork(source, Anchor(cut.id, "before-turn"), was_in, cwd)
    origin = Origin("revive", OURS)
    async with child_of(home, conversation, source, cut.seq, origin, fork.cwd) as child:
        job = Job(child.id, fork=fork, title=child.title)
        for note in preset_notes(await carry_out(child.host, job)):
            home.announce(note)
    return child.id


@contextlib.asynccontextmanager
async def _one_at_a_time(home: Home) -> AsyncIterator[None]:
    """The lock is kept until the child is on disk, so that no two take the same number."""
    waiting = tr("Waiting for another dsh-tui, which is making a branch…")
    telling = asyncio.get_running_loop().call_later(QUIET_SECONDS, home.announce, waiting)
    try:
        async with files.locked_async(home.places.ours / "titles.lock"):
            telling.cancel()
            yield
    finally:
        telling.cancel()


class NewChild(NamedTuple):
    host: Host
    """The one that is to make it."""
    id: str
    title: str | None


@contextlib.asynccontextmanager
async def child_of(
    home: Home,
    conversation: Conversation,
    source: Session,
    before: float,
    origin: Origin,
    cwd: str | None = None,
) -> AsyncIterator[NewChild]:
    """Name a child of a session, and give it the rewrites of the replies before a seq.

    `cwd` is the directory that is named for it, if one is.
    """
    host = await home.hosts.hold()
    async with _one_at_a_time(home):
        child_id, title = f"session-{uuid.uuid4()}", None
        if source.title:
            title = next_title(source.title, await asyncio.to_thread(conversation.titles))
        replies = (reply for turn in source.turns for reply in turn.replies)
        inherited = {reply.id for reply in replies if reply.seq < before}
        child = Child(child_id, source.id, origin, inherited)
        try:
            for store in home.stores:
                await asyncio.to_thread(store.inherit, child)
            yield NewChild(host, child_id, title)
        except UserError as error:
            await asyncio.to_thread(conversation.look_everywhere)
            # A host that does not answer may make the child yet.
            if child_id not in conversation.addresses and error.code != "host-failed":
                for store in home.stores:
                    await asyncio.to_thread(store.forget, child_id)
            raise
        if cwd not in (None, source.header.cwd):
            await asyncio.to_thread(conversation.look_everywhere)


async def _run_again(
    home: Home, host: Host, job: Job, draft: Draft, plan: Plan, old: Message
) -> Running:
    running = await execute(home, host, job, draft, plan.session)
    # A prompt that failed waits as a draft. Once it has been run again, it need not.
    if job.prompts and plan.turn.outcome != "completed":
        await keeping.stop_waiting(home, plan.session.id, old)
    return running


def require_text(plan: Plan, old: Message, expected: str) -> None:
    if normalize_input(expected) != normalize_input(old.text):
        message = tr(
            "The prompt of turn {number} is not the text that was expected.",
            number=plan.turn.number,
        )
        raise UserError("stale", message)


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
        _prompts, home, conversation, plan, draft, options.replay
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
    job = Job(session.id, cut=cut, model=model, prompts=prompts)
    return await _run_again(home, host, job, draft, plan, old)


async def _require_truncatable(home: Home, conversation: Conversation, plan: Plan) -> None:
    require_in_context(plan)
    await checks.require_writable(home, conversation, plan.session)


class Notes(NamedTuple):
    """What someone must know before they agree to a truncation."""

    lines: list[str]
    outside: list[str]
    """Those of the lines that are about what it ends, or leaves going, outside the log."""


async def truncation_notes(
    home: Home, conversation: Conversation, plan: Plan, replay: bool
) -> Notes:
    outside = await side_effects.notes(home, conversation, plan)
    return Notes([*outside, *plan.truncation_notes(replay)], outside)


async def truncate_if_agreed(
    home: Home,
    conversation: Conversation,
    plan: Plan,
    draft: Draft,
    agrees: Callable[[Notes], Awaitable[bool]],
    options: Options = USUAL,
    request_id: str | None = None,
) -> Running | None:
    """Nobody is asked about a truncation that would be refused. Return None if they say no."""
    await _require_truncatable(home, conversation, plan)
    if not await agrees(await truncation_notes(home, conversation, plan, options.replay)):
        return None
    return await truncate(home, conversation, plan, draft, options, request_id)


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


def truncation_result(plan: Plan, marker: int | None, reply: str | None) -> dict[str, object]:
    return {
        "session": plan.session.id,
        "edited_seq": plan.target.said.seq,
        "marker_seq": marker,
        "cut": plan.dropped,
        "history_changed": True,
        "accepted": True,
        "reply": reply,
    }


def earlier_result(
    conversation: Conversation, session: Session, request_id: str | None
) -> dict[str, object] | None:
    """Return the answer that the first truncation with this id got, if there was one."""
    if not request_id or (cut := own_cut(session, OUR_MARKER + request_id)) is None:
        return None
    turn = next(iter(session.turns[cut.turn + 1 :]), None)
    replies = conversation.transcript(session.id, turn).replies if turn else []
    return {
        "session": session.id,
        "edited_seq": cut.first,
        "marker_seq": cut.seq,
        "cut": cut.turns,
        "history_changed": True,
        "accepted": bool(turn and turn.prompts),
        "reply": replies[-1].text if replies else None,
        "repeated": True,
    }
