"""The commands that go through DSH: branch, truncate, send, stop, rescue and host."""

from __future__ import annotations

import asyncio
import contextlib
from argparse import Namespace

from dsh_tui.actions import checks, rerun
from dsh_tui.actions import rescue as rescuing
from dsh_tui.actions.execute import Running
from dsh_tui.actions.workbench import Workbench
from dsh_tui.cli import asking
from dsh_tui.cli.direct import text_option
from dsh_tui.cli.output import emit, remark, say
from dsh_tui.cli.watching import watch
from dsh_tui.errors import UserError
from dsh_tui.model.plan import Plan, find_target, own_cut, plan_from, require_in_context
from dsh_tui.model.session import Cut, Session
from dsh_tui.store.drafts import Draft, for_session
from dsh_tui.store.family import Family
from dsh_tui.text import count, short_id, typed


def run(bench: Workbench, options: Namespace) -> None:
    commands = {"branch": branch, "truncate": truncate, "send": send, "stop": stop}
    commands |= {"rescue": rescue, "host": host}

    async def main() -> None:
        with contextlib.closing(bench.hosts):
            try:
                await commands[options.command](bench, options)
            except asyncio.CancelledError:
                # Ctrl+C stops what this command started. A lost terminal leaves it running.
                for each in bench.hosts.reachable:
                    await each.stop_started()
                remark("\nStopped.")
                raise

    asyncio.run(main())


def _plan(family: Family, options: Namespace) -> Plan:
    session = family.session(family.named)
    return plan_from(session, find_target(session, "prompt", options.turn, options.message))


def _print_plan(plan: Plan, options: Namespace, notes: list[str]) -> None:
    if options.json:
        replayed = [target.said.id for target in plan.later if options.replay]
        facts = {"kept": plan.kept, "dropped": plan.dropped, "replayed": replayed}
        emit({"session": plan.session.id, **facts, "files": plan.files, "notes": notes})
    else:
        say(f"The model would get {count(len(plan.kept), 'earlier turn')}, and not {plan.loss}.")
        say("\n".join(notes))


async def _outcome(running: Running, options: Namespace) -> str | None:
    for note in running.notes:
        remark(note)
    return None if options.no_wait else await watch(running, stream=not options.json)


async def branch(bench: Workbench, options: Namespace) -> None:
    if options.no_send and options.replay:
        raise UserError("usage", "--replay has nothing to follow with --no-send.")
    family = bench.family(options.session)
    plan = _plan(family, options)
    if options.dry_run:
        return _print_plan(plan, options, plan.leftovers())
    original = rerun.read_prompt(family, plan.session, plan.target)
    draft = rerun.edit_of(original, text_option(options.text))
    running = await rerun.branch(
        bench, family, plan, draft,
        replay=options.replay, send=not options.no_send, model=options.model,
    )  # fmt: skip
    child = running.job.session
    if not options.json:
        remark(f"Branched into {child}: {plan.brief(options.replay)}.")
        for line in plan.leftovers():
            remark(line)
        if options.no_send:
            remark(f"Its draft waits for `dsh-tui send {short_id(child)}`.")
    reply = await _outcome(running, options)
    if options.json:
        emit({"session": child, "source": plan.session.id, "reply": reply})
    return None


async def truncate(bench: Workbench, options: Namespace) -> None:
    family = bench.family(options.session)
    session = family.session(family.named)
    if options.request_id and (cut := own_cut(session, rerun.marker_id(options.request_id))):
        return _repeat(family, session, cut, options)
    plan = _plan(family, options)
    require_in_context(plan)
    original = rerun.read_prompt(family, plan.session, plan.target)
    if options.expect is not None and typed(options.expect) != typed(original.text):
        message = f"The prompt of turn {plan.turn.number} is not the text given as --expect."
        raise UserError("stale", message)
    if options.dry_run:
        return _print_plan(plan, options, plan.truncation_notes(options.replay))
    draft = rerun.edit_of(original, text_option(options.text))
    if not options.yes:
        await checks.require_writable(bench, family, plan.session)
        await _confirm(plan, options.replay)
    running = await rerun.truncate(
        bench, family, plan, draft, replay=options.replay, request_id=options.request_id
    )
    if not options.json:
        remark(f"Truncated {plan.session.id}: {plan.brief(options.replay)}.")
        for line in plan.truncation_notes(replay=False) if options.yes else ():
            remark(line)
    reply = await _outcome(running, options)
    if options.json:
        emit(_truncation(session, plan.target.said.seq, running.marker, plan.dropped, True, reply))
    return None


