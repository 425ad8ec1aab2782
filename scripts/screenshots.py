"""Play the demo in tmux, visit each view, and write the pictures in screenshots/.

Needs tmux, fontconfig, and the fonts DejaVu Sans Mono and Noto Sans Mono CJK SC.
"""

import contextlib
import os
import shlex
import sys
import time
from pathlib import Path

from terminal import Terminal

OUTPUT = Path(__file__).parents[1] / "screenshots"
PROMPT = "用 Decimal，并且四舍五入到分。"
REPLY = "Fixed. The total counts quantities now, and is exact to the cent."


@contextlib.contextmanager
def playing(columns, rows, suffix, wanted, language="en"):
    """Give a terminal with the demo in it, and a function that takes one step there."""
    command = ["env", f"LANGUAGE={language}", f"XDG_CONFIG_HOME={os.devnull}"]
    demo = shlex.join([*command, sys.executable, "-m", "dsh_tui", "demo"])
    with contextlib.closing(Terminal(demo, columns, rows)) as terminal:

        def step(*keys, typing="", see, shot=None):
            if keys:
                terminal.press(*keys)
            terminal.type(typing)
            terminal.wait_for(see)
            time.sleep(1)
            if shot in wanted:
                terminal.photograph(OUTPUT / f"{shot}{suffix}.png")

        yield terminal, step
        terminal.press("q")
        terminal.wait_for("─", gone=True)


def review(*how):
    with playing(*how) as (_, step):
        step(see="test_cart.py")
        step("s", typing="the", see="Safe deploys", shot="search")
        step("Escape", see="test_cart.py")
        step("Enter", see="● 6")
        step("k", "f", see="cart.py", shot="changes")
        step("Escape", see="● 6")
        step("j", see="> ● 6")
        step("T", see="↑", shot="ranking")
        step("j", "m", "j", "c", see="cart.py", shot="compare")
        step("Escape", see="↑")
        step("Escape", see="● 6")
        step("v", see="%")
        step("g", "j", see="%", shot="context")
        step("Escape", see="● 6")
        step("k", "e", "C-u", typing=PROMPT, see="四舍五入", shot="edit")
        step("C-o", see="^g", shot="options")
        step("Escape", see="^s")
        step("Escape", see="● 6")


def act(columns, *how):
    with playing(columns, *how) as (terminal, step):
        step(see="test_cart.py", shot="list")
        step("Enter", see="New prompt")
        step("k", see="‹ 3/3 ›")
        if columns > 100:
            step("Tab", *"jjjjjjjjj", "Space", see="+    exact", shot="tree")
            step("Tab", see="New prompt")
        step("e", "C-u", typing=PROMPT, see="draft", shot="edit")
        step("C-s", see="1. 你好", shot="branch")
        terminal.wait_for("x Stop", gone=True)
        step("h", see="‹ 3/4 ›")
        step("e", "C-t", see="Truncate and rerun?", shot="truncate")
        step("y", see="● 8")
        terminal.wait_for("x Stop", gone=True)
        step("g", "j", "w", "C-u", "C-u", typing=REPLY, see="Original reply")
        step("C-s", see="Rewritten.", shot="rewrite")
        step("i", typing="Ask for my approval.", see="approval.")
        step("C-s", see="Allow bash?", shot="approval")
        step("y", see="My last reply")


if __name__ == "__main__":
    act(80, 24, "", {"list", "branch", "truncate", "rewrite", "approval"})
    act(160, 50, "-wide", {"tree"})
    act(120, 28, "-wide", {"edit"})
    review(80, 24, "", {"search", "ranking", "compare", "context", "options", "changes"})
    review(140, 34, "-wide", {"compare"})
    review(160, 24, "-wide", {"changes"})
    review(80, 24, "-zh", {"search", "compare"}, "zh")
    review(120, 28, "-zh", {"edit"}, "zh")
