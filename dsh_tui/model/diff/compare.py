"""Two branches held against each other: in figures, and in what they did to files."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from msgspec import Struct

from dsh_tui.log.events import Diff
from dsh_tui.model.branches import Branch, Split
from dsh_tui.model.calls import patches, tools
from dsh_tui.model.calls.diffs import diffs_of
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.transcript import ToolCall, Transcript


class Side(NamedTuple):
    """A branch whose turns have been read."""

    session: Session
    turns: Sequence[tuple[Turn, Transcript]]
    rewrites: Mapping[str, str]


RANKED_BY = ("turns", "tools", "failures", "time", "tokens", "files")


class Figures(Struct, frozen=True):
    turns: int
    tools: int
    failures: int
    """Tool calls that failed, and turns that ended before they were complete."""
    time: int
    """In milliseconds, without the waits between turns."""
    tokens: int
    files: list[str]
    """Relative to the project, where they are in it."""
    files_complete: bool
    """False if shell commands may have changed others."""

    def rank(self, by: str) -> tuple[int, ...]:
        """Return a key that puts the least of one figure first, and breaks ties by cost."""
        first = len(self.files) if by == "files" else getattr(self, by)
        return first, self.failures, self.tokens, self.time


class FileEdit(Struct, frozen=True):
    turn: int
    old: str | None
    """None if nothing was replaced: the file was written whole, or the text inserted."""
    new: str


def figures(turns: Sequence[Turn], files: Iterable[str], files_complete: bool) -> Figures:
    return Figures(
        turns=len(turns),
        tools=sum(turn.tools for turn in turns),
        failures=sum(turn.failures for turn in turns),
        time=round(sum(map(_time, turns))),
        tokens=sum(turn.tokens for turn in turns),
        files=sorted(files),
        files_complete=files_complete,
    )


def _time(turn: Turn) -> float:
    """A turn that has no end counts up to its last event."""
    return turn.elapsed if turn.ended or not turn.time else max(0, turn.last_time - turn.time)


def reworded(parted: Split, left: Mapping[str, str], right: Mapping[str, str]) -> Split:
    """Return the shared turns whose replies the two sides' rewrites make different."""
    pairs = [
        (ours, theirs)
        for ours, theirs in parted.shared
        if any(left.get(reply.id) != right.get(reply.id) for reply in ours.replies)
    ]
    return Split(
        [],
        Branch(parted.left.session, [ours for ours, _ in pairs]),
        Branch(parted.right.session, [theirs for _, theirs in pairs]),
    )


def edits(side: Side, is_wanted: Callable[[str], bool]) -> list[FileEdit]:
    """Return the calls that changed a wanted path, but for those that a script made."""
    session = side.session
    return [
        FileEdit(turn.number, diff.old_text, diff.new_text)
        for turn, body in side.turns
        for call in body.calls
        if call.result and not call.result.is_error
        for diff in _diffs(call)
        if is_wanted(str(PurePath(session.cwd_before(call.seq) or "", diff.path)))
    ]


def _diffs(call: ToolCall) -> list[Diff]:
    """An `edit` gives its arguments, without the lines around them."""
    targets = tools.targets(call.name, call.arguments)
    if call.name == tools.PATCHER:
        done = patches.stopped_after(call.result.text) if call.result else None
        paths = {path for each in targets[:done] for path in each}
        return [diff for diff in diffs_of(call) if diff.path in paths]
    if not any(targets):
        return []
    if call.name == "write" and (diffs := diffs_of(call)):
        return [Diff(targets[0][0], diff.old_text, diff.new_text) for diff in diffs]
    return [Diff(targets[0][0], *tools.change_of(tools.arguments_of(call.arguments)))]
