"""Two branches held against each other: in figures, turn by turn, and edit by edit."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import PurePath
from typing import NamedTuple

from msgspec import Struct

from dsh_tui.i18n import tr
from dsh_tui.log.events import Diff
from dsh_tui.model.branches import Branch, Split
from dsh_tui.model.calls import patches, tools
from dsh_tui.model.calls.diffs import diffs_of
from dsh_tui.model.caption import caption
from dsh_tui.model.diff.align import align
from dsh_tui.model.diff.words import Hunk, differences
from dsh_tui.model.session import OPEN, Session, Turn
from dsh_tui.model.transcript import Notice, ToolCall, Transcript, attachment_name
from dsh_tui.text import escape_controls, one_line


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


class Section(NamedTuple):
    name: str
    hunks: list[Hunk]


class Pair(NamedTuple):
    """Two turns or two edits, of which one may be missing. All its text is safe to show."""

    left: str
    right: str
    """Each side's heading, or nothing."""
    sections: list[Section]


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


def turn_pairs(left: Side, right: Side) -> Iterator[Pair]:
    """Yield the sides' first turns together, then their second, and so on, each when asked for."""
    ours = (_turn_texts(turn, body, left.rewrites) for turn, body in left.turns)
    theirs = (_turn_texts(turn, body, right.rewrites) for turn, body in right.turns)
    return (_pair(one, other) for one, other in zip_longest(ours, theirs, fillvalue=_Texts()))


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
        for diff in _diffs(call)
        if file_name(session, str(PurePath(session.cwd_before(call.seq) or "", diff.path))) == file
    ]


def _diffs(call: ToolCall) -> list[Diff]:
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


def edit_pairs(left: Sequence[FileEdit], right: Sequence[FileEdit]) -> Iterator[Pair]:
    """Yield edits in order, with those that replace the same text together.

    The files themselves cannot be compared: no log has what they held, or what commands did.
    """
    ours, theirs = (map(_edit_texts, side) for side in (left, right))
    for stretch in align(*([edit.old or "" for edit in side] for side in (left, right))):
        for one, other in zip_longest(stretch.left, stretch.right):
            first = _Texts() if one is None else next(ours)
            yield _pair(first, _Texts() if other is None else next(theirs))


class _Texts(NamedTuple):
    heading: str = ""
    sections: Mapping[str, str] = {}


def _pair(left: _Texts, right: _Texts) -> Pair:
    sections = []
    for name in {**left.sections, **right.sections}:
        texts = (escape_controls(side.sections.get(name, "")) for side in (left, right))
        if hunks := differences(*texts):
            sections.append(Section(name, hunks))
    return Pair(left.heading, right.heading, sections)


def _turn_texts(turn: Turn, body: Transcript, rewrites: Mapping[str, str]) -> _Texts:
    prompts = (
        "\n".join([prompt.paragraphs, *(f"[{attachment_name(b)}]" for b in prompt.attachments)])
        for prompt in body.prompts
    )
    replies = (rewrites.get(reply.id, reply.text) for reply in body.replies)
    notices = (p.text for p in body.parts if isinstance(p, Notice) and p.level != "info")
    rewritten = any(reply.id in rewrites for reply in body.replies) and tr("rewritten")
    heading = caption(turn, turn.outcome == OPEN and tr("not ended"), rewritten, figures=False)
    sections = {
        tr("You"): "\n\n".join(prompts),
        tr("Tools"): "\n".join(map(_call_line, body.calls)),
        tr("Assistant"): "\n\n".join(replies),
        tr("Problems"): "\n".join(notices),
    }
    texts = {name: text.strip("\n") for name, text in sections.items()}
    return _Texts(escape_controls(heading), texts)


def _call_line(call: ToolCall) -> str:
    """Two edits of one file read alike only if they are."""
    if not (diffs := _diffs(call)):
        return call.line
    old, new = diffs[0].old_text, diffs[0].new_text
    rest = [(diff.old_text, diff.new_text) for diff in diffs[1:]]
    check = zlib.crc32(ascii((old, new, *rest)).encode())
    return f"{call.line}: {one_line(new, 40)} #{check >> 8:06x}"


def _edit_texts(edit: FileEdit) -> _Texts:
    sections = {tr("Replaces"): edit.old or "", tr("Writes"): edit.new}
    return _Texts(tr("Turn {turn}", turn=edit.turn), sections)
