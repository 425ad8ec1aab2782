"""An old log for each of DSH's rules of conversion, and for each thing that it lets pass."""

import copy
import json

from tests.support.logs import text
from tests.support.old_logs import DELIVERY, FAILURE, GOAL_CHANGE, GOAL_STATE, ROUTE, SYSTEM, OldLog

ALL, STRICT, PIECES = (0, 1, 2, 3), (0, 1, 2), (0, 1)
ONE_SHOT = {"version": 3, "mode": "one-shot", "provider": "spawn"}
TEAM = {"version": 1, "teamId": "t"}
CHILD = {"version": 0, "childId": "kid", "childCreatedAt": 5, "mode": "one-shot"}
WHEN = {"id": "s", "prompt": "Water", "scheduledAt": "2026-02-28T10:00:00.000Z"}
IMAGE = {"attachmentId": "i", "mediaType": "image/png", "bytes": 1, "width": 1, "height": 1}

CASES = []


def case(formats, cause, name=None, during=None):
    """`cause` is part of what doctor must say, or None if DSH converts the log."""

    def register(change):
        CASES.append((name or change.__name__, formats, cause, during, change))
        return change

    return register


def adding(name, formats, cause, during):
    case(formats, cause, name, during)(lambda log: None)


def event(name, formats, cause, kind, data, **envelope):
    adding(name, formats, cause, lambda log: log.add(kind, copy.deepcopy(data), **envelope))


def editing(name, formats, cause, kind, /, **changes):
    """Change the data of one event in a busy log."""
    edit = lambda log: log.first(kind)["data"].update(changes)  # noqa: E731
    case(formats, cause, name, OldLog.busy)(edit)


def without(name, formats, cause, kind, turn=1):
    @case(formats, cause, name, OldLog.busy)
    def remove(log):
        log.events.remove(log.first(kind, turn))
        log.renumber()


def move(log, moved, before):
    log.events.remove(moved)
    log.events.insert(log.events.index(before), moved)
    log.renumber()


adding("busy", ALL, None, OldLog.busy)
adding("source_kind", STRICT, '"garden"', lambda log: log.note({"kind": "garden"}))
adding("late_source_kind", (3,), None, lambda log: log.note({"kind": "garden"}))
adding("source_key", STRICT, "data.source.colour", lambda log: log.note(SYSTEM | {"colour": 1}))
adding("nameless_plugin", ALL, "data.source.plugin", lambda log: log.note({"kind": "plugin"}))
adding("block", STRICT, '"video"', lambda log: log.note(SYSTEM, [{"type": "video"}]))
adding("late_block", (3,), None, lambda log: log.note(SYSTEM, [{"type": "video"}]))
adding(
    "stray_result", ALL, '"tool-result"', lambda log: log.note(SYSTEM, [{"type": "tool-result"}])
)
event("old_subagent", STRICT, "version 2", "subagent/descriptor", ONE_SHOT | {"version": 2})
event("ignorable", STRICT, "garden/note", "garden/note", {}, ignorable=True)
event("late_ignorable", (3,), None, "garden/note", {}, ignorable=True)
event("too_new", ALL, "working-directory/change", "working-directory/change", {"cwd": "/"})
event("retired", (0,), "mode/set", "mode/set", {})
event("marked_bookkeeping", ALL, "surfaceOp", "plan/mode", {"active": False}, surfaceOp="append")
event("unseeded", (2, 3), "denies", "session/end-seed", {"inherited": True})
event("twice_asked", (3,), "childCreatedAt", "subagent/catalog", CHILD | {"childCreatedAt": -1})
event("offload", (3,), "image", "image/offload", {"targets": [{"seq": 3, "imageIndexes": [0]}]})
editing("extra_key", STRICT, "data.colour", "turn/start", colour="red")
editing("late_extra_key", (3,), None, "turn/start", colour="red")
editing("trigger", (0,), None, "turn/start", trigger={"kind": "prompt"})
editing("early_ending", (0,), None, "turn/end", reason={"kind": "error", "step": 1, "message": "x"})
editing(
    "odd_ending", STRICT, "data.reason.reason", "turn/end", reason={"kind": "aborted", "reason": 1}
)
editing("fallback", ALL, '"fallback"', "request/header", reason="fallback")
editing("no_id", ALL, "data.id", "user/message", id="")
editing("other_call", ALL, "reply asked for", "tool/call", name="write")
editing("error_of_success", ALL, "isError", "tool/result", error={"name": "E", "code": "E"})
editing("title", ALL, "title came from", "session/title", messageSeqs=[0])
editing("second_retry", ALL, "out of order", "llm/retry", retry=2)
editing("other_provider", ALL, "data.provider", "llm/retry", provider="other")
editing("foreign_delivery", ALL, "another session", DELIVERY, sessionId="other")
editing("future_delivery", (1, 2, 3), "sessionFormatVersion", DELIVERY, sessionFormatVersion=4)
editing("wrong_span", ALL, "not in the context", "compaction/prune", shadowedSeqs=[0])
editing("more_than_pruned", ALL, "more than the content", "tool/result", meta={"a": 1})
without("unstarted_call", ALL, "never started", "tool/call")
without("unstarted_retry", ALL, "starts it", "llm/retry")
without("unstarted_command", ALL, "starts it", "command/run")
without("unstarted_compaction", ALL, "starts it", "compaction/start")
without("unstarted_script", STRICT, "starts it", "tool/code-dispatch-start")
without("endless_compaction", ALL, "never ended", "compaction/end")
without("empty_compaction", ALL, "out of order", "compaction/summary")
without("endless_turn", ALL, "before the last one has ended", "turn/end")


