"""Leaving when the terminal is lost. Textual's own way out would wait for it for ever."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator

_CHECK_SECONDS = 1


@contextlib.contextmanager
def leaving_on_hangup(last_step: Callable[[], object]) -> Iterator[None]:
    """If the terminal goes meanwhile, take a last step and end the process at once."""
    lost, done = threading.Event(), threading.Event()

    def watch() -> None:
        # The signal does not reach a process whose parent ignores it.
        while not lost.wait(_CHECK_SECONDS) and os.isatty(0):
            if done.is_set():
                return
        with contextlib.suppress(Exception):
            last_step()
        os._exit(129)

    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda *_: lost.set())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
