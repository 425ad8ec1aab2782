"""What messages and events hold in formats 0 to 2, where DSH takes no key that it does not know."""

from __future__ import annotations

import re
from datetime import datetime

from dsh_tui.i18n import N_
from dsh_tui.model.conversion.shapes import (
    OPEN,
    TRUE,
    FlawError,
    Json,
    Shape,
    absent,
    between,
    both,
    by,
    check,
    filled,
    integer,
    name,
    natural,
    nullable,
    number,
    one,
    positive,
    refuse,
    some,
    whole,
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
    "name?": str,
    "originalDimensions?": _SIZE,
}
BLOCKS: dict[str, Json] = {
    "text": {"text": str},
    "reasoning": {"text": str},
    "image": {"attachment": _IMAGE},
    "file": {"attachment": {"attachmentId": name, "name": str, "bytes": natural}},
    "tool-call": {"id": name, "name": name, "arguments": str},
}
BLOCK = by("type", BLOCKS, {"type": _UNKNOWN_BLOCK})


def block_type(kind: object) -> None:
    if kind not in tuple(BLOCKS):
        check(kind, _UNKNOWN_BLOCK)


ROUTE = {"provider": name, "model": name}
_PLUGIN = {"kind": object, "plugin": name}
_FORMS = ("instructions", "catalog", "snapshot", "notice", "relay", "recall")
_ANY_FORM = {"form?": _FORMS, "sections?": object, "summary?": object}
_BARE = {"sections?": absent, "summary?": absent, **OPEN}
_FORM = by(
    "form",
    {
        **dict.fromkeys(_FORMS, _BARE),
        "snapshot": {"sections": [{"name": name, "text": str}], "summary?": absent, **OPEN},
        "notice": {"summary": str, "sections?": absent, **OPEN},
    },
    OPEN,
)
_COMPACT = {**_PLUGIN, **_ANY_FORM, "compactionId": name, "sourceCommandId?": name}
PLUGIN_SOURCE = both(by("plugin", {"compact": _COMPACT}, _PLUGIN | _ANY_FORM), _FORM)

