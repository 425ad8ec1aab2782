"""Lining two sequences up, in n log n time.

difflib is quadratic or worse, so it only gets short stretches. Long ones are first cut at runs
that stand once on each side, as patience diff does.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_SHORT = 60
_RUNS = (4, 1, 16)  # Chinese has few characters that stand once, but many runs of them that do.
_MAX_DEPTH = 4


class Stretch(NamedTuple):
    same: bool
    left: Sequence[str]
    right: Sequence[str]


def align(left: Sequence[str], right: Sequence[str]) -> list[Stretch]:
    """Cut both sides into stretches that are equal and unequal by turns."""
    runs: list[list[int]] = [[0, 0, 0]]
    for i, j, size in _matches(left, right, 0, 0, 0):
        last = runs[-1]
        if (last[0] + last[2], last[1] + last[2]) == (i, j):
            last[2] += size
        elif size:
            runs.append([i, j, size])
    stretches, x, y = [], 0, 0
    for i, j, size in (*runs, [len(left), len(right), 0]):
        stretches.append(Stretch(False, left[x:i], right[y:j]))
        x, y = i + size, j + size
        stretches.append(Stretch(True, left[i:x], right[j:y]))
    return [stretch for stretch in stretches if stretch.left or stretch.right]


def _matches(
    a: Sequence[str], b: Sequence[str], x: int, y: int, depth: int
) -> Iterator[tuple[int, int, int]]:
    """Yield equal runs in order, as two starts and a size. `a` starts at `x`, and `b` at `y`."""
    head = equal_start(a, b)
    tail = equal_start(a[head:][::-1], b[head:][::-1])
    yield x, y, head
    a, b, x, y = a[head : len(a) - tail], b[head : len(b) - tail], x + head, y + head
    if set(a).isdisjoint(b):
        pass
    elif max(len(a), len(b)) <= _SHORT:
        blocks = SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()
        yield from ((x + i, y + j, size) for i, j, size in blocks)
    elif anchors := _anchors(a, b) if depth < _MAX_DEPTH else []:
        i = j = 0
        for k, m in anchors:
            if k > i and m > j:
                yield from _matches(a[i:k], b[j:m], x + i, y + j, depth + 1)
            yield x + k, y + m, 1
            i, j = k + 1, m + 1
        yield from _matches(a[i:], b[j:], x + i, y + j, depth + 1)
    else:
        # With nothing to hold on to, halves give a true answer, if not the shortest.
        i, j = len(a) // 2, len(b) // 2
        yield from _matches(a[:i], b[:j], x, y, depth + 1)
        yield from _matches(a[i:], b[j:], x + i, y + j, depth + 1)
    yield x + len(a), y + len(b), tail


def equal_start(a: Sequence[str], b: Sequence[str]) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((n for n, (one, other) in pairs if one != other), min(len(a), len(b)))


def _anchors(a: Sequence[str], b: Sequence[str]) -> list[tuple[int, int]]:
    for size in _RUNS:
        ours, theirs = _lone_runs(a, size), _lone_runs(b, size)
        if pairs := [(place, theirs[run]) for run, place in ours.items() if run in theirs]:
            return _longest_rise(pairs)
    return []


def _lone_runs(items: Sequence[str], size: int) -> dict[tuple[str, ...], int]:
    runs = list(zip(*(items[start:] for start in range(size)), strict=False))
    counts = Counter(runs)
    return {run: place for place, run in enumerate(runs) if counts[run] == 1}


def _longest_rise(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the most pairs whose second places rise as their first do."""
    tops: list[int] = []
    piles = []
    for _, place in pairs:
        piles.append(pile := bisect_left(tops, place))
        tops[pile : pile + 1] = [place]
    chain: list[tuple[int, int]] = []
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == len(tops) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]
