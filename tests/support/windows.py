"""dsh-tui in a process that lacks what Windows lacks: `python -m tests.support.windows ARGUMENTS`.

With `--keys SESSION KEY TEXT…`, it opens the screen, and waits for some text after each key.
"""

import asyncio
import ctypes
import functools
import importlib
import os
import signal
import socket
import sys
from types import SimpleNamespace

# Libraries choose their system's code as they are imported, and only Linux's can run here.
for name in (
    "filelock",
    "platformdirs",
    "tempfile",
    "textual.drivers.linux_driver",
    "textual.pilot",
    "uuid",
):
    importlib.import_module(name)
socket.socketpair = functools.partial(socket.socketpair, socket.AF_UNIX)

sys.platform, os.name = "win32", "windows"
sys.modules.update(dict.fromkeys(("termios", "fcntl", "pty", "tty", "pwd", "resource")))
sys.modules["deepseek_harness_runtime"] = None
del os.getuid, os.fork, os.killpg, socket.AF_UNIX, signal.SIGHUP, signal.SIGKILL
spoken = int(os.environ.get("DISPLAY_LANGUAGE", "0x409"), 16)
ctypes.windll = SimpleNamespace(kernel32=SimpleNamespace(GetUserDefaultUILanguage=lambda: spoken))


async def press(session, steps):
    from dsh_tui.actions.home import Home
    from dsh_tui.userdata.places import Places
    from tests.support.visit import visit

    async with visit(Home(Places.find()), session, size=(160, 40)) as user:
        for key, wanted in zip(steps[::2], steps[1::2], strict=True):
            await user.press_alone(key)
            await user.see(wanted)


if sys.argv[1] == "--keys":
    asyncio.run(press(sys.argv[2], sys.argv[3:]))
else:
    sys.exit(importlib.import_module("dsh_tui.cli.main").main())
