"""A program in a 120x40 pseudo-terminal, timed by what it writes."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path
from typing import NamedTuple

_STYLE = re.compile(rb"\x1b\[[\d;]*m")


def since(started):
    return (time.perf_counter() - started) * 1000


class Taken(NamedTuple):
    """All in milliseconds."""

    time: float
    silence: float
    """The longest that nothing was written meanwhile."""
    block: float = 0
    """The longest that the screen's event loop stood still."""


class Terminal:
    def __init__(self, command, environ, stdout=None):
        self._near, far = pty.openpty()
        self._size(120, 40)
        self._start()
        environ = environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        streams = {"stdin": far, "stdout": stdout or far, "stderr": far}
        self._process = subprocess.Popen(command, env=environ, **streams)
        os.close(far)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._near)

    def _start(self):
        self.started = self._heard = time.perf_counter()
        self._seen, self._bytes, self._silence = b"", 0, 0

    def _size(self, columns, rows):
        fcntl.ioctl(self._near, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def _read(self, seconds):
        if not select.select([self._near], [], [], max(0, seconds))[0]:
            return 0
        self._silence, self._heard = max(self._silence, since(self._heard)), time.perf_counter()
        more = os.read(self._near, 1 << 20)
        # A style may be cut in two between reads.
        self._seen = self._seen[:-64][-100_000:] + _STYLE.sub(b"", self._seen[-64:] + more)
        self._bytes += len(more)
        return len(more)

    def until(self, text):
        """Return the milliseconds from the launch or `begin` until a text or pattern is drawn."""
        sign = re.compile((getattr(text, "pattern", "") or re.escape(text)).encode())
        while not sign.search(self._seen):
            if not self._read(60) or since(self.started) > 300_000:
                raise TimeoutError(
                    f"{text!r} was not drawn after {self._seen[-1500:].decode(errors='ignore')!r}"
                )
        return since(self.started)

    def drew(self, text):
        return text.encode() in self._seen

    def to_the_end(self):
        with contextlib.suppress(OSError):
            while self._read(300):
                pass
        if self._process.wait():
            raise RuntimeError(self._seen.decode())
        return Taken(since(self.started), self._silence)

    def type(self, keys):
        os.write(self._near, keys.encode())
        return self

    def begin(self, keys=""):
        self.rest()
        self._start()
        return self.type(keys)

    def resize(self, columns, rows):
        self.begin()._size(columns, rows)
        self._process.send_signal(signal.SIGWINCH)
        return self

    def listen(self, seconds):
        """Return the number of bytes that are written in some time."""
        before, end = self._bytes, time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read(left)
        return self._bytes - before

    def rest(self):
        """Wait until nothing is being drawn, or for a second."""
        end = time.perf_counter() + 1
        while self._read(0.15) and time.perf_counter() < end:
            pass

    def press(self, key, pause, *signs):
        """Return the milliseconds until each sign is drawn, and the bytes until the next key."""
        self._start()
        self.type(key)
        times = [self.until(sign) for sign in signs or ["\x1b"]]
        self.listen(pause - times[-1] / 1000)
        return *times, self._bytes

    def cpu_ms(self):
        threads = Path(f"/proc/{self._process.pid}/task").glob("*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in threads) / 1e6

    def peak_mb(self):
        return status_mb(f"/proc/{self._process.pid}/status", "VmHWM")

    def peak_mb_until(self, text):
        """Sample the process together with what its helpers do not share with it."""
        pid, peak = self._process.pid, 0
        while not self.drew(text) and since(self.started) < 300_000:
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            theirs = sum(
                status_mb(f"/proc/{each}/smaps_rollup", "Private_Dirty") for each in children
            )
            peak = max(peak, status_mb(f"/proc/{pid}/status", "VmRSS") + theirs)
            self.listen(0.01)
        return peak


def status_mb(file, name):
    with contextlib.suppress(OSError, IndexError):
        return int(Path(file).read_text().partition(f"{name}:")[2].split()[0]) / 1024
    return 0


class Probed(Terminal):
    """dsh-tui with a heartbeat, which shows how long its screen is ever blocked."""

    def __init__(self, arguments, environ):
        self._notes = tempfile.NamedTemporaryFile("r")  # noqa: SIM115
        probe = Path(__file__).with_name("probed.py")
        super().__init__([sys.executable, probe, self._notes.name, *arguments], environ)
        self._first_frame = 0

    def __exit__(self, *_):
        super().__exit__()
        self._notes.close()

    def opened(self):
        """Until the first frame there is no screen to block."""
        self.until("╭")
        self._first_frame = time.perf_counter()
        return self

    def taken(self, text):
        took, silence = self.until(text), self._silence
        self.rest()
        return Taken(took, silence, self.longest_block(self.started))

    def longest_block(self, start):
        start = max(start, self._first_frame)
        beats = (
            map(float, line.split()) for line in Path(self._notes.name).read_text().splitlines()
        )
        return max([0, *((end - max(due, start)) * 1000 for due, end in beats)])
