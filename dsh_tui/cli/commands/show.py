"""The commands that print one session: show, context, events and prompts."""

from __future__ import annotations

from argparse import Namespace

from dsh_tui import codec
from dsh_tui.actions.context import next_context, sent_context
from dsh_tui.actions.home import Home
from dsh_tui.cli.output import emit, remark, say, warn
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.log.events import Fault
from dsh_tui.model.lookup import find_turn
from dsh_tui.text import count, dotted, one_line, percent
from dsh_tui.views.json import context_json, session_json
from dsh_tui.views.plain import turn_lines
from dsh_tui.views.wording import caption, fault_text


def show(home: Home, options: Namespace) -> None:
    from dsh_tui.actions.files.overview import of_session
    from dsh_tui.views import tallies

    conversation, session = home.named(options.session, keep=True, readable=True)
    tree, files = of_session(home, conversation, session)
    node = tree.nodes.get(files.marked(session.id))
    marked = node.copies.get(session.id) if node else None
    warn(files.trouble)
    rewrites = home.rewrites.texts(session.id)
    turns = conversation.turns(session.id, [turn for turn in session.turns if not turn.hidden])
    if options.json:
        emit(session_json(session, turns, rewrites, files, marked))
        return
    say(f"{one_line(session.label)}  ({session.id})")
    for turn, body in turns:
        tally = files.tally(session, turn)
        about = tallies.plain(tallies.figures(tally)), tallies.gap(tally, turn)
        say("\n── " + dotted(caption(turn), *about, turn is marked and tr("on disk")))
        if options.detail == "all":
            for each in tally.files:
                say(f"   {tallies.plain(tallies.file_line(each))}")
            for note, _ in tallies.notes(tally):
                say(f"   {note}")
        say("\n".join(turn_lines(body, rewrites, options.detail)))
    if (disk := files.disk(session.id)) and not marked:
        say(f"\n({tallies.where(disk, tree, files.marked(session.id), session.id)})")
    warn(*map(fault_text, session.faults))


def context(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session, keep=True, readable=True)
    if options.turn is not None:
        turn = find_turn(session, options.turn)
        found = sent_context(home, conversation, session, turn, options.step)
    elif options.step is None:
        found = next_context(home, conversation, session)
    else:
        raise UserError("usage", tr("--step needs --turn."))
    if options.json:
        emit(context_json(found))
    else:
        total = sum(found.sizes().values())
        for part in found.whole:
            head = dotted(tr(part.kind), part.origin, part.size and percent(part.size, total))
            say("\n".join(filter(None, [f"── {head}", part.text, part.more])).rstrip() + "\n")
        say(found.summary())
    warn(*map(fault_text, session.faults))


def events(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session)
    turns = [turn for turn in session.spans if options.turn in (None, turn.number)]
    if not turns:
        raise UserError("not-found", tr("This session has no turn {turn}.", turn=options.turn))
    if session.faults and not session.preamble.length:
        raise UserError(session.faults[0].code, fault_text(session.faults[0]))
    records = []
    for line in conversation.reader(session.id).raw(turns):
        if isinstance(line, Fault):
            warn(fault_text(line))
        elif not options.json:
            say(line.decode(errors="replace"))
        else:
            try:
                records.append(codec.decode(line, object))
            except ValueError:
                records.append(line.decode(errors="replace"))
    if options.json:
        emit(records)


def prompts(home: Home, options: Namespace) -> None:
    from dsh_tui.actions.run.prompts import page

    found = page(*home.named(options.session, readable=True), options.before)
    if options.json:
        emit(found)
        return
    for prompt in found.prompts:
        attached = prompt.attachments and count(prompt.attachments, "attachment")
        turn = tr("Turn {turn}", turn=prompt.turn)
        say("── " + dotted(turn, f"seq={prompt.seq}", prompt.id, attached))
        say(prompt.text + (" … " + tr("[truncated]") if prompt.truncated else ""))
    if found.next is not None:
        remark(tr("There are more: --before {next}", next=found.next))
