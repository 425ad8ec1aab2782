"""DSH's surface: the ordered seqs of the messages that the model is sent."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal

from dsh_tui.log.events import Event, Replace

Change = Literal["cut", "summary", "prune", "system"]


def change_of(event: Event) -> Change:
    """Say what a replacing event does. Plugins cut with many carriers, so a cut is the rest."""
    if event.type == "system/message":
        return "system"
    if event.type == "tool/result":
        return "prune"
    return "summary" if event.message.origin in ("compact", "compact-checkpoint") else "cut"


class Surface:
    def __init__(self) -> None:
        self.seqs = array("q")
        self._ranks: dict[int, int] = {}
        """The seq in whose place each replacement stands. By these the list is sorted."""

    def _rank(self, seq: int) -> int:
        return self._ranks.get(seq, seq)

    def _index(self, seq: int, start: int = 0) -> int:
        place = bisect_left(self.seqs, self._rank(seq), start, key=self._rank)
        found = place < len(self.seqs) and self.seqs[place] == seq
        # In a damaged log it may be anywhere.
        return place if found else self.seqs.index(seq, start)

    def span(self, first: int, last: int) -> slice:
        """Return where the messages from one seq to another are, or raise ValueError."""
        start = self._index(first)
        return slice(start, self._index(last, start) + 1)

    def put(self, seq: int, span: slice) -> Sequence[int]:
        """Put a seq in place of a span, and return what was there."""
        removed = self.seqs[span]
        self._ranks[seq] = self._rank(removed[0])
        self.seqs[span] = array("q", [seq])
        return removed

    def replace(self, event: Event) -> Sequence[int]:
        """Put an event in place of what it replaces and return that, empty if it is not there."""
        assert isinstance(event.surface_op, Replace)
        try:
            return self.put(event.seq, self.span(*event.surface_op.span))
        except ValueError:
            # An end was lost to damage, but the event also lists what it replaces.
            cited = event.cited
            places = [place for place, seq in enumerate(self.seqs) if cited(seq)]
            return self.put(event.seq, slice(places[0], places[-1] + 1)) if places else ()
