"""Fewer and smaller frames than Textual's own. Neither has a public hook."""

from __future__ import annotations

import asyncio

from rich.console import RenderableType
from textual import events
from textual._compositor import ChopsUpdate, CompositorMap
from textual.app import App
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

# Turns of the event loop in which a widget hears of its new size and asks to be drawn.
_HOPS = 8


class DiffingApp(App[None]):
    """Sends the terminal only what it does not show already. Over SSH every byte is felt."""

    def __init__(self) -> None:
        self._sent: dict[int, dict[int, str]] = {}
        """By row, what was last written at each column where a widget starts."""
        super().__init__()
        # Each screen would mount a widget for either, and we have no use for them.
        self._disable_tooltips = self._disable_notifications = True

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        if isinstance(renderable, ChopsUpdate) and not self._batch_count:
            renderable.spans = self._changed(renderable)
            renderable = renderable if renderable.spans else None
        elif renderable is not None:
            self._sent.clear()
        super()._display(screen, renderable)

    def _changed(self, update: ChopsUpdate) -> list[tuple[int, int, int]]:
        spans = []
        for y, left, right in update.spans:
            row, sent = update.chops[y], self._sent.get(y, {})
            if sent.keys() != row.keys():
                sent = self._sent[y] = dict.fromkeys(row, "")
            for (x, strip), end in zip(row.items(), update.chop_ends[y], strict=False):
                if strip is None or end <= left or x >= right:
                    continue
                if sent[x] != (text := strip.render(self.console)):
                    sent[x] = text
                    spans.append((y, x, end))
        return spans


class EarlyPaintScreen(Screen[None]):
    """Draws once after a change of layout, when its widgets have followed, and not at each step."""

    def __init__(self, classes: str) -> None:
        self._settling: asyncio.Task[None] | None = None
        self._laid_out: CompositorMap = {}
        self.drawn = asyncio.Event()
        """Set after the first frame, or if a key that was typed ahead has covered the screen."""
        super().__init__(classes=classes)

    def _on_screen_resume(self, event: events.ScreenResume) -> None:
        # The first time, each widget has only just been given its style.
        event.refresh_styles &= self.stack_updates > 0

    def _refresh_layout(self, size: Size | None = None, scroll: bool = False) -> None:
        if self._settling:
            self._settling.cancel()
        self._settling = asyncio.create_task(self._draw_when_settled())
        # Asked for a widget's place, Textual may arrange the screen ahead of time and tell nobody.
        # It would then find nothing to have moved, and leave the old layout on the terminal.
        compositor = self._compositor
        if (early := compositor._full_map) is not self._laid_out:
            moved = (place for _, place in early.items() ^ self._laid_out.items())
            compositor._dirty_regions.update(filter(None, (each.visible_region for each in moved)))
            compositor._full_map = self._laid_out
        super()._refresh_layout(size, scroll)
        self._laid_out = compositor._full_map

    async def _draw_when_settled(self) -> None:
        while self.app._batch_count:  # noqa: ASYNC110
            await asyncio.sleep(0.001)
        for _ in range(_HOPS):
            await asyncio.sleep(0)
        self._settling = None
        if self.is_attached and self.is_current:
            self._compositor.update_widgets(self._dirty_widgets)
            self._compositor_refresh()
        self.drawn.set()

    def draw_now(self, widget: Widget) -> None:
        """Draw what a widget has changed, ahead of whatever its messages will set off."""
        if self.is_active and not self._layout_required:
            self._compositor.update_widgets({widget})
            waiting = set(self._dirty_widgets)
            self._compositor_refresh()
            self._dirty_widgets |= waiting

    def _compositor_refresh(self) -> None:
        if not (self._settling or self.app._batch_count):
            super()._compositor_refresh()
