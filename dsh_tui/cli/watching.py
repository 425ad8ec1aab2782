"""Waiting for a run: printing its reply as it comes, and answering what it asks."""

from __future__ import annotations

import asyncio
import contextlib
import sys

from dsh_tui.actions.execute import Running
from dsh_tui.cli import asking
from dsh_tui.cli.output import remark, say
from dsh_tui.host.protocol import Ask, Stream


class _Printer:
    def __init__(self) -> None:
        self._stream: Stream | None = None
        self.text = ""
        """What has been printed of the latest reply."""

    def follow(self, stream: Stream | None) -> None:
        if stream is None:
            return
        if stream is not self._stream:
            self.end_line()
            self._stream, self.text = stream, ""
        # A closed pipe or a lost terminal must not cost the run its result.
        with contextlib.suppress(OSError):
            say(stream.text[len(self.text) :], end="")
            sys.stdout.flush()
        self.text = stream.text

    def end_line(self) -> None:
        if self.text and not self.text.endswith("\n"):
            with contextlib.suppress(OSError):
                say()


async def watch(running: Running, stream: bool) -> str | None:
    """Return the last reply."""
    hosts, session_id = running.bench.hosts, running.job.session
    descriptor = asking.terminal()
    printer = _Printer()
    asked: dict[str, asyncio.Task[None]] = {}
    turn = asyncio.Lock()

    async def answer(ask: Ask) -> None:
        async with turn:
            try:
                await hosts.answer(session_id, ask, await asking.answer(descriptor, ask))
            except EOFError:
                with contextlib.suppress(OSError):
                    remark(f"\nThe run waits for its answer in `dsh-tui {session_id}`.")

    def changed() -> None:
        run = hosts.runs.get(session_id)
        open_asks = {ask.ask: ask for ask in run.questions} if run else {}
        for key in asked.keys() - open_asks.keys():
            asked.pop(key).cancel()
        for key, ask in open_asks.items():
            if key not in asked:
                asked[key] = asyncio.create_task(answer(ask))
        if run and stream:
            printer.follow(run.stream)

    hosts.watchers.append(changed)
    changed()
    try:
        reply = await running.finish()
    finally:
        printer.end_line()
        hosts.watchers.remove(changed)
        for task in asked.values():
            task.cancel()
    if stream and reply and reply != printer.text:
        say(reply)
    return reply
