"""Where Textual's App has no public hook: its input, its first styles and its crashes."""

from __future__ import annotations

import codecs
import functools
import sys
from collections.abc import Callable

from rich.console import RenderableType
from textual.driver import Driver

from dsh_tui.ui.textual_patches.frames import DiffingApp
from dsh_tui.ui.textual_patches.paste import PasteParser


def _lenient_decoder(encoding: str) -> Callable[[], codecs.IncrementalDecoder]:
    return functools.partial(codecs.getincrementaldecoder(encoding), "replace")


class PatchedApp(DiffingApp):
    def save_drafts(self) -> None:
        """Save what can be saved. The app is about to end, perhaps with a traceback."""
        raise NotImplementedError

    def panic(self, *renderables: RenderableType) -> None:
        from rich.traceback import Traceback

        from dsh_tui.userdata import debug_log

        # A crash of the input thread comes straight here, and would count as a success.
        self._return_code = 1
        self.save_drafts()
        for shown in renderables:
            if isinstance(shown, BaseException):
                debug_log.crashed(shown)
            elif isinstance(shown, Traceback):
                for stack in shown.trace.stacks:
                    frames = [(f.filename, f.lineno, f.name) for f in stack.frames]
                    debug_log.write(f"crash={stack.exc_type}", frames)
        super().panic(*renderables)

    def _fatal_error(self) -> None:
        from dsh_tui.userdata import debug_log

        self.save_drafts()
        debug_log.crashed(sys.exc_info()[1])
        super()._fatal_error()

    def refresh_css(self, animate: bool = True) -> None:
        # Choosing the first theme would have every stylesheet parsed a second time.
        if self._mounted_event.is_set():
            super().refresh_css(animate)

    def write_to_terminal(self, data: str) -> None:
        if self._driver:
            self._driver.write(data)

    def get_driver_class(self) -> type[Driver]:
        driver = super().get_driver_class()
        # The driver offers no other way to choose its parser, or a decoder that bears any byte.
        vars(sys.modules[driver.__module__]).update(
            XTermParser=PasteParser, getincrementaldecoder=_lenient_decoder
        )
        return driver
