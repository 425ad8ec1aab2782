"""Killing the client or the host at each step, filling the disk, and racing.

After each, every session resumes in stock DSH, no prompt has run twice, and no text is lost.
"""

import collections
import contextlib
import itertools
import json
import resource
import signal
import subprocess
import sys

import pytest

from dsh_tui.host.launch import sockets_of

# The client dies just before its Nth step: a file put in place or removed, or a request sent.
DYING = """
import os, socket, sys
from dsh_tui.cli.main import main

left, send = int(sys.argv.pop(1)), socket.socket.send

def step():
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), 9)

def sending(self, data):
    if b'"op"' in bytes(data):
        step()
    return send(self, data)

socket.socket.send = sending
kinds = ("os.rename", "os.remove")
sys.addaudithook(lambda event, args: event in kinds and ".json" in str(args) and step())
sys.exit(main())
"""
# The host dies at the Nth event of a type, once DSH has had time to write what came before.
KILLER = """
import fs from 'node:fs';
export function apply(ctx, { file }) {
  let { type, nth, flush } = JSON.parse(fs.readFileSync(file, 'utf8'));
  const die = () => process.kill(process.pid, 'SIGKILL');
  const step = (kind, session) => {
    if (kind === type && !--nth) flush ? ctx.get('sessions').flush(session).then(die) : die();
  };
  ctx.on('session/event', (session, event) => step(event.type, session), { global: true });
  ctx.on('agent/created', ({ agent }) => step('opened', agent.session), { global: true });
}
"""
HOST_STEPS = {
    "branch": [
        ("opened", 1, False),
        ("session/title", 1, True),
        ("agent/inbox/spliced", 1, True),
        ("user/message", 1, False),
        ("user/message", 1, True),
        ("assistant/message", 1, False),
    ],
    "truncate": [
        ("opened", 1, False),
        ("agent/inbox/spliced", 1, True),
        ("developer/message", 1, False),
        ("developer/message", 1, True),
        ("turn/start", 2, False),
        ("turn/start", 2, True),
        ("user/message", 1, True),
        ("assistant/message", 1, False),
    ],
}


def rerun(world, action, text):
    """Return a command that reruns the last prompt in the context."""
    last = world.session(world.id).turns[world.session(world.id).tip].number
    return [action, world.id, "--turn", last, "--text", text, *["--yes"] * (action == "truncate")]


def check(world, texts):
    sessions = [each["id"] for each in world.cli("list", "--all")]
    world.cli("host", "stop")
    with world.stock() as dsh:
        for session in sessions:
            dsh.say(session, f"again {session}")
    assert {world.session(session).turns[-1].outcome for session in sessions} == {"completed"}
    assert world.problems() == []

    runs = collections.Counter(request.prompts[-1] for request in world.requests)
    assert set(runs.values()) == {1}
    assert runs.keys() <= {*texts, *(f"again {session}" for session in sessions)}
    logs = [world.session(session) for session in sessions]
    logged = {turn.preview for session in logs for turn in session.turns}
    assert set(texts) <= logged | {draft.text for draft in world.open_home().drafts.unsent(logs)}


def dying(world, step, arguments):
    command = [sys.executable, "-c", DYING, str(step), *map(str, arguments)]
    done = subprocess.run(command, env=world.environ, capture_output=True, check=False)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.returncode != 0


def settle(world):
    world.until(lambda: not any(h["sessions"] for h in world.cli("host", "status")["hosts"]))


@pytest.mark.parametrize("action", ["branch", "truncate"])
def test_the_client_is_killed_at_each_step(cart, action):
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "Rewritten")
    texts = []
    # Its first step saves the text. Before that, nothing has been handed over.
    for step in itertools.count(1):
        texts.append(f"step {step}")
        killed = dying(cart, step, rerun(cart, action, texts[-1]))
        settle(cart)
        if not killed:
            break
    assert step > 4
    assert {request.texts("assistant")[0] for request in cart.requests} == {"Rewritten"}
    check(cart, texts)


@pytest.mark.parametrize("action", ["branch", "truncate"])
def test_the_host_is_killed_at_each_step(cart, action):
    (killer := cart.root / "killer.mjs").write_text(KILLER)
    plan, patch = cart.root / "plan.json", cart.home / "cordis.patch.yml"
    row = {"id": "killer", "name": str(killer), "config": {"file": str(plan)}}
    texts = []
    for kind, nth, flush in HOST_STEPS[action]:
        # A truncation that dies halfway takes a prompt away, so each gets one of its own.
        if action == "truncate":
            texts.append(f"before {kind} {nth} {flush}")
            cart.cli("send", cart.id, "--text", texts[-1])
            cart.cli("host", "stop")
        plan.write_text(json.dumps({"type": kind, "nth": nth, "flush": flush}))
        patch.write_text(json.dumps([{"insert": [row]}]))
        texts.append(f"at {kind} {nth} {flush}")
        result = cart.fails("run-failed", *rerun(cart, action, texts[-1]))
        assert "DSH ended unexpectedly" in result["error"]["message"]
        patch.unlink()
    check(cart, texts)


