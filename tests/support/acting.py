"""A scripted model that makes the tool calls that its prompt lists, one in each step."""

import json
import re

from dsh_tui.demo.model import Answer

LAST_JOB = "<the last job>"


def do(*calls):
    """Return the prompt that asks for these calls, each a tool's name and its arguments."""
    return "do " + json.dumps(calls)


def bash(command, **more):
    return "bash", {"command": command, "description": "Run it", **more}


def job(gate):
    """A background job that lasts until a file is there."""
    return bash(f"until [ -e {gate} ]; do sleep 0.05; done; echo built", run_in_background=True)


def read(path):
    return "read", {"file_path": str(path)}


def edit(path, line="more"):
    return "edit", {"file_path": str(path), "old_string": "end", "new_string": f"{line}\nend"}


def answer(request):
    """Return the next call, or None if there is no such prompt or its calls are made."""
    steps = 0
    for message in reversed(request.messages):
        steps += message["role"] == "assistant"
        texts = [block.get("text", "") for block in message["content"]]
        if message["role"] == "user" and (asked := [t for t in texts if t.startswith("do [")]):
            for name, arguments in json.loads(asked[-1][3:])[steps : steps + 1]:
                if arguments.get("job_id") == LAST_JOB:
                    ids = re.findall(r"bash-[0-9a-f]{16}", json.dumps(request.messages))
                    arguments["job_id"] = ids[-1] if ids else "bash-0"
                return Answer(calls=[(name, arguments)])
            return Answer("Done.") if steps == len(json.loads(asked[-1][3:])) else None
    return None


def results(request):
    """Return the text of each tool result in a request."""
    blocks = (block for message in request.messages for block in message["content"])
    contents = (block["content"] for block in blocks if block["type"] == "tool_result")
    return [c if isinstance(c, str) else "".join(b["text"] for b in c) for c in contents]
