"""A program in a 120x40 pseudo-terminal, timed by what it writes."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path


def since(started):
    return (time.perf_counter() - started) * 1000


class Terminal:
    def __init__(self, command, environ):
        self._near, far = pty.openpty()
        self._size(120, 40)
        self.started = time.perf_counter()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), far)
        environ = environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self._process = subprocess.Popen(command, env=environ, **streams)
        os.close(far)
        self._seen = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._near)

    def _size(self, columns, rows):
        fcntl.ioctl(self._near, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def _read(self, seconds):
        ready = select.select([self._near], [], [], max(0, seconds))[0]
        return os.read(self._near, 1 << 20) if ready else b""

    def until(self, text):
        """Return the milliseconds from the launch, or the last `begin`, until a text is drawn."""
        while text.encode() not in self._seen:
            if not (more := self._read(30)):
                raise TimeoutError(f"{text!r} was not drawn after {self._seen[-1500:]!r}")
            self._seen += more
        return since(self.started)

    def begin(self, keys=""):
        self.rest()
        self._seen, self.started = b"", time.perf_counter()
        os.write(self._near, keys.encode())
        return self

    def resize(self, columns, rows):
        self.begin()._size(columns, rows)
        self._process.send_signal(signal.SIGWINCH)
        return self

    def listen(self, seconds):
        """Return the number of bytes that are written in some time."""
        total, end = 0, time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            total += len(more := self._read(left))
            self._seen += more
        return total

    def rest(self):
        """Wait until nothing is being drawn, or for a second."""
        end = time.perf_counter() + 1
        while self._read(0.15) and time.perf_counter() < end:
            pass

    def press(self, key, pause, sign=""):
        """Return the milliseconds until `sign` is drawn, and the bytes until the next key."""
        self._seen, self.started = b"", time.perf_counter()
        os.write(self._near, key.encode())
        took = self.until(sign or "\x1b")
        self.listen(pause - took / 1000)
        return took, len(self._seen)

    def cpu_ms(self):
        threads = Path(f"/proc/{self._process.pid}/task").glob("*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in threads) / 1e6

    def peak_mb(self):
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024
