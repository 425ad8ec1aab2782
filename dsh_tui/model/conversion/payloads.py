"""The types of event in formats 0 to 2, and the data that each must have."""

from __future__ import annotations

import re
from datetime import datetime

from dsh_tui.i18n import N_
from dsh_tui.model.conversion.messages import (
    BLOCK,
    PROMPT,
    REPLY,
    RESULT,
    ROUTE,
    block_type,
    stream,
)
from dsh_tui.model.conversion.shapes import (
    BOOLEAN,
    OPEN,
    TRUE,
    FlawError,
    Json,
    Shape,
    absent,
    anything,
    between,
    both,
    by,
    integer,
    name,
    natural,
    nullable,
    number,
    one,
    positive,
    some,
    string,
    whole,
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
_CAUSES = {"hook": {"reason": string}, "user": {}, "parent": {}, "disposed": {}, "legacy": {}}
_ENDINGS: dict[str, Json] = {
    **{kind: {} for kind in ("completed", "blocked", "max-tokens", "interrupted")},
    "aborted": {"reason": by("kind", _CAUSES)},
    "error": {"error": _FAILURE},
}

DEFAULTS = {"reasoningEffort?": TRUE, "maxTokens?": TRUE}
OCCASION = {"reason": ("initial", "resume", "change", "series"), "startsSeries?": TRUE}
MODEL = {**ROUTE, "reasoningEffort?": name}
_REQUEST = {
    "config": {**MODEL, "temperature?": number, "maxTokens?": positive, "stop?": [string]},
    "adapterDefaults?": DEFAULTS,
    "system?": string,
    "tools?": [{"name": name, "description": string, "parameters": OPEN}],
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

_SUBAGENT = {"version": anything, "provider": name}
_CONTINUABLE = {
    **_SUBAGENT,
    "label": name,
    **dict.fromkeys(("agentProvider?", "agentModel?", "agentReasoningEffort?", "persona?"), name),
    "toolFilter?": both({"allow?": [name], "deny?": [name]}, bool),
}

_TEAM = {"version": (1,), "teamId": name}
_MEMBER = {
    "id": name,
    **dict.fromkeys(("name", "description", "provider", "error?"), string),
    "context": ("fresh", "fork"),
    "phase": ("provisioning", "active", "failed"),
}
_TASK = {
    "id": name,
    "revision": positive,
    "subject": string,
    "description": string,
    "status": ("pending", "in_progress", "completed", "deleted"),
    "blockedBy": [name],
    "writeScopes": [string],
    "ownerId?": name,
}
_MAIL = {
    **dict.fromkeys(("id", "senderId", "targetId"), name),
    "senderName": string,
    "delivery": ("quiet", "wakeup"),
    "content": [BLOCK],
}

DISPATCH = dict.fromkeys(("rootCallId", "parentCallId", "subCallId"), name)
_SCRIPTED_CALL = {**DISPATCH, "name": name, "arguments": anything}
_HOOK = {"turn": natural, "point": name, "handlerId": name}
_WORKER = {"runId": name, "seq": positive}
_SEARCH = {
    "model": name,
    "max_tokens": positive,
    "messages": one({"role": ("user",), "content": one({"type": ("text",), "text": string})}),
    "tools": one({"type": ("web_search_20250305",), "name": ("web_search",), "max_uses": positive}),
}
_REPLY = {**STEP, "message": REPLY, "usage?": _USAGE, "interrupted?": TRUE}
TODO = {"content": string, "status": ("pending", "in_progress", "completed")}
DELIVERY = "session-log-deepseek/delivery-accepted"
_DELIVERY = {"sessionId": anything, "throughSeq": anything}

FORMAT_0: dict[str, Shape] = {
    "agent-preset/selected": {"agentPreset": string},
    "agent/inbox/spliced": {
        "target": ("next-turn", "next-step"),
        "start": natural,
        "inserted": [PROMPT],
        "removedCount?": natural,
        "outcome?": ("canceled",),
    },
    "approval/asked": {"id": name, "toolName": name, "callId?": name, "reason?": string},
    "approval/decided": {
        "id": name,
        "outcome": ("allowed-once", "rejected", "cancelled", "unavailable"),
    },
    "approval/policy": {"policy": ("ask", "never"), "source?": ("delegation",)},
    "assistant/message": _REPLY,
    "command/done": {
        "commandId": name,
        "kind": ("success", "error"),
        "text?": string,
        "sourceEventSeq?": natural,
    },
    "command/run": {
        "commandId": name,
        "name": name,
        "source": {"kind": ("user",)},
        "args?": string,
    },
    "compaction/end": {**_COMPACTION, "turn": nullable(natural), "error?": string},
    "compaction/prune": {**SHADOWED, "shadowedTokenCount": natural},
    "compaction/start": {**_COMPACTION, "turn": nullable(natural)},
    "compaction/summary": both(
        _SUMMARY, lambda data: "rawOutput" in data or "llmStreamCall" not in data
    ),
    "feedback/record": {"text": name},
    "goal/change": GOAL_CHANGE,
    "hook/invoked": {**_HOOK, "dialect": ("claude-code", "codex"), "matcher?": string},
    "hook/result": {
        **_HOOK,
        "decision": name,
        "durationMs": between(0),
        "exitCode?": integer,
        "stderrSummary?": string,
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
    "plan/mode": {"active": BOOLEAN},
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
        "system": string,
        "messages": [PROMPT],
        "maxTokens": positive,
    },
    "step/end": STEP,
    "step/start": STEP,
    "subagent/descriptor": both(
        {"version": _descriptor_version, **OPEN},
        by("mode", {"one-shot": {**_SUBAGENT, "label?": string}, "continuable": _CONTINUABLE}),
        lambda data: ("agentProvider" in data) == ("agentModel" in data),
    ),
    "subagent/model-selection-policy": {"allowedModels": both(some(ROUTE), _distinct)},
    "team/member": {**_TEAM, "member": _MEMBER},
    "team/message/delivered": {**_TEAM, "messageId": name, "targetId": name},
    "team/message/queued": {**_TEAM, "message": _MAIL},
    "team/task": {**_TEAM, "task": _TASK},
    "todo/write": {"todos": [TODO]},
    "tool-workflow/agent-end": {**_WORKER, "outcome": ("completed", "failed", "cancelled")},
    "tool-workflow/agent-start": {**_WORKER, "label": string, "childId": name, "phase?": string},
    "tool-workflow/run-end": {"runId": name, "stopReason": ("completed", "cancelled", "error")},
    "tool-workflow/run-start": {"runId": name, "name": name},
    "tool/call": {**STEP, "callId": name, "name": name, "arguments": string},
    "tool/code-dispatch": {**_SCRIPTED_CALL, "isError": BOOLEAN, "content": [BLOCK]},
    "tool/code-dispatch-start": _SCRIPTED_CALL,
    "tool/result": {
        **STEP,
        "message": RESULT,
        "error?": {"name": name, "code": name},
        "meta?": anything,
    },
    "turn/end": {"turn": natural, "reason": by("kind", _ENDINGS, {"kind": name, **OPEN})},
    "turn/start": {"turn": natural},
    "user/message": PROMPT,
    "web/deepseek-search-llm-request": {"endpoint": name, "apiVersion": name, "body": _SEARCH},
}

FORMAT_1 = FORMAT_0 | {DELIVERY: {**_DELIVERY, "sessionFormatVersion?": natural}}

_STREAM = stream(BLOCK, block_type, OPEN)
_RATING = {
    **dict.fromkeys(("messageId", "version", "note?"), string),
    "rating": ("positive", "negative"),
    **dict.fromkeys(("createdAt", "updatedAt"), natural),
}
FORMAT_2: dict[str, Shape] = FORMAT_1 | {
    "assistant/attempt": {**STEP, "stream": _STREAM},
    "assistant/message": {**_REPLY, "stream": _STREAM},
    "feedback/message-delete": {"sessionId": string, "messageId": string},
    "feedback/message-put": {"sessionId": string, "item": _RATING},
    "session/end-seed": {"inherited?": TRUE},
}
