"""The commands that hand text over: export and extract."""

from __future__ import annotations

import sys
from argparse import Namespace

from dsh_tui.actions import clipboard, saving
from dsh_tui.actions.compare import find_branch
from dsh_tui.actions.home import Home
from dsh_tui.cli.output import emit, hand_over, remark, report, report_damage, say
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.lookup import find_turn
from dsh_tui.text import count
from dsh_tui.views.excerpts import excerpts


def _save(name: str, data: bytes, options: Namespace) -> None:
    path = saving.save(name, data)
    report(options, {"path": str(path)}, tr("Wrote {path}.", path=path))


def export(home: Home, options: Namespace) -> None:
    from dsh_tui.actions.export import WRITERS, document_of

    ending = (options.output or "").rpartition(".")[2].strip().lower()
    form = options.format or (ending if ending in WRITERS else "json" if options.json else "md")
    document = document_of(home, find_branch(home, options.session), options.all, options.diff)
    text = WRITERS[form](document)
    if options.output not in (None, "-"):
        _save(options.output, text.encode(), options)
    elif options.json and form != "json":
        emit(text)
    else:
        # A document is UTF-8 whatever the locale, and each format has made its text safe.
        hand_over(text.encode())
    report_damage(document.tree.sessions.values())


def extract(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session, readable=True)
    turn = find_turn(session, options.turn)
    body, rewrites = conversation.transcript(session.id, turn), home.rewrites.texts(session.id)
    found = [each for each in excerpts(body, rewrites) if each.kind == options.part]
    number = options.number
    if number is None:
        number = len(found) if options.part == "reply" else 1
    if not 1 <= number <= len(found):
        message = tr(
            "Turn {number} has no {part} {number2}, but {has}.",
            number=turn.number,
            part=tr(options.part),
            number2=number,
            has=count(len(found), "such part"),
        )
        raise UserError("not-found", message)
    excerpt = found[number - 1]
    if excerpt.attachment and options.copy:
        raise UserError("usage", tr("An attachment can be saved, but not copied."))
    if excerpt.attachment and options.output is None:
        options.output = excerpt.file_name
    if options.output not in (None, "-"):
        _save(options.output, saving.content_of(home, excerpt), options)
    elif options.json:
        emit({"text": excerpt.text, "count": len(found)})
    elif options.copy:
        if not sys.stderr.isatty():
            raise UserError("no-terminal", tr("Copying needs a terminal."))
        remark(clipboard.copy(excerpt.text, sys.stderr.write))
    elif sys.stdout.isatty():
        say(excerpt.text.removesuffix("\n"))
    else:
        hand_over(saving.content_of(home, excerpt))