_REFERENCE = {
    "sessionId": name,
    "label": str,
    "capturedThroughSeq": nullable(natural),
    "capturedFormatVersion?": (1, 2),
    **dict.fromkeys(("compacted", "truncated"), bool),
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
_NOTICE = {"form": ("notice",), "summary": str}
_CHANGE = {"action": ("set", "replace", "remove"), "scope": str, "path": str}
_SOURCES: dict[str, Json] = {
    "user": {"rpcId?": name, "clientTimeZone?": name},
    "model": {**ROUTE, "replayState?": object},
    "tool": {"callId": name},
    "agent-instructions": {
        "form": ("instructions",),
        "changes": [{**_CHANGE, "digest?": str}],
        "baseline?": TRUE,
        "baselineIdentity?": name,
    },
    "session-reference": {
        "form": ("recall",),
        "version": (1,),
        "references": both(some(_REFERENCE), _add_up),
    },
    "team-message": {"teamId": name, "messageId": name, "senderId": name, "senderName": str},
    "goal": {"goalId": name, "revision": positive, "round": positive},
    "skill-invocation": {"name": name, "form": ("instructions",)},
    "skill-catalog": {
        "form": ("catalog",),
        "entries": [{"name": name, "description": str}],
        "update?": TRUE,
    },
    **dict.fromkeys(("coordinator", "subagent-report", "agent-message"), _RELAY),
    "subagent-settled": {**_NOTICE, "senderSessionId": name},
    "webhook": {**_NOTICE, **dict.fromkeys(("provider", "source", "deliveryId", "ruleId"), name)},
}
_SOURCE = by("kind", {"plugin": PLUGIN_SOURCE, **_SOURCES}, {"kind": _UNKNOWN_SOURCE})


def answers_its_call(message: Json) -> bool:
    return bool(message["content"][0]["toolCallId"] == message["source"]["callId"])


def stream(block: Shape, kind: Shape, entry: Shape) -> Shape:
    """A reply's timed pieces, of which only the starts and ends of blocks are looked into."""
    ends = {"block-start": {"blockType": kind, **OPEN}, "block-end": {"block": block, **OPEN}}
    return [by("type", {"chunk": {"chunk": by("type", ends, entry), **OPEN}}, entry)]


_PROMPT = {"id": name, "role": ("user",), "source": _SOURCE, "content": [BLOCK]}
_REPLY = _PROMPT | {"role": ("assistant",), "source": by("kind", {"model": _SOURCES["model"]})}
_WRAPPER = {"type": ("tool-result",), "toolCallId": name, "content": [BLOCK], "isError?": bool}
_RESULT = both(
    _PROMPT | {"source": by("kind", {"tool": _SOURCES["tool"]}), "content": one(_WRAPPER)},
    answers_its_call,
)


def _instant(value: object) -> bool:
    if not (isinstance(value, str) and re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}Z", value)):
        return False
    try:
        return datetime.fromisoformat(value).isoformat(timespec="milliseconds")[:23] == value[:23]
    except ValueError:
        return False


def _descriptor_version(version: object) -> None:
    if version != 3:
        sentence = N_("{subject} describes a subagent in version {value}, and DSH takes only 3.")
        raise FlawError(sentence, version)


def _distinct(routes: list[Json]) -> bool:
    return len({(route["provider"], route["model"]) for route in routes}) == len(routes)


def defaults_are_set(header: Json) -> bool:
    return all(key in header["config"] for key in header.get("adapterDefaults", ()))


STEP = {"turn": natural, "step": natural}
_FAILURE = {
    "message": name,
    "code": name,
    "status?": whole(100, 599),
    "providerRetryAfterMs?": both(number, lambda wait: wait > 0),
    "requestId?": name,
}
_USAGE = {
    **dict.fromkeys(("inputTokens", "outputTokens", "totalTokens?", "reasoningTokens?"), natural),
    **dict.fromkeys(("cacheReadTokens?", "cacheWriteTokens?"), natural),
}
_CAUSES = {"hook": {"reason": str}, "user": {}, "parent": {}, "disposed": {}, "legacy": {}}
_ENDINGS: dict[str, Json] = {
    **{kind: {} for kind in ("completed", "blocked", "max-tokens", "interrupted")},
    "aborted": {"reason": by("kind", _CAUSES)},
    "error": {"error": _FAILURE},
}

DEFAULTS = {"reasoningEffort?": TRUE, "maxTokens?": TRUE}
OCCASION = {"reason": ("initial", "resume", "change", "series"), "startsSeries?": TRUE}
MODEL = {**ROUTE, "reasoningEffort?": name}
_REQUEST = {
    "config": {**MODEL, "temperature?": number, "maxTokens?": positive, "stop?": [str]},
    "adapterDefaults?": DEFAULTS,
    "system?": str,
    "tools?": [{"name": name, "description": str, "parameters": OPEN}],
}
_RETRY = {"retryId": name, **STEP, "retry": positive}
_WAIT = {"provider": name, "policyKey": name, "delayMs": between(0, 2**31 - 1), "failure": _FAILURE}

_COMPACTION = {"compactionId": name, "sourceCommandId?": name}
SHADOWED = {"shadowedRange": {"start": natural, "end": natural}, "shadowedSeqs": [natural]}
_SUMMARY = {
    **_COMPACTION,
    **SHADOWED,
    **ROUTE,
    "summary": [BLOCK],
    "shadowedTokenCount": natural,
    "maxTokens?": natural,
    "usage?": _USAGE,
    "rawOutput?": [BLOCK],
    "llmStreamCall?": TRUE,
}

_GOAL_ID = {"id": name, "revision": positive}
_GOAL = {**_GOAL_ID, "objective": name, "maxGoalRounds": positive}
_PHASES: dict[str, Json] = {
    **dict.fromkeys(("active", "paused", "complete"), _GOAL),
    "blocked": {**_GOAL, "blockedReason": {"code": name, "message": name}},
}
_GOAL_EVENT = {"kind": ("goal/change",), "version": (1,)}
_GOAL_SET = {
    **_GOAL_EVENT,
    "goal": by("phase", _PHASES),
    **dict.fromkeys(("roundsStarted", "createdAt", "updatedAt"), natural),
}
GOAL_CHANGE = by(
    "operation",
    {
        **dict.fromkeys(("create", "edit", "pause", "resume", "complete", "block"), _GOAL_SET),
        "clear": {**_GOAL_EVENT, "cleared": _GOAL_ID, "clearedAt": natural},
    },
)

_SCHEDULE_ID = both(name, lambda text: text == text.strip())
_SCHEDULE = {"id": _SCHEDULE_ID, "prompt": name, "scheduledAt": _instant}
_SCHEDULES = {
    "at": _SCHEDULE,
    "after": {**_SCHEDULE, "afterSeconds": positive},
    "every": {**_SCHEDULE, "everySeconds": whole(300)},
}

_SUBAGENT = {"version": object, "provider": name}
_CONTINUABLE = {
    **_SUBAGENT,
    "label": name,
    **dict.fromkeys(("agentProvider?", "agentModel?", "agentReasoningEffort?", "persona?"), name),
    "toolFilter?": both({"allow?": [name], "deny?": [name]}, filled),
}

_TEAM = {"version": (1,), "teamId": name}
_MEMBER = {
    "id": name,
    **dict.fromkeys(("name", "description", "provider", "error?"), str),
    "context": ("fresh", "fork"),
    "phase": ("provisioning", "active", "failed"),
}
_TASK = {
    "id": name,
    "revision": positive,
    "subject": str,
    "description": str,
    "status": ("pending", "in_progress", "completed", "deleted"),
    "blockedBy": [name],
    "writeScopes": [str],
    "ownerId?": name,
}
_MAIL = {
    **dict.fromkeys(("id", "senderId", "targetId"), name),
    "senderName": str,
    "delivery": ("quiet", "wakeup"),
    "content": [BLOCK],
}

DISPATCH = dict.fromkeys(("rootCallId", "parentCallId", "subCallId"), name)
_SCRIPTED_CALL = {**DISPATCH, "name": name, "arguments": object}
_HOOK = {"turn": natural, "point": name, "handlerId": name}
_WORKER = {"runId": name, "seq": positive}
_SEARCH = {
    "model": name,
    "max_tokens": positive,
    "messages": one({"role": ("user",), "content": one({"type": ("text",), "text": str})}),
    "tools": one({"type": ("web_search_20250305",), "name": ("web_search",), "max_uses": positive}),
}
_REPLY_EVENT = {**STEP, "message": _REPLY, "usage?": _USAGE, "interrupted?": TRUE}
TODO = {"content": str, "status": ("pending", "in_progress", "completed")}
DELIVERY = "session-log-deepseek/delivery-accepted"
_DELIVERY = {"sessionId": object, "throughSeq": object}

FORMAT_0: dict[str, Shape] = {
    "agent-preset/selected": {"agentPreset": str},
    "agent/inbox/spliced": {
        "target": ("next-turn", "next-step"),
        "start": natural,
        "inserted": [_PROMPT],
        "removedCount?": natural,
        "outcome?": ("canceled",),
    },
    "approval/asked": {"id": name, "toolName": name, "callId?": name, "reason?": str},
    "approval/decided": {
        "id": name,
        "outcome": ("allowed-once", "rejected", "cancelled", "unavailable"),
    },
    "approval/policy": {"policy": ("ask", "never"), "source?": ("delegation",)},
    "assistant/message": _REPLY_EVENT,
    "command/done": {
        "commandId": name,
        "kind": ("success", "error"),
        "text?": str,
        "sourceEventSeq?": natural,
    },
    "command/run": {"commandId": name, "name": name, "source": {"kind": ("user",)}, "args?": str},
    "compaction/end": {**_COMPACTION, "turn": nullable(natural), "error?": str},
    "compaction/prune": {**SHADOWED, "shadowedTokenCount": natural},
    "compaction/start": {**_COMPACTION, "turn": nullable(natural)},
    "compaction/summary": both(
        _SUMMARY, lambda data: "rawOutput" in data or "llmStreamCall" not in data
    ),
    "feedback/record": {"text": name},
    "goal/change": GOAL_CHANGE,
    "hook/invoked": {**_HOOK, "dialect": ("claude-code", "codex"), "matcher?": str},
    "hook/result": {
        **_HOOK,
        "decision": name,
        "durationMs": between(0),
        "exitCode?": integer,
        "stderrSummary?": str,
    },
    "llm/retry": both(
        by(
            "mode",
            {"normal": {**_RETRY, **_WAIT, "maxRetries": positive}, "always": _RETRY | _WAIT},
        ),
        lambda data: data["retry"] <= data.get("maxRetries", data["retry"]),
    ),
    "llm/retry-started": _RETRY,
    "model/selection": MODEL,
    "permission/preset": {"preset": name},
    "plan/mode": {"active": bool},
    "request/context": {**ROUTE, "contextWindow?": positive},
    "request/header": {"header": both(_REQUEST, defaults_are_set), **OCCASION},
    "sandbox/mode": {
        "mode": ("read-only", "workspace-write", "danger-full-access"),
        "source?": ("delegation",),
    },
    "schedule/change": by(
        "operation",
        {
            "create": {"version": (1,), "schedule": by("kind", _SCHEDULES)},
            "delete": {"version": (1,), "id": _SCHEDULE_ID},
            "dispatch": {"version": (1,), "id": _SCHEDULE_ID, "acceptedAt?": _instant},
        },
    ),
    DELIVERY: _DELIVERY,
    "session/end-seed": {"inherited?": absent},
    "session/title": {
        "title": name,
        "messageSeqs": [natural],
        "source": by(
            "kind", {"provider": {"provider": name, "model?": ROUTE}, "fallback": {}, "user": {}}
        ),
    },
    "session/title-llm-request": {
        "titleProvider": name,
        "messageSeqs": [natural],
        "route": ROUTE,
        "system": str,
        "messages": [_PROMPT],
        "maxTokens": positive,
    },
    "step/end": STEP,
    "step/start": STEP,
    "subagent/descriptor": both(
        {"version": _descriptor_version, **OPEN},
        by("mode", {"one-shot": {**_SUBAGENT, "label?": str}, "continuable": _CONTINUABLE}),
        lambda data: ("agentProvider" in data) == ("agentModel" in data),
    ),
    "subagent/model-selection-policy": {"allowedModels": both(some(ROUTE), _distinct)},
    "team/member": {**_TEAM, "member": _MEMBER},
    "team/message/delivered": {**_TEAM, "messageId": name, "targetId": name},
    "team/message/queued": {**_TEAM, "message": _MAIL},
    "team/task": {**_TEAM, "task": _TASK},
    "todo/write": {"todos": [TODO]},
    "tool-workflow/agent-end": {**_WORKER, "outcome": ("completed", "failed", "cancelled")},
    "tool-workflow/agent-start": {**_WORKER, "label": str, "childId": name, "phase?": str},
    "tool-workflow/run-end": {"runId": name, "stopReason": ("completed", "cancelled", "error")},
    "tool-workflow/run-start": {"runId": name, "name": name},
    "tool/call": {**STEP, "callId": name, "name": name, "arguments": str},
    "tool/code-dispatch": {**_SCRIPTED_CALL, "isError": bool, "content": [BLOCK]},
    "tool/code-dispatch-start": _SCRIPTED_CALL,
    "tool/result": {
        **STEP,
        "message": _RESULT,
        "error?": {"name": name, "code": name},
        "meta?": object,
    },
    "turn/end": {"turn": natural, "reason": by("kind", _ENDINGS, {"kind": name, **OPEN})},
    "turn/start": {"turn": natural},
    "user/message": _PROMPT,
    "web/deepseek-search-llm-request": {"endpoint": name, "apiVersion": name, "body": _SEARCH},
}

FORMAT_1 = FORMAT_0 | {DELIVERY: {**_DELIVERY, "sessionFormatVersion?": natural}}

_STREAM = stream(BLOCK, block_type, OPEN)
_RATING = {
    **dict.fromkeys(("messageId", "version", "note?"), str),
    "rating": ("positive", "negative"),
    **dict.fromkeys(("createdAt", "updatedAt"), natural),
}
FORMAT_2: dict[str, Shape] = FORMAT_1 | {
    "assistant/attempt": {**STEP, "stream": _STREAM},
    "assistant/message": {**_REPLY_EVENT, "stream": _STREAM},
    "feedback/message-delete": {"sessionId": str, "messageId": str},
    "feedback/message-put": {"sessionId": str, "item": _RATING},
    "session/end-seed": {"inherited?": TRUE},
}
