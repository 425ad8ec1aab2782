"""Going through an old log as DSH does, as far as the first thing that makes it refuse."""

from __future__ import annotations

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from dsh_tui import codec
from dsh_tui.i18n import N_, Phrase, lazy
from dsh_tui.model.conversion import payloads
from dsh_tui.model.conversion.earliest import Earliest, split_goal
from dsh_tui.model.conversion.format3 import CATALOG_ENTRY, FORMAT_3
from dsh_tui.model.conversion.history import MESSAGES, History
from dsh_tui.model.conversion.pieces import PIECE, RUNS, Pieces
from dsh_tui.model.conversion.shapes import (
    OPEN,
    TRUE,
    FlawError,
    Json,
    absent,
    check,
    filled,
    fits,
    integer,
    is_absolute,
    name,
    natural,
    one,
    whole,
)
from dsh_tui.text import one_line

Children = Callable[[str], Iterable[bytes]]
"""Gives the lines of a subagent's log by its id, or none."""

_PAYLOADS = (payloads.FORMAT_0, payloads.FORMAT_1, payloads.FORMAT_2, FORMAT_3)
_ROW = {"type": str, "seq": object, "time": integer, "data": object, "ignorable?": TRUE}
_ANY_ROW = _ROW | {"surfaceOp?": object, "sourceEventSeqs?": object}
_LATE = ("deliverables/presented", "image/offload", "subagent/catalog", "workspace/changes")
_ATTEMPT_ENDS = ("turn/end", "step/end", "llm/retry", "llm/retry-started")
_BAD_LIST = N_("{subject} has {value} as {key}, which is no list of distinct earlier events.")
_HEADER = {
    "type": ("session",),
    "version": (0, 1, 2, 3),
    "id": str,
    "createdAt": natural,
    "delegationDepth": natural,
    "cwd?": is_absolute,
    "parentSession?": str,
    "agentPreset?": str,
    "origin?": ("subagent",),
}


def first_flaw(lines: Iterable[bytes], children: Children = lambda _: ()) -> Phrase | None:
    """Return why DSH will not convert a log of format 0 to 3, given its lines from the header."""
    log = _read(lines)
    return log if isinstance(log, Phrase) else _disagreement(log, children)


def _read(lines: Iterable[bytes]) -> _Log | Phrase:
    """Return what a log comes to, or its flaw."""
    rows = map(_decoded, lines)
    header: Any = next(rows, None)
    try:
        check(header, {"version": _HEADER["version"], **OPEN})
        seeding = {"seedLength?": natural} if header["version"] < 2 else {"isSeeded": bool}
        check(header, _HEADER | seeding)
    except FlawError as flaw:
        return flaw.about(lazy("The header"))
    log, torn = _Log(header), None
    for line, row in enumerate(rows, 2):
        kind = row.get("type") if isinstance(row, dict) else None
        if torn and kind == "turn/end":
            return torn
        try:
            if torn is None:
                log.take(row)
        except _TornError as error:
            torn = error.flaw.about(_subject(row, kind, line))
        except FlawError as flaw:
            return flaw.about(_subject(row, kind, line))
    try:
        log.finish()
    except FlawError as flaw:
        return flaw.about(lazy("The log"))
    return log


def _decoded(line: bytes) -> Any:
    with contextlib.suppress(ValueError):
        return codec.decode(line.removeprefix(b"\xef\xbb\xbf"), object)
    return None


def _subject(row: Any, kind: object, line: int) -> Phrase:
    if isinstance(kind, str) and natural(row.get("seq")):
        return lazy("Event {seq} ({type})", seq=row["seq"], type=one_line(kind, 60))
    return lazy("Line {n}", n=line)


class _TornError(Exception):
    """DSH takes a row with this flaw for the log's end, unless a turn ends after it."""

    def __init__(self, flaw: FlawError) -> None:
        self.flaw = flaw


