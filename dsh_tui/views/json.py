"""The shapes of the reading commands' JSON. Scripts rely on them: add keys, and change none."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from dsh_tui.log.events import Fault
from dsh_tui.model.lanes import lay_out
from dsh_tui.model.listing import Summary
from dsh_tui.model.origins import Origin
from dsh_tui.model.session import FileLines, Session, Turn
from dsh_tui.model.transcript import Transcript
from dsh_tui.model.tree import Node, Tree
from dsh_tui.model.versions import VersionPlace, came_from, versions
from dsh_tui.views.files import why_missing
from dsh_tui.views.wording import fault_text

if TYPE_CHECKING:
    from dsh_tui.model.diff.compare import Figures, Side
    from dsh_tui.model.files.diffs import FileChange
    from dsh_tui.model.files.overview import Disk, Overview, Tally
    from dsh_tui.model.search import Hit
    from dsh_tui.views.context import Context

Json = dict[str, object]


def faults_json(faults: Iterable[Fault]) -> list[Json]:
    return [{"code": fault.code, "message": fault_text(fault)} for fault in faults]


def turn_json(turn: Turn, body: Transcript, rewrites: Mapping[str, str]) -> Json:
    return {
        "turn": turn.number,
        "state": turn.state,
        "prompts": [
            {
                "id": prompt.id,
                "text": prompt.text,
                "attachments": [
                    (block.attachment or {}).get("attachmentId") for block in prompt.attachments
                ],
            }
            for prompt in body.prompts
        ],
        "replies": [
            {"id": reply.id, "text": reply.text, "rewrite": rewrites.get(reply.id)}
            for reply in body.replies
        ],
        "tools": [
            {
                "id": call.id,
                "name": call.name,
                "arguments": call.arguments,
                "result": call.result.text if call.result else None,
                "failed": call.failed,
                "subagent": call.child or None,
            }
            for call in body.calls
        ],
        "outcome": turn.outcome,
        "error": turn.failure,
        "tokens": turn.tokens,
    }


def _tally_json(tally: Tally) -> Json:
    more = {"recorded": tally.recorded, "problem": why_missing(tally.flawed) or None}
    return changes_json(tally.files, tally.complete) | more


def _disk_json(disk: Disk | None, session_id: str) -> Json | None:
    return {"at": disk.state, "node": disk.node_for(session_id) or None} if disk else None


def session_json(
    session: Session,
    turns: Iterable[tuple[Turn, Transcript]],
    rewrites: Mapping[str, str],
    files: Overview,
    marked: Turn | None,
) -> Json:
    """`marked` is the turn whose files are on disk. A turn has one shape wherever it is shown."""
    shown, changes = [], []
    for turn, body in turns:
        shown.append(turn_json(turn, body, rewrites))
        place = {"turn": turn.number, "on_disk": turn is marked}
        changes.append(place | _tally_json(files.tally(session, turn)))
    return {
        "id": session.id,
        "title": session.title,
        "turns": shown,
        "changes": changes,
        "problems": faults_json(session.faults),
        "disk": _disk_json(files.disk(session.id), session.id),
    }


def summary_json(
    summary: Summary,
    conversation: str,
    archived: Container[str],
    hidden: Container[str],
    pinned: Container[str],
) -> Json:
    return {
        "id": summary.id,
        "title": summary.title,
        "cwd": summary.cwd,
        "conversation": conversation,
        "format": summary.format,
        "archived": summary.id in archived,
        "hidden": summary.id in hidden,
        "pinned": summary.id in pinned,
        "subagent": summary.subagent,
        "problems": faults_json(summary.faults),
    }


def tree_json(
    tree: Tree,
    prompts: Mapping[str, str],
    origin: Callable[[Tree, Node], Origin | None],
    subagents: Iterable[Summary],
    files: Overview,
    current: str,
) -> Json:
    """`prompts` is by the id of the node, and `current` is the session that was named."""

    def files_of(node: Node) -> Json:
        session = tree.session_at(node, current)
        tally = files.tally(session, node.copies[session.id])
        return {"changes": _tally_json(tally), "on_disk": node.id == marked}

    marked = files.marked(current)
    ages = {session_id: age for age, session_id in enumerate(tree.sessions)}
    nodes = [
        {
            "id": node.id,
            "parent": node.parent.id if node.parent else None,
            "prompt": prompts.get(node.id),
            "sessions": sorted(node.copies, key=ages.__getitem__),
            "origin": origin(tree, node),
            **files_of(node),
        }
        for node in (row.node for row in lay_out(tree) if not row.fault)
        if node.copies
    ]
    sessions = [
        {
            "id": session.id,
            "title": session.title,
            "head": tree.node_of(session.turns[session.tip]).id if session.tip >= 0 else None,
            "origin": tree.origins.get(session.id),
            "problems": faults_json(session.faults),
        }
        for session in tree.sessions.values()
    ]
    started = [{"id": each.id, "parent": each.parent} for each in subagents]
    disk = _disk_json(files.disk(current), current)
    return {"nodes": nodes, "sessions": sessions, "subagents": started, "disk": disk}


def versions_json(tree: Tree, current: Node) -> Json:
    def where(place: VersionPlace) -> Json:
        turn = place.node.copies.get(place.session)
        return {"session": place.session, "turn": turn.number if turn else None}

    def row(version: VersionPlace) -> Json:
        node, source = version.node, came_from(tree, version.node)
        kind, here = node.origin.kind if node.origin else "original", node is current
        return where(version) | {"kind": kind, "from": source and where(source), "current": here}

    return {"versions": [row(version) for version in versions(tree)]}


def context_json(context: Context) -> Json:
    keys = ("id", "role", "text", "kind", "size")
    messages = [{key: getattr(each, key) for key in keys} for each in context.messages]
    return {"messages": messages, "system": context.system, "sizes": context.sizes()}


def hit_json(hit: Hit) -> Json:
    return {"session": hit.session.id, "turn": hit.spot.number, "snippet": str(hit.snippet)}


def changes_json(
    files: Iterable[FileChange | FileLines], complete: bool, patch: bytes | None = None
) -> Json:
    listed = [
        {"path": each.path, "status": each.status, "added": each.added, "removed": each.removed}
        for each in files
    ]
    text = {} if patch is None else {"patch": patch.decode("utf-8", "surrogateescape")}
    return {"files": listed, "complete": complete, **text}


def diff_json(shared: int, left: Side, right: Side, sums: Sequence[Figures], changes: Json) -> Json:
    return {
        "shared": shared,
        "left": [turn_json(turn, body, left.rewrites) for turn, body in left.turns],
        "right": [turn_json(turn, body, right.rewrites) for turn, body in right.turns],
        "figures": {"left": sums[0], "right": sums[1]},
        "changes": changes,
    }
