"""Working beside the user's own DSH, and through it."""

import contextlib
import json
import shutil
import socket
import stat
import subprocess
from pathlib import Path

import pytest

from dsh_tui.host import install
from dsh_tui.host.patch import with_row
from dsh_tui.host.protocol import PROTOCOL
from dsh_tui.host.runtime import bundled_runtime
from dsh_tui.userdata.places import digest
from tests.support.terminal import at_a_terminal

PATCH = "# 我的设置\r\n- id: session-title-llm # mine\r\n  disabled: !!js 1 > 2\r\n".encode()
EAGER = """
export function apply(ctx) {
  const content = [{ type: 'text', text: 'eager' }];
  const prompt = { id: 'eager', role: 'user', content, source: { kind: 'user' } };
  ctx.on('session/event', ({ id }, { type }) => {
    const agent = ctx.get('agents').get(id);
    if (type === 'developer/message') queueMicrotask(() => agent.followup(prompt));
  }, { global: true });
}
"""


def hosts(world):
    return world.cli("host", "status")["hosts"]


def listening_ports(pid):
    links = {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()}
    tables = (Path(f"/proc/{pid}/net/{name}") for name in ("tcp", "tcp6"))
    rows = (line.split() for t in tables if t.exists() for line in t.read_text().splitlines())
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in links]


def test_without_the_bridge_a_branch_leaves_it_alone_and_a_truncation_is_held(cart):
    def files():
        theirs = (p for p in cart.home.rglob("*") if "dsh-turns" not in p.parts and p.is_file())
        return {path: path.read_bytes() for path in theirs}

    with cart.stock() as dsh:
        dsh.say(cart.id, "four")
        error = cart.fails("held", "truncate", cart.id, "--turn", 2, "--yes")["error"]
        assert "Branch instead, or run `dsh-tui connect`" in error["message"]
        before = files()
        slow = cart.cli("branch", cart.id, "--turn", 1, "--text", "slow", "--no-wait")["session"]
        child = cart.cli("branch", cart.id, "--turn", 2, "--text", "two")["session"]
        mine = {child, slow}
        assert {p: data for p, data in files().items() if mine.isdisjoint(p.parts)} == before
        # The private host is still at work on the other branch, and has let go of this one.
        assert dsh.say(child, "on").prompts == ["one", "two", "on"]
        if Path("/proc/net/tcp").exists():
            assert (listening_ports(hosts(cart)[0]["pid"]), bool(listening_ports(dsh.pid))) == (
                [],
                True,
            )


def test_connect_works_through_a_running_dsh_and_disconnect_restores_the_file(cart):
    patch = cart.home / "cordis.patch.yml"
    patch.write_bytes(PATCH)
    with cart.stock() as dsh:
        dsh.say(cart.id, "four")
        assert cart.cli("connect")["pids"] == [dsh.pid]
        cart.cli("rewrite", cart.id, "--turn", 1, "--text", "改过")
        assert cart.cli("rewrites")[0]["effect"] == "applied"
        assert dsh.say(cart.id, "five").texts("assistant")[0] == "改过"

        assert (
            cart.cli("truncate", cart.id, "--turn", 2, "--text", "2", "--yes")["reply"] == "Re: 2"
        )
        assert dsh.say(cart.id, "web").prompts == ["one", "2", "web"]
        child = cart.cli("branch", cart.id, "--turn", 1, "--text", "slow 1", "--no-wait")["session"]
        (host,) = cart.cli("host", "stop")["hosts"]
        assert (host["pid"], host["private"], host["sessions"][0]["id"]) == (dsh.pid, False, child)
        socket_file = Path(host["socket"])
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (socket_file.parent, socket_file)]
        assert modes == [0o700, 0o600]

        assert cart.cli("disconnect") | {"patch": ""} == {
            "connected": False, "agent_tool": False, "patch": "", "pids": [],
        }  # fmt: skip
        assert (patch.read_bytes(), hosts(cart)) == (PATCH, [])
        cart.gate.set()
        cart.until(lambda: cart.has_answered(child, "slow 1"))
        assert cart.session(child).turns[-1].outcome == "completed"
        assert dsh.say(cart.id, "six").texts("assistant")[0] == "Re: one"
    requests = cart.resume(cart.id, child)
    assert [each.prompts[-2:] for each in requests] == [["six", "again"], ["slow 1", "again"]]


