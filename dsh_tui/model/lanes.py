"""Laying a tree out in rows. A straight run of turns stays in one lane; only forks indent."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.log.events import Fault
from dsh_tui.model.tree import Node, Tree

# The newest alternative keeps the lane, unless another needs more lanes than this and than it.
# A tree of n forks then takes at most about EASY_DEPTH + log2(n) lanes, however they nest.
EASY_DEPTH = 2


class Row(Struct, frozen=True, gc=False):
    node: Node
    lane: int
    opens: bool
    """Whether the row is the first of a side branch."""
    hidden: int = 0
    """How many rows are folded into it."""
    fault: tuple[str, Fault] | None = None
    """Set on a row that stands below its node to show what is wrong there, and in which session."""


def lay_out(tree: Tree, folded: Container[str] = ()) -> list[Row]:
    """Return rows from top to bottom: at a fork, the side branches and then the lane's own."""
    lanes: Counter[str] = Counter()
    """How many more lanes each node needs below it. Most need none, and are left out."""

    def arrange(siblings: list[Node]) -> list[Node]:
        keeper = next((node for node in reversed(siblings) if not node.cut), siblings[-1])
        deepest = max(siblings, key=lambda node: lanes[node.id])
        if lanes[deepest.id] > max(EASY_DEPTH, lanes[keeper.id]):
            keeper = deepest
        return [*(node for node in siblings if node is not keeper), keeper]

    # Every node was added after its parent, so this goes from the leaves up.
    for node in reversed(tree.nodes.values()):
        if len(node.children) > 1:
            *sides, keeper = arrange(node.children)
            lanes[node.id] = max(lanes[keeper.id], *(lanes[side.id] + 1 for side in sides))
        elif node.children and node.children[0].id in lanes:
            lanes[node.id] = lanes[node.children[0].id]

    rows: list[Row] = []
    stack: list[Row] = []

    def push(siblings: list[Node], lane: int) -> None:
        if siblings:
            *sides, keeper = arrange(siblings) if len(siblings) > 1 else siblings
            stack.append(Row(keeper, lane, False))
            stack.extend(Row(side, lane + 1, True) for side in reversed(sides))

    push(tree.roots, 0)
    while stack:
        row = stack.pop()
        if row.node.id in folded:
            rows.append(replace(row, hidden=_descendants(row.node)))
        else:
            rows.append(row)
            push(row.node.children, row.lane)
        if row.node.faults:
            rows += [Row(row.node, row.lane, False, fault=fault) for fault in row.node.faults]
    return rows


def _descendants(node: Node) -> int:
    below = list(node.children)
    for child in below:
        below.extend(child.children)
    return len(below)


def gutter(row: Row, first: bool = False) -> str:
    """Return the lines to the left of a row's mark."""
    if not row.opens:
        return "│ " * row.lane
    return "│ " * (row.lane - 1) + ("╭─" if first else "├─")
