"""How two texts differ: by lines, and within changed lines by words."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from dsh_tui.model.diff.align import Stretch, align

# Chinese, Japanese and Thai put no space between words, so each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u2e80-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
_WORD = re.compile(rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f])+|[ \t]+|.", re.DOTALL)
_ALIKE = 0.35


class Words(NamedTuple):
    text: str
    changed: bool = False


Line = tuple[Words, ...]


class Hunk(NamedTuple):
    """Lines that stand beside each other, or in a unified view the left above the right.

    Where the sides have too little in common for it to help, no word is marked as changed.
    """

    same: bool
    left: list[Line]
    right: list[Line]


def differences(left: str, right: str) -> list[Hunk]:
    """Return all lines of both texts, in order. An empty text has no line."""
    hunks = []
    lines = (text.split("\n") if text else [] for text in (left, right))
    for same, ours, theirs in _joined(align(*lines)):
        if same or not (ours and theirs):
            hunks.append(Hunk(same, _plain(ours), _plain(theirs)))
        else:
            hunks += by_words(ours, theirs)
    return hunks


def _plain(lines: Sequence[str]) -> list[Line]:
    return [(Words(line),) for line in lines]


def _joined(stretches: list[Stretch]) -> Iterator[Stretch]:
    """Join changes that only blanks hold apart, since those match by chance."""

    def stays(place: int) -> bool:
        same, items, _ = stretches[place]
        return same and (place in (0, len(stretches) - 1) or any(map(str.strip, items)))

    for same, places in groupby(range(len(stretches)), stays):
        _, lefts, rights = zip(*(stretches[place] for place in places), strict=True)
        yield Stretch(same, *([item for part in side for item in part] for side in (lefts, rights)))


def by_words(left: Sequence[str], right: Sequence[str]) -> Iterator[Hunk]:
    """Compare lines as one run of words. A hunk ends wherever both sides end a line."""
    pending: list[Stretch] = []
    for stretch in align(*(_WORD.findall("\n".join(lines)) for lines in (left, right))):
        if not stretch.same:
            pending.append(stretch)
            continue
        for place, text in enumerate("".join(stretch.left).split("\n")):
            if place:
                yield _hunk(pending)
                pending = []
            if text:
                pending.append(Stretch(True, [text], [text]))
    yield _hunk(pending)


def _hunk(stretches: list[Stretch]) -> Hunk:
    joined = list(_joined(stretches))
    left = [Words("".join(each.left), not each.same) for each in joined]
    right = [Words("".join(each.right), not each.same) for each in joined]
    same = all(each.same for each in joined)
    kept = sum(len(words.text) for words in left if not words.changed)
    shorter = min(sum(len(words.text) for words in side) for side in (left, right))
    marked = kept > _ALIKE * shorter
    return Hunk(same, _lines(left, marked), _lines(right, marked))


def _lines(side: list[Words], marked: bool) -> list[Line]:
    if not marked:
        return _plain("".join(words.text for words in side).split("\n"))
    lines: list[list[Words]] = [[]]
    for text, changed in side:
        first, *rest = text.split("\n")
        lines[-1].append(Words(first, changed))
        lines += [[Words(line, changed)] for line in rest]
    return [tuple(words for words in line if words.text) for line in lines]
