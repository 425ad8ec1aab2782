"""Two branches in pairs to draw, turn by turn."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

from dsh_tui.i18n import tr, worded
from dsh_tui.model.diff.compare import Side
from dsh_tui.model.diff.words import Hunk, differences
from dsh_tui.model.session import OPEN, Turn
from dsh_tui.model.transcript import Notice, Transcript
from dsh_tui.text import escape_controls
from dsh_tui.views.wording import attachment_name, call_line, caption


class Section(NamedTuple):
    name: str
    hunks: list[Hunk]


class Pair(NamedTuple):
    """Two turns, of which one may be missing. All its text is safe to show."""

    left: str
    right: str
    """Each side's heading, or nothing."""
    sections: list[Section]


def turn_pairs(left: Side, right: Side) -> Iterator[Pair]:
    """Yield the sides' first turns together, then their second, and so on, each when asked for."""
    ours = (_turn_texts(turn, body, left.rewrites) for turn, body in left.turns)
    theirs = (_turn_texts(turn, body, right.rewrites) for turn, body in right.turns)
    return (_pair(one, other) for one, other in zip_longest(ours, theirs, fillvalue=_Texts()))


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
        tr("Tools"): "\n".join(map(call_line, body.calls)),
        tr("Assistant"): "\n\n".join(replies),
        tr("Problems"): "\n".join(notices),
    }
    texts = {name: text.strip("\n") for name, text in sections.items()}
    return _Texts(escape_controls(heading), texts)
