"""The homes that are measured, and running the installed program on one."""

import functools
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import zstandard

from benchmarks.terminal import Terminal, since
from tests.support.logs import Log

PROGRAM = str(Path(sys.executable).with_name("dsh-tui"))
NEEDLE = "quokkaneedle"
SIZES = {"big": (1, 2000), "huge": (1, 20_000), "many": (2000, 50)}
"""Sessions, and turns in the first."""


class Home:
    def __init__(self, path):
        self.path, self._cache = path, path / "cache"
        self.environ = {"PATH": os.defpath, "HOME": str(path), "LANG": "C.UTF-8"}
        self.environ |= {"DSH_HOME": str(path), "XDG_CACHE_HOME": str(self._cache)}
        self.environ |= {"XDG_STATE_HOME": str(self._cache / "state")}
        # Opening the editor would start a DSH, which has its own row.
        self.environ |= {"DSH_TURNS_DSH": "false"}

    @functools.cached_property
    def log(self):
        logs = self.path.glob("sessions/*/*/session*.zstd")
        return str(max(logs, key=lambda path: path.stat().st_size))

    def cold(self):
        shutil.rmtree(self._cache, ignore_errors=True)
        return self

    def screen(self, *arguments):
        return Terminal([PROGRAM, *arguments], self.environ)

    def command(self, *arguments):
        return timed([PROGRAM, *arguments], self.environ)


def timed(command, environ=None):
    started = time.perf_counter()
    subprocess.run(command, env=environ, stdout=subprocess.DEVNULL, check=True)
    return since(started)


class Homes:
    """Each is made when it is first wanted. `shrink` divides every size."""

    def __init__(self, root, kit, seed, shrink, source=None):
        self.root, self.kit, self.seed, self._shrink = root, kit, seed, shrink
        self.source = source
        """A large source tree, of which projects are made."""
        self._random = random.Random(seed)

    @functools.cached_property
    def tenth(self):
        return Homes(self.root, self.kit, self.seed, self._shrink * 10)

    def scaled(self, number):
        return max(int(number / self._shrink), min(number, 40))

    def few(self, number):
        """Like `scaled`, for what takes seconds each time."""
        return max(int(number / self._shrink), 1)

    def prose(self, size):
        """Return Markdown of about so many characters."""
        words = ["total", "price", "**round**", "`cart.py`", "购物车", "测试", "the", "of", "and"]
        parts, length = [], 0
        while length < size:
            line = " ".join(self._random.choices(words, k=min(40, size // 6)))
            kinds = (line, line, f"- {line}\n- more", f"```python\nx = {length} + 1\n```")
            parts.append(self._random.choice(kinds))
            length += len(parts[-1]) + 2
        return "\n\n".join(parts)

    def talk(self, name, turns, **header):
        log = Log(name, **header)
        for _ in range(turns):
            call = ("bash", {"command": "pytest"}, self.prose(2000))
            log.turn(self.prose(100), self.prose(800), [call])
        return log

    def of(self, name, logs):
        """Return a home of the logs that a function gives."""
        if not (path := self.root / f"{name}-{self.seed}-{self._shrink:g}").exists():
            for log in logs():
                log.write(path)
        return Home(path)

    def fork_of_big(self):
        """Return big beside a fork at its end. As in DSH's forks, what it inherits is one frame."""
        source, path = self["big"], self.root / f"fork-of-big-{self.seed}-{self._shrink:g}"
        if not path.exists():
            shutil.copytree(source.path / "sessions", path / "sessions")
            with zstandard.open(log := Path(Home(path).log), "rb") as file:
                first, _, lines = file.read().partition(b"\n")
            header, seq = json.loads(first), lines.count(b"\n")
            header |= {"id": "fork", "parentSession": header["id"], "isSeeded": True}
            end = {"type": "session/end-seed", "seq": seq, "time": 0, "data": {"inherited": True}}
            frames = (f"{json.dumps(header)}\n".encode(), lines + f"{json.dumps(end)}\n".encode())
            (fork := log.parent.with_name("fork")).mkdir()
            (fork / log.name).write_bytes(b"".join(map(zstandard.compress, frames)))
        return Home(path)

    def __getitem__(self, name):
        sessions, turns = map(self.scaled, SIZES[name])
        path = self.root / f"{name}-{self.seed}-{self._shrink:g}"
        if self.kit and not path.exists():
            sizes = ("--sessions", sessions, "--turns", turns, "--seed", self.seed)
            timed([sys.executable, *map(str, (self.kit / "make_home.py", "--out", path, *sizes))])
        counts = enumerate([turns - 1, *[5] * (sessions - 1)])
        return self.of(name, lambda: (self.talk(f"s{n}", k).turn(NEEDLE) for n, k in counts))
