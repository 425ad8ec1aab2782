"""The commands that go back to an earlier turn: branch, truncate, revive and rescue."""

from __future__ import annotations

from argparse import Namespace

from dsh_tui.actions.home import Home
from dsh_tui.actions.run import checks, previews, rerun
from dsh_tui.actions.run import rescue as rescuing
from dsh_tui.actions.run.options import Options, without
from dsh_tui.actions.run.prompts import differs, edit_of, read_prompt, require_text
from dsh_tui.actions.run.results import earlier_result, truncation_result
from dsh_tui.cli import prompter
from dsh_tui.cli.commands.send import chosen, outcome, with_attachments
from dsh_tui.cli.inputs import text_option
from dsh_tui.cli.output import remark, report
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.log.events import Message
from dsh_tui.model.lookup import find_cut, find_target
from dsh_tui.model.plan import Plan, plan_from, require_in_context
from dsh_tui.model.session import Session
from dsh_tui.text import count, short_id
from dsh_tui.views import plan_wording
from dsh_tui.views.files import FilesUnsafe
from dsh_tui.views.json import faults_json
from dsh_tui.views.plan_wording import turns_named


def _plan(session: Session, options: Namespace) -> Plan:
    return plan_from(session, find_target(session, "prompt", options.turn, options.message))


async def _print_plan(
    home: Home, plan: Plan, old: Message, options: Namespace, preview: previews.Preview
) -> None:
    await home.hosts.discover()
    named = chosen(options).cwd
    cwd = plan.session.header.cwd if named is None else checks.chosen_directory(named)
    sharing = checks.sharing(home, cwd, but="" if options.command == "branch" else plan.session.id)
    attached = len(without(old.attachments, options.drop)) + len(options.image)
    facts = {
        "session": plan.session.id,
        "kept": plan.kept,
        "dropped": plan.dropped,
        "replayed": [target.said.id for target in plan.later if options.replay],
        "attachments": attached,
        "files": plan.files,
        "moved": preview.moved,
        "safe": preview.is_safe,
        "notes": preview.lines + sharing,
    }
    turns, attachments = count(len(plan.kept), "earlier turn"), count(attached, "attachment")
    loss = plan_wording.loss(plan)
    lines = [tr("The model would get {turns}, and not {loss}.", turns=turns, loss=loss)]
    if attached:
        lines.append(tr("The prompt would go with {attachments}.", attachments=attachments))
    report(options, facts, *lines, *preview.lines, *sharing)


def _how(options: Namespace) -> Options:
    if options.no_send and options.replay:
        raise UserError("usage", tr("--replay has nothing to follow with --no-send."))
    return chosen(options)


def _say_what_stays(home: Home, plan: Plan, how: Options, session_id: str) -> None:
    for line in plan_wording.leftovers(plan) if previews.keeps_files(home, how) else ():
        remark(line)
    if not how.send:
        remark(tr("Its draft waits for `dsh-tui send {child}`.", child=short_id(session_id)))


async def branch(home: Home, options: Namespace) -> None:
    how = _how(options)
    conversation, session = home.named(options.session)
    plan = _plan(session, options)
    old = read_prompt(conversation, session, plan.target)
    if options.dry_run:
        preview = await previews.of_branch(home, conversation, plan, how)
        return await _print_plan(home, plan, old, options, preview)
    draft = await with_attachments(home, edit_of(old, text_option(options.text)), options)
    running = await rerun.branch(home, conversation, plan, draft, how)
    child = running.job.session
    if not options.json:
        brief = plan_wording.brief(plan, options.replay)
        remark(tr("Branched into {child}: {brief}.", child=child, brief=brief))
        _say_what_stays(home, plan, how, child)
    reply = await outcome(running, options)
    return report(
        options, {"session": child, "source": session.id, "reply": reply, "moved": running.moved}
    )


async def truncate(home: Home, options: Namespace) -> None:
    how = _how(options)
    conversation, session = home.named(options.session)
    if earlier := earlier_result(home, conversation, session, options.request_id):
        done = tr(
            "Request {request_id} was carried out before. Nothing was changed now.",
            request_id=options.request_id,
        )
        return report(options, earlier, done)
    plan = _plan(session, options)
    require_in_context(plan)
    old = read_prompt(conversation, session, plan.target)
    if options.expect is not None:
        require_text(plan, old, options.expect)
    if options.dry_run:
        preview = await previews.of_truncation(home, conversation, plan, how)
        return await _print_plan(home, plan, old, options, preview)
    draft = await with_attachments(home, edit_of(old, text_option(options.text)), options)
    notes = await previews.beside_files(home, conversation, plan, how) if options.yes else []
    if not options.yes:
        try:
            preview = await rerun.to_agree_to(home, conversation, plan, how)
        except FilesUnsafe:
            if differs(draft, old):
                home.drafts.save(draft)
            raise
        await _confirm(plan, preview.lines, how.send)
    running = await rerun.truncate(home, conversation, plan, draft, how, options.request_id)
    if not options.json:
        brief = plan_wording.brief(plan, options.replay)
        remark(tr("Truncated {id}: {brief}.", id=session.id, brief=brief))
        for line in notes:
            remark(line)
        _say_what_stays(home, plan, how, session.id)
    reply = await outcome(running, options)
    return report(options, truncation_result(plan, running.start, reply))


async def _confirm(plan: Plan, notes: list[str], sends: bool) -> None:
    loss = plan_wording.loss(plan)
    lead = tr("This drops {loss} of “{label}”.", loss=loss, label=plan.session.label)
    refusal = tr("This would drop {loss}. Pass --yes to go ahead.", loss=loss)
    question = tr("Truncate and rerun?") if sends else tr("Truncate?")
    await prompter.require_yes([lead, *notes, question], refusal)


async def revive(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session)
    cut = find_cut(session, options.turn)
    child = await rerun.revive(home, conversation, session, cut, options.cwd)
    turns = turns_named(cut.turns) if cut.turns else tr("what was cut")
    done = tr("Revived {turns} in {child}.", turns=turns, child=child)
    report(options, {"session": child, "source": session.id, "turns": cut.turns}, done)


async def rescue(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session)
    plan = rescuing.plan_rescue(conversation, session, options.cwd)
    child = None if options.dry_run else await rescuing.rescue(home, conversation, plan)
    kept, left_out = [t.number for t in plan.kept], [each._asdict() for each in plan.left_out]
    facts = {"kept": kept, "left_out": left_out, "problems": faults_json(session.faults)}
    done = [tr("Rescued into {child}.", child=child)] if child else []
    report(options, {"session": child, "source": session.id, **facts}, *done, *plan.notes())
