"""The same work, done by others. A peer that is not installed gives no figure."""

import io
import json
import os
import shutil
import subprocess
import sys
import time

from rich.console import Console
from rich.markdown import Markdown

from benchmarks.homes import NEEDLE, timed
from benchmarks.terminal import Terminal

_TREE = """
from textual.app import App
from textual.widgets import Tree
class Stock(App):
    def compose(self):
        tree = Tree("root")
        tree.root.expand()
        for n in range(2000):
            tree.root.add_leaf(f"{n} Round the total of the cart, and add a test for it")
        yield tree
Stock().run()
"""


def _dsh(homes, name, scenario, *more):
    """DSH's times are of a call in a host that is already up."""
    script = homes.kit / "dsh_baseline.py"
    options = ("--home", homes[name].path, "--scenarios", scenario, "--runs", "1", *more)
    return json.loads(subprocess.check_output([sys.executable, script, *options]))[scenario]


def dsh_opening(homes):
    if homes.kit:
        opened = _dsh(homes, "big", "open")
        yield "DSH opens big", opened["ms"]
        yield "DSH's MB", opened["peak_rss_mb"]


def dsh_listing(homes):
    if homes.kit:
        times = (_dsh(homes, "many", "list", *warm)["ms"] for warm in ((), ("--warm",)))
        yield "DSH lists many", min(times)


def ripgrep(homes):
    if shutil.which("rg") and shutil.which("zstd"):
        yield "`rg -z -l`", timed(["rg", "-z", "-l", NEEDLE, homes["many"].path / "sessions"])


def stock_tree(homes):
    with Terminal([sys.executable, "-c", _TREE], dict(os.environ)) as screen:
        screen.until("Round")
        screen.begin("\x1b[B" * 45).rest()
        sizes = [screen.press("\x1b[B", 0.033)[1] for _ in range(homes.scaled(100))]
    yield "Textual's `Tree`", sum(sizes) / len(sizes)


def rich(homes):
    source, started = homes.prose(homes.scaled(500_000)), time.process_time()
    Console(file=io.StringIO(), width=70, force_terminal=True).print(Markdown(source))
    yield "Rich, whole", (time.process_time() - started) * 1000
