"""The rules of order that DSH holds a log to. It refuses one that breaks any."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from dsh_tui.errors import FaultCode
from dsh_tui.i18n import N_, lazy
from dsh_tui.log.events import Event, Fault
from dsh_tui.log.vocabulary import EVENTS

HARMLESS = frozenset({"unknown-event", "unknown-key", "outside-step", "bad-replace", "bad-seed"})
"""Faults that make DSH refuse a log although none of the conversation is missing."""

_OUT_OF_ORDER = N_("Event {seq} ({type}) is out of order.")


def _fault(code: FaultCode, event: Event, message: str) -> Fault:
    return Fault(code, lazy(message, seq=event.seq, type=event.type, foreign_key=event.foreign_key))


def refused(fault: Fault) -> bool:
    """Whether DSH refuses a log for this, or it only marks a limit of ours."""
    return fault.code not in ("sqlite-store", "too-large", "too-deep", "too-damaged")


class Grammar:
    def __init__(self, version: int) -> None:
        self._version = version
        self._rules = _RULES if version >= 3 else _EARLY_RULES
        self._next_seq = 0
        self._turn: int | None = None
        self._last_turn = 0
        self._step: int | None = None
        self._calls: set[str] = set()
        self.lost = False
        """Whether events are missing, so that nothing is known until the next turn starts."""

    def lose_track(self) -> None:
        self._next_seq, self.lost = -1, True

    def check(self, event: Event) -> Fault | None:
        if event.seq == self._next_seq:
            self._next_seq += 1
        elif fault := self._check_seq(event):
            return fault
        if event.foreign_key:
            message = N_("Event {seq} has the key {foreign_key!r}, unknown to DSH.")
            return self._apply(event) or _fault("unknown-key", event, message)
        if event.type not in EVENTS and not (event.ignorable and self._version >= 3):
            message = N_("Event {seq} has the type {type}, which DSH 0.2.1 does not know.")
            return _fault("unknown-event", event, message)
        return self._apply(event) if event.type in self._rules else None

    def _apply(self, event: Event) -> Fault | None:
        rule = self._rules.get(event.type)
        if rule is None or (self.lost and event.type != "turn/start"):
            return None
        fault = rule(self, event)
        if fault and fault.code not in HARMLESS and event.type != "turn/start":
            self.lost = True
        return fault

    def _check_seq(self, event: Event) -> Fault | None:
        expected, seq, width = self._next_seq, event.seq, 1
        if event.seq0 >= 0:
            pieces = event.data.texts or event.data.args
            seq, width = event.seq0, len(pieces) if isinstance(pieces, list) else 0
        self._next_seq = seq + width
        if expected in (seq, -1):
            return None
        self.lost = True
        self._apply(event)
        back = N_("After event {last} the seq goes back to {seq}.")
        jump = N_("After event {last} the seq jumps to {seq}.")
        return Fault("bad-seq", lazy(back if seq < expected else jump, last=expected - 1, seq=seq))

    def _start_turn(self, event: Event) -> Fault | None:
        # Older logs leave turns open, and DSH closes them when it converts the log.
        closed = self._turn is None or (self._version < 4 and self._step is None)
        follows = closed and event.data.turn == self._last_turn + 1
        in_order = follows or self.lost or self._version < 3
        self._turn, self._step, self.lost = event.data.turn, None, False
        self._last_turn = event.data.turn or 0
        self._calls.clear()
        return None if in_order else _fault("out-of-order", event, _OUT_OF_ORDER)

    def _end_turn(self, event: Event) -> Fault | None:
        in_order = self._turn == event.data.turn and self._step is None
        self._turn = None
        return None if in_order else _fault("out-of-order", event, _OUT_OF_ORDER)

    def _start_step(self, event: Event) -> Fault | None:
        in_order = self._turn == event.data.turn and self._step is None
        self._step = event.data.step
        return None if in_order else _fault("out-of-order", event, _OUT_OF_ORDER)

    def _end_step(self, event: Event) -> Fault | None:
        if self._within_step(event):
            return _fault("out-of-order", event, _OUT_OF_ORDER)
        self._step = None
        if self._calls:
            message = N_("The step that ends at event {seq} leaves a tool call unanswered.")
            return _fault("unanswered-call", event, message)
        return None

    def _within_step(self, event: Event) -> Fault | None:
        place = event.data.turn, event.data.step
        if self._step is not None and place == (self._turn, self._step):
            return None
        return _fault("outside-step", event, N_("Event {seq} ({type}) is outside its step."))

    def _reply(self, event: Event) -> Fault | None:
        return self._calls_of(event) or self._within_step(event)

    def _calls_of(self, event: Event) -> Fault | None:
        calls = [block.id for block in event.message.content if block.type == "tool-call"]
        self._calls = set(calls)
        if len(self._calls) < len(calls) or "" in self._calls:
            return _fault(
                "bad-call", event, N_("Event {seq} has an empty or repeated tool call id.")
            )
        return None

    def _result(self, event: Event) -> Fault | None:
        if event.surface_op != "append":
            return None
        call = event.message.tool_call_id
        if call not in self._calls:
            return _fault(
                "bad-call", event, N_("Event {seq} answers a tool call that was not made.")
            )
        self._calls.remove(call)
        return None


def check_replacement(event: Event, removed: Sequence[int], head: int) -> Fault | None:
    """`head` is the seq of the first system prompt, which only another may replace."""
    op = event.surface_op
    if not removed or isinstance(op, str) or op is None or op.span != (removed[0], removed[-1]):
        why = N_("Event {seq} replaces what is not in the context.")
    elif head in removed and event.type != "system/message":
        why = N_("Event {seq} replaces the system prompt.")
    elif not all(map(event.cited, removed)):
        why = N_("Event {seq} does not list all that it replaces.")
    else:
        return None
    return _fault("bad-replace", event, why)


Rules = dict[str, Callable[[Grammar, Event], Fault | None]]

_EARLY_RULES: Rules = {"turn/start": Grammar._start_turn, "assistant/message": Grammar._calls_of}
_RULES: Rules = {
    "turn/start": Grammar._start_turn,
    "turn/end": Grammar._end_turn,
    "step/start": Grammar._start_step,
    "step/end": Grammar._end_step,
    "system/message": Grammar._within_step,
    "developer/message": Grammar._within_step,
    "assistant/message": Grammar._reply,
    "tool/result": Grammar._result,
}