@case(STRICT, "before the first step")
def prompt_before_the_step(log):
    move(log, log.first("user/message"), log.first("step/start"))


@case(STRICT, "before the first step")
def prompt_before_the_turn(log):
    move(log, log.first("user/message"), log.first("turn/start"))


@case((3,), "after other messages")
def prompt_before_the_system_prompt(log):
    move(log, log.first("user/message"), log.first("system/message"))


@case(STRICT, "system prompt outside a step")
def new_system_prompt(log):
    log.first("request/header", 2)["data"]["header"]["system"] = "Be better."
    move(log, log.first("request/header", 2), log.first("step/start", 2))


@case(ALL, "outside any turn")
def request_between_turns(log):
    log.request("Be good.")


@case(ALL, None)
def turn_left_open_by_a_restart(log):
    prompt = log.first("user/message", 2)["data"]
    queued = {"target": "next-turn", "start": 0, "inserted": [prompt | {"id": "q"}]}
    log.first("turn/end").update(type="agent/inbox/spliced", data=queued)


@case(ALL, None)
def gap_after_the_last_turn(log):
    log.add("plan/mode", {"active": False}).events[-1]["seq"] += 5


@case(ALL, "surfaceOp")
def unmarked_message(log):
    del log.first("user/message")["surfaceOp"]


@case(ALL, "delegationDepth")
def no_depth(log):
    del log.header["delegationDepth"]


@case(PIECES, "exactly the pieces")
def uncited_pieces(log):
    log.first("assistant/message")["sourceEventSeqs"].pop()


@case(PIECES, "streamed piece")
def cited_piece(log):
    log.first("tool/result")["sourceEventSeqs"] = [log.first("assistant/chunk")["seq"]]


@case(PIECES, "outside their step")
def stray_piece(log):
    log.piece(type="finish")


@case(PIECES, "cuts in two")
def fork_within_a_reply(log):
    log.header.update(parentSession="p", seedLength=log.first("assistant/message")["seq"])


@case(PIECES, "ends within")
def short_fork(log):
    log.header.update(parentSession="p", seedLength=999)


@case(PIECES, None, during=OldLog.busy)
def fork_within_a_compaction(log):
    log.events.remove(log.first("compaction/end"))
    log.renumber().header.update(parentSession="p", seedLength=len(log.events))


@case((0,), None, during=OldLog.busy)
def earliest_shapes(log):
    for each in log.events:
        kind, data = each["type"], each["data"]
        each["type"] = kind.replace("compaction/", "compact/")
        for holder in (data, data.get("source") if kind == "user/message" else {}):
            holder.pop("compactionId", None)
        if kind == "user/message":
            del data["id"], data["role"]
        elif kind == "assistant/message":
            data.update(content=data.pop("message")["content"], provenance=dict(ROUTE))
        elif kind == "tool/result":
            data.update(content=data.pop("message")["content"][0]["content"])
            data.update(callId="c1", isError=False)
    steer = log.first("user/message", 2)
    steer.update(type="steering/message", data=steer["data"] | {"turn": 2})


