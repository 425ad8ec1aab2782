"""In formats 0 and 1 each streamed piece of a reply is an event. DSH folds them into the reply."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from dsh_tui.i18n import N_
from dsh_tui.model.conversion.payloads import BLOCK, STEP, block_type
from dsh_tui.model.conversion.shapes import (
    OPEN,
    FlawError,
    Json,
    Shape,
    both,
    by,
    integer,
    name,
    natural,
    some,
)


def _run(key: str, more: Json) -> Shape:
    data = {**STEP, "index": natural, "dt": [integer], key: some(str), **more}
    timed = both(data, lambda run: len(run["dt"]) == len(run[key]) - 1)
    return {"type": str, "seq0": natural, "time0": integer, "data": timed}


RUNS = {
    "text-chunks": _run("texts", {}),
    "reasoning-chunks": _run("texts", {}),
    "tool-call-chunks": _run("args", {"id": name, "name?": str}),
}
"""Rows that stand for several pieces."""

_DELTA = {"index": natural, "text": str, **OPEN}
_CHUNKS = {
    "text-delta": _DELTA,
    "reasoning-delta": _DELTA,
    "tool-call-delta": {"index": natural, "id": str, "name?": str, "argumentsDelta": str} | OPEN,
    "block-start": {"blockType": block_type, **OPEN},
    "block-end": {"block": BLOCK, **OPEN},
    "usage": OPEN,
    "finish": OPEN,
}
PIECE = {"chunk": by("type", _CHUNKS), **OPEN}

_SPLIT = N_("{subject} is part of a reply that the fork cuts in two.")
_STRAY = N_("{subject} follows pieces of a reply that are outside their step.")


def _step_of(data: Json) -> list[object]:
    return [data[key] if natural(data.get(key)) else None for key in ("turn", "step")]


def _joined(spans: Iterable[range], onto: list[range]) -> list[range]:
    for span in spans:
        if onto and onto[-1].stop == span.start:
            onto[-1] = range(onto[-1].start, span.stop)
        else:
            onto.append(span)
    return onto


class Pieces:
    def __init__(self, inherited: int) -> None:
        self._inherited = inherited
        self._all: list[range] = []
        self._waiting: list[range] = []
        """Those of the reply that is being streamed."""
        self._step: object = None
        self._misplaced = self._finished = False

    def add(self, seqs: range, data: Json, in_step: bool) -> None:
        step = _step_of(data)
        if self._finished or step != self._step:
            self.abandon()
        _joined([seqs], self._waiting)
        _joined([seqs], self._all)
        self._step, self._misplaced = step, not in_step
        self._finished = "chunk" in data and data["chunk"]["type"] == "finish"
        self._keep_whole(seqs[-1], seqs[0] if "chunk" not in data else self._waiting[0].start)

    def _keep_whole(self, last: int, first: int) -> None:
        if first < self._inherited <= last:
            raise FlawError(_SPLIT)

    def abandon(self) -> None:
        """End a reply that came to no message. DSH keeps it as an attempt, which needs a step."""
        if self._waiting and self._misplaced:
            raise FlawError(_STRAY)
        self._waiting, self._finished = [], False

    def reply(self, event: Json, cited: Sequence[range] | None) -> None:
        data = event["data"]
        if cited == [] or (self._waiting and self._step != _step_of(data)):
            self.abandon()
        elif _joined(cited or (), []) != self._waiting:
            raise FlawError(N_("{subject} does not list exactly the pieces that it was made of."))
        elif self._waiting:
            self._keep_whole(event["seq"], self._waiting[0].start)
            self._waiting, self._finished = [], False

    def forbid(self, spans: Iterable[range]) -> None:
        for span in spans:
            place = bisect_left(self._all, span.stop, key=lambda pieces: pieces.start)
            if place and self._all[place - 1].stop > span.start:
                raise FlawError(N_("{subject} refers to a streamed piece, which DSH drops."))
