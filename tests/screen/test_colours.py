"""A few views in colour. `pytest --snapshot-update` records them anew."""

import itertools
import time
from pathlib import Path

import pytest

from dsh_tui.ui.app import TurnsApp
from tests.screen.test_snapshots import VIEWS
from tests.support.shop import shop
from tests.support.visit import Visit


def look_of(segment):
    style = segment.style
    effects = [name for name in ("bold", "dim", "italic", "reverse") if getattr(style, name)]
    colours = [colour.name if colour else "default" for colour in (style.color, style.bgcolor)]
    return " ".join([*effects, " on ".join(colours)])


def in_colour(screen):
    """Return the rows, with a number before each run of one look, and then what each stands for."""
    numbers, rows = {}, []
    for strip in screen._compositor.render_strips():
        row = ""
        for look, run in itertools.groupby(strip, look_of):
            number = numbers.setdefault(look, len(numbers))
            row += f"‹{number}›" + "".join(segment.text for segment in run)
        rows.append(row.rstrip())
    return "\n".join([*rows, *(f"‹{number}› {look}" for look, number in numbers.items())])


@pytest.mark.parametrize(
    ("view", "theme"),
    [("list", "dark"), ("conversation", "dark"), ("conversation", "light"), ("compare", "dark")],
)
async def test_view(home, opened_home, snapshot, monkeypatch, view, theme):
    shop(home)
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)
    monkeypatch.delenv("NO_COLOR", raising=False)
    keys, sign = VIEWS[view]
    async with TurnsApp(opened_home, here=Path("/work/blog")).run_test(size=(80, 24)) as pilot:
        pilot.app.theme = theme
        user = Visit(pilot)
        await user.see("100%")
        for key in keys.split():
            await user.press(key)
            await user.settle()
        await user.see(sign)
        await user.settle()
        assert in_colour(pilot.app.screen) == snapshot