def test_a_rewrite_is_whole_whenever_its_client_is_killed(cart):
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "old")
    moved = cart.root / "moved"
    for arguments, after in (
        (["rewrite", cart.id, "--turn", 1, "--text", "new"], "new"),
        (["settings", "rewrites.directory", moved], "new"),
    ):
        before = cart.cli("rewrites")[0]["rewrite"]
        for step in itertools.count():
            killed = dying(cart, step, arguments)
            assert cart.cli("rewrites")[0]["rewrite"] in ({before, after} if killed else {after})
            if not killed:
                break
        assert step > 0
    cart.cli("send", cart.id, "--text", "four")
    assert cart.requests[0].texts("assistant")[0] == "new"
    check(cart, ["four"])


def test_the_client_has_no_room_on_the_disk(cart):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "old")
    before = cart.log(cart.id)
    for arguments in (
        rerun(cart, "branch", "a"),
        rerun(cart, "truncate", "b"),
        ["rewrite", cart.id, "--turn", 1, "--text", "new"],
        ["connect"],
    ):
        command = cart.command(*arguments, "--json")
        done = subprocess.run(
            command, env=cart.environ, capture_output=True, preexec_fn=full, check=False
        )
        assert json.loads(done.stdout)["error"]["code"] == "write-failed"
    assert (cart.log(cart.id), cart.cli("rewrites")[0]["rewrite"]) == (before, "old")
    assert (list(cart.root.rglob("*.tmp")), (cart.home / "cordis.patch.yml").exists()) == (
        [],
        False,
    )


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
@pytest.mark.parametrize("action", ["branch", "truncate"])
async def test_the_host_has_no_room_on_the_disk(cart, action):
    home, texts = cart.open_home(), []
    with contextlib.closing(home.hosts):
        host = await home.hosts.hold()
        cart.cli("send", cart.id, "--text", "four")
        # From no room at all, to room for the cut but not for the prompt or the reply.
        for room in (0, 300, 900, 1500):
            size = len(cart.log(cart.id)) + room if action == "truncate" else room
            resource.prlimit(host.about.pid, resource.RLIMIT_FSIZE, (size, -1))
            texts.append(f"with {room} bytes")
            done = cart.run(*rerun(cart, action, texts[-1]))
            assert done.returncode == 1, done
            assert b"Traceback" not in done.stderr
            with contextlib.suppress(ProcessLookupError):
                resource.prlimit(host.about.pid, resource.RLIMIT_FSIZE, (-1, -1))
    check(cart, ["four", *texts])


def race(world, *commands):
    options = {"env": world.environ, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with contextlib.ExitStack() as stack:
        started = [
            stack.enter_context(subprocess.Popen(world.command(*each, "--json"), **options))
            for each in commands
        ]
        return [json.load(process.stdout) for process in started]


def test_two_processes_race(cart):
    results = race(cart, *(["branch", cart.id, "--turn", 2, "--text", text] for text in "ab"))
    assert [result["reply"] for result in results] == ["Re: a", "Re: b"]
    assert {each["title"] for each in cart.cli("list")} == {"Cart", "Cart (1)", "Cart (2)"}
    assert len(sockets_of(cart.places)) <= 1

    results = race(cart, *(["truncate", cart.id, "--turn", 3, "--text", t, "--yes"] for t in "cd"))
    codes = sorted(result.get("error", {}).get("code", "") for result in results)
    assert codes[0] == ""
    assert codes[1] in ("busy", "held", "stale", "not-in-context")
    assert len(cart.session(cart.id).cuts) == 1

    same = ["truncate", cart.id, "--turn", "last", "--text", "e", "--yes", "--request-id", "same"]
    race(cart, same, same)
    child = cart.cli("branch", cart.id, "--turn", 1, "--text", "f", "--no-send")["session"]
    race(cart, ["send", child], ["send", child])

    race(cart, *(["rewrite", cart.id, "--turn", n % 2 + 1, "--text", n] for n in range(6)))
    histories = [
        sorted(r["text"] for r in each["history"]) for each in cart.cli("rewrites", cart.id)
    ]
    assert histories == [["0", "2", "4"], ["1", "3", "5"]]
    lost = (
        ["c", "d"]
        if codes[1] != "not-in-context"
        else [r["reply"][-1] for r in results if "reply" in r]
    )
    check(cart, ["a", "b", "e", "f", *lost])