def test_a_run_from_the_web_page_can_be_steered_and_stopped_and_ours_approved(cart):
    install.install(cart.places, agent_tool=False)
    with cart.stock() as dsh:
        cart.until(lambda: hosts(cart))
        dsh.submit(cart.id, "slow web")
        cart.until(lambda: cart.requests)
        cart.fails("busy", "truncate", cart.id, "--turn", 2, "--yes")
        cart.cli("send", cart.id, "--text", "steered", "--steer", "--no-wait")
        cart.cli("stop", cart.id)
        assert (cart.session(cart.id).turns[-1].outcome, cart.drafts()) == ("aborted", ["steered"])
        with at_a_terminal(cart, "send", cart.id, "--text", "escalate x") as (process, expect):
            expect("[y/N]", "y\n")
            assert process.wait() == 0
        assert (cart.project / "x").exists()
        cart.cli("disconnect")
    assert not (cart.home / "cordis.patch.yml").exists()
    assert "steered" not in cart.resume(cart.id).prompts


def test_a_web_prompt_behind_ours_keeps_its_own_outcome_and_approval(cart):
    install.install(cart.places, agent_tool=False)
    command = cart.command("send", cart.id, "--text", "slow mine", "--json")
    with cart.stock() as dsh:
        cart.until(lambda: hosts(cart))
        with subprocess.Popen(command, env=cart.environ, stdout=subprocess.PIPE) as process:
            cart.until(lambda: cart.requests)
            dsh.submit(cart.id, "escalate web")
            cart.gate.set()
            assert json.load(process.stdout)["reply"] == "Re: slow mine"
        cart.until(lambda: hosts(cart)[0]["sessions"][0]["waiting"])
        cart.cli("connect", "--agent-tool")
        cart.cli("send", cart.id, "--text", "also", "--steer", "--no-wait")
        assert (hosts(cart)[0]["sessions"][0]["waiting"], cart.drafts()) == (True, ["also"])


def test_a_replay_goes_on_when_the_bridge_is_renewed_and_leaves_no_draft(cart):
    install.install(cart.places, agent_tool=False)
    arguments = (
        "truncate",
        cart.id,
        "--turn",
        2,
        "--text",
        "slow 2",
        "--replay",
        "--yes",
        "--json",
    )
    with cart.stock():
        cart.until(lambda: hosts(cart))
        with subprocess.Popen(
            cart.command(*arguments), env=cart.environ, stdout=subprocess.PIPE
        ) as process:
            cart.until(lambda: cart.requests)
            cart.cli("connect", "--agent-tool")
            assert json.load(process.stdout)["error"]["code"] == "detached"
        cart.gate.set()
        cart.until(lambda: cart.has_answered(cart.id, "three"))
    assert (cart.drafts(), cart.resume(cart.id).prompts) == (
        [],
        ["one", "slow 2", "three", "again"],
    )


def test_a_prompt_that_arrives_during_a_cut_runs_and_cuts_nothing(cart):
    (plugin := cart.root / "eager.mjs").write_text(EAGER)
    (cart.home / "cordis.patch.yml").write_text(f"- insert: [{{id: eager, name: {plugin}}}]\n")
    cart.cli("truncate", cart.id, "--turn", 3, "--text", "3", "--yes")
    assert (len(cart.session(cart.id).cuts), cart.requests[-1].prompts[-2:]) == (1, ["eager", "3"])


def test_a_copy_of_the_store_is_not_worked_on_through_the_users_dsh(cart):
    install.install(cart.places, agent_tool=False)
    before, copy = cart.log(cart.id), shutil.copytree(cart.home / "sessions", cart.root / "copy")
    with cart.stock():
        cart.until(lambda: hosts(cart))
        done = cart.cli(
            "truncate", cart.id, "--turn", 2, "--text", "2", "--yes", "--sessions", copy
        )
    assert (done["reply"], cart.log(cart.id)) == ("Re: 2", before)


