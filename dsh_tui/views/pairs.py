"""Two branches in pairs to draw: turn by turn, or edit by edit."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from dsh_tui.i18n import tr, worded
from dsh_tui.model.diff.align import align
from dsh_tui.model.diff.compare import FileEdit, Side, edit_diffs
from dsh_tui.model.diff.words import Hunk, differences
from dsh_tui.model.session import OPEN, Turn
from dsh_tui.model.transcript import Notice, ToolCall, Transcript
from dsh_tui.text import escape_controls, one_line
from dsh_tui.views.wording import attachment_name, call_line, caption


class Section(NamedTuple):
    name: str
    hunks: list[Hunk]


class Pair(NamedTuple):
    """Two turns or two edits, of which one may be missing. All its text is safe to show."""

    left: str
    right: str
    """Each side's heading, or nothing."""
    sections: list[Section]


def turn_pairs(left: Side, right: Side) -> Iterator[Pair]:
    """Yield the sides' first turns together, then their second, and so on, each when asked for."""
    ours = (_turn_texts(turn, body, left.rewrites) for turn, body in left.turns)
    theirs = (_turn_texts(turn, body, right.rewrites) for turn, body in right.turns)
    return (_pair(one, other) for one, other in zip_longest(ours, theirs, fillvalue=_Texts()))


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
    notices = (worded(p.text) for p in body.parts if isinstance(p, Notice) and p.level != "info")
    rewritten = any(reply.id in rewrites for reply in body.replies) and tr("rewritten")
    heading = caption(turn, turn.outcome == OPEN and tr("not ended"), rewritten, figures=False)
    sections = {
        tr("You"): "\n\n".join(prompts),
        tr("Tools"): "\n".join(map(_told_apart, body.calls)),
        tr("Assistant"): "\n\n".join(replies),
        tr("Problems"): "\n".join(notices),
    }
    texts = {name: text.strip("\n") for name, text in sections.items()}
    return _Texts(escape_controls(heading), texts)


def _told_apart(call: ToolCall) -> str:
    """Two edits of one file read alike only if they are."""
    if not (diffs := edit_diffs(call)):
        return call_line(call)
    old, new = diffs[0].old_text, diffs[0].new_text
    rest = [(diff.old_text, diff.new_text) for diff in diffs[1:]]
    check = zlib.crc32(ascii((old, new, *rest)).encode())
    return f"{call_line(call)}: {one_line(new, 40)} #{check >> 8:06x}"


def _edit_texts(edit: FileEdit) -> _Texts:
    sections = {tr("Replaces"): edit.old or "", tr("Writes"): edit.new}
    return _Texts(tr("Turn {turn}", turn=edit.turn), sections)
