"""The private host: what it remembers, when it starts and leaves, and how it fails."""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from dsh_tui.actions.run.execute import carry_out
from dsh_tui.actions.run.prompts import outgoing
from dsh_tui.errors import UserError
from dsh_tui.host import client, install, launch, private
from dsh_tui.host.protocol import Creating, Job
from dsh_tui.host.runtime import bundled_runtime
from dsh_tui.sources.jsonl import locks
from tests.dsh.test_faults import race
from tests.support.acting import LAST_JOB, bash, do, edit, job, read, results
from tests.support.terminal import heed_signals
from tests.support.visit import visit

LATE_TITLE = """
import fs from 'node:fs';
export function apply(ctx, { file }) {
  let session;
  ctx.on('session/event', (each) => { session = each; }, { global: true });
  setInterval(() => {
    if (!fs.existsSync(file)) return;
    session.append('session/title', { title: 'Late', messageSeqs: [], source: { kind: 'user' } });
    fs.rmSync(file);
  }, 20).unref();
}
"""
WHILE_CLOSING = """
export function apply(ctx) {
  const stop = ctx.on('session/event', (session, { type, data }) => {
    if (type !== 'user/message' || data.content[0].text !== 'four') return;
    stop();
    const { lease } = ctx.get('sessionPersistence').tracker.writers.get(session.id);
    const release = lease.release.bind(lease);
    lease.release = () => {
      session.append('session/title', { title: 'Late', messageSeqs: [], source: { kind: 'user' } });
      return release();
    };
  }, { global: true });
}
"""
# Its handles show only what DSH documents.
OTHER_STORE = """
export const inject = ['sessionPersistence'];
export function apply({ sessionPersistence: store }) {
  const open = store.open.bind(store);
  store.open = async (...args) => {
    const handle = await open(...args);
    const { id, header, access, inheritedEventCount } = handle;
    const calls = ['read', 'append', 'flush', 'close'].map((n) => [n, handle[n].bind(handle)]);
    return { id, header, access, inheritedEventCount, ...Object.fromEntries(calls) };
  };
}
"""
BLOCKING = """
export function apply(ctx) {
  ctx.get('loader').await().then(() => setTimeout(() => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);
  }, 20));
}
"""


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False)
    return state.stdout.strip()[:1] not in (b"", b"Z")


def is_held(world, session_id):
    return bool(
        locks.held({session_id: world.open_home().conversation(session_id).address(session_id)})
    )


def wrapper(world, body):
    """Return a `dsh` that runs some shell first."""
    (script := world.root / "dsh").write_text(f"#!/bin/sh\n{body}\n")
    script.chmod(0o700)
    return str(script)


def test_a_branch_begins_byte_for_byte_as_its_source_did(world):
    with world.stock() as dsh:
        session = dsh.create()
        theirs = [dsh.say(session, text) for text in ("one", "two", "three")][-1]
    world.cli("branch", session, "--turn", 3, "--text", "three")
    for part in ("tools", "system", "messages"):
        assert json.dumps(world.requests[-1].body[part]) == json.dumps(theirs.body[part])


def test_a_session_remembers_its_reads_and_jobs_and_is_not_held(cart):
    (file := cart.project / "a.py").write_text("end\n")
    cart.send(cart.id, do(read(file), job(cart.project / "gate")))
    [host] = cart.hosts()
    (cart.project / "gate").touch()
    cart.at_rest()
    assert not is_held(cart, cart.id)

    output = cart.send(cart.id, do(edit(file), ("job_output", {"job_id": LAST_JOB})))[-1]
    assert (file.read_text(), output.split("\n")[0]) == ("more\nend\n", "built")
    assert [each["pid"] for each in cart.hosts()] == [host["pid"]]
    assert cart.resume(cart.id).prompts[-1] == "again"


def test_it_goes_on_from_what_another_dsh_added_meanwhile(cart):
    cart.send(cart.id, "four")
    with cart.stock() as dsh:
        dsh.say(cart.id, "five")
        cart.fails("held", "send", cart.id, "--text", "six")
    cart.cli("branch", cart.id, "--turn", 5, "--text", "5")
    assert cart.requests[-1].prompts[-2:] == ["four", "5"]
    cart.send(cart.id, "six")
    with cart.stock() as dsh:
        dsh.say(cart.id, "seven")
    cart.send(cart.id, "eight")
    assert cart.resume(cart.id).prompts[3:] == ["four", "five", "six", "seven", "eight", "again"]


