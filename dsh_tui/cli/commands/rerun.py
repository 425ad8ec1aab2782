"""The commands that go back to an earlier turn: branch, truncate, revive and rescue."""

from __future__ import annotations

import contextlib
from argparse import Namespace
from functools import partial

from dsh_tui.actions.home import Home
from dsh_tui.actions.run import checks, rerun
from dsh_tui.actions.run import rescue as rescuing
from dsh_tui.actions.run.execute import Running
from dsh_tui.actions.run.options import without
from dsh_tui.actions.run.prompts import edit_of, read_prompt
from dsh_tui.cli import prompter
from dsh_tui.cli.commands.send import chosen, outcome, with_attachments
from dsh_tui.cli.inputs import text_option
from dsh_tui.cli.output import emit, remark, say
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.log.events import Message
from dsh_tui.model.lookup import find_cut, find_target
from dsh_tui.model.plan import Plan, plan_from, require_in_context, turns_named
from dsh_tui.model.session import Session
from dsh_tui.text import count, short_id


def _plan(session: Session, options: Namespace) -> Plan:
    return plan_from(session, find_target(session, "prompt", options.turn, options.message))


async def _print_plan(
    home: Home, plan: Plan, old: Message, options: Namespace, notes: list[str]
) -> None:
    await home.hosts.discover()
    named = chosen(options).cwd
    cwd = plan.session.header.cwd if named is None else checks.chosen_directory(named)
    notes = [
        *notes,
        *checks.sharing(home, cwd, but="" if options.command == "branch" else plan.session.id),
    ]
    attached = len(without(old.attachments, options.drop)) + len(options.image)
    if options.json:
        replayed = [target.said.id for target in plan.later if options.replay]
        turns = {"kept": plan.kept, "dropped": plan.dropped, "replayed": replayed}
        rest = {"attachments": attached, "files": plan.files, "notes": notes}
        emit({"session": plan.session.id, **turns, **rest})
        return
    say(
        tr(
            "The model would get {turns}, and not {loss}.",
            turns=count(len(plan.kept), "earlier turn"),
            loss=plan.loss,
        )
    )
    if attached:
        say(
            tr("The prompt would go with {attachments}.", attachments=count(attached, "attachment"))
        )
    for line in notes:
        say(line)


async def branch(home: Home, options: Namespace) -> None:
    if options.no_send and options.replay:
        raise UserError("usage", tr("--replay has nothing to follow with --no-send."))
    conversation, session = home.named(options.session)
    plan = _plan(session, options)
    old = read_prompt(conversation, session, plan.target)
    if options.dry_run:
        return await _print_plan(home, plan, old, options, plan.notes(options.replay))
    draft = await with_attachments(home, edit_of(old, text_option(options.text)), options)
    running = await rerun.branch(home, conversation, plan, draft, chosen(options))
    child = running.job.session
    if not options.json:
        remark(tr("Branched into {child}: {brief}.", child=child, brief=plan.brief(options.replay)))
        for line in plan.leftovers():
            remark(line)
        if options.no_send:
            remark(tr("Its draft waits for `dsh-tui send {child}`.", child=short_id(child)))
    reply = await outcome(running, options)
    if options.json:
        emit({"session": child, "source": session.id, "reply": reply})
    return None


async def truncate(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session)
    if earlier := rerun.earlier_result(conversation, session, options.request_id):
        done = tr(
            "Request {request_id} was carried out before. Nothing was changed now.",
            request_id=options.request_id,
        )
        return emit(earlier) if options.json else say(done)
    plan = _plan(session, options)
    require_in_context(plan)
    old = read_prompt(conversation, session, plan.target)
    if options.expect is not None:
        rerun.require_text(plan, old, options.expect)
    notes: list[str] = []
    if options.dry_run or options.yes:
        notes = (await rerun.truncation_notes(home, conversation, plan, options.replay)).lines
    if options.dry_run:
        return await _print_plan(home, plan, old, options, notes)
    draft = await with_attachments(home, edit_of(old, text_option(options.text)), options)
    how, request_id = chosen(options), options.request_id
    running: Running | None
    if options.yes:
        running = await rerun.truncate(home, conversation, plan, draft, how, request_id)
    else:
        running = await rerun.truncate_if_agreed(
            home, conversation, plan, draft, partial(_agrees, plan), how, request_id
        )
    if running is None:
        raise UserError("confirmation-needed", tr("Not confirmed. Nothing was changed."))
    if not options.json:
        remark(tr("Truncated {id}: {brief}.", id=session.id, brief=plan.brief(options.replay)))
        for line in notes:
            remark(line)
    reply = await outcome(running, options)
    if options.json:
        emit(rerun.truncation_result(plan, running.marker, reply))
    return None


async def _agrees(plan: Plan, notes: rerun.Notes) -> bool:
    descriptor = prompter.terminal()
    if descriptor is None:
        message = tr("This would drop {loss}. Pass --yes to go ahead.", loss=plan.loss)
        raise UserError("confirmation-needed", message)
    lines = [
        tr("This drops {loss} of “{label}”.", loss=plan.loss, label=plan.session.label),
        *notes.lines,
    ]
    with contextlib.suppress(EOFError):
        return await prompter.confirm(descriptor, "\n".join([*lines, tr("Truncate and rerun?")]))
    return False


async def revive(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session)
    cut = find_cut(session, options.turn)
    child = await rerun.revive(home, conversation, session, cut, options.cwd)
    if options.json:
        emit({"session": child, "source": session.id, "turns": cut.turns})
    else:
        turns = turns_named(cut.turns) if cut.turns else tr("what was cut")
        say(tr("Revived {turns} in {child}.", turns=turns, child=child))


async def rescue(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session)
    plan = rescuing.plan_rescue(conversation, session, options.cwd)
    child = None if options.dry_run else await rescuing.rescue(home, conversation, plan)
    if options.json:
        kept, left_out = [t.number for t in plan.kept], [each._asdict() for each in plan.left_out]
        facts = {"kept": kept, "left_out": left_out, "problems": session.faults}
        emit({"session": child, "source": session.id, **facts})
    else:
        done = [tr("Rescued into {child}.", child=child)] if child else []
        say("\n".join(done + plan.notes()))
