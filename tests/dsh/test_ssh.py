"""The main job through a real sshd, in stock tmux, with the connection cut mid-run."""

import contextlib
import getpass
import os
import shlex
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from scripts.terminal import Terminal

SEARCH = f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin"
PROGRAMS = {name: shutil.which(name, path=SEARCH) for name in ("sshd", "ssh", "ssh-keygen", "tmux")}
MISSING = [name for name, path in PROGRAMS.items() if not path]


@contextlib.contextmanager
def sshd(world):
    """Give the command that logs in to a server of our own, on the loopback address."""
    root = world.root / "ssh"
    root.mkdir()
    for key in ("host", "user"):
        keygen = [PROGRAMS["ssh-keygen"], "-q", "-t", "ed25519", "-N", "", "-f", root / key]
        subprocess.run(keygen, check=True)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (root / "known").write_text(f"[127.0.0.1]:{port} {(root / 'host.pub').read_text()}")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    server = [PROGRAMS["sshd"], "-D", "-e", "-f", os.devnull, "-h", root / "host"]
    for setting in (
        *(f"ListenAddress=127.0.0.1:{port}", f"AuthorizedKeysFile={root / 'user.pub'}"),
        *("PidFile=none", "StrictModes=no", "PasswordAuthentication=no"),
        "KbdInteractiveAuthentication=no",
    ):
        server += ["-o", setting]
    with subprocess.Popen(server, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("listening" in line for line in process.stderr), "sshd did not start"
            client = [PROGRAMS["ssh"], "-tt", "-F", os.devnull, "-p", port, "-i", root / "user"]
            client += ["-o", f"UserKnownHostsFile={root / 'known'}", "-o", "IdentitiesOnly=yes"]
            yield shlex.join(map(str, [*client, f"{getpass.getuser()}@127.0.0.1"]))
        finally:
            process.terminate()


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False)
    return bool(state.stdout.strip()) and not state.stdout.strip().startswith(b"Z")


@pytest.mark.skipif(
    bool(MISSING) and not os.environ.get("CI"), reason=f"needs {', '.join(MISSING)}"
)
def test_a_replay_and_an_approval_outlive_the_connection(cart):
    @contextlib.contextmanager
    def logged_in():
        """At the end the client is killed, so the server is told nothing."""
        variables = [f"{key}={value}" for key, value in cart.environ.items()]
        program = shlex.join(["env", "-i", *variables, *cart.command()])
        remote = f"cd {cart.project} && echo $$ > {cart.root}/screen.pid && exec {program}"
        local = f"echo $$ > {cart.root}/ssh.pid; exec {ssh} {shlex.quote(remote)}"
        with contextlib.closing(Terminal(local, 80, 24)) as terminal:
            terminal.wait_for("Cart")
            yield terminal
            os.kill(int((cart.root / "ssh.pid").read_text()), signal.SIGKILL)
            cart.until(lambda: not alive(int((cart.root / "screen.pid").read_text())))

    for text in ("escalate marker", "five"):
        cart.cli("send", cart.id, "--text", text)
    cart.requests.clear()
    with sshd(cart) as ssh:
        with logged_in() as terminal:
            terminal.press("Enter")
            terminal.wait_for("5 five")
            terminal.press("k", "k", "k", "e")
            terminal.wait_for("Editing turn 2")
            terminal.press("C-u")
            terminal.type("slow 第二")
            terminal.press("C-r")
            terminal.wait_for("Moves cart.py")
            terminal.wait_for("3 prompts replayed")
            # A move that there was no time to read of would be asked about.
            time.sleep(1)
            terminal.press("C-s")
            terminal.wait_for("Re: slow 第二")
            terminal.press("g", "w")
            terminal.wait_for("Rewriting the reply of turn 1")
            terminal.type("，未完")
            terminal.wait_for("未完")
        assert cart.drafts() == ["Re: one，未完"]

        cart.gate.set()
        (host,) = cart.until(
            lambda: [h for h in cart.cli("host", "status")["hosts"] if h["sessions"][0]["waiting"]]
        )
        assert not (cart.project / "marker").exists()
        with logged_in() as terminal:
            terminal.wait_for("Allow bash?")
            # As someone does who reads it first.
            time.sleep(2)
            terminal.press("y")
            terminal.wait_for("Allow bash?", gone=True)
            terminal.wait_for("Re: five")
        cart.at_rest()

    assert (cart.project / "marker").exists()
    sent = [request.prompts[-1] for request in cart.requests if request.step == 0]
    assert sent == ["slow 第二", "three", "escalate marker", "five"]
    assert cart.resume(host["sessions"][0]["id"]).prompts == ["one", *sent, "again"]
