"""A throwaway home and project, real DSH, and a scripted model that records its requests."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from dsh_tui.actions.doctor.logs import problems
from dsh_tui.actions.doctor.setup import setup_problems
from dsh_tui.actions.home import Home
from dsh_tui.demo.model import Answer, ScriptedModel
from dsh_tui.host.launch import sockets_of
from dsh_tui.host.pool import HostPool
from dsh_tui.model.session import PREVIEW
from dsh_tui.text import one_line
from dsh_tui.userdata.places import Places
from tests.support import acting
from tests.support.stock import Stock

DSH_VERSION = "0.2.1-rc.2"
AGENTS = "Answer as a pirate would."
ESCALATION = {"sandbox_permissions": "danger-full-access", "justification": "It needs the network."}
INHERITED = ("PKG_NATIVE_CACHE_PATH", "NODE_COMPILE_CACHE", "NODE_OPTIONS")
"""What conftest.py sets to make DSH cheaper to start."""


def _in_a_thread(function, *arguments):
    """Call what runs an event loop of its own, since the test may be in one."""
    with ThreadPoolExecutor() as threads:
        return threads.submit(function, *arguments).result()


class World:
    def __init__(self, root):
        self.root = root
        self.home, self.project = root / "home", root / "project"
        self.project.mkdir(exist_ok=True)
        (self.project / "AGENTS.md").write_text(AGENTS)
        self.requests = []
        self.gate = threading.Event()
        self.refuse = None
        self.model = ScriptedModel(self._script)
        self.environ = self.model.environment(root, os.defpath) | {
            "DSH_HOME": str(self.home),
            "LANG": "C.UTF-8",
            "XDG_STATE_HOME": str(root / "state"),
            "XDG_CACHE_HOME": str(root / "cache"),
        }
        self.environ |= {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.places = Places.of(self.home, root / "state/dsh-turns", root / "cache/dsh-turns")

    def close(self):
        self.gate.set()
        if sockets_of(self.places):
            self._with_hosts(HostPool.stop_all)
        self.model.__exit__()

    def _script(self, request):
        """Echo the prompt, unless its first word asks for something else."""
        if "tools" not in request.body:
            return Answer("Cart")
        prompt = request.prompts[-1]
        if "summar" in prompt.lower():
            return Answer("SUMMARY")
        self.requests.append(request)
        word, _, rest = prompt.partition(" ")
        if self.refuse or word == "fail":
            return Answer("Not today", status=self.refuse or 400)
        if acted := acting.answer(request):
            return acted
        if word == "write" and request.step == 0:
            call = ("write", {"file_path": rest, "content": "new\n"})
            return Answer("Writing it.", "A secret plan.", [call])
        if word == "escalate" and request.step == 0:
            command = {"command": f"touch {rest}", "description": "Touch a file", **ESCALATION}
            return Answer(calls=[("bash", command)])
        if word == "ask" and request.step == 0:
            options = [{"label": "Red"}, {"label": "Blue"}]
            question = {"id": "colour", "question": "Which colour?", "options": options}
            return Answer(calls=[("ask_user_question", {"questions": [question]})])
        if word == "edit_sent_message" and request.step == 0:
            return Answer(calls=[(word, json.loads(rest))])
        if word == "background" and request.step == 0 and not rest.startswith("job bash-"):
            command = {"command": rest, "description": "Work on", "run_in_background": True}
            return Answer(calls=[("bash", command)])
        return Answer(
            f"Re: {prompt}", f"About {prompt}", gate=self.gate if word == "slow" else None
        )

    def open_home(self):
        return Home(self.places, self.environ)

    def plug(self, source, name="plugin", **config):
        """Give every DSH of this home a plugin."""
        (file := self.root / f"{name}.mjs").write_text(source)
        self.patch({"insert": [{"id": name, "name": str(file), "config": config}]})

    def patch(self, *rows, profile=None):
        directory = self.home / "profiles" / profile if profile else self.home
        directory.mkdir(parents=True, exist_ok=True)
        with (directory / "cordis.patch.yml").open("a") as file:
            file.writelines(f"- {json.dumps(row)}\n" for row in rows)

    def send(self, session_id, text):
        """Run a prompt, and return the results of all calls in its context."""
        self.cli("send", session_id, "--text", text)
        return acting.results(self.requests[-1])

    def hosts(self):
        return self.cli("host", "status")["hosts"]

    def _with_hosts(self, action):
        """Do as the `host` command does, without the cost of starting it."""

        async def act():
            with contextlib.closing(self.open_home().hosts) as hosts:
                result = await asyncio.wait_for(action(hosts), 120)
                hosts.require_answers()
                return result

        return _in_a_thread(asyncio.run, act())

    def problems(self):
        """Return what `doctor` finds, short of starting DSH."""
        home = self.open_home()
        of_setup = _in_a_thread(list, setup_problems(home))
        return [*problems(home, None, DSH_VERSION), *of_setup]

    def stock(self, **options):
        return Stock(self, **options)

    def command(self, *arguments):
        return [sys.executable, "-m", "dsh_tui", *map(str, arguments)]

    def run(self, *arguments, stdin=b"", **environ):
        return subprocess.run(
            self.command(*arguments),
            input=stdin,
            capture_output=True,
            env={key: value for key, value in (self.environ | environ).items() if value},
            cwd=self.project,
            timeout=120,
            check=False,
        )

    def cli(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)

    def run_json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def fails(self, code, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == (2 if code == "usage" else 1), done
        result = json.loads(done.stdout)
        assert result["error"]["code"] == code, result
        assert done.stderr.decode() == f"dsh-tui: {result['error']['message']}\n"
        return result

    def session(self, session_id):
        conversation = self.open_home().conversation(session_id)
        return conversation.session(conversation.named)

    def log(self, session_id):
        return next(self.home.glob(f"sessions/*/{session_id}/*.zstd")).read_bytes()

    def drafts(self):
        return [draft.text for draft in self.open_home().drafts.all()]

    def has_answered(self, session_id, text):
        with contextlib.suppress(StopIteration):
            self.log(session_id)
            turns = self.session(session_id).turns
            return (
                bool(turns)
                and turns[-1].preview == one_line(text, PREVIEW)
                and turns[-1].outcome != "open"
            )
        return False

    def at_rest(self):
        """Wait until no host has any work."""

        async def at_work(hosts):
            return any(host.runs for host in await hosts.discover())

        self.until(lambda: not self._with_hosts(at_work))

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.05)
        return result

    def resume(self, *session_ids):
        """Stop our host, and return what a fresh stock DSH then sends for each session."""
        self._with_hosts(HostPool.stop_all)
        with self.stock() as dsh:
            requests = [dsh.say(session_id, "again") for session_id in session_ids]
        for session_id in session_ids:
            assert self.session(session_id).turns[-1].outcome == "completed"
        return requests if len(requests) > 1 else requests[0]
