"""A document as JSON."""

from __future__ import annotations

from dsh_tui import codec
from dsh_tui.export.document import Document
from dsh_tui.text import escaped
from dsh_tui.views.json import changes_json, faults_json, turn_json
from dsh_tui.views.patch import patch


def as_json(document: Document) -> str:
    turns = []
    said: set[str] = set()
    for row, session, read, _ in document.written():
        if read:
            node = row.node
            place = {"id": node.id, "parent": node.parent.id if node.parent else None}
            turn = turn_json(*read, document.rewrites[session.id])
            turns.append({**place, "sessions": list(node.copies), **turn})
            said.update(reply.id for reply in read[1].replies)
    sessions = [
        {
            "id": each.id,
            "title": each.title,
            "rewrites": {k: text for k, text in document.rewrites[each.id].items() if k in said},
            "problems": faults_json(each.faults),
        }
        for each in document.tree.sessions.values()
    ]
    session = document.session
    value: dict[str, object] = {
        "id": session.id,
        "title": session.title,
        "turns": turns,
        "sessions": sessions,
    }
    if diff := document.diff:
        whole = b"".join(patch(file.path, pieces) for file, pieces in diff.each())
        value["changes"] = changes_json(diff.files, diff.complete, whole) | {"notes": diff.gaps}
    return escaped(codec.encode(value).decode()) + "\n"