def test_an_event_after_the_turn_is_logged_but_never_into_the_log_of_another_dsh(cart):
    def stir():
        (cart.root / "now").touch()
        cart.until(lambda: not (cart.root / "now").exists())

    cart.plug(LATE_TITLE, file=str(cart.root / "now"))
    cart.send(cart.id, "four")
    stir()
    cart.until(lambda: cart.session(cart.id).title == "Late")
    cart.at_rest()

    (cart.root / "plugin.mjs").write_text("export function apply() {}")
    with cart.stock() as dsh:
        dsh.say(cart.id, "five")
    before = cart.log(cart.id)
    stir()
    cart.at_rest()
    assert cart.log(cart.id) == before
    cart.send(cart.id, "six")
    assert cart.resume(cart.id).prompts[3:] == ["four", "five", "six", "again"]


def test_a_goal_goes_on_round_after_round(cart):
    cart.send(cart.id, do(("create_goal", {"objective": "paint", "max_goal_rounds": 40})))
    cart.at_rest()
    assert "Round: 40/40" in cart.requests[-1].prompts[-1]
    assert (
        "Goal created"
        in cart.cli("send", cart.id, "--text", "/goal clear")["reply"]
        + cart.cli("send", cart.id, "--text", "/goal mow")["reply"]
    )
    cart.until(lambda: "mow" in cart.requests[-1].prompts[-1])
    cart.cli("stop", cart.id)
    assert "Status: paused" in cart.cli("send", cart.id, "--text", "/goal")["reply"]
    cart.cli("send", cart.id, "--text", "/goal resume")
    cart.cli("send", cart.id, "--text", "/goal pause")
    cart.at_rest()
    assert "Status: paused" in cart.cli("send", cart.id, "--text", "/goal")["reply"]


def test_a_reminder_is_refused_with_the_reason(cart):
    call = ("schedule_create", {"title": "Tea", "prompt": "Tea", "after_seconds": 600})
    assert "`dsh-tui connect`" in cart.send(cart.id, do(call))[-1]


def test_help_lists_the_commands_and_those_of_the_web_page_say_so(cart):
    listed = cart.cli("send", cart.id, "--text", "/Help ")["reply"]
    assert {"/compact", "/goal", "/permission", "/plan"} <= set(listed.split())
    assert ("/export" in listed, cart.drafts()) == (False, [])
    for line in ("/export", "/model flash", "/FILE"):
        error = cart.fails("unknown-command", "send", cart.id, "--text", line)["error"]
        assert "needs DSH's web page" in error["message"]
    assert cart.requests == []


def test_a_shell_command_runs_inside_the_sandbox(cart):
    outside = f"/var/tmp/dsh-turns-test-{os.getpid()}"
    result = cart.send(cart.id, do(bash(f"echo in > made; touch {outside}")))[-1]
    assert (cart.project / "made").read_text() == "in\n"
    assert "sandbox" in result
    assert not os.path.exists(outside)  # noqa: PTH110


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is Linux's")
def test_without_a_sandbox_the_user_is_told_what_to_install(cart):
    (tools := cart.project / "bin").mkdir()
    for name in ("bash", "sh", "true"):
        (tools / name).symlink_to(shutil.which(name))
    done = cart.run("send", cart.id, "--text", "four", PATH=str(tools))
    assert b"Install bubblewrap" in done.stderr
    [problem] = json.loads(cart.run("doctor", "--json", PATH=str(tools)).stdout)["problems"]
    assert (problem["code"], "bubblewrap" in problem["message"]) == ("no-sandbox", True)

    (tools / "bwrap").symlink_to(shutil.which("bwrap"))
    done = cart.run("send", cart.id, "--text", do(bash("echo fine")), PATH=str(tools))
    assert (done.stderr, results(cart.requests[-1])[-1].strip()) == (b"", "fine")


def test_doctor_starts_dsh_with_the_users_plugins_and_changes_nothing(cart):
    def files():
        return {path: path.stat().st_mtime_ns for path in cart.home.rglob("*")}

    before = files()
    assert (cart.cli("doctor")["problems"], files()) == ([], before)
    cart.plug("export function apply() { console.error('Error: no licence'); process.exit(3); }")
    [problem] = cart.run_json("doctor")["problems"]
    assert "status 3 while starting. It said: Error: no licence." in problem["message"]


