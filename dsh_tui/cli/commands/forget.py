"""The forget command, and the list of leftovers that it shares with doctor."""

from __future__ import annotations

import asyncio
from argparse import Namespace

from dsh_tui.actions.doctor import leftovers
from dsh_tui.actions.files import storage
from dsh_tui.actions.home import Home
from dsh_tui.cli import prompter
from dsh_tui.cli.output import emit, remark, report, say
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.text import count, disk_size, one_line, padded, short_id
from dsh_tui.userdata.files import absolute
from dsh_tui.userdata.store import Holding


def as_json(found: list[Holding]) -> list[dict[str, str | None]]:
    return [
        {"session": each.session, "kind": each.kind.name, "path": str(each.path), "text": each.text}
        for each in found
    ]


def as_text(found: list[Holding]) -> str:
    lines = [tr("Left over from deleted sessions:")]
    for each in sorted(found, key=lambda each: each.session or ""):
        owner, kind = one_line(short_id(each.session or "?"), 60), tr(each.kind.title)
        lines.append(f"  {padded(owner, 9)} {padded(kind, 19)}{one_line(each.text, 46)}".rstrip())
    return "\n".join(lines)


def forget(home: Home, options: Namespace) -> None:
    if options.files is not None:
        _forget_project(home, options)
        return
    found, doubt = leftovers.find(home)
    if found and not options.dry_run:
        if not options.yes:
            _confirm(found)
        found = leftovers.forget(home, found)
    if options.json:
        emit({"leftovers": as_json(found), "removed": not options.dry_run, "doubt": doubt or None})
    elif not found:
        say(tr("There is nothing to remove."))
    else:
        if options.dry_run or options.yes:
            say(as_text(found))
        if not options.dry_run:
            say(tr("Removed {items}.", items=count(len(found), "item")))
    if doubt:
        remark(doubt)


def _forget_project(home: Home, options: Namespace) -> None:
    store = storage.store_holding(home, str(absolute(options.files)))
    project = store.project
    if not store.path.exists():
        raise UserError("not-found", tr("There are no checkpoints of {project}.", project=project))
    size = store.size()
    what = tr("the checkpoints of {project} ({size})", project=project, size=disk_size(size))
    if not (options.dry_run or options.yes):
        refusal = tr(
            "This would remove {items} for good. Pass --dry-run to look, or --yes to go ahead.",
            items=what,
        )
        loss = tr("The changes of branches that are not on disk go with them, and so do the undos.")
        question = [loss, tr("Remove {items} for good?", items=what)]
        asyncio.run(prompter.require_yes(question, refusal))
    if not options.dry_run:
        storage.forget(home, store)
    done = tr("Removed {items}.", items=what)
    if options.dry_run:
        done = tr("This would remove {items}.", items=what)
    report(options, {"project": str(project), "bytes": size, "removed": not options.dry_run}, done)


def _confirm(found: list[Holding]) -> None:
    items = count(len(found), "item")
    question = [as_text(found), tr("Remove {items} for good?", items=items)]
    refusal = tr(
        "This would remove {items} for good. Pass --dry-run to look, or --yes to go ahead.",
        items=items,
    )
    asyncio.run(prompter.require_yes(question, refusal))