@pytest.mark.parametrize("profile", ["sdk", "headless"])
def test_other_profiles_start_and_apply_rewrites(world, profile):
    command = [*bundled_runtime().command, "--profile"]

    def run(*arguments, **options):
        place = {"env": world.environ, "cwd": world.project, "text": True}
        return subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, **place, **options)

    world.home.mkdir()
    install.install(world.places, agent_tool=True)
    with run("headless", "one") as process:
        assert (process.stdout.read().strip(), process.wait()) == ("Re: one", 0)
    session = world.cli("list")[0]["id"]
    world.cli("rewrite", session, "--turn", 1, "--text", "Rewritten")
    if profile == "headless":
        with run("headless", "--session-id", session, "two") as process:
            assert process.wait() == 0
    else:
        route = {"provider": "deepseek-official", "model": "deepseek-flash"}
        calls = {
            "initialize": {"cwd": str(world.project), **route},
            "session/resume": {"sessionId": session},
            "session/prompt": {
                "sessionId": session,
                "contentBlocks": [{"type": "text", "text": "two"}],
            },
            "session/wait": {"sessionId": session},
            "shutdown": {},
        }
        with run("sdk", stdin=subprocess.PIPE) as process:
            for method, params in calls.items():
                request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
                print(json.dumps(request), file=process.stdin, flush=True)
                answers = map(json.loads, process.stdout)
                assert "error" not in next(each for each in answers if each.get("id") == method)
    assert (world.requests[-1].prompts, world.requests[-1].texts("assistant")) == (
        ["one", "two"],
        ["Rewritten"],
    )


def test_an_unreadable_store_and_bad_requests_are_reported_and_dsh_goes_on(cart):
    install.install(cart.places, agent_tool=False)
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "A")
    store = cart.home / "dsh-turns/rewrites" / f"{digest(cart.id)}.json"
    with cart.stock(stderr=subprocess.PIPE) as dsh:
        dsh.process.stderr.close()
        (settings := cart.home / "dsh-turns/settings.json").write_text('{"version": 2}')
        assert dsh.say(cart.id, "unknown settings").texts("assistant")[0] == "Re: one"
        settings.unlink()
        for damage in ('{"version": 1, "mess', '{"version": 1, "messages": {"m": 5}}'):
            store.write_text(damage)
            assert dsh.say(cart.id, f"with {damage}").texts("assistant")[0] == "Re: one"
        problems = cart.run_json("doctor")["problems"]
        assert [each["code"] for each in problems] == ["bad-store", *["bridge-fault"] * 3]

        with socket.socket(socket.AF_UNIX) as client:
            client.connect(hosts(cart)[0]["socket"])
            lines = [b"nonsense", b"null", b'{"op": "constructor"}', b'{"op": "run"}']
            client.sendall(b"\n".join([*lines, b""]))
            with client.makefile("rb") as answers:
                assert all("error" in json.loads(next(answers)) for _ in lines)
            with contextlib.suppress(ConnectionError):
                client.sendall(b"x" * (65 << 20))
                assert client.recv(1) == b""
        store.unlink()
        assert cart.cli("send", cart.id, "--text", "on")["reply"] == "Re: on"
        assert [host["pid"] for host in hosts(cart)] == [dsh.pid]


def test_another_releases_bridge_is_reported_passed_over_and_renewed(cart):
    install.install(cart.places, agent_tool=False)
    copy = install.status(cart.places).plugin.parent
    old = copy.rename(copy.with_name("old"))
    server = old / "server.mjs"
    server.write_text(server.read_text().replace(f"PROTOCOL = {PROTOCOL}", "PROTOCOL = 99"))
    patch = cart.home / "cordis.patch.yml"
    patch.write_text(with_row(None, str(old / "index.mjs")))
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "A")

    with cart.stock() as dsh:
        cart.until(lambda: hosts(cart))
        done = cart.run("branch", cart.id, "--turn", 2, "--text", "slow", "--no-wait")
        assert b"bridge of another release" in done.stderr
        assert sorted(host["private"] for host in hosts(cart)) == [False, True]
        cart.until(lambda: cart.requests)
        assert cart.requests[0].texts("assistant") == ["A"]
        codes = [problem["code"] for problem in cart.run_json("doctor")["problems"]]
        assert codes == ["old-bridge", "bridge-fault"]
        assert cart.cli("connect")["pids"] == [dsh.pid]
        assert cart.cli("doctor")["problems"] == []


def test_dsh_starts_although_the_bridge_is_broken_or_gone(cart):
    install.install(cart.places, agent_tool=False)
    install.status(cart.places).plugin.with_name("server.mjs").write_text("not JavaScript")
    assert cart.resume(cart.id).prompts[-1] == "again"
    assert cart.run_json("doctor")["problems"][0]["code"] == "old-bridge"
    shutil.rmtree(cart.home / "dsh-turns")
    with cart.stock() as dsh:
        assert dsh.say(cart.id, "on").prompts[-1] == "on"
    assert cart.run_json("doctor")["problems"][0]["code"] == "old-bridge"
