"""What a message may hold in formats 0 to 2, where DSH takes no key that it does not know."""

from __future__ import annotations

from typing import Any

from dsh_tui.i18n import N_
from dsh_tui.model.conversion.shapes import (
    BOOLEAN,
    OPEN,
    TRUE,
    Json,
    Shape,
    absent,
    anything,
    both,
    by,
    check,
    name,
    natural,
    nullable,
    one,
    positive,
    refuse,
    some,
    string,
)

_UNKNOWN_BLOCK = refuse(N_("{subject} has a block of the type {value}, which cannot be there."))
_UNKNOWN_SOURCE = refuse(
    N_("{subject} has a message from the source {value}, which DSH does not know.")
)

_SIZE = {"width": positive, "height": positive}
_IMAGE = {
    "attachmentId": name,
    "mediaType": ("image/png", "image/jpeg", "image/webp", "image/gif"),
    "bytes": natural,
    **_SIZE,
    "name?": string,
    "originalDimensions?": _SIZE,
}
BLOCKS: dict[str, Json] = {
    "text": {"text": string},
    "reasoning": {"text": string},
    "image": {"attachment": _IMAGE},
    "file": {"attachment": {"attachmentId": name, "name": string, "bytes": natural}},
    "tool-call": {"id": name, "name": name, "arguments": string},
}
BLOCK = by("type", BLOCKS, {"type": _UNKNOWN_BLOCK})


def block_type(kind: object) -> None:
    if kind not in tuple(BLOCKS):
        check(kind, _UNKNOWN_BLOCK)


ROUTE = {"provider": name, "model": name}
_PLUGIN = {"kind": anything, "plugin": name}
_FORMS = ("instructions", "catalog", "snapshot", "notice", "relay", "recall")
_ANY_FORM = {"form?": _FORMS, "sections?": anything, "summary?": anything}
_BARE = {"sections?": absent, "summary?": absent, **OPEN}
_FORM = by(
    "form",
    {
        **dict.fromkeys(_FORMS, _BARE),
        "snapshot": {"sections": [{"name": name, "text": string}], "summary?": absent, **OPEN},
        "notice": {"summary": string, "sections?": absent, **OPEN},
    },
    OPEN,
)
_COMPACT = {**_PLUGIN, **_ANY_FORM, "compactionId": name, "sourceCommandId?": name}
PLUGIN_SOURCE = both(by("plugin", {"compact": _COMPACT}, _PLUGIN | _ANY_FORM), _FORM)

_REFERENCE = {
    "sessionId": name,
    "label": string,
    "capturedThroughSeq": nullable(natural),
    "capturedFormatVersion?": (1, 2),
    **dict.fromkeys(("compacted", "truncated"), BOOLEAN),
    **dict.fromkeys(("originalMessages", "retainedMessages", "omittedMessages"), natural),
    **dict.fromkeys(("omittedBytes", "inputIndex"), natural),
}


def _add_up(references: list[Json]) -> bool:
    return len({each["sessionId"] for each in references}) == len(references) and all(
        each["inputIndex"] == index
        and each["originalMessages"] == each["retainedMessages"] + each["omittedMessages"]
        and each["truncated"] == bool(each["omittedMessages"] or each["omittedBytes"])
        for index, each in enumerate(references)
    )


_RELAY = {"form": ("relay",), "senderSessionId": name}
_NOTICE = {"form": ("notice",), "summary": string}
_CHANGE = {"action": ("set", "replace", "remove"), "scope": string, "path": string}
_SOURCES: dict[str, Json] = {
    "user": {"rpcId?": name, "clientTimeZone?": name},
    "model": {**ROUTE, "replayState?": anything},
    "tool": {"callId": name},
    "agent-instructions": {
        "form": ("instructions",),
        "changes": [{**_CHANGE, "digest?": string}],
        "baseline?": TRUE,
        "baselineIdentity?": name,
    },
    "session-reference": {
        "form": ("recall",),
        "version": (1,),
        "references": both(some(_REFERENCE), _add_up),
    },
    "team-message": {"teamId": name, "messageId": name, "senderId": name, "senderName": string},
    "goal": {"goalId": name, "revision": positive, "round": positive},
    "skill-invocation": {"name": name, "form": ("instructions",)},
    "skill-catalog": {
        "form": ("catalog",),
        "entries": [{"name": name, "description": string}],
        "update?": TRUE,
    },
    **dict.fromkeys(("coordinator", "subagent-report", "agent-message"), _RELAY),
    "subagent-settled": {**_NOTICE, "senderSessionId": name},
    "webhook": {**_NOTICE, **dict.fromkeys(("provider", "source", "deliveryId", "ruleId"), name)},
}
_OTHER_SOURCE = by("kind", _SOURCES, {"kind": _UNKNOWN_SOURCE})


def _source(source: Any) -> None:
    check(source, OPEN)
    check(source, PLUGIN_SOURCE if source.get("kind") == "plugin" else _OTHER_SOURCE)


def answers_its_call(message: Json) -> bool:
    return bool(message["content"][0]["toolCallId"] == message["source"]["callId"])


def stream(block: Shape, kind: Shape, entry: Shape) -> Shape:
    """A reply's timed pieces, of which only the starts and ends of blocks are looked into."""
    ends = {"block-start": {"blockType": kind, **OPEN}, "block-end": {"block": block, **OPEN}}
    return [by("type", {"chunk": {"chunk": by("type", ends, entry), **OPEN}}, entry)]


PROMPT = {"id": name, "role": ("user",), "source": _source, "content": [BLOCK]}
REPLY = PROMPT | {"role": ("assistant",), "source": by("kind", {"model": _SOURCES["model"]})}
_WRAPPER = {"type": ("tool-result",), "toolCallId": name, "content": [BLOCK], "isError?": BOOLEAN}
RESULT = both(
    PROMPT | {"source": by("kind", {"tool": _SOURCES["tool"]}), "content": one(_WRAPPER)},
    answers_its_call,
)