class _Log:
    def __init__(self, header: Json) -> None:
        self.header = header
        self._version: int = header["version"]
        self._inherited: int | None = header.get("seedLength")
        self._next = 0
        self._earliest, self._history = Earliest(), History(self._version)
        self._pieces = Pieces(self._inherited or 0)
        self._foreign = -1
        """The last event that records a delivery for another session."""
        self.catalog: list[Any] = []
        self.descriptors: list[Any] = []

    def take(self, row: Any) -> None:
        if self._version == 3 and fits(row, {"type": ("request/header", "system/message"), **OPEN}):
            check(row, {"data": FORMAT_3[row["type"]], **OPEN})
        try:
            width, cited = self._decode(row)
        except FlawError as flaw:
            raise _TornError(flaw) from None
        try:
            self._admit(row)
        except FlawError as flaw:
            raise (flaw if row.get("type") == "turn/end" else _TornError(flaw)) from None
        seqs = range(self._next, self._next + width)
        self._next = seqs.stop
        if self._version < 2 and seqs.start == self._inherited:
            self._end_seed(seqs.start)
        if self._is_run(row):
            self._add_pieces(seqs, row["data"])
        elif self._version == 3:
            self._take_in_format_3(row, cited)
        else:
            self._take_earlier(row, cited)

    def _is_run(self, row: Json) -> bool:
        return self._version < 2 and row.get("type") in tuple(RUNS)

    def _decode(self, row: Any) -> tuple[int, list[range]]:
        """Return how many seqs a row takes, and those that it cites."""
        if not isinstance(row, dict):
            raise FlawError(N_("{subject} is not a DSH event."))
        if self._is_run(row):
            check(row, RUNS[row["type"]])
            return len(row["data"]["dt"]) + 1, []
        if self._version >= 2:
            check(row, _ANY_ROW)
        return 1, _cited(row, self._next) if "sourceEventSeqs" in row else []

    def _admit(self, row: Json) -> None:
        seq = row.get("seq0" if self._is_run(row) else "seq")
        if not natural(seq) or seq != self._next:
            raise FlawError(N_("{subject} should have the seq {value}."), self._next)
        if self._version == 3 and row["type"] in FORMAT_3 and row["type"] not in _LATE:
            _check_envelope(row, self._version)
            _check_details(row)

    def _add_pieces(self, seqs: range, data: Json) -> None:
        self._pieces.add(seqs, data, self._history.in_step(data))
        self._history.just_queued = False

    def _take_earlier(self, event: Json, cited: list[range]) -> None:
        check(event, _ANY_ROW | {"data": OPEN})
        if self._version < 2 and event["type"] == "assistant/chunk":
            check(event, {"data": PIECE, **OPEN})
            self._add_pieces(range(self._next - 1, self._next), event["data"])
            return
        if self._version == 0:
            self._earliest.update(event)
        kind = event["type"]
        if self._version < 2 and kind == "user/message":
            split_goal(event)
        self._check_payload(event)
        if self._version < 2:
            self._fold_pieces(event, cited)
        _check_envelope(event, self._version)
        _check_details(event, canonical=False)
        self._follow(event, cited)

    def _fold_pieces(self, event: Json, cited: list[range]) -> None:
        data = event["data"]
        if event["type"] == "assistant/message":
            listed = event.pop("sourceEventSeqs", None) is not None
            self._pieces.reply(event, cited if listed else None)
            cited.clear()
        elif event["type"] in _ATTEMPT_ENDS:
            self._pieces.abandon()
        if "sourceEventSeq" in data:
            self._pieces.forbid([range(seq := int(data["sourceEventSeq"]), seq + 1)])
        self._pieces.forbid(cited)

    def _take_in_format_3(self, event: Json, cited: list[range]) -> None:
        if event["type"] not in FORMAT_3 and event.get("ignorable"):
            self._history.just_queued = False
            return
        self._check_payload(event)
        if event["type"] in _LATE:
            _check_envelope(event, self._version)
        self._follow(event, cited)

    def _check_payload(self, event: Json) -> None:
        if (shape := _PAYLOADS[self._version].get(event["type"])) is None:
            raise FlawError(N_("{subject} is of a type that DSH does not know in this format."))
        check(event, {"data": shape, **OPEN})

    def _follow(self, event: Json, cited: list[range]) -> None:
        kind, data = event["type"], event["data"]
        if kind == "session/end-seed" and data.get("inherited") is True:
            if not self.header.get("isSeeded"):
                raise FlawError(N_("{subject} marks a fork, and the header denies it."))
            self._end_seed(event["seq"])
        elif kind == payloads.DELIVERY:
            self._delivered(event)
        elif kind == "subagent/catalog":
            self.catalog.append(data)
        elif kind == "subagent/descriptor":
            self.descriptors.append(data)
        self._history.take(event, cited)

    def _end_seed(self, seq: int) -> None:
        self._inherited, self.catalog, self.descriptors = seq, [], []
        self._history.end_seed()

    def _delivered(self, event: Json) -> None:
        """A record of delivery counts only in the format that it names."""
        data = event["data"]
        stated = data.get("sessionFormatVersion", 0)
        if stated in (3, 4) and stated > self._version:
            check(event, {"data": {"sessionFormatVersion": (), **OPEN}, **OPEN})
        if self._version <= stated <= 3:
            through = whole(0, event["seq"] - 1)
            check(event, {"data": {"sessionId": name, "throughSeq": through, **OPEN}, **OPEN})
            if data["sessionId"] != self.header["id"]:
                self._foreign = event["seq"]

    def finish(self) -> None:
        inherited = self._inherited
        if (inherited or 0) > self._next or (self.header.get("isSeeded") and inherited is None):
            raise FlawError(N_("{subject} is a fork, and ends within what it inherited."))
        if inherited == self._next:
            self._end_seed(self._next)
        self._pieces.abandon()
        self._history.finish()
        if self._foreign >= ((inherited or 0) if "parentSession" in self.header else 0):
            sentence = N_("{subject} records a delivery for another session, in event {value}.")
            raise FlawError(sentence, self._foreign)
        check({"subagent/catalog": self.catalog}, {"subagent/catalog": [CATALOG_ENTRY]})
        for child, times in Counter(entry["childId"] for entry in self.catalog).items():
            if times > 1:
                raise FlawError(N_("{subject} lists the subagent {value} twice."), child)


