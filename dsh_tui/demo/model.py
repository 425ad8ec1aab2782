"""A scripted stand-in for DeepSeek's Messages API, on the loopback address.

It refuses what the real one refuses, so a history that it accepts is well formed.
"""

from __future__ import annotations

import contextlib
import json
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# How the text that DSH adds to a person's message begins.
_INJECTED = (
    "<system-reminder>",
    "Current runtime context",
    "Time sampled",
    'Image "',
    "The approval policy changed",
    "This is an automatically generated checkpoint",
)


@dataclass(frozen=True)
class Answer:
    text: str = ""
    reasoning: str = ""
    calls: Sequence[tuple[str, Json]] = ()
    status: int = 200
    pause: float = 0
    """Seconds between the pieces of the stream."""
    gate: threading.Event | None = None
    """If given, the stream stays open after its text until this is set."""


@dataclass(frozen=True)
class Request:
    body: Json

    @property
    def messages(self) -> list[Json]:
        return list(self.body["messages"])

    def texts(self, role: str) -> list[str]:
        blocks = (b for m in self.messages if m["role"] == role for b in m["content"])
        return [block["text"] for block in blocks if block["type"] == "text"]

    @property
    def prompts(self) -> list[str]:
        return [text for text in self.texts("user") if not text.startswith(_INJECTED)]

    @property
    def step(self) -> int:
        """How many times the model has already answered the last prompt."""
        steps = 0
        for message in reversed(self.messages):
            if message["role"] == "assistant":
                steps += 1
            elif Request({"messages": [message]}).prompts:
                break
        return steps

    def flaw(self) -> str | None:
        """Return why DeepSeek would answer 400, if it would."""
        waiting: set[str] = set()
        thinking = self.body.get("thinking", {}).get("type") == "enabled"
        for message in self.messages:
            blocks = message["content"]
            kinds = {block["type"] for block in blocks}
            if not blocks or any(b["type"] == "text" and not b["text"] for b in blocks):
                return "a message is empty"
            if {b["tool_use_id"] for b in blocks if b["type"] == "tool_result"} != waiting:
                return "tool calls and results do not pair up"
            if thinking and "tool_use" in kinds and "thinking" not in kinds:
                return "tool calls came without their reasoning"
            waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
        return "a tool call has no result" if waiting else None


Script = Callable[[Request], Answer]


def _events(request: Request, answer: Answer) -> Iterator[Json]:
    usage = {"input_tokens": len(json.dumps(request.messages)) // 4, "output_tokens": 0}
    yield {"type": "message_start", "message": {"id": "scripted", "content": [], "usage": usage}}
    reasoning = answer.reasoning or ("This needs a tool." if answer.calls else "")
    blocks: list[tuple[Json, str, str, str]] = [
        ({"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", reasoning),
        ({"type": "text", "text": ""}, "text_delta", "text", answer.text),
    ]
    for name, arguments in answer.calls:
        call_id = f"call_{uuid.uuid4().hex[:12]}"
        call = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
        blocks.append((call, "input_json_delta", "partial_json", json.dumps(arguments)))
    for index, (start, kind, key, text) in enumerate(block for block in blocks if block[3]):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for piece in re.findall(r".{1,8}" if answer.pause else r".{1,200}", text, re.DOTALL):
            time.sleep(answer.pause)
            delta = {"type": kind, key: piece}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if answer.gate:
        answer.gate.wait()
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if answer.calls else "end_turn"},
        "usage": {"output_tokens": sum(len(block[3]) for block in blocks) // 4},
    }
    yield {"type": "message_stop"}


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        if not self.path.endswith("/messages"):
            # With no file store here, DSH sends images inline.
            self.send_error(404)
            return
        request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        flaw = request.flaw()
        answer = Answer(flaw, status=400) if flaw else self.server.script(request)
        with contextlib.suppress(ConnectionError):
            self.send_response(answer.status)
            if answer.status != 200:
                self.end_headers()
                self.wfile.write(json.dumps({"error": {"message": answer.text}}).encode())
                return
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in _events(request, answer):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: Any, **__: Any) -> None:
        """Keep the terminal clean."""


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def environment(self, root: Path, path: str) -> dict[str, str]:
        """Return all that DSH needs to run offline, knowing of nothing outside `root`."""
        return {
            "PATH": path,
            "HOME": str(root),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": "scripted",
            "DEEPSEEK_BASE_URL": f"http://127.0.0.1:{self.server_port}",
        }
