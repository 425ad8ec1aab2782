"""Play the demo in tmux, do the three actions, and write the pictures in screenshots/.

Needs tmux, fontconfig, and the fonts DejaVu Sans Mono and Noto Sans Mono CJK SC.
"""

import contextlib
import shlex
import sys
import time
from pathlib import Path

from terminal import Terminal

OUTPUT = Path(__file__).parents[1] / "screenshots"
PROMPT = "用 Decimal，并且四舍五入到分。"
REPLY = "Fixed. The total counts quantities now, and is exact to the cent."


def tour(columns, rows, suffix, wanted):
    demo = shlex.join([sys.executable, "-m", "dsh_tui", "demo"])
    with contextlib.closing(Terminal(demo, columns, rows)) as terminal:

        def step(*keys, typing="", see, shot=None):
            if keys:
                terminal.press(*keys)
            terminal.type(typing)
            terminal.wait_for(see)
            time.sleep(0.3)
            if shot in wanted:
                terminal.photograph(OUTPUT / f"{shot}{suffix}.png")

        step(see="test_cart.py", shot="list")
        step("Enter", see="New prompt")
        step("k", see="‹ 3/3 ›")
        if columns > 100:
            step("Tab", *"jjjjjjjj", "Space", see="+    exact", shot="tree")
            step("Tab", see="New prompt")
        step("e", "C-u", typing=PROMPT, see="draft", shot="edit")
        step("C-s", see="1. 你好", shot="branch")
        terminal.wait_for("x Stop", gone=True)
        step("h", see="‹ 3/4 ›")
        step("e", "C-t", see="Truncate and rerun?", shot="truncate")
        step("y", see="My last reply")
        terminal.wait_for("x Stop", gone=True)
        step("g", "j", "w", "C-u", "C-u", typing=REPLY, see="Original reply")
        step("C-s", see="Rewritten.", shot="rewrite")
        step("i", typing="Ask for my approval.", see="approval.")
        step("C-s", see="Allow bash?", shot="approval")
        step("y", see="My last reply")
        terminal.press("q")
        terminal.wait_for("─", gone=True)


if __name__ == "__main__":
    tour(80, 24, "", {"list", "branch", "truncate", "rewrite", "approval"})
    tour(160, 50, "-wide", {"tree"})
    tour(120, 28, "-wide", {"edit"})
