"""The lines that a call changed."""

from __future__ import annotations

from collections.abc import Sequence

from dsh_tui.log.events import Diff
from dsh_tui.model.calls import patches, tools
from dsh_tui.model.diff.align import align
from dsh_tui.model.transcript import ToolCall


def diffs_of(call: ToolCall) -> list[Diff]:
    """Return what a call replaced and wrote, or nothing if it changes no file or that is unknown.

    DSH's own hunks come first, since only they know what a `write` went over.
    """
    name, arguments, result = call.name, call.arguments, call.result
    if not any(targets := tools.targets(name, arguments)):
        return []
    if name == tools.PATCHER:
        return _patched(tools.operations(arguments), call.logged)
    # A hunk lacks its last line's end.
    logged = [
        Diff(d.path, d.old_text and d.old_text + "\n", d.new_text and d.new_text + "\n")
        for d in call.logged
    ]
    if logged or (result and tools.overwrote(name, result.text)):
        return logged
    return [Diff(targets[0][0], *tools.change_of(tools.arguments_of(arguments)))]


def _patched(operations: list[patches.Operation], logged: Sequence[Diff]) -> list[Diff]:
    """Only DSH knows what a deleted file held."""
    deleted = [each.paths[0] for each in operations if each.kind == "Delete File"]
    emptied = [diff.old_text for diff in logged if not diff.new_text]
    held = dict(zip(deleted, emptied, strict=True)) if len(deleted) == len(emptied) else {}
    diffs = []
    for operation in operations:
        path = operation.paths[-1]
        was = held.get(path) if operation.kind == "Delete File" else ""
        diffs += operation.diffs() or [Diff(path, was, "")]
    return diffs


def diff_lines(old: str, new: str) -> list[str]:
    lines = []
    for same, before, after in align(old.splitlines(), new.splitlines()):
        lines += [f"{' ' if same else '-'}{line}" for line in before]
        lines += [f"+{line}" for line in after if not same]
    return lines


def unified(diffs: Sequence[Diff]) -> list[str]:
    """Return the lines of all hunks, under their files' names if there are several."""
    several = len({diff.path for diff in diffs}) > 1
    lines = []
    for place, diff in enumerate(diffs):
        if place or several:
            lines.append(f"@@ {' '.join(diff.path.split())}" if several else "@@")
        lines += diff_lines(diff.old_text or "", diff.new_text)
    return lines


def counts(diffs: Sequence[Diff], lines: Sequence[str]) -> tuple[int, int] | None:
    """Return the lines added and removed, unless a file went whose text the log lacks."""
    if not diffs or any(diff.old_text is None and not diff.new_text for diff in diffs):
        return None
    signs = [line[0] for line in lines]
    return signs.count("+"), signs.count("-")


def overwritten(call: ToolCall) -> str:
    """Return the diff of a `write` over a file, which its arguments do not tell."""
    return "\n".join(unified(diffs_of(call))) if call.name == "write" and call.logged else ""
