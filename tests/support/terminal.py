"""A command in a pseudo-terminal."""

import contextlib
import os
import pty
import select
import signal
import subprocess
import time


class Keyboard:
    def __init__(self, descriptor):
        self._descriptor = descriptor
        os.set_blocking(descriptor, False)

    def __call__(self, text, typed=""):
        """Wait for some text, then type. Return what was seen."""
        seen, data, deadline = b"", os.fsencode(typed), time.monotonic() + 60
        while text.encode() not in seen:
            assert time.monotonic() < deadline, f"waited for {text!r} after {seen[-2000:]}"
            seen += self._read(0.1)
        while data:
            with contextlib.suppress(BlockingIOError):
                data = data[os.write(self._descriptor, data) :]
            if data:
                self._read(0)
        return seen.decode(errors="replace")

    def _read(self, seconds):
        ready = select.select([self._descriptor], [], [], seconds)[0]
        # Once the program has ended, reading fails.
        with contextlib.suppress(OSError):
            return os.read(self._descriptor, 65536) if ready else b""
        return b""

    def drain(self):
        """A program stops when nobody reads what it prints."""
        while self._read(0):
            pass

    def pause(self):
        """Wait as long as a person does between typing and pressing a key."""
        deadline = time.monotonic() + 1.5
        while time.monotonic() < deadline:
            self._read(0.1)


def heed_signals():
    """Tests that run in the background inherit these ignored, and would pass that on."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def at_a_terminal(world, *arguments):
    """Give a running command and its keyboard. The terminal is lost at the end."""
    near, far = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), far)
    streams["preexec_fn"] = heed_signals
    with subprocess.Popen(world.command(*arguments), env=world.environ, **streams) as process:
        os.close(far)
        try:
            yield process, Keyboard(near)
        finally:
            os.close(near)
