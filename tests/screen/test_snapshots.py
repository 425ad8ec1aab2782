"""Each view, in both languages, narrow and wide. `pytest --snapshot-update` records them anew."""

import time
from pathlib import Path

import pytest

from dsh_tui import i18n
from dsh_tui.ui.app import TurnsApp
from tests.support.shop import shop
from tests.support.visit import Visit

# The keys that reach a view, and a text that is in it, in any language, once it is whole.
VIEWS = {
    "list": ("", "100%"),
    "conversation": ("j enter k k", "十进制"),
    "editor": ("j enter k k e", "^t"),
    "options": ("j enter k e ctrl+o", "^n"),
    "new-session": ("i", "^s"),
    "search": ("s t o t a l", "100%"),
    "compare": ("j enter k k c", "Round the total half up"),
    "ranking": ("j enter T", "Re: Use floats"),
    "context": ("j enter v", "Re: Use floats"),
    "copy": ("j enter g y", "sum(prices)"),
    "branch": ("j enter B", "f2"),
    "help": ("j enter ?", "f2 ="),
}


@pytest.mark.parametrize("size", [(80, 24), (130, 30)], ids=["narrow", "wide"])
@pytest.mark.parametrize("tongue", ["en", "zh"])
@pytest.mark.parametrize("view", VIEWS)
async def test_view(home, opened_home, snapshot, monkeypatch, view, tongue, size):
    shop(home)
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)
    i18n.use(tongue)
    keys, sign = VIEWS[view]
    async with TurnsApp(opened_home, here=Path("/work/blog")).run_test(size=size) as pilot:
        user = Visit(pilot)
        await user.see("100%")
        for key in keys.split():
            await user.press(key)
            await user.settle()
        await user.see(sign)
        await user.settle()
        assert "\n".join(line.rstrip() for line in user.text.splitlines()) == snapshot
