"""What `export` does: read a branch or a conversation, and print it or write it to a new file."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from dsh_tui import codec
from dsh_tui.actions.workbench import Workbench
from dsh_tui.cli.direct import _turn_json
from dsh_tui.cli.naming import find_branch, report_damage, whole_tree
from dsh_tui.cli.output import emit, say
from dsh_tui.export.document import Document, compose
from dsh_tui.export.markdown import markdown
from dsh_tui.export.page import page
from dsh_tui.model.tree import Tree
from dsh_tui.store import files
from dsh_tui.store.logs import read_turns
from dsh_tui.text import _UNSAFE


def export(bench: Workbench, options: Namespace, form: str) -> None:
    document = _read(bench, options.session, options.all)
    text = {"md": markdown, "html": page, "json": _json}[form](document)
    if options.output not in (None, "-"):
        _create(path := files.absolute(options.output), text.encode())
        if options.json:
            emit({"path": str(path)})
        else:
            say(f"Wrote {path}.")
    elif options.json and form != "json":
        emit(text)
    else:
        # A document is UTF-8 whatever the locale, and each format has made its text safe.
        sys.stdout.buffer.write(text.encode())
    report_damage(document.tree.sessions.values())


def _read(bench: Workbench, name: str, whole: bool) -> Document:
    named = find_branch(bench, name)
    session, turns = named.branch
    if whole:
        tree, end = whole_tree(bench, named)
    else:
        tree = Tree([session])
        end = tree.node_of(turns[-1]) if turns else tree.heads[session.id]
    paths = named.family.paths
    rewrites = {session_id: bench.rewrites.in_force(session_id) for session_id in tree.sessions}
    return compose(
        tree, session, end, whole, lambda each, turns: read_turns(paths[each], turns), rewrites
    )


def _json(document: Document) -> str:
    turns = []
    said: set[str] = set()
    for (node, *_), session, read, _ in document.entries:
        if read:
            place = {"id": node.id, "parent": node.parent.id if node.parent else None}
            turn = _turn_json(*read, document.rewrites[session.id])
            turns.append({**place, "sessions": list(node.copies), **turn})
            said.update(reply.id for reply in read[1].replies)
    sessions = [
        {
            "id": each.id,
            "title": each.title,
            "rewrites": {k: text for k, text in document.rewrites[each.id].items() if k in said},
            "problems": each.faults,
        }
        for each in document.tree.sessions.values()
    ]
    session = document.session
    value = {"id": session.id, "title": session.title, "turns": turns, "sessions": sessions}
    # As escapes, the characters that could act on a terminal are harmless and still exact.
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", codec.encode(value).decode()) + "\n"


def _create(path: Path, data: bytes) -> None:
    """Write a file that does not exist yet, and leave none if that fails."""
    with files.writing(path):
        file = path.open("xb")
        try:
            with file:
                file.write(data)
        except BaseException:
            path.unlink()
            raise
