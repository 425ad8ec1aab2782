"""Sending only what has changed leaves a real terminal as a whole redraw does."""

import contextlib
import shlex
import shutil
import time

import pytest

from scripts.terminal import Terminal
from tests.support.logs import Log
from tests.support.shop import shop

STEPS = [
    *(
        "j",
        "Enter",
        "k k",
        "Tab j Space",
        "Tab",
        "?",
        "Escape",
        "e 购 物 车 Enter x",
        "Left BSpace",
    ),
    *("Escape", "g", "z", "z", "v", "k k", "Escape", "m G c", "Escape", "/ t o t a l Enter"),
    *("Escape", "Escape", "/ l o n g Enter", "k " * 30, "PageUp", "G"),
]


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
@pytest.mark.parametrize("size", [(80, 24), (130, 36)])
def test_no_step_leaves_a_stale_cell(world, size):
    shop(world.home)
    Log("long").turns(*(f"long 第{number}轮" for number in range(80))).write(world.home)
    environ = (f"{name}={value}" for name, value in world.environ.items())
    command = shlex.join(["env", *environ, "DSH_TURNS_DSH=false", *map(str, world.command())])
    with contextlib.closing(Terminal(command, *size)) as terminal:

        def at_rest():
            before = None
            while before != (before := terminal.capture()):
                time.sleep(0.25)
            return before

        terminal.wait_for("conversations")
        for keys in STEPS:
            terminal.press(*keys.split())
            time.sleep(0.3)
            terminal.wait_for("draft │" if keys.startswith("e ") else "")
            drawn = at_rest()
            # The help covers the screen, and closing it draws everything anew.
            if keys != "?":
                terminal.press("F1")
                terminal.wait_for("─ Keys ")
                terminal.press("Escape")
                terminal.wait_for("─ Keys ", gone=True)
                assert at_rest().split("\n") == drawn.split("\n"), keys
