"""Reading what is typed at a terminal or a Windows console, without holding the event loop up."""

from __future__ import annotations

import asyncio
import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from dsh_tui.readiness import PAUSE_SECONDS, Gate

_POLL_SECONDS = 0.02

if sys.platform == "win32":

    def is_terminal(descriptor: int) -> bool:
        # isatty says the same of NUL.
        if not os.isatty(descriptor):
            return False
        import ctypes
        import msvcrt

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_ulong()
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)))

    @contextlib.contextmanager
    def _dropping_keys(descriptor: int) -> Iterator[Callable[[], bool]]:
        import msvcrt

        def drop() -> bool:
            pressed = bool(msvcrt.kbhit())
            while msvcrt.kbhit():
                msvcrt.getwch()
            return pressed

        yield drop

    async def read_line(descriptor: int) -> str:
        lines: list[str] = []

        def read() -> None:
            with contextlib.suppress(OSError), Path("CONIN$").open(encoding="utf-8") as console:
                lines.append(console.readline())

        # The loop cannot wait for a console, and would wait for a thread of its own after Ctrl+C.
        (reader := threading.Thread(target=read, daemon=True)).start()
        while reader.is_alive():  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)
        if not any(lines):
            raise EOFError
        return lines[0]

else:
    is_terminal = os.isatty

    @contextlib.contextmanager
    def _dropping_keys(descriptor: int) -> Iterator[Callable[[], bool]]:
        import select
        import termios
        import tty

        def drop() -> bool:
            pressed = bool(select.select([descriptor], [], [], 0)[0])
            termios.tcflush(descriptor, termios.TCIFLUSH)
            return pressed

        try:
            usual = termios.tcgetattr(descriptor)
            try:
                # Or a key would be echoed, and not be seen before its line ends.
                tty.setcbreak(descriptor, termios.TCSANOW)
                yield drop
            finally:
                termios.tcsetattr(descriptor, termios.TCSANOW, usual)
        except termios.error as error:
            raise EOFError from error

    async def read_line(descriptor: int) -> str:
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(descriptor, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(descriptor)
        if not (line := os.read(descriptor, 4096)):
            raise EOFError
        return line.decode(errors="replace")


async def let_read(descriptor: int) -> None:
    """Drop keys until what has just been printed could be read, and no key is held."""
    gate = Gate(PAUSE_SECONDS)
    gate.show(time.monotonic())
    with _dropping_keys(descriptor) as drop:
        while time.monotonic() < gate.opens:
            await asyncio.sleep(_POLL_SECONDS)
            if drop():
                gate.refuse(time.monotonic())
