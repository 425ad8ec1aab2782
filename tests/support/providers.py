"""A loopback model that speaks each API that DSH's pi-ai adapter can be pointed at.

Its first reply to a prompt has reasoning, text and a call. What it seals, it checks.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

THOUGHT, SAID, SEAL = "A secret plan.", "Looking.", "sealed"
APIS = ("openai-completions", "anthropic-messages", "openai-responses")


def _completions(calling):
    call = {"index": 0, "id": "call_1", "function": {"name": "job_list", "arguments": "{}"}}
    deltas = [{"reasoning_content": THOUGHT}, {"content": SAID}]
    for delta in [*deltas, {"tool_calls": [call]}] if calling else deltas:
        yield {"choices": [{"index": 0, "delta": delta}]}
    yield {
        "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if calling else "stop"}]
    }


def _messages(calling):
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield {"type": "message_start", "message": {"id": "m", "content": [], "usage": usage}}
    thinking = [
        {"type": "thinking_delta", "thinking": THOUGHT},
        {"type": "signature_delta", "signature": SEAL},
    ]
    blocks = [
        ({"type": "thinking", "thinking": ""}, thinking),
        ({"type": "text", "text": ""}, [{"type": "text_delta", "text": SAID}]),
    ]
    if calling:
        blocks.append(({"type": "tool_use", "id": "call_1", "name": "job_list", "input": {}}, []))
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if calling else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _responses(calling):
    summary = [{"type": "summary_text", "text": THOUGHT}]
    content = [{"type": "output_text", "text": SAID}]
    items = [
        {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SEAL},
        {"type": "message", "id": "msg_1", "role": "assistant", "content": content},
    ]
    if calling:
        call = {"id": "fc_1", "call_id": "call_1", "name": "job_list", "arguments": "{}"}
        items.append({"type": "function_call", **call})
    for index, item in enumerate(items):
        for stage in ("added", "done"):
            yield {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
    yield {
        "type": "response.completed",
        "response": {"id": "r", "status": "completed", "output": items},
    }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        history = body.get("messages") or body["input"]
        if body.get("tools"):
            self.server.histories.append(history)
        speak = {"completions": _completions, "messages": _messages, "responses": _responses}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        calling = bool(body.get("tools")) and "call_1" not in json.dumps(history)
        for event in speak[self.path.partition("?")[0].rpartition("/")[2]](calling):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        """Keep the output clean."""


class Providers(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.histories = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def row(self, key="DEEPSEEK_API_KEY"):
        """Return the row of a patch file that has a provider for each API, named for it."""
        provider = {"apiKeyEnv": key, "baseURL": f"http://127.0.0.1:{self.server_port}"}
        providers = {api: {**provider, "api": api, "models": [{"id": "m"}]} for api in APIS}
        return {"id": "llm-pi-ai", "config": {"providers": providers}}
