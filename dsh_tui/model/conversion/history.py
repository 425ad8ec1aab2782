"""How events must fit together: turns, steps, tool calls, the context and its compactions."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Sequence
from typing import Any

from dsh_tui.i18n import N_
from dsh_tui.model.conversion.context import Context, answer_in
from dsh_tui.model.conversion.earliest import is_summary, retry_chain
from dsh_tui.model.conversion.shapes import OPEN, FlawError, Json, check, fits, natural, one

MESSAGES = frozenset({"system/message", "user/message", "assistant/message", "tool/result"})

_OUT_OF_ORDER = N_("{subject} is out of order.")
_NO_START = N_("{subject} does not match an earlier event that starts it.")
_REPEATED = N_("{subject} uses the id {value} a second time.")
_BAD_REPAIR = N_("{subject} stands for a call that never started, but not as DSH writes that.")
_NOT_STARTED = {"name": ("ToolNotStartedError",), "code": ("TOOL_NOT_STARTED",), **OPEN}
_NOT_STARTED_TEXT = 0xDB0D940D
"""The CRC-32 of the one wording that DSH takes in the result of such a call."""
_TITLER = ({"kind": "dsh-session-title-llm"}, {"kind": "plugin", "plugin": "dsh-session-title-llm"})


class History:
    """Takes events that have the right shapes."""

    def __init__(self, version: int) -> None:
        self._version = version
        self._context = Context()
        self._turn: int | None = None
        self._step: int | None = None
        self._turns = self._steps = 0
        self._has_stepped = False
        self.just_queued = False
        """Whether the last event queued a prompt, after which a turn need not have been ended."""
        self._provider: object = None
        self._system = ""
        self._calls: dict[str, Json | None] = {}
        """The block that asks for each open call, or None once it has started."""
        self._scripted: dict[str, Json | None] = {}
        self._roots: dict[str, str] = {}
        self._chains: dict[str, Json] = {}
        self._retries: dict[tuple[str, int], Json | None] = {}
        self._commands: set[str] = set()
        self._command_seqs: set[int] = set()
        self._prompts: set[int] = set()
        self._compaction: Json | None = None
        self._summarised = False
        self._crossed: int | None = None

    def take(self, event: Json, cited: Sequence[range]) -> None:
        kind, data = event["type"], event["data"]
        if kind in MESSAGES:
            if self._version < 3 and not self._has_stepped:
                raise FlawError(N_("{subject} is a message before the first step."))
            self._context.take(event, cited)
        if rule := _RULES.get(kind):
            rule(self, event)
        self.just_queued = (
            kind == "agent/inbox/spliced" and data.get("target") == "next-turn" and data["inserted"]
        )

    def in_step(self, data: Json) -> bool:
        place = data.get("turn"), data.get("step")
        return place == (self._turn, self._step) and all(map(natural, place))

    def _need_step(self, event: Json) -> None:
        if not self.in_step(event["data"]):
            raise FlawError(N_("{subject} is outside its step."))

    def _need_turn(self, _: Json) -> None:
        if self._turn is None:
            raise FlawError(N_("{subject} is outside any turn."))

    def _start_turn(self, event: Json) -> None:
        ended = self._turn is None or (self._step is None and self.just_queued)
        if not ended:
            raise FlawError(N_("{subject} starts a turn before the last one has ended."))
        if event["data"]["turn"] != self._turns + 1:
            raise FlawError(_OUT_OF_ORDER)
        self._turn = self._turns = self._turns + 1
        self._steps = 0
        self._cross(event)

    def _end_turn(self, event: Json) -> None:
        if event["data"]["turn"] != self._turn or self._step is not None:
            raise FlawError(_OUT_OF_ORDER)
        self._turn = None
        self._cross(event)

    def _start_step(self, event: Json) -> None:
        place = event["data"]["turn"], event["data"]["step"]
        if self._step is not None or place != (self._turn, self._steps + 1):
            raise FlawError(_OUT_OF_ORDER)
        self._step = self._steps = self._steps + 1
        self._has_stepped = True

    def _end_step(self, event: Json) -> None:
        self._need_step(event)
        if self._calls:
            sentence = N_("{subject} leaves the tool call {value} unanswered.")
            raise FlawError(sentence, next(iter(self._calls)))
        self._step = None

    def _request(self, event: Json) -> None:
        self._need_turn(event)
        header = event["data"]["header"]
        if header.get("system", "") != self._system and self._step is None:
            raise FlawError(N_("{subject} changes the system prompt outside a step."))
        self._system, self._provider = header.get("system", ""), header["config"]["provider"]

    def _prompt(self, event: Json) -> None:
        source = event["data"]["source"]
        if source["kind"] == "user":
            self._prompts.add(event["seq"])
        elif event["surfaceOp"] != "append" and is_summary(source):
            self._need_compaction(source)

    def _reply(self, event: Json) -> None:
        self._need_step(event)
        for block in event["data"]["message"]["content"]:
            if block["type"] == "tool-call":
                if not isinstance(call := block.get("id"), str) or not call or call in self._calls:
                    raise FlawError(N_("{subject} has an empty or repeated tool call id."))
                self._calls[call] = block

    def _call(self, event: Json) -> None:
        self._need_step(event)
        data = event["data"]
        asked = self._calls.get(data["callId"])
        if not asked or any(asked.get(key) != data.get(key) for key in ("name", "arguments")):
            raise FlawError(N_("{subject} is not a tool call that the reply asked for."))
        self._calls[data["callId"]] = None

    def _result(self, event: Json) -> None:
        data, answer = event["data"], answer_in(event)
        call, message_id = answer["toolCallId"], data["message"]["id"]
        not_started = fits(data.get("error"), {"code": _NOT_STARTED["code"], **OPEN})
        mended_id = rf"interrupted-tool-result-{re.escape(call)}-(0|[1-9][0-9]*)"
        mended = not_started and re.fullmatch(mended_id, message_id)
        if not_started and self._version < 3 and not mended:
            raise FlawError(_BAD_REPAIR)
        if event["surfaceOp"] != "append":
            self._need_turn(event)
            return
        self._need_step(event)
        if call not in self._calls:
            raise FlawError(N_("{subject} answers a tool call that was not made."))
        forked = not_started and message_id.startswith("forked-tool-result-")
        if self._calls.pop(call) is None and not forked:
            return
        if not not_started:
            raise FlawError(N_("{subject} answers a tool call that was never started."))
        if not (
            fits(data["error"], _NOT_STARTED)
            and "sourceEventSeqs" not in event
            and fits(answer["content"], one({"type": ("text",), "text": str, **OPEN}))
            and (
                message_id == f"forked-tool-result-{call}-{event['seq']}"
                or (mended and _checksum(answer["content"][0]["text"]) == _NOT_STARTED_TEXT)
            )
        ):
            raise FlawError(_BAD_REPAIR)

    def _scripted_call(self, event: Json) -> None:
        self._need_turn(event)
        data = event["data"]
        call, parent, root = data["subCallId"], data["parentCallId"], data["rootCallId"]
        facts = {key: data.get(key) for key in ("rootCallId", "parentCallId", "name", "arguments")}
        starts = event["type"].endswith("-start")
        if starts and call in self._scripted:
            raise FlawError(_REPEATED, call)
        if root not in (parent, self._roots.get(parent)):
            raise FlawError(_NO_START)
        if not starts and self._scripted.get(call) != facts:
            raise FlawError(_NO_START)
        self._scripted[call], self._roots[call] = facts if starts else None, root

    def _retry(self, event: Json) -> None:
        data = event["data"]
        if (data["turn"], data["step"]) != (self._turn, self._steps):
            raise FlawError(N_("{subject} is outside its step."))
        check(event, {"data": {"provider": (self._provider,), **OPEN}, **OPEN})
        last = self._chains.get(chain := retry_chain(data))
        if last is None and (data["retryId"], 1) in self._retries:
            raise FlawError(_REPEATED, data["retryId"])
        expected = (last["retryId"], last["retry"] + 1) if last else (data["retryId"], 1)
        if (data["retryId"], data["retry"]) != expected:
            raise FlawError(_OUT_OF_ORDER)
        self._chains[chain] = self._retries[expected] = data

    def _retry_started(self, event: Json) -> None:
        data = event["data"]
        planned = self._retries.get(key := (data["retryId"], data["retry"]))
        if not planned or (planned["turn"], planned["step"]) != (data["turn"], data["step"]):
            raise FlawError(_NO_START)
        self._retries[key] = None

    def _title(self, event: Json) -> None:
        data, seqs = event["data"], event["data"]["messageSeqs"]
        by_person = event["type"] == "session/title" and data["source"].get("kind") == "user"
        if by_person == bool(seqs) or len(self._prompts.intersection(seqs)) != len(seqs):
            raise FlawError(N_("{subject} does not list the prompts that its title came from."))
        if event["type"] == "session/title-llm-request":
            content = one({"type": ("text",), **OPEN})
            asking = {"role": ("user",), "source": _is_titler, "content": content, **OPEN}
            check(event, {"data": {"messages": one(asking), **OPEN}, **OPEN})

    def _command(self, event: Json) -> None:
        if (command := event["data"]["commandId"]) in self._commands:
            raise FlawError(_REPEATED, command)
        self._commands.add(command)
        self._command_seqs.add(event["seq"])

    def _command_done(self, event: Json) -> None:
        data = event["data"]
        if data["commandId"] not in self._commands:
            raise FlawError(_NO_START)

        def is_outcome(seq: int) -> bool:
            earlier = seq < event["seq"] and seq not in self._command_seqs
            return earlier and data.get("kind") == "success"

        check(event, {"data": {"sourceEventSeq?": is_outcome, **OPEN}, **OPEN})
        self._command_seqs.add(event["seq"])

    def _start_compaction(self, event: Json) -> None:
        if self._compaction or event["data"]["turn"] != self._turn:
            raise FlawError(_OUT_OF_ORDER)
        self._compaction, self._summarised = event["data"], False

    def _need_compaction(self, data: Json) -> Json:
        started, keys = self._compaction, ("compactionId", "sourceCommandId")
        if not started or any(started.get(key) != data.get(key) for key in keys):
            raise FlawError(_NO_START)
        return started

    def _summary(self, event: Json) -> None:
        self._context.shadow(event)
        if self._need_compaction(event["data"])["turn"] != self._turn or self._summarised:
            raise FlawError(_OUT_OF_ORDER)
        self._summarised = True

    def _end_compaction(self, event: Json) -> None:
        data = event["data"]
        started = self._need_compaction(data)
        in_its_turn = started["turn"] == data["turn"] == self._turn and self._crossed is None
        if not in_its_turn or not (self._summarised or "error" in data):
            raise FlawError(_OUT_OF_ORDER)
        self._compaction = None

    def _cross(self, event: Json) -> None:
        if self._compaction and self._crossed is None:
            self._crossed = event["seq"]

    def end_seed(self, _: Json | None = None) -> None:
        """A compaction that a fork or a restart left open is forgotten."""
        self._compaction = self._crossed = None

    def finish(self) -> None:
        if self._crossed is not None:
            sentence = N_("{subject} has a compaction that was never ended, before event {value}.")
            raise FlawError(sentence, self._crossed)


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _is_titler(source: Any) -> bool:
    return any(source.items() >= titler.items() for titler in _TITLER)


_RULES: dict[str, Callable[[History, Json], None]] = {
    "turn/start": History._start_turn,
    "turn/end": History._end_turn,
    "step/start": History._start_step,
    "step/end": History._end_step,
    "request/header": History._request,
    "request/context": History._need_turn,
    "system/message": History._need_step,
    "user/message": History._prompt,
    "assistant/attempt": History._need_step,
    "assistant/message": History._reply,
    "tool/call": History._call,
    "tool/result": History._result,
    "tool/code-dispatch-start": History._scripted_call,
    "tool/code-dispatch": History._scripted_call,
    "tool/ptc-dispatch-start": History._scripted_call,
    "tool/ptc-dispatch": History._scripted_call,
    "llm/retry": History._retry,
    "llm/retry-started": History._retry_started,
    "session/title": History._title,
    "session/title-llm-request": History._title,
    "command/run": History._command,
    "command/done": History._command_done,
    "compaction/start": History._start_compaction,
    "compaction/summary": History._summary,
    "compaction/end": History._end_compaction,
    "compaction/prune": lambda history, event: history._context.shadow(event),
    "image/offload": lambda history, event: history._context.offload(event),
    "session/end-seed": History.end_seed,
}
