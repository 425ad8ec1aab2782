"""The commands that go on at the end of a session: send, new, stop and rename."""

from __future__ import annotations

import dataclasses
from argparse import Namespace
from collections.abc import Iterable

from msgspec.structs import replace

from dsh_tui.actions.home import Home
from dsh_tui.actions.run import carry_on, previews
from dsh_tui.actions.run.checks import chosen_directory
from dsh_tui.actions.run.execute import Running
from dsh_tui.actions.run.options import USUAL, Options, attach, without
from dsh_tui.actions.run.slash_commands import command_in
from dsh_tui.cli.inputs import text_option
from dsh_tui.cli.output import emit, remark, report, say
from dsh_tui.cli.watching import watch
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.session import Session
from dsh_tui.text import normalize_input
from dsh_tui.userdata.drafts import Draft, for_new_session, for_session
from dsh_tui.views.files import after_move, how_to_undo


def chosen(options: Namespace) -> Options:
    """Not every command has every option."""
    given = {name: getattr(options, name) for name in vars(USUAL) if name in options}
    return Options(send=not getattr(options, "no_send", False), **given)


async def with_attachments(home: Home, draft: Draft, options: Namespace) -> Draft:
    try:
        kept = without(draft.attachments, options.drop)
        added = [await attach(home, name) for name in options.image]
    except UserError:
        if options.text and draft.text:
            home.drafts.save(draft)
        raise
    return replace(draft, attachments=(*kept, *added))


async def outcome(running: Running, options: Namespace) -> str | None:
    in_json = after_move(running.moved, ()) if options.json else []
    for note in running.notes:
        if note not in in_json:
            remark(note)
    if running.moved and not options.json:
        remark(how_to_undo())
    return None if options.no_wait else await watch(running, stream=not options.json)


async def _draft(home: Home, target: str, sessions: Iterable[Session], options: Namespace) -> Draft:
    text = text_option(options.text)
    draft: Draft | None
    if text is None:
        await home.hosts.discover()
        draft = home.drafts.latest(target, sessions, home.hosts.pending)
    else:
        draft = Draft(target, normalize_input(text))
    if draft is None and not options.image:
        raise UserError("not-found", tr("No draft is waiting. Pass --text."))
    return await with_attachments(home, draft or Draft(target, ""), options)


async def _see_through(running: Running, options: Namespace) -> None:
    reply = await outcome(running, options)
    if options.json:
        emit({"session": running.job.session, "reply": reply, "moved": running.moved})
    elif options.no_wait:
        say(tr("Sent to {session}.", session=running.job.session))


async def send(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session)
    if options.dry_run:
        is_command = not options.literal and command_in(
            Draft("", normalize_input(options.text or ""))
        )
        how = dataclasses.replace(chosen(options), files="keep") if is_command else chosen(options)
        preview = await previews.of_prompt(home, conversation, session, how)
        facts = {
            "session": session.id,
            "moved": preview.moved,
            "safe": preview.is_safe,
            "notes": preview.lines,
        }
        report(options, facts, *preview.lines)
        return
    draft = await _draft(home, for_session(session.id), [session], options)
    running = await carry_on.send(
        home, conversation, session, draft, chosen(options), steer=options.steer
    )
    await _see_through(running, options)


async def new(home: Home, options: Namespace) -> None:
    cwd = chosen_directory(options.cwd)
    draft = await _draft(home, for_new_session(cwd), carry_on.begun(home), options)
    running = await carry_on.start(home, cwd, draft, chosen(options))
    if not options.json:
        remark(tr("Started {session} in {cwd}.", session=running.job.session, cwd=cwd))
    await _see_through(running, options)


async def stop(home: Home, options: Namespace) -> None:
    conversation = home.conversation(options.session)
    notes = await carry_on.stop(home, conversation, conversation.named)
    for note in notes or ():
        remark(note)
    done = tr("Stopped {named}.", named=conversation.named)
    idle = tr("{named} is not running.", named=conversation.named)
    report(options, {"session": conversation.named}, idle if notes is None else done)


async def rename(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session)
    title = await carry_on.rename(home, conversation, session, text_option(options.title) or "")
    done = tr("{id} is now “{title}”.", id=session.id, title=title)
    report(options, {"session": session.id, "title": title}, done)
