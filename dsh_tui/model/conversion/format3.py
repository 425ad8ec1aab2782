"""The types of event in format 3. DSH looks only at what it uses, and lets other keys be."""

from __future__ import annotations

from typing import Any

from dsh_tui.model.conversion import payloads
from dsh_tui.model.conversion.payloads import BLOCKS, PLUGIN_SOURCE, ROUTE, STEP, block_type
from dsh_tui.model.conversion.shapes import (
    OPEN,
    Json,
    Shape,
    absent,
    both,
    by,
    check,
    name,
    natural,
    nullable,
    one,
    positive,
    some,
)


def _block_type(kind: Any) -> None:
    check(kind, block_type if kind == "tool-result" else str)


def _tools(tools: Any) -> None:
    if isinstance(tools, list):
        objects = [tool for tool in tools if isinstance(tool, dict)]
        check(objects, [{"deferLoading?": absent, **OPEN}])


def _mail(message: Any) -> None:
    if isinstance(message, dict):
        check(message, {"content": [_BLOCK], **OPEN})


_BLOCK = {"type": _block_type, **OPEN}
_TEXT = {"text": str, **OPEN}
_SAID = by("type", {"text": _TEXT, "reasoning": _TEXT}, _BLOCK)
_SOURCE = by("kind", {"plugin": {"plugin": str, **OPEN}}, {"kind": name, **OPEN})
_QUEUED = {
    "role?": lambda role: role != "developer",
    "source": _SOURCE,
    "content": [_BLOCK],
    **OPEN,
}
_PROMPT = {"id": name, "role": ("user",), "source": _SOURCE, "content": [_SAID], **OPEN}
_REPLY = _PROMPT | {"role": ("assistant",), "source": {"kind": ("model",), **ROUTE, **OPEN}}
_ANSWER = {"toolCallId": name, "content": [_SAID], "isError?": bool, **OPEN}
_RESULT = _PROMPT | {"source": {"kind": ("tool",), "callId": name, **OPEN}}
_WRAPPER = {"type": ("tool-result",), **_ANSWER}
_WRAPPED = both(_RESULT | {"content": one(_WRAPPER)}, payloads.answers_its_call)
_UNWRAPPED = both(
    _RESULT | _ANSWER | {"role": object},
    lambda message: message["toolCallId"] == message["source"]["callId"],
)
_STREAM = payloads.stream(_BLOCK, _block_type, object)
_SYSTEM_BLOCKS = {kind: shape for kind, shape in BLOCKS.items() if kind != "file"}
_SYSTEM = {
    "id": name,
    "role": ("system",),
    "source": both(
        {"kind": ("plugin",), "plugin": ("@deepseek-ai/dsh-system-prompt",), **OPEN}, PLUGIN_SOURCE
    ),
    "content": [by("type", _SYSTEM_BLOCKS, both({"type": name, **OPEN}, _BLOCK))],
}
_REQUEST = {
    "config": payloads.MODEL | OPEN,
    "adapterDefaults?": payloads.DEFAULTS,
    "system?": absent,
    "tools?": _tools,
    **OPEN,
}
_SHADOWED = payloads.SHADOWED | {"shadowedRange": {"start": natural, "end": natural, **OPEN}}
_CHILD = {"childId": str, "childCreatedAt": natural, "label?": str, **OPEN}
CATALOG_ENTRY = by(
    "mode",
    {
        "continuable": {**_CHILD, "version": (0, 1), "label": str},
        "one-shot": {**_CHILD, "version": (0, 1)},
        "unknown": {**_CHILD, "version": (1,)},
        "external": {**_CHILD, "version": (2,)},
    },
)
_RETRY = {"retryId": name, "retry": natural}

_USED: dict[str, Json] = {
    "agent/inbox/spliced": {"inserted": [_QUEUED]},
    "assistant/attempt": {**STEP, "stream": _STREAM},
    "assistant/message": {**STEP, "message": _REPLY, "stream": _STREAM},
    "command/done": {"commandId": name, "sourceEventSeq?": natural},
    "command/run": {"commandId": name},
    "compaction/end": {"turn": nullable(natural)},
    "compaction/prune": _SHADOWED,
    "compaction/start": {"compactionId": name, "turn": nullable(natural)},
    "compaction/summary": {**_SHADOWED, "summary": [_BLOCK], "rawOutput?": [_BLOCK]},
    "llm/retry": {**_RETRY, **STEP},
    "llm/retry-started": {**_RETRY, **STEP},
    "plan/mode": {"active": bool},
    "request/context": {},
    "request/header": {"header": both(_REQUEST, payloads.defaults_are_set), **payloads.OCCASION},
    payloads.DELIVERY: {"sessionFormatVersion?": natural},
    "session/end-seed": {},
    "session/title": {"title": str, "messageSeqs": [natural], "source": OPEN},
    "session/title-llm-request": {"messageSeqs": [natural], "messages": [_QUEUED]},
    "step/end": STEP,
    "step/start": STEP,
    "team/message/queued": {"message?": _mail},
    "todo/write": {"todos": nullable([payloads.TODO | OPEN])},
    "tool/call": {**STEP, "callId": name},
    "tool/ptc-dispatch": {**payloads.DISPATCH, "content": [_BLOCK]},
    "tool/ptc-dispatch-start": payloads.DISPATCH,
    "tool/result": {"message": by("role", {"tool": _UNWRAPPED}, _WRAPPED)},
    "turn/end": {"turn": natural},
    "turn/start": {"turn": natural},
}

FORMAT_3: dict[str, Shape] = {
    **{kind: object for kind in payloads.FORMAT_2 if not kind.startswith("tool/code-")},
    **dict.fromkeys(("deliverables/presented", "subagent/catalog", "workspace/changes"), object),
    **{kind: shape | OPEN for kind, shape in _USED.items()},
    "image/offload": {"targets": some({"seq": natural, "imageIndexes": some(natural)})},
    "system/message": {"turn": positive, "step": positive, "message": _SYSTEM},
    "user/message": _PROMPT,
}