async def test_it_stays_for_a_screen_and_leaves_after_its_time(cart, monkeypatch):
    monkeypatch.setattr(private, "IDLE_SECONDS", 2)
    first = cart.open_home()
    with contextlib.closing(first.hosts):
        host = await first.hosts.hold()
        async with visit(home := cart.open_home(), cart.id) as user:
            await user.until(lambda: home.hosts._own)
            first.hosts.close()
            # Longer than it would stay by itself.
            await asyncio.sleep(3)
            assert [each["pid"] for each in cart.hosts()] == [host.about.pid]
    cart.until(lambda: not is_alive(host.about.pid))
    assert list(host.path.parent.glob(f"{cart.places.tag}-*")) == []


def test_two_terminals_share_it_unless_a_key_differs(cart):
    cart.cli("models", TMUX_PANE="%1", PWD="/")
    cart.cli("models", TMUX_PANE="%2", PWD="/tmp", GNOME_TERMINAL_SCREEN="2", TERM="vt100")
    assert len(cart.hosts()) == 1
    (cart.project / ".env").write_text("COLOUR=red\n")
    assert cart.send(cart.id, do(bash("echo $COLOUR")))[-1].strip() == "red"


def test_it_starts_though_a_plugin_holds_dsh_up(cart):
    cart.plug(BLOCKING)
    assert cart.cli("branch", cart.id, "--turn", 1, "--text", "1")["reply"] == "Re: 1"


@pytest.mark.parametrize(
    ("file", "source", "cause"),
    [
        ("server.mjs", "export function serve() { throw new Error('no root'); }", "no root"),
        (
            "private.mjs",
            "export function standInForWebPage() { throw new Error('no web'); }",
            "no web",
        ),
        ("runs.mjs", "import 'no-such-package'; export const manageRuns = 0;", "no-such-package"),
    ],
)
async def test_a_bridge_that_cannot_start_gives_its_own_cause(
    world, monkeypatch, file, source, cause
):
    shutil.copytree(install.SOURCE, broken := world.root / "bridge")
    (broken / file).write_text(source)
    monkeypatch.setattr(install, "SOURCE", broken)
    command = f'echo $$ > {world.root}/pid; exec {bundled_runtime().command[0]} "$@"'
    world.environ["DSH_TURNS_DSH"] = wrapper(world, command)
    with pytest.raises(UserError, match=f"The bridge could not start.*{cause}"):
        await world.open_home().hosts.hold()
    assert not is_alive(int((world.root / "pid").read_text()))


async def test_a_dsh_that_never_comes_up_is_ended_with_its_children(world, monkeypatch):
    monkeypatch.setattr(launch, "START_SECONDS", 2)
    world.environ["DSH_TURNS_DSH"] = wrapper(world, f"sleep 600 & echo $! > {world.root}/pid; wait")
    with pytest.raises(UserError, match="did not start within 2 seconds"):
        await world.open_home().hosts.hold()
    world.until(lambda: not is_alive(int((world.root / "pid").read_text())))


def started(world, *arguments, **environ):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": world.environ | environ}
    command = world.command(*arguments)
    return subprocess.Popen(command, cwd=world.project, preexec_fn=heed_signals, **options)


