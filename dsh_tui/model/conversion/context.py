"""Which messages are in the context, and what may take their place."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from dsh_tui.i18n import N_
from dsh_tui.model.conversion.shapes import FlawError, Json
from dsh_tui.model.surface import Surface

_NOT_THERE = N_("{subject} replaces what is not in the context.")
_SYSTEM = N_("{subject} replaces the system prompt.")


def answer_in(event: Json) -> Json:
    """Return what has the id of a result's call, its content and whether it is an error."""
    message: Json = event["data"]["message"]
    return message if message["role"] == "tool" else message["content"][0]


def _apart_from_content(event: Json) -> Json:
    data, empty = event["data"], {"content": None}
    return {**data, "message": data["message"] | empty, "": answer_in(event) | empty}


class Context:
    def __init__(self) -> None:
        self._surface = Surface()
        self._system: int | None = None
        self._results: dict[int, Json] = {}
        self._images: dict[int, set[int]] = {}
        """The images of each prompt and result that can still be offloaded, by their number."""

    def take(self, event: Json, cited: Sequence[range]) -> None:
        kind, seq = event["type"], int(event["seq"])
        if kind == "system/message" and self._system is None:
            if self._surface.seqs:
                raise FlawError(N_("{subject} is a system prompt after other messages."))
            self._system = seq
        if event["surfaceOp"] == "append":
            self._surface.seqs.append(seq)
        else:
            for gone in self._replace(event, cited):
                self._results.pop(gone, None)
                self._images.pop(gone, None)
        if kind == "tool/result":
            self._results[seq] = _apart_from_content(event)
        if kind in ("user/message", "tool/result"):
            content = (event["data"] if kind == "user/message" else answer_in(event))["content"]
            images = enumerate(block for block in content if block["type"] == "image")
            self._images[seq] = {number for number, each in images if not each.get("offloaded")}

    def _span(self, first: int, last: int) -> slice:
        try:
            return self._surface.span(first, last)
        except ValueError:
            raise FlawError(_NOT_THERE) from None

    def _replace(self, event: Json, cited: Sequence[range]) -> Sequence[int]:
        op = event["surfaceOp"]
        ends = ("startSeq", "endSeq") if "start" not in op else ("start", "end")
        removed = self._surface.put(int(event["seq"]), self._span(op[ends[0]], op[ends[1]]))
        spans = sorted(cited, key=lambda span: span.start)
        for seq in removed:
            place = bisect_right(spans, seq, key=lambda span: span.start)
            if not place or seq >= spans[place - 1].stop:
                raise FlawError(N_("{subject} does not list all that it replaces."))
        if self._system in removed:
            if event["type"] != "system/message" or removed[1:]:
                raise FlawError(_SYSTEM)
            self._system = event["seq"]
        if event["type"] == "tool/result" and (
            removed[1:] or self._results.get(removed[0]) != _apart_from_content(event)
        ):
            raise FlawError(N_("{subject} changes more than the content of one tool result."))
        return removed

    def shadow(self, event: Json) -> None:
        """Check the messages that a compaction says that it stands for."""
        ends, seqs = event["data"]["shadowedRange"], event["data"]["shadowedSeqs"]
        if list(self._surface.seqs[self._span(ends["start"], ends["end"])]) != seqs:
            raise FlawError(_NOT_THERE)
        if self._system in seqs:
            raise FlawError(_SYSTEM)

    def offload(self, event: Json) -> None:
        seen = set()
        for target in event["data"]["targets"]:
            seq, numbers = target["seq"], target["imageIndexes"]
            images = self._images.get(seq, set())
            if seq in seen or numbers != sorted(images.intersection(numbers)):
                raise FlawError(N_("{subject} offloads an image that is not in the context."))
            images.difference_update(numbers)
            seen.add(seq)
