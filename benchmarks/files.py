"""Recording and moving a project's files, beside the git commands of opencode."""

import contextlib
import os
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.homes import PROGRAM, timed
from benchmarks.opencode import Opencode
from benchmarks.targets import WHOLE
from benchmarks.terminal import Terminal, since, status_mb
from benchmarks.trees import EDIT, Tree
from dsh_tui.checkpoints import moves, upkeep
from dsh_tui.checkpoints.snapshot import Snapshotter
from dsh_tui.demo.model import Answer
from dsh_tui.model.files.carry import Step
from tests.support.projects import Played, put
from tests.support.world import World

SIZES = (5000, 50_000)
_TARGETS = (
    ("delay to a model request", None, 15),
    ("delay to the first tool call", None, 5),
    ("a checkpoint, nothing changed", "opencode, nothing changed", 0.5),
    ("a checkpoint, 12 files changed", "opencode, 12 files changed", 0.8),
    ("moving 100 files, with its undo", "opencode restores the tree", 0.1),
    ("the changes view of a turn, until paint", None, 100),
    ("MB for 200 turns", None, 20),
)


def _named(size, work):
    return work and f"{size:,} files: {work}"


TARGETS = tuple(
    (_named(size, work), _named(size, peer), limit)
    for work, peer, limit in _TARGETS
    for size in SIZES
)


def _time(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return since(started)


def _by_turns(pair, number):
    """Neither is always the first, which would warm the caches for the other."""
    return pair[:: -1 if number % 2 else 1]


class _Project:
    """One tree, with our store and opencode's. Each method yields figures by name."""

    def __init__(self, homes, tree, world):
        self._homes, self._tree, self._world = homes, tree, world
        world.project = tree.path
        self._played = Played(world.open_home(), tree.path)
        self._store, self._log = self._played.store, self._played.start()
        self._snapshotter = Snapshotter(self._store, ())
        started = time.perf_counter()
        self._opencode = Opencode(tree.path, world.root / "opencode")
        self._first_tree = self._opencode.snapshot()
        self._opencodes_first = since(started)

    def _checkpoint(self):
        with self._store.locked():
            self._snapshotter.take()

    def _turn(self, count):
        self._played.turn(self._log, lambda: self._tree.change(count))
        upkeep.pack(self._store)

    def _command(self, *arguments):
        return timed([PROGRAM, *map(str, arguments)], self._world.environ)

    def disk(self):
        yield "opencode's first snapshot", self._opencodes_first
        yield "the first checkpoint", _time(self._checkpoint)
        upkeep.pack(self._store)
        first = self._store.size()
        yield "MB for the first checkpoint", first / 1e6
        for _ in range(self._homes.few(200)):
            self._turn(10)
        yield "MB for 200 turns", (self._store.size() - first) / 1e6

    def checkpoints(self):
        pair = (("a checkpoint", self._checkpoint), ("opencode", self._opencode.snapshot))
        for _ in range(2):
            # Both read a file again that changed in the second of their last snapshot.
            for _, take in pair:
                take()
            time.sleep(self._homes.few(1100) / 1000)
        for case, counts in (("nothing changed", (0, 0)), ("12 files changed", (10, 2))):
            times = {who: [] for who, _ in pair}
            for number in range(self._homes.few(20)):
                self._tree.change(*counts)
                for who, take in _by_turns(pair, number):
                    times[who].append(_time(take))
            yield from ((f"{who}, {case}", statistics.median(each)) for who, each in times.items())

    def moving(self):
        store, project = self._store, str(self._tree.path)
        self._turn(count := self._homes.scaled(100))
        key, times = max(store.keys()), []
        for forwards in (False, True) * self._homes.few(5):
            started = time.perf_counter()
            order = moves.Order(project, [], store.last_move()[0], [Step(key, forwards)])
            assert len(moves.make(store, order).paths) == count
            times.append(since(started))
        yield "moving 100 files, with its undo", statistics.median(times)
        last = f"{self._log.header['id']}@{self._log.number}"
        ways = (("--before",), ()) * self._homes.few(3)
        times = [self._command("checkout", last, *way) for way in ways]
        yield "`checkout` of 100 files, the whole command", statistics.median(times)

    def changes(self):
        self._turn(10)
        asked = ("changes", self._log.header["id"], "--turn", self._log.number, "--patch")
        times = [self._command(*asked) for _ in range(self._homes.few(5))]
        yield "`changes --patch` of a turn, the whole command", statistics.median(times)
        times = []
        for _ in range(self._homes.few(3)):
            with Terminal([PROGRAM, self._log.header["id"]], self._world.environ) as screen:
                screen.until(WHOLE)
                screen.listen(0.5)
                times.append(screen.begin("f").until(EDIT))
        yield "the changes view of a turn, until paint", statistics.median(times)

    def turns(self):
        """Each turn is one call of `write`, in a connected `dsh web`."""
        world, asked, answered = self._world, {}, {}

        def script(request):
            if "tools" not in request.body:
                return Answer("Title")
            text = request.prompts[-1]
            asked[text, request.step] = time.perf_counter()
            if request.step:
                return Answer("Done.")
            time.sleep(1)
            answered[text] = time.perf_counter()
            return Answer(calls=[("write", {"file_path": f"{text}.txt", "content": "new\n"})])

        def turn(text, record):
            put(world.root, {".config/dsh-turns/config.toml": f"record = {record}\n"})
            known, sent = len(self._store.keys()), time.perf_counter()
            dsh.submit(session, text)
            # Looking at the log would take a processor from the turn.
            while (text, 1) not in asked and since(sent) < 60_000:
                time.sleep(0.05)
            time.sleep(0.3)
            world.until(lambda: world.has_answered(session, text))
            assert len(self._store.keys()) - known == (record == "true")
            request, call = asked[text, 0] - sent, asked[text, 1] - answered[text]
            return request * 1000, call * 1000, world.session(session).turns[-1].elapsed

        world.model.script = script
        world.cli("connect")
        with world.stock() as dsh:
            session, times = dsh.create(), {"true": [], "false": []}
            turn("first", "true")
            for number in range(self._homes.few(8)):
                for record in _by_turns(list(times), number):
                    times[record].append(turn(f"{record}{number}", record))
            yield "the recording process, peak MB", _workers_mb(dsh.pid)
        names = (
            "delay to a model request",
            "delay to the first tool call",
            "delay to a whole turn",
        )
        for place, name in enumerate(names):
            on, off = (statistics.median(each[place] for each in some) for some in times.values())
            yield name, max(on - off, 0)

    def restoring(self):
        """It writes every file anew, and so comes last."""
        yield "opencode restores the tree", _time(self._opencode.restore, self._first_tree)


def _workers_mb(parent):
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    (worker,) = (
        each for each in children if b"worker" in Path(f"/proc/{each}/cmdline").read_bytes()
    )
    return status_mb(f"/proc/{worker}/status", "VmHWM")


def files(homes):
    for size in SIZES:
        tree = Tree(homes.source, homes.root, homes.scaled(size), homes.seed)
        with tempfile.TemporaryDirectory() as root, contextlib.closing(World(Path(root))) as world:
            it = _Project(homes, tree, world)
            for step in (it.disk, it.checkpoints, it.moving, it.changes, it.turns, it.restoring):
                # No step waits for what an earlier one has left to be written.
                os.sync()
                yield from ((_named(size, work), figure) for work, figure in step())
