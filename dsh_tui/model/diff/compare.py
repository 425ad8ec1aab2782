"""Two branches held against each other: in figures, and in what they did to files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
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

    @property
    def figures(self) -> Figures:
        return figures(Branch(self.session, [turn for turn, _ in self.turns]))


class Figures(Struct, frozen=True):
    turns: int
    tools: int
    failures: int
    """Tool calls that failed, and turns that ended before they were complete."""
    time: int
    """In milliseconds, without the waits between turns."""
    tokens: int
    files: list[str]

    def rank(self, by: str) -> tuple[int, ...]:
        """Return a key that puts the least of one figure first, and breaks ties by cost."""
        first = len(self.files) if by == "files" else getattr(self, by)
        return first, self.failures, self.tokens, self.time


class FileEdit(Struct, frozen=True):
    turn: int
    old: str | None
    """None if nothing was replaced: the file was written whole, or the text inserted."""
    new: str


def figures(branch: Branch) -> Figures:
    session, turns = branch
    return Figures(
        turns=len(turns),
        tools=sum(turn.tools for turn in turns),
        failures=sum(turn.failures for turn in turns),
        time=round(sum(map(_time, turns))),
        tokens=sum(turn.tokens for turn in turns),
        files=sorted({file_name(session, path) for turn in turns for path in turn.files}),
    )


def _time(turn: Turn) -> float:
    """A turn that has no end counts up to its last event."""
    return turn.elapsed if turn.ended or not turn.time else max(0, turn.last_time - turn.time)


def file_name(session: Session, path: str) -> str:
    """Return one name for a file, whether or not a call gave the project's directory."""
    file, project = PurePath(path), session.header.cwd
    if project and file.is_relative_to(project):
        file = file.relative_to(project)
    return file.as_posix()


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


def edits(side: Side, file: str) -> list[FileEdit]:
    """Return the calls that changed a file, but for those that a script made."""
    session = side.session
    return [
        FileEdit(turn.number, diff.old_text, diff.new_text)
        for turn, body in side.turns
        for call in body.calls
        if call.result and not call.result.is_error
        for diff in edit_diffs(call)
        if file_name(session, str(PurePath(session.cwd_before(call.seq) or "", diff.path))) == file
    ]


def edit_diffs(call: ToolCall) -> list[Diff]:
    """An `edit` gives its arguments: context would keep two that replace the same text apart."""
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