def goal_message(log):
    state = json.dumps(GOAL_STATE, separators=(",", ":"))
    source = {"kind": "goal", "goalId": "g", "revision": 1, "round": 0, "change": GOAL_CHANGE}
    log.note(source, text(f"<goal_state>{state}</goal_state>"))


def offloaded(log):
    log.note(SYSTEM, [{"type": "image", "attachment": IMAGE}])
    log.add("image/offload", {"targets": [{"seq": len(log.events) - 1, "imageIndexes": [0]}]})


def failed_attempt(log):
    if log.version >= 2:
        start = {"type": "block-start", "index": 0, "blockType": "text"}
        log.add("assistant/attempt", {**log.place, "stream": [{"type": "chunk", "chunk": start}]})
    else:
        log.piece(type="block-end", index=0, block=text("Re")[0])
        log.piece(type="finish", reason={"kind": "error", "failure": FAILURE})


def rare_events(log):
    hook = {"turn": 2, "point": "Stop", "handlerId": "h"}
    member = {"id": "m", "name": "", "description": "", "provider": "", "context": "fresh"}
    mail = {"id": "m", "senderId": "a", "senderName": "", "targetId": "b", "delivery": "quiet"}
    task = {"id": "t", "revision": 1, "subject": "", "description": "", "status": "pending"}
    every = {**WHEN, "kind": "every", "everySeconds": 300}
    for kind, data in {
        "approval/asked": {"id": "a", "toolName": "bash"},
        "approval/decided": {"id": "a", "outcome": "rejected"},
        "feedback/record": {"text": "Good"},
        "hook/invoked": {**hook, "dialect": "codex"},
        "hook/result": {**hook, "decision": "allow", "durationMs": 1.5},
        "model/selection": dict(ROUTE),
        "request/context": {**ROUTE, "contextWindow": 1000},
        "schedule/change": {"version": 1, "operation": "create", "schedule": every},
        "subagent/descriptor": ONE_SHOT | {"mode": "continuable", "label": "L"},
        "subagent/model-selection-policy": {"allowedModels": [dict(ROUTE)]},
        "team/member": {**TEAM, "member": {**member, "phase": "active"}},
        "team/message/queued": {**TEAM, "message": {**mail, "content": text("Hi")}},
        "team/message/delivered": {**TEAM, "messageId": "m", "targetId": "b"},
        "team/task": {**TEAM, "task": {**task, "blockedBy": [], "writeScopes": []}},
        "tool-workflow/run-start": {"runId": "r", "name": "n"},
        "tool-workflow/agent-start": {"runId": "r", "seq": 1, "label": "", "childId": "c"},
        "tool-workflow/agent-end": {"runId": "r", "seq": 1, "outcome": "failed"},
        "tool-workflow/run-end": {"runId": "r", "stopReason": "error"},
    }.items():
        log.add(kind, data)


def rare_sources(log):
    counts = {"originalMessages": 2, "retainedMessages": 1, "omittedMessages": 1, "omittedBytes": 0}
    reference = {"sessionId": "s", "label": "", "capturedThroughSeq": None, "inputIndex": 0}
    reference |= {**counts, "compacted": False, "truncated": True}
    hook = dict.fromkeys(("provider", "source", "deliveryId", "ruleId", "summary"), "x")
    for kind, source in {
        "session-reference": {"form": "recall", "version": 1, "references": [reference]},
        "team-message": {"teamId": "t", "messageId": "m", "senderId": "s", "senderName": ""},
        "skill-invocation": {"name": "n", "form": "instructions"},
        "skill-catalog": {"form": "catalog", "entries": [{"name": "n", "description": ""}]},
        "agent-message": {"form": "relay", "senderSessionId": "s"},
        "subagent-settled": {"form": "notice", "summary": "", "senderSessionId": "s"},
        "webhook": {"form": "notice", **hook},
    }.items():
        log.note({"kind": kind, **source})


adding("goal_message", PIECES, None, goal_message)
adding("late_goal_message", (2,), "data.source.round", goal_message)
adding("offloaded", (3,), None, offloaded)
adding("failed_attempt", ALL, None, failed_attempt)
adding("rare_events", ALL, None, rare_events)
adding("rare_sources", ALL, None, rare_sources)


def logs_of_cases(cwd):
    """Yield a log for each case and format, with what doctor must say as its `cause`."""
    for name, formats, cause, during, change in CASES:
        for version in formats:
            log = OldLog(f"{name}.{version}", cwd, version, during or (lambda log: None))
            change(log)
            log.cause = cause
            yield log
