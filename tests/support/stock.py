"""Stock DSH, with no plugin of ours, driven over HTTP as its own web page drives it."""

import json
import subprocess
import urllib.request
import uuid

from dsh_tui.host.runtime import bundled_runtime


class RefusedError(Exception):
    pass


class Stock:
    def __init__(self, world, cwd=None, stderr=subprocess.DEVNULL):
        self.world = world
        command = [*bundled_runtime().command, "web", "--no-open", "--host", "127.0.0.1"]
        self.process = subprocess.Popen(
            [*command, "--port", "0"],
            env=world.environ,
            cwd=cwd or world.project,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )
        self.pid = self.process.pid
        url = next(line for line in self.process.stdout if "http://127.0.0.1" in line).split()[2]
        self.base = url.partition("/?")[0]
        self.http = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        self.http.open(url).close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.stdout.close()
        self.process.wait()

    def call(self, method, **args):
        body = {"type": "client-request", "rpcId": "1", "method": method, "payload": {"args": args}}
        headers = {"Content-Type": "application/json", "Origin": self.base}
        request = urllib.request.Request(
            f"{self.base}/api/{method}", json.dumps(body).encode(), headers
        )
        with self.http.open(request) as response:
            result = json.load(response)["result"]
        if not result["ok"]:
            raise RefusedError(result["error"])
        return result.get("value")

    def create(self):
        return self.call("session/create", request={"cwd": str(self.world.project)})["sessionId"]

    def submit(self, session, text, *blocks, mode="queue"):
        content = [{"type": "text", "text": text}, *blocks]
        request = {"requestId": str(uuid.uuid4()), "sessionId": session, "mode": mode}
        self.call("session/prompt", request={**request, "content": content})

    def say(self, session, text, *blocks):
        """Run one turn to its end, and return the last request that the model got."""
        self.submit(session, text, *blocks)
        self.world.until(lambda: self.world.has_answered(session, text))
        return self.world.requests[-1]

    def command(self, session, line):
        return self.call("commands/execute", agentId=session, line=line, submittedAttachments=[])
