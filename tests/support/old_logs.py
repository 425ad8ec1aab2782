"""Small logs in formats 0 to 3 that DSH converts, and ways to spoil them."""

import copy

from tests.support.logs import Log, text

ROUTE = {"provider": "deepseek-official", "model": "deepseek-flash"}
FAILURE = {"message": "Busy", "code": "RATE_LIMIT", "status": 429}
GOAL = {"id": "g", "revision": 1, "objective": "Paint", "phase": "paused", "maxGoalRounds": 3}
GOAL_STATE = {"goal": GOAL, "roundsStarted": 0, "createdAt": 1, "updatedAt": 1}
GOAL_CHANGE = {"kind": "goal/change", "version": 1, "operation": "create", **GOAL_STATE}
DELIVERY = "session-log-deepseek/delivery-accepted"
SYSTEM = {"kind": "plugin", "plugin": "@deepseek-ai/dsh-system-prompt"}


class OldLog(Log):
    def __init__(self, session_id, cwd, version, extra=lambda log: None, **header):
        """Two turns, "one" with a tool call and "two". `extra` adds to the step of the second."""
        super().__init__(session_id, cwd, version=version, **header)
        self.version = version
        if version < 2:
            del self.header["isSeeded"]
        self.begin("one").call("read", {"file_path": "a"})
        self.finish("one").begin("two")
        extra(self)
        self.finish("two")

    @property
    def place(self):
        return {"turn": self.number, "step": self.step}

    def first(self, kind, turn=1):
        start = [e["seq"] for e in self.events if e["type"] == "turn/start"][turn - 1]
        return next(event for event in self.events[start:] if event["type"] == kind)

    def begin(self, prompt):
        self.number, self.step = self.number + 1, 0
        self.add("turn/start", {"turn": self.number}).next_step()
        if self.version == 3 and self.number == 1:
            self.say("system/message", "system", text("Be good."), dict(SYSTEM))
        self.note({"kind": "user"}, text(prompt))
        return self.request("Be good.")

    def request(self, system):
        header = {"config": dict(ROUTE)} | ({"system": system} if self.version < 3 else {})
        return self.add("request/header", {"header": header, "reason": "initial"})

    def finish(self, prompt):
        self.reply(text(f"Re: {prompt}")).add("step/end", self.place)
        return self.add("turn/end", {"turn": self.number, "reason": {"kind": "completed"}})

    def note(self, source, content=None, **envelope):
        return self.say("user/message", "user", content or text("A note."), source, **envelope)

    def piece(self, **chunk):
        return self.add("assistant/chunk", {**self.place, "chunk": chunk})

    def reply(self, content):
        start = len(self.events)
        if self.version < 2:
            self.piece(type="text-delta", index=0, text="Re").piece(type="finish")
        super().reply(content)
        if self.version < 2:
            del self.events[-1]["data"]["stream"]
            self.events[-1]["sourceEventSeqs"] = [start, start + 1]
        return self

    def say(self, kind, role, content, source, fields=(), **envelope):
        if role == "tool":
            role, content, fields = (
                "user",
                [{"type": "tool-result", "content": content, **fields}],
                (),
            )
        return super().say(kind, role, content, source, fields, **envelope)

    def replacing(self, *seqs):
        ends = ("startSeq", "endSeq") if self.version == 3 else ("start", "end")
        span = {"op": "replace", ends[0]: seqs[0], ends[1]: seqs[-1]}
        return {"surfaceOp": span, "sourceEventSeqs": list(seqs)}

    def shadowing(self, *seqs):
        span = {"shadowedRange": {"start": seqs[0], "end": seqs[-1]}, "shadowedSeqs": list(seqs)}
        return {**span, "shadowedTokenCount": 1}

    def prune(self):
        result = self.first("tool/result")
        self.add("compaction/prune", self.shadowing(result["seq"]))
        self.add("tool/result", copy.deepcopy(result["data"]), **self.replacing(result["seq"]))
        self.events[-1]["data"]["message"]["content"][0]["content"] = text("Pruned.")
        return self

    def compact(self):
        seq, owner = self.first("user/message")["seq"], {"compactionId": "k"}
        self.add("compaction/start", {**owner, "turn": self.number})
        facts = {**owner, **self.shadowing(seq), **ROUTE, "summary": text("one")}
        self.add("compaction/summary", facts)
        source = {"kind": "plugin", "plugin": "compact", **owner}
        self.note(source, text("one"), **self.replacing(seq))
        return self.add("compaction/end", {**owner, "turn": self.number})

    def retry(self):
        attempt = {"retryId": "r", **self.place, "retry": 1}
        wait = {"provider": ROUTE["provider"], "policyKey": "p", "delayMs": 5, "failure": FAILURE}
        self.add("llm/retry", {**attempt, **wait, "mode": "normal", "maxRetries": 2})
        return self.add("llm/retry-started", attempt)

    def scripted_call(self):
        kind = "tool/ptc-dispatch" if self.version == 3 else "tool/code-dispatch"
        call = {"rootCallId": "c", "parentCallId": "c", "subCallId": "s", "name": "read"}
        self.add(f"{kind}-start", {**call, "arguments": {}})
        return self.add(kind, {**call, "arguments": {}, "isError": False, "content": text("x")})

    def command(self):
        self.add("command/run", {"commandId": "x", "name": "plan", "source": {"kind": "user"}})
        return self.add("command/done", {"commandId": "x", "kind": "success"})

    def bookkeeping(self):
        prompt = self.first("user/message")["seq"]
        title = {"title": "T", "messageSeqs": [prompt], "source": {"kind": "fallback"}}
        delivery = {"sessionId": self.header["id"], "throughSeq": 1}
        self.add("session/title", title).add("goal/change", GOAL_CHANGE)
        self.add(
            DELIVERY, delivery | ({"sessionFormatVersion": self.version} if self.version else {})
        )
        self.add("todo/write", {"todos": [{"content": "Paint", "status": "pending"}]})
        self.add("approval/policy", {"policy": "ask"}).add("plan/mode", {"active": False})
        return self.note({"kind": "plugin", "plugin": "garden", "form": "notice", "summary": "Hi"})

    def busy(self):
        return self.prune().compact().retry().scripted_call().command().bookkeeping()

    def renumber(self):
        """Make the seqs dense after events were added or removed, and mend what cites them."""
        seqs = {event["seq"]: seq for seq, event in reversed(list(enumerate(self.events)))}

        def mend(holder, *keys):
            for key in holder.keys() & set(keys) if isinstance(holder, dict) else ():
                old = holder[key]
                holder[key] = (
                    [seqs.get(n, n) for n in old] if type(old) is list else seqs.get(old, old)
                )

        for seq, event in enumerate(self.events):
            event["seq"] = seq
            mend(event, "sourceEventSeqs")
            mend(event.get("surfaceOp"), "start", "end", "startSeq", "endSeq")
            mend(event["data"], "shadowedSeqs", "messageSeqs")
            mend(event["data"].get("shadowedRange"), "start", "end")
        return self


def places(value, path=()):
    """Yield the path of everything in some JSON."""
    members = (
        value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
    )
    for key, member in members:
        yield (*path, key)
        yield from places(member, (*path, key))


def mutate(log, chance):
    """Make one change at random, and describe it."""
    log.events = copy.deepcopy(log.events)
    index = chance.randrange(len(log.events))
    event = log.events[index]
    how = chance.choice(["remove", "repeat", "move", *["drop", "add", "set", "set"] * 2])
    if how in ("remove", "repeat", "move"):
        del log.events[index : index + (how != "repeat")]
        to = max(0, index + chance.randint(-4, 4))
        log.events[to:to] = [copy.deepcopy(event)] * (how != "remove")
        log.renumber()
        return f"{how} {index} {event['type']} to {to}"
    *path, key = chance.choice(list(places(event)))
    holder = event
    for step in path:
        holder = holder[step]
    value = chance.choice([None, "", "odd", 0, 1, 2, -1, 1.5, True, False, [], {}])
    if how == "drop":
        del holder[key]
    elif how == "add" and type(holder) is dict:
        holder[key := chance.choice(["colour", "ignorable", "error", "form"])] = value
    else:
        holder[key] = value
    return f"{how} {index} {event.get('type')} {path} {key} {value!r}"
