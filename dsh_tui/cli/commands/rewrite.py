"""The commands about rewrites, which need no DSH: rewrite, rewrites and settings."""

from __future__ import annotations

import time
from argparse import Namespace

from dsh_tui.actions import rewrite
from dsh_tui.actions import settings as options_of
from dsh_tui.actions.home import Home
from dsh_tui.cli.inputs import text_option
from dsh_tui.cli.output import emit, remark, say, warn
from dsh_tui.host import install
from dsh_tui.i18n import tr
from dsh_tui.model.lookup import find_target
from dsh_tui.text import ago, one_line, padded, short_id


def _effect(key: str) -> str:
    remedy = " " + tr("`dsh-tui connect` connects it.") if key == "not-connected" else ""
    return rewrite.effect_text(key) + remedy


def rewrite_reply(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session, readable=True)
    index, said = find_target(session, "reply", options.turn, options.message)
    turn = session.turns[index]
    reply = next(r for r in conversation.transcript(session.id, turn).replies if r.id == said.id)
    if options.revision is None:
        saved = rewrite.rewrite(home, session.id, reply, text_option(options.text) or "")
    else:
        saved = rewrite.restore(home, session.id, reply, options.revision)
    if options.json:
        emit({"session": session.id, "message": reply.id, "rewrite": saved})
    elif saved is None:
        say(tr("The reply of turn {number} is the original.", number=turn.number))
    else:
        current = home.rewrites.current(session.id).get(reply.id)
        number, connected = turn.number, install.status(home.places).connected
        say(tr("Rewrote the reply of turn {number}; the log keeps the original.", number=number))
        say(_effect(rewrite.effect_of(current, said.state, connected)))


def _as_json(found: rewrite.Rewritten) -> dict[str, object]:
    return {
        "session": found.session.id,
        "turn": found.turn.number,
        "message": found.reply.id,
        "original": found.reply.text,
        "rewrite": found.history[-1].text,
        "effect": found.effect,
        "history": [
            {"text": each.text, "time": each.time, "by": each.by} for each in found.history
        ],
    }


def list_rewrites(home: Home, options: Namespace) -> None:
    if options.session is None:
        found = list(rewrite.all_rewritten(home))
    else:
        found = list(rewrite.rewritten(home, *home.named(options.session, readable=True)))
    warn(home.rewrites.caveat() or install.status(home.places).caveat)
    if options.json:
        emit([_as_json(each) for each in found])
        return
    if not found:
        remark(tr("No reply has been rewritten."))
    for each in found:
        session = each.session
        turn = tr("turn {number}", number=each.turn.number)
        say(f"{short_id(session.id)}  {one_line(session.label, 40)} · {turn}")
        say(f"  {_effect(each.effect)}")
        say(f"    0 {padded(tr('original'), 10)}{one_line(each.reply.text, 60)}")
        for number, revision in enumerate(each.history, 1):
            mark, by = "*" if number == len(each.history) else " ", revision.by
            text = one_line(revision.text or tr("(restored)"), 60) + (f"  [{by}]" if by else "")
            when = padded(ago(time.time() * 1000 - revision.time), 10)
            say(f"  {mark} {number} {when}{text}")


def settings(home: Home, options: Namespace) -> None:
    if options.value is not None:
        options_of.change(home, options.name, options.value)
    values = options_of.values(home)
    if options.name is not None:
        name = options_of.known(options.name)
        values = {name: values[name]}
    if options.json:
        emit(values)
        return
    for name, value in values.items():
        say(f"{name:<20}{options_of.spelled(value):<7} {tr(options_of.MEANINGS[name])}")
