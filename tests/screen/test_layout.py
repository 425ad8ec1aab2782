"""A change of layout reaches the widgets, and the terminal."""

from textual.app import App
from textual.widgets import Static

from dsh_tui.ui.textual_patches.frames import EarlyPaintScreen


class Pane(Static):
    DEFAULT_CSS = "Pane { height: 1fr; }"
    told = 0

    def on_resize(self, event):
        self.told = event.size.height


async def test_it_does_so_though_a_place_was_asked_for_before_the_layout_was_renewed():
    async with App().run_test(size=(40, 10)) as pilot:
        await pilot.app.push_screen(screen := EarlyPaintScreen(""))
        await screen.mount(pane := Pane(), notice := Static("notice"), unseen := Static())
        unseen.display = False
        await pilot.pause()
        assert pane.told == 9

        notice.display = False
        # Textual then arranges the screen on the quiet, as soon as any place is asked for.
        screen._compositor.update_widgets({unseen})
        assert pane.region.height == 10
        await pilot.pause()
        assert pane.told == 10