def test_ctrl_c_ends_the_wait_for_a_start(cart):
    pid = cart.root / "pid"
    never = wrapper(cart, f"sleep 600 & echo $! > {pid}.tmp; mv {pid}.tmp {pid}; wait")
    with started(cart, "send", cart.id, "--text", "four", DSH_TURNS_DSH=never) as process:
        cart.until(pid.exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    cart.until(lambda: not is_alive(int(pid.read_text())))
    assert cart.drafts() == ["four"]


def test_a_command_that_is_suspended_while_dsh_starts_holds_no_other_up(cart):
    with started(cart, "branch", cart.id, "--turn", 1, "--text", "a") as first:
        cart.until(lambda: list(launch.socket_directory().glob(f"{cart.places.tag}-*/starting")))
        with launch.files.locked(cart.places.ours / "host.lock"):
            first.send_signal(signal.SIGSTOP)
        try:
            assert cart.cli("branch", cart.id, "--turn", 1, "--text", "b")["reply"] == "Re: b"
        finally:
            first.send_signal(signal.SIGCONT)
        assert first.communicate()[0] == b"Re: a\n"
    assert len(cart.hosts()) == 1


async def test_a_host_that_is_suspended_is_named_and_not_waited_for_without_end(cart, monkeypatch):
    monkeypatch.setattr(client, "SILENT_SECONDS", client.QUIET_SECONDS + 1)
    home, said = cart.open_home(), []
    home.announce = said.append
    with contextlib.closing(home.hosts):
        host = await home.hosts.hold()
        # On a busy machine, it has said that DSH is slow to start.
        said.clear()
        _, ending = await host.start(Job(cart.id, prompts=[outgoing("slow four")]))
        os.kill(host.about.pid, signal.SIGSTOP)
        try:
            stopping = asyncio.to_thread(cart.run_json, "stop", cart.id)
            doctor = asyncio.to_thread(cart.run_json, "doctor", cart.id)
            ended, refused, found = await asyncio.gather(ending, stopping, doctor)
        finally:
            os.kill(host.about.pid, signal.SIGCONT)
    assert (ended.error.code, len(said)) == ("silent", 1)
    assert f"kill -CONT {host.about.pid}" in said[0]
    assert "does not answer" in found["problems"][0]["message"]
    assert "does not answer" in refused["error"]["message"]


@pytest.mark.parametrize("connected", [False, True])
def test_a_socket_that_is_deleted_comes_back(cart, connected):
    with cart.stock() if connected else contextlib.nullcontext():
        cart.cli("connect" if connected else "models")
        cart.send(cart.id, "four")
        [host] = cart.hosts()
        os.unlink(host["socket"])  # noqa: PTH108
        assert cart.until(cart.hosts)[0]["pid"] == host["pid"]
        assert cart.cli("send", cart.id, "--text", "five")["reply"] == "Re: five"


def test_an_event_that_comes_while_the_lock_is_let_go_is_logged_once(cart):
    cart.plug(WHILE_CLOSING)
    cart.send(cart.id, "four")
    cart.until(lambda: cart.session(cart.id).title == "Late")
    # By the time that DSH is back, any write that was put off has happened.
    with cart.stock() as dsh:
        assert dsh.say(cart.id, "five").prompts[-2:] == ["four", "five"]
    assert cart.session(cart.id).faults == ()


def test_a_store_that_cannot_be_parked_is_let_go_of_all_the_same(cart):
    cart.plug(OTHER_STORE)
    cart.send(cart.id, "four")
    assert not is_held(cart, cart.id)
    cart.send(cart.id, "five")
    assert cart.resume(cart.id).prompts[3:] == ["four", "five", "again"]


async def test_only_the_latest_sessions_are_remembered(world):
    (file := world.project / "a.py").write_text("end\n")
    home = world.open_home()
    with contextlib.closing(home.hosts):
        host = await home.hosts.hold()
        for number in range(17):
            place, prompts = Creating(str(world.project)), [outgoing(do(read(file)))]
            await carry_out(host, Job(f"s{number}", create=place, prompts=prompts))
    assert "updated" in world.send("s1", do(edit(file)))[-1]
    assert "not been read" in world.send("s0", do(edit(file)))[-1]


def test_hosts_of_other_environments_do_not_pile_up(cart):
    for colour in ("red", "green", "blue"):
        cart.cli("models", COLOUR=colour)
    cart.until(lambda: len(cart.hosts()) == 2)


def test_it_leaves_when_told_to_while_a_stop_is_under_way(cart):
    stubborn = "trap '' TERM; sleep 600"
    prompt = do(bash(stubborn, run_in_background=True), bash(f"touch began; {stubborn}"))
    cart.cli("send", cart.id, "--text", prompt, "--no-wait")
    cart.until((cart.project / "began").exists)
    [host] = cart.hosts()
    race(cart, ["stop", cart.id], ["host", "stop"])
    cart.until(lambda: not is_alive(host["pid"]))


def test_a_skill_is_named_like_a_command(cart):
    (skill := cart.project / ".agents/skills/plans").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: plans\ndescription: Draw plans\n---\nUse a ruler.")
    assert "/plans" in cart.cli("send", cart.id, "--text", "/help")["reply"]
    done = cart.run("send", cart.id, "--text", "/plans of a shed")
    assert (done.returncode, done.stderr) == (0, b"")
    assert "Use a ruler." in str(cart.requests[-1].messages)
