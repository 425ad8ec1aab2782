"""Run dsh-tui with a heartbeat in its event loop, and note each late beat in a file."""

import asyncio
import os
import sys
import time

from dsh_tui.cli.main import main

_BEAT = 0.005


def _run_forever(loop, run=asyncio.BaseEventLoop.run_forever):
    def beat(due):
        if (now := time.perf_counter()) > due + _BEAT:
            os.write(notes, f"{due} {now}\n".encode())
        loop.call_later(_BEAT, beat, now + _BEAT)

    loop.call_soon(beat, time.perf_counter())
    run(loop)


if __name__ == "__main__":
    notes = os.open(sys.argv[1], os.O_WRONLY)
    asyncio.BaseEventLoop.run_forever = _run_forever
    sys.exit(main(sys.argv[2:]))
