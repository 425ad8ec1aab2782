"""Time the installed dsh-tui on some DSH homes, by command and in a pseudo-terminal.

    python benchmarks/run.py HOME...

Each home is only read. Its largest log is the session that is opened. Times include starting
the process, and are the best of several runs. Cold means without dsh-tui's cache.
"""

import argparse
import fcntl
import os
import pty
import select
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

PROGRAM = [sys.executable, "-m", "dsh_tui"]
COLUMNS, ROWS = 120, 40


class Screen:
    def __init__(self, arguments, environ):
        self._near, far = pty.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self._started = time.perf_counter()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), far)
        self._process = subprocess.Popen([*PROGRAM, *arguments], env=environ, **streams)
        os.close(far)
        self._seen = b""

    def _read(self, seconds):
        ready = select.select([self._near], [], [], seconds)[0]
        return os.read(self._near, 1 << 20) if ready else b""

    def until(self, text):
        """Return the milliseconds from launch until some text has been drawn."""
        while text.encode() not in self._seen:
            if not (more := self._read(60)):
                raise TimeoutError(text)
            self._seen += more
        return (time.perf_counter() - self._started) * 1000

    def key_times(self, key, presses):
        """Return how long each press takes to draw anything, with a pause after each."""
        times = []
        for _ in range(presses):
            while self._read(0.12):
                pass
            started = time.perf_counter()
            os.write(self._near, key)
            if self._read(1):
                times.append((time.perf_counter() - started) * 1000)
        return times

    def close(self):
        """Quit, and return the peak memory in MB."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        os.write(self._near, b"q")
        while self._process.poll() is None:
            try:
                self._read(0.1)
            except OSError:
                self._process.wait()
        os.close(self._near)
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def measure(home, scratch):
    cache = scratch / "cache"
    environ = os.environ | {"DSH_HOME": str(home), "TERM": "xterm-256color"}
    environ |= {"XDG_CACHE_HOME": str(cache), "XDG_STATE_HOME": str(scratch / "state")}
    log = str(max(home.glob("sessions/*/*/session*.jsonl*"), key=lambda path: path.stat().st_size))

    def command(*arguments):
        started = time.perf_counter()
        subprocess.run([*PROGRAM, *arguments], env=environ, stdout=subprocess.DEVNULL, check=True)
        return (time.perf_counter() - started) * 1000

    shutil.rmtree(cache, ignore_errors=True)
    screen = Screen([log], environ)
    yield "Screen, cold: the last turn", screen.until("Assistant")
    yield "Screen, cold: the whole tree", screen.until("Edit")
    yield "Cursor key until paint, median", statistics.median(screen.key_times(b"k", 30))
    yield "Screen: peak MB", screen.close()
    for state in ("cold", "warm"):
        if state == "cold":
            shutil.rmtree(cache, ignore_errors=True)
        screen = Screen([], environ)
        yield f"List, {state}: first rows", screen.until(" turn")
        screen.close()
        if state == "cold":
            shutil.rmtree(cache, ignore_errors=True)
        yield f"`list --json`, {state}", command("list", "--json")
    for name in ("tree", "show", "context", "doctor"):
        yield f"`{name} --json`", command(name, log, "--json")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("homes", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    table = {}
    with tempfile.TemporaryDirectory() as scratch:
        for home in options.homes:
            for _ in range(options.runs):
                for work, figure in measure(home.resolve(), Path(scratch)):
                    row = table.setdefault(work, {})
                    row[home.name] = min(figure, row.get(home.name, figure))
    print(f"| ms | {' | '.join(home.name for home in options.homes)} |")
    print(f"|---|{'--:|' * len(options.homes)}")
    for work, row in table.items():
        print(f"| {work} | {' | '.join(f'{figure:,.0f}' for figure in row.values())} |")


if __name__ == "__main__":
    main()
