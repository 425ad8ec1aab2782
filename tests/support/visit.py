"""A user's visit to the screen: press keys, and read what is shown."""

import asyncio
import contextlib
import itertools
import re
import time

from textual.events import Paste

from dsh_tui.readiness import PAUSE_SECONDS
from dsh_tui.ui.app import TurnsApp
from dsh_tui.ui.dialogs.base import Guarded
from dsh_tui.ui.dialogs.picker import Picker


class Visit:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self._read, self._pressed = None, 0

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def cursor(self):
        """The row that the cursor is on."""
        rows = (row.split("││")[0] for row in self.text.splitlines())
        return next((row for row in rows if row.startswith("│>")), "")

    @property
    def highlighted(self):
        """The runs of text in reverse video."""
        rows = self.app.screen._compositor.render_strips()
        runs = (itertools.groupby(row, lambda s: bool(s.style and s.style.reverse)) for row in rows)
        return ["".join(s.text for s in run).strip() for row in runs for on, run in row if on]

    async def settle(self):
        """Wait until the screen has stopped changing."""
        before = None
        while before != (before := self.text):  # noqa: ASYNC110
            await asyncio.sleep(0.15)

    async def press(self, *keys):
        """Press keys as someone does who reads a dialog before answering it."""
        for key in keys:
            await self.until(lambda: getattr(self.app.screen, "ready", True))
            if isinstance(self.app.screen, Guarded) and self.app.screen is not self._read:
                # A key that answered the last dialog has been let go of by now.
                await self.until(lambda: time.monotonic() > self._pressed + PAUSE_SECONDS)
                self._read = self.app.screen
            await self.pilot.press(key)
            self._pressed = time.monotonic()

    async def press_alone(self, key):
        """Press a key after a pause in typing."""
        await asyncio.sleep(1)
        await self.press(key)

    async def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, f"waited in vain at:\n{self.text}"
            # Most conditions draw the whole screen, which takes milliseconds.
            await asyncio.sleep(0.05)

    async def see(self, *texts):
        def all_shown():
            shown = self.text
            return all(text in shown for text in texts)

        await self.until(all_shown)

    async def lose(self, text):
        await self.until(lambda: text not in self.text)

    async def at(self, text):
        await self.until(lambda: text in self.cursor)

    async def choose(self, *names):
        """Pick an item in each of a series of lists."""
        for name in names:
            await self.until(lambda: isinstance(self.app.screen, Picker) and name in self.text)  # noqa: B023
            picker = self.app.screen
            await self.press("g")
            for _ in range(20):
                if re.search(rf" >[ *]+{re.escape(name)}", self.text):
                    break
                await self.press("j")
            await self.press("enter")
            await self.until(lambda: self.app.screen is not picker)  # noqa: B023

    async def paste(self, text, replacing=False):
        if replacing:
            await self.press("ctrl+u")
        self.app.post_message(Paste(text))
        await self.pilot.pause()

    async def retype(self, text):
        await self.press("ctrl+u", *text)


@contextlib.asynccontextmanager
async def visit(home, session=None, size=(80, 24)):
    app = TurnsApp(home, home.conversation(session) if session else None)
    async with app.run_test(size=size) as pilot:
        user = Visit(pilot)
        if session:
            await user.at("●")
        yield user
