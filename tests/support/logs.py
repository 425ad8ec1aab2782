"""Building small logs event by event, for what is quicker made than played."""

import itertools
import json
import random

import zstandard

from dsh_tui.sources.jsonl.follower import Follower

_clock = itertools.count(1_700_000_000_000, 7)
_ids = itertools.count(1)


def noise(size, source=random.Random(1)):  # noqa: B008
    """Return text that takes so many bytes even when compressed."""
    return source.randbytes(size).hex()


def text(words):
    return [{"type": "text", "text": words}]


class Log:
    def __init__(self, session_id="session-a", cwd="/p", **header):
        self.header = {"type": "session", "version": 4, "id": session_id, "cwd": str(cwd)}
        self.header |= {"createdAt": next(_clock), "isSeeded": False, "delegationDepth": 0}
        self.header |= header
        self.events, self.surface, self.number, self.step = [], [], 0, 0

    def add(self, kind, data, **envelope):
        seq = len(self.events)
        self.events.append(
            {"type": kind, "seq": seq, "time": next(_clock), "data": data} | envelope
        )
        if envelope.get("surfaceOp") == "append":
            self.surface.append(seq)
        return self

    def say(self, kind, role, content, source, fields=(), **envelope):
        message = {"id": f"m{next(_ids)}", "role": role, "source": source, "content": content}
        message |= dict(fields)
        data = {"turn": self.number, "step": self.step, "message": message}
        data |= {"stream": []} if role == "assistant" else {}
        envelope = envelope or {"surfaceOp": "append"}
        return self.add(kind, message if kind == "user/message" else data, **envelope)

    def reply(self, content):
        source = {"kind": "model", "provider": "deepseek-official", "model": "deepseek-flash"}
        return self.say("assistant/message", "assistant", content, source)

    def next_step(self):
        if self.step:
            self.add("step/end", {"turn": self.number, "step": self.step})
        self.step += 1
        return self.add("step/start", {"turn": self.number, "step": self.step})

    def call(self, name, arguments, result="done", error=False):
        call = {"id": "c1", "name": name, "arguments": json.dumps(arguments)}
        self.reply([{"type": "reasoning", "text": "Use a tool."}, {"type": "tool-call", **call}])
        place = {"turn": self.number, "step": self.step}
        self.add("tool/call", {**place, "callId": call.pop("id"), **call})
        fields = {"toolCallId": "c1", "isError": error}
        self.say("tool/result", "tool", text(result), {"kind": "tool", "callId": "c1"}, fields)
        return self.next_step()

    def cut(self, prompt):
        start = next(
            place
            for place, seq in enumerate(self.surface)
            if self.events[seq]["data"].get("content") == text(prompt)
        )
        seqs, self.surface[start:] = self.surface[start:], [len(self.events)]
        span = {"op": "replace", "startSeq": seqs[0], "endSeq": seqs[-1]}
        source = {"kind": "user"}
        return self.say(
            "developer/message", "developer", [], source, surfaceOp=span, sourceEventSeqs=seqs
        )

    def turn(self, prompt, reply=None, calls=(), cutting=None, steer=None):
        """Add a whole turn. `cutting` drops an earlier prompt inside it, as other plugins do.

        `steer` is a second prompt, which comes after the calls.
        """
        message = {"id": f"m{next(_ids)}", "role": "user", "source": {"kind": "user"}}
        message["content"] = text(prompt)
        queue = {"target": "next-turn", "start": 0}
        self.add("agent/inbox/spliced", {**queue, "inserted": [message]})
        self.number, self.step = self.number + 1, 0
        self.add("turn/start", {"turn": self.number})
        self.add("agent/inbox/spliced", {**queue, "removedCount": 1, "inserted": []})
        self.next_step()
        if self.number == 1:
            self.say("system/message", "system", text("Be good."), {"kind": "system-prompt"})
        if cutting:
            self.cut(cutting)
        self.add("user/message", message, surfaceOp="append")
        for call in calls:
            self.call(*call)
        if steer:
            self.say("user/message", "user", text(steer), {"kind": "user"})
        self.reply(text(reply or f"Re: {prompt}"))
        self.add("step/end", {"turn": self.number, "step": self.step})
        return self.add("turn/end", {"turn": self.number, "reason": {"kind": "completed"}})

    def turns(self, *prompts):
        for prompt in prompts:
            self.turn(prompt)
        return self

    def title(self, title):
        data = {"title": title, "messageSeqs": [], "source": {"kind": "user"}}
        return self.add("session/title", data)

    def fork(self, session_id, before):
        """Fork just before a turn, with no parent in the header, as newer DSH does."""
        starts = (e["seq"] for e in self.events if e["type"] == "turn/start")
        end = next(itertools.islice(starts, before - 1, None), len(self.events))
        child = Log(session_id, self.header["cwd"], isSeeded=True)
        child.events, child.number = self.events[:end], before - 1
        child.surface = [seq for seq in self.surface if seq < end]
        return child.add("session/end-seed", {"inherited": True})

    def summarise(self, through):
        """Compact all from the system prompt through the reply to a prompt."""
        replies = (self.events[seq]["data"].get("message", {}) for seq in self.surface)
        end = [reply.get("content") for reply in replies].index(text(f"Re: {through}")) + 1
        seqs, owner, start = self.surface[1:end], {"compactionId": "k"}, len(self.events)
        span = {"shadowedRange": {"start": seqs[0], "end": seqs[-1]}, "shadowedSeqs": seqs}
        self.add("compaction/start", {**owner, "turn": None})
        self.add("compaction/summary", {**owner, **span, "summary": text("SUMMARY")})
        self.surface[1:end] = [len(self.events)]
        self.say(
            *("user/message", "user", text("SUMMARY"), {"kind": "compact-checkpoint", **owner}),
            surfaceOp={"op": "replace", "startSeq": seqs[0], "endSeq": seqs[-1]},
            sourceEventSeqs=[start, start + 1, *seqs],
        )
        return self.add("compaction/end", {**owner, "turn": None})

    def index_of(self, words):
        """Return the number of the last line that has some text, the header being 0."""
        return max(n for n, line in enumerate(self.lines()) if words.encode() in line)

    def lines(self):
        compact = {"ensure_ascii": False, "separators": (",", ":")}
        records = (json.dumps(r, **compact) for r in (self.header, *self.events))
        return [f"{record}\n".encode("utf-8", "backslashreplace") for record in records]

    def frames(self, size=3):
        header, *lines = self.lines()
        batches = (b"".join(lines[start : start + size]) for start in range(0, len(lines), size))
        packer = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False)
        return [packer.compress(batch) for batch in (header, *batches)]

    def path(self, home):
        project = f"--{self.header['cwd'].strip('/').replace('/', '-')}--"
        directory = home / "sessions" / project / self.header["id"]
        directory.mkdir(parents=True, exist_ok=True)
        version = self.header["version"]
        return directory / f"session{f'.v{version}' if version else ''}.jsonl.zstd"

    def write(self, home):
        (path := self.path(home)).write_bytes(b"".join(self.frames()))
        return path

    def read(self, home):
        return Follower(str(self.write(home))).read()
