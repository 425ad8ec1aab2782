"""Going on at the end: a prompt, steering, a slash command, a new session, a stop, a title."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator

import msgspec

from dsh_tui.actions.files import moving
from dsh_tui.actions.home import Home
from dsh_tui.actions.run import checks, keeping
from dsh_tui.actions.run.execute import Running, carry_out, execute
from dsh_tui.actions.run.options import USUAL, Options, chosen_route
from dsh_tui.actions.run.prompts import hand_over, read_prompt
from dsh_tui.actions.run.rerun import cut_of
from dsh_tui.actions.run.slash_commands import command_in, require_offered
from dsh_tui.actions.run.trial import require_trial
from dsh_tui.errors import UserError
from dsh_tui.host.protocol import Command, Creating, Job, Progress
from dsh_tui.i18n import tr
from dsh_tui.model.files.parts import Point
from dsh_tui.model.plan import TITLE_BYTES, failed_last_prompt
from dsh_tui.model.session import Session
from dsh_tui.sources.conversation import Conversation
from dsh_tui.text import count, normalize_input
from dsh_tui.userdata.drafts import Draft, for_new_session


def _command(draft: Draft, options: Options) -> Command | None:
    command = None if options.literal else command_in(draft)
    require_offered(command)
    return command


async def send(
    home: Home,
    conversation: Conversation,
    session: Session,
    draft: Draft,
    options: Options = USUAL,
    *,
    steer: bool = False,
) -> Running:
    """Run a new prompt or a slash command. With `steer`, a prompt joins a turn that is running."""
    prompt = await asyncio.to_thread(hand_over, home, draft)
    options, command = options.over(draft), _command(draft, options)
    # The model of a turn that is running cannot be changed.
    # A goal is paused or changed while it runs.
    joins = steer or (command is not None and command.name == "goal")
    steer = joins and not (options.model or options.effort)
    await checks.require_writable(home, conversation, session, running_too=steer, may_try=True)
    host = await home.hosts.hold(session.id)
    model, cut = await chosen_route(host, options, session.route), None
    failed = failed_last_prompt(session) if session.id not in home.hosts.running else None
    if failed and not command and read_prompt(conversation, session, failed).text == draft.text:
        # The same words go in place of the attempt that failed, or the model would get both.
        with contextlib.suppress(UserError):
            await require_trial(home, host)
            cut = cut_of(session, failed)
    job = Job(session.id, steer=steer, cut=cut, model=model, command=command, prompts=[prompt])
    start = moving.Start(conversation, Point.end_of(session), options.files)
    try:
        return await execute(home, host, job, draft, start)
    except UserError as error:
        if error.code == "held":
            # It can say more: the session may be running there, or that DSH be suspended.
            await checks.require_not_held(home, conversation, session, steer)
        raise


async def start(home: Home, cwd: str, draft: Draft, options: Options = USUAL) -> Running:
    """Run the first prompt of a new session, with DSH's default preset and permissions."""
    prompt = await asyncio.to_thread(hand_over, home, draft)
    command = _command(draft, options)
    checks.require_directory(cwd)
    host = await home.hosts.hold()
    model = await chosen_route(host, options.over(draft), None)
    # Named for its prompt, so that `begun` can find it if this process dies.
    name = f"session-{prompt.id}"
    job = Job(name, create=Creating(cwd), model=model, command=command, prompts=[prompt])
    return await execute(home, host, job, draft, None)


def begun(home: Home) -> Iterator[Session]:
    """Yield the sessions that drafts for a new session may have become."""
    for draft in home.drafts.all():
        if draft.sent_as and draft.target.startswith(for_new_session("")):
            with contextlib.suppress(UserError):
                yield home.named(f"session-{draft.sent_as}")[1]


async def stop(home: Home, conversation: Conversation, session_id: str) -> list[str] | None:
    """Stop a session's run. Return what the user should be told, or None if there was no run."""
    await home.hosts.discover()
    if host := home.hosts.holder(session_id):
        run = host.runs[session_id]
        notes = []
        if 0 < run.sent < run.total:
            left = count(run.total - run.sent, "prompt")
            notes.append(tr("The replay ended with {left} left.", left=left))
        # Only what is safe in the drafts is taken out of DSH's queue.
        unqueue = False
        with contextlib.suppress(UserError):
            await keeping.shelve(home, session_id, conversation.session(session_id).queued)
            unqueue = True
        if answer := await host.tell("stop", session=session_id, unqueue=unqueue):
            unqueued = msgspec.convert(answer, Progress).unqueued
            with contextlib.suppress(UserError):
                notes += await keeping.shelve(home, session_id, unqueued)
        return notes
    if conversation.is_held(session_id) and conversation.session(session_id).is_open:
        home.hosts.require_answers()
        message = tr(
            "Another DSH is running this session. Stop it there, or run `dsh-tui connect`."
        )
        raise UserError("held", message)
    return None


async def rename(home: Home, conversation: Conversation, session: Session, title: str) -> str:
    """Have DSH give a session a title, and return the title as DSH keeps it."""
    title = " ".join(normalize_input(title).split())
    if not title:
        raise UserError("empty-text", tr("The title is empty."))
    if (size := len(title.encode("utf-8", "replace"))) > TITLE_BYTES:
        message = tr(
            "A title can have {limit} bytes, or {chinese} Chinese characters; this has {size}.",
            limit=TITLE_BYTES,
            chinese=TITLE_BYTES // 3,
            size=size,
        )
        raise UserError("text-too-large", message)
    await checks.require_writable(home, conversation, session, running_too=True)
    host = await home.hosts.hold(session.id)
    return (await carry_out(host, Job(session.id, steer=True, title=title))).title
