"""The versions of a conversation: the original, and one for each rerun or branch since."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from dsh_tui.model.tree import Node, Tree, ancestry
from dsh_tui.text import one_line


class VersionPlace(NamedTuple):
    """A node, as seen from one of the sessions that have it."""

    node: Node
    session: str


def start_of(tree: Tree, place: VersionPlace) -> Node:
    """Return the first node of the version that a place belongs to.

    On a session's path that is the session as it stands, and on a cut turn what it was before.
    """
    on_path = tree.on_path(place.node, place.session)
    nodes = list(ancestry(tree.heads[place.session] if on_path else place.node))
    return next((node for node in nodes if node.origin), nodes[-1])


def versions(tree: Tree) -> list[VersionPlace]:
    """Return where each version starts, oldest first."""
    starts = [node for node in tree.nodes.values() if node.origin or node.parent is None]
    starts.sort(key=lambda node: node.time)
    return [VersionPlace(node, _maker(tree, node)) for node in starts]


def _maker(tree: Tree, node: Node) -> str:
    owners = (key for key, turn in node.copies.items() if tree.sessions[key].owns(turn))
    return next(owners, None) or next(iter(node.copies), None) or node.id.removeprefix("end-")


def came_from(tree: Tree, start: Node) -> VersionPlace | None:
    """Return the turn that a version took the place of, or else the end of its source."""
    if start.origin is None:
        return None
    session = tree.sessions[_maker(tree, start)]
    if start.origin.kind == "cut" and (cut := session.replaced_by(start.copies[session.id])):
        return VersionPlace(tree.node_of(cut[0]), session.id)
    older = [node for node in tree.siblings(start) if node.time < start.time and node.copies]
    source = session.header.parent_session or ""
    if source not in tree.sessions:
        # From DSH 0.2.2 a fork does not name its source, and a source may be hidden or deleted.
        nearest = older[-1] if older else start.parent
        return VersionPlace(nearest, _maker(tree, nearest)) if nearest else None
    there = [node for node in older if source in node.copies]
    was = one_line(start.origin.before or "")
    there = [node for node in there if node.copies[source].preview == was] or there
    return VersionPlace(there[-1] if there else tree.heads[source], source)


def went_to(tree: Tree, start: Node, trail: Sequence[str]) -> VersionPlace | None:
    """Return a version that was made from this one: the last in `trail`, or else the newest."""
    made = [
        version
        for version in versions(tree)
        if version.node is not start
        and (source := came_from(tree, version.node))
        and start_of(tree, source) is start
    ]
    order = {node_id: index for index, node_id in enumerate(trail)}
    return max(reversed(made), key=lambda version: order.get(version.node.id, -1), default=None)
