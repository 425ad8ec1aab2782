"""Format 0 had several early shapes of event, which DSH brings up to date before it judges them."""

from __future__ import annotations

import json
from typing import Any

from dsh_tui.model.conversion.payloads import GOAL_CHANGE
from dsh_tui.model.conversion.shapes import OPEN, Json, check, fits, name, natural

_OLD_NAMES = ("compact/start", "compact/summary", "compact/end", "compact/prune")


class Earliest:
    def __init__(self) -> None:
        self._retries: dict[str, Any] = {}
        self._compaction: Any = None
        self._results: dict[int, Any] = {}

    def update(self, event: Json) -> None:
        """Change an event, whose data is an object, in place."""
        if event["type"] in _OLD_NAMES:
            event["type"] = event["type"].replace("compact", "compaction")
        kind, data, made_up = event["type"], event["data"], f"legacy:{event['seq']}"
        if kind == "steering/message":
            kind, data = "user/message", _steer(event)
        if kind == "turn/start" and fits(data.get("trigger"), {"kind": name, **OPEN}):
            del data["trigger"]
        elif kind == "turn/end" and isinstance(data.get("reason"), dict):
            data["reason"] = _ending(data["reason"])
        elif kind == "request/header":
            if fits(data.get("header"), {"messagePrefix": [object], **OPEN}):
                del data["header"]["messagePrefix"]
        elif kind == "llm/retry":
            chain = retry_chain(data)
            self._retries[chain] = data.setdefault("retryId", self._retries.get(chain, made_up))
        elif kind == "user/message":
            if not data.keys() & {"id", "role", "message"}:
                data.update(id=made_up, role="user")
        elif kind == "assistant/message":
            if "message" not in data and "content" in data and fits(data.get("provenance"), dict):
                source = data.pop("provenance") | {"kind": "model"}
                data["message"] = _message(made_up, "assistant", source, data.pop("content"))
        elif kind == "tool/result":
            self._result(event, made_up)
        self._name_compaction(kind, data, made_up)

    def _result(self, event: Json, made_up: str) -> None:
        data = event["data"]
        if "message" not in data and data.keys() >= {"callId", "content", "isError"}:
            call = data.pop("callId")
            block = {"type": "tool-result", "toolCallId": call}
            block |= {key: data.pop(key) for key in ("content", "isError")}
            if fits(event.get("surfaceOp"), {"op": ("replace",), "start": natural, **OPEN}):
                made_up = self._results.get(event["surfaceOp"]["start"], made_up)
            data["message"] = _message(made_up, "user", {"kind": "tool", "callId": call}, [block])
        if isinstance(data.get("message"), dict):
            self._results[event["seq"]] = data["message"].get("id")

    def _name_compaction(self, kind: str, data: Json, made_up: str) -> None:
        source = data.get("source")
        if kind == "compaction/start":
            self._compaction = data.setdefault("compactionId", made_up)
        elif self._compaction and kind in ("compaction/summary", "compaction/end"):
            data.setdefault("compactionId", self._compaction)
        elif self._compaction and kind == "user/message" and is_summary(source):
            data["source"].setdefault("compactionId", self._compaction)
        if kind in ("compaction/end", "session/end-seed"):
            self._compaction = None


def retry_chain(data: Json) -> str:
    return repr([data.get(key) for key in ("turn", "step", "provider", "policyKey")])


def is_summary(source: Any) -> bool:
    if not isinstance(source, dict):
        return False
    kind = source.get("kind")
    return kind == "compact-checkpoint" or (kind, source.get("plugin")) == ("plugin", "compact")


def _message(message_id: Any, role: str, source: Json, content: Any) -> Json:
    return {"id": message_id, "role": role, "source": source, "content": content}


def _steer(event: Json) -> Json:
    data = event["data"]
    whole = "message" in data
    parts = {"message": {"id": name, **OPEN}} if whole else {"content": object, "source": OPEN}
    check(event, {"data": {"turn": natural, **parts}, **OPEN})
    del data["turn"]
    message: Json = data["message"] if whole else data
    event.update(type="user/message", data=message)
    return message


def _ending(reason: Json) -> Json:
    if reason in ({"kind": "aborted"}, {"kind": "disposed"}):
        return {"kind": "aborted", "reason": {"kind": "legacy"}}
    if reason.get("kind") == "disposed":
        return reason | {"kind": "completed"}
    failed = {"kind": ("error",), "step": natural}
    if fits(reason, {**failed, "failure": object}):
        return {"kind": "error", "error": reason["failure"]}
    if fits(reason, {**failed, "message": str, "code?": str}):
        error = {"message": reason["message"], "code": reason.get("code", "UNKNOWN")}
        return {"kind": "error", "error": error}
    return reason


def split_goal(event: Json) -> None:
    """Formats 0 and 1 logged a change of goal as a message, whose text must spell it out."""
    if not fits(event["data"].get("source"), {"kind": ("goal",), "change": object, **OPEN}):
        return
    check(event, {"data": {"source": {"change": GOAL_CHANGE, **OPEN}, **OPEN}, **OPEN})
    change = event["data"]["source"]["change"]
    keys = ["goal", "roundsStarted", "createdAt", "updatedAt"]
    if change["operation"] == "clear":
        keys = ["cleared", "clearedAt"]
    goal, told = change[keys[0]], {key: change[key] for key in keys}
    state = json.dumps(told, separators=(",", ":"), ensure_ascii=False)
    source = {"goalId": (goal["id"],), "revision": (goal["revision"],), "round": (0,)}
    message = {
        "source": {"kind": object, "change": object, **source},
        "content": ([{"type": "text", "text": f"<goal_state>{state}</goal_state>"}],),
    }
    check(event, {"data": message | OPEN, **OPEN})
    event["data"]["source"] = {"kind": "plugin", "plugin": "goal"}