def _truncation(
    session: Session,
    edited: int,
    marker: int | None,
    cut: tuple[int, ...],
    accepted: bool,
    reply: str | None,
) -> dict[str, object]:
    return {
        "session": session.id,
        "edited_seq": edited,
        "marker_seq": marker,
        "cut": cut,
        "history_changed": True,
        "accepted": accepted,
        "reply": reply,
    }


def _repeat(family: Family, session: Session, cut: Cut, options: Namespace) -> None:
    """Give the answer that the first request with this id got."""
    if not options.json:
        say(f"Request {options.request_id} was carried out before. Nothing was changed now.")
        return
    turn = next(iter(session.turns[cut.turn + 1 :]), None)
    replies = family.transcript(session.id, turn).replies if turn else []
    accepted, reply = bool(turn and turn.prompts), replies[-1].text if replies else None
    emit(_truncation(session, cut.first, cut.seq, cut.turns, accepted, reply) | {"repeated": True})


async def _confirm(plan: Plan, replay: bool) -> None:
    descriptor = asking.terminal()
    if descriptor is None:
        message = f"This would drop {plan.loss}. Pass --yes to go ahead."
        raise UserError("confirmation-needed", message)
    lines = [f"This drops {plan.loss} of “{plan.session.label}”.", *plan.truncation_notes(replay)]
    with contextlib.suppress(EOFError):
        if await asking.confirm(descriptor, "\n".join([*lines, "Truncate and rerun?"])):
            return
    raise UserError("confirmation-needed", "Not confirmed. Nothing was changed.")


async def send(bench: Workbench, options: Namespace) -> None:
    family = bench.family(options.session)
    session = family.session(family.named)
    target = for_session(session.id)
    text = text_option(options.text)
    draft = bench.drafts.latest(target, [session]) if text is None else Draft(target, typed(text))
    if draft is None:
        raise UserError("not-found", "This session has no waiting draft. Pass --text.")
    reply = await _outcome(await rerun.send(bench, family, session, draft), options)
    if options.json:
        emit({"session": session.id, "reply": reply})
    elif options.no_wait:
        say(f"Sent to {session.id}.")


async def stop(bench: Workbench, options: Namespace) -> None:
    family = bench.family(options.session)
    stopped = await rerun.stop(bench, family, family.named)
    if options.json:
        emit({"session": family.named})
    else:
        say(f"Stopped {family.named}." if stopped else f"{family.named} is not running.")


async def rescue(bench: Workbench, options: Namespace) -> None:
    family = bench.family(options.session)
    plan = rescuing.plan_rescue(family, family.session(family.named))
    child = None if options.dry_run else await rescuing.rescue(bench, family, plan)
    if options.json:
        kept, left_out = [t.number for t in plan.kept], [each._asdict() for each in plan.left_out]
        facts = {"kept": kept, "left_out": left_out, "problems": plan.session.faults}
        emit({"session": child, "source": family.named, **facts})
    else:
        say("\n".join([f"Rescued into {child}."] * bool(child) + plan.notes()))


async def host(bench: Workbench, options: Namespace) -> None:
    hosts = await bench.hosts.discover()
    report = [
        {
            "pid": each.pid,
            "socket": str(each.path),
            "private": True,
            "sessions": [
                {"id": run.session, "running": run.running, "waiting": bool(run.questions)}
                for run in each.runs.values()
            ],
        }
        for each in hosts
    ]
    stopping = options.action == "stop"
    lines = [
        f"{'Stopped' if stopping else 'Running:'} DSH {each.pid}, with "
        + (", ".join(f"{short_id(r.session)} ({r.state})" for r in each.runs.values()) or "no runs")
        for each in hosts
    ]
    if stopping:
        await bench.hosts.stop_all()
    bench.hosts.require_answers()
    if options.json:
        emit({"hosts": report})
    else:
        say("\n".join(lines) or "No DSH of dsh-tui's is running for this home.")