def _cited(row: Json, seq: int) -> list[range]:
    listed = row["sourceEventSeqs"]
    earlier = whole(0, seq - 1)
    if isinstance(listed, list):
        pairs = [each if isinstance(each, list) else [each, each] for each in listed]
        if all(len(pair) == 2 and all(map(earlier, pair)) for pair in pairs):
            spans = [range(int(first), int(last) + 1) for first, last in pairs]
            # A list with a range in it must also be in order.
            ranged = any(isinstance(each, list) for each in listed)
            ordered = spans if ranged else sorted(spans, key=lambda span: span.start)
            if all(spans) and all(a.stop <= b.start for a, b in itertools.pairwise(ordered)):
                return spans
    raise FlawError(_BAD_LIST, listed, "sourceEventSeqs")


def _check_envelope(event: Json, version: int) -> None:
    if event["type"] not in MESSAGES:
        check(event, _ROW)
        return
    earlier = whole(0, event["seq"] - 1)
    op: Json = dict.fromkeys(("startSeq", "endSeq") if version == 3 else ("start", "end"), earlier)
    op |= {"op": ("replace",)} if version >= 2 else OPEN
    replaces = isinstance(event.get("surfaceOp"), dict)
    cites = absent if event["type"] == "assistant/message" else filled
    check(event, _ROW | {"surfaceOp": op if replaces else ("append",), "sourceEventSeqs?": cites})


def _check_details(event: Json, canonical: bool = True) -> None:
    """With `canonical`, a request must leave out what is empty."""
    if event["type"] == "request/header" and canonical:
        header = {"tools?": lambda tools: tools != [], "adapterDefaults?": filled, **OPEN}
        check(event, {"data": {"header": header, **OPEN}, **OPEN})
    elif event["type"] == "tool/result" and fits(event["data"], {"error": object, **OPEN}):
        failed = one({"type": ("tool-result",), "isError": TRUE, **OPEN})
        check(event, {"data": {"message": {"content": failed, **OPEN}, **OPEN}, **OPEN})


def _disagreement(log: _Log, children: Children) -> Phrase | None:
    """DSH holds a log's list of its subagents against their own logs."""
    for entry in log.catalog:
        lines = iter(children(entry["childId"]))
        if (first := next(lines, None)) is None:
            continue
        facts = {"childCreatedAt": (_decoded(first) or {}).get("createdAt")}
        child = _read(itertools.chain([first], lines))
        own = child.descriptors if isinstance(child, _Log) else []
        if len(own) == 1 and fits(own[0], {"version": (1, 2, 3), "provider": str, **OPEN}):
            mode = "continuable" if own[0]["version"] == 1 else own[0].get("mode")
            told = entry | {"version": 0, "mode": mode, "label": own[0].get("label")}
            given = {key: value for key, value in told.items() if value is not None}
            if fits(given, CATALOG_ENTRY):
                facts |= {"mode": mode, "label": told["label"]}
        if any(entry.get(key) != value for key, value in facts.items()):
            child_id = one_line(entry["childId"], 60)
            return lazy("The log and that of its subagent {id} disagree about it.", id=child_id)
    return None
