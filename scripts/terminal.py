"""A program in a tmux of its own, and pictures of what it shows."""

import functools
import subprocess
import tempfile
import time
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

CELL = (11, 22)
MARGIN = 12
INK, PAPER = (218, 218, 218), (22, 22, 22)


class Terminal:
    def __init__(self, command, columns, rows):
        self._directory = tempfile.TemporaryDirectory()
        self._tmux("new", "-d", "-x", columns, "-y", rows, "-e", "COLORTERM=truecolor", command)

    def _tmux(self, *arguments):
        socket = Path(self._directory.name, "tmux")
        command = ["tmux", "-u", "-f", "/dev/null", "-S", socket, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout

    def close(self):
        self._tmux("kill-server")
        self._directory.cleanup()

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def type(self, text):
        self._tmux("send-keys", "-l", text)

    def wait_for(self, text, gone=False):
        deadline = time.monotonic() + 60
        while (text in (screen := self._tmux("capture-pane", "-p"))) == gone:
            if time.monotonic() > deadline:
                raise TimeoutError(f"waiting for {text!r} on:\n{screen}")
            time.sleep(0.05)

    def capture(self):
        return self._tmux("capture-pane", "-p", "-e", "-N")

    def photograph(self, path):
        picture(self.capture()).save(path, optimize=True)


@functools.cache
def _font(wide, bold):
    family = "Noto Sans Mono CJK SC" if wide else "DejaVu Sans Mono"
    query = ["fc-match", "-f", "%{file}\n%{index}", family + (":bold" if bold else "")]
    file, index = subprocess.check_output(query, text=True).split("\n")
    return ImageFont.truetype(file, 20 if wide else 18, index=int(index))


def _rgb(colour, default):
    return tuple(colour.get_truecolor()) if colour and not colour.is_default else default


def picture(ansi):
    """Draw a screen on a grid, as a terminal does, so that wide characters line up."""
    lines = Text.from_ansi(ansi.rstrip("\n")).split(allow_blank=True)
    size = (max(line.cell_len for line in lines) * CELL[0], len(lines) * CELL[1])
    image = Image.new("RGB", (size[0] + 2 * MARGIN, size[1] + 2 * MARGIN), PAPER)
    draw, console = ImageDraw.Draw(image), Console()
    for row, line in enumerate(lines):
        x, y = MARGIN, MARGIN + row * CELL[1]
        for text, style, _ in line.render(console):
            ink, paper = _rgb(style and style.color, INK), _rgb(style and style.bgcolor, PAPER)
            if style and style.reverse:
                ink, paper = paper, ink
            draw.rectangle((x, y, x + cell_len(text) * CELL[0] - 1, y + CELL[1] - 1), paper)
            for character in text:
                width = cell_len(character)
                font = _font(width > 1, bool(style and style.bold))
                draw.text((x + width * CELL[0] / 2, y + 17), character, ink, font, anchor="ms")
                x += width * CELL[0]
    return image
