"""Waiting for a run: printing its reply as it comes, and answering what it asks."""

from __future__ import annotations

import asyncio
import contextlib
import os
import sys
from collections.abc import Awaitable

from dsh_tui.actions.home import Home
from dsh_tui.actions.run.execute import Running
from dsh_tui.cli import prompter
from dsh_tui.cli.output import remark, say
from dsh_tui.host.protocol import Stream
from dsh_tui.host.questions import Ask
from dsh_tui.i18n import tr
from dsh_tui.log.events import Message
from dsh_tui.text import one_line


def run_with_hosts(home: Home, command: Awaitable[None]) -> None:
    async def main() -> None:
        with contextlib.closing(home.hosts):
            try:
                await command
            except asyncio.CancelledError:
                # Ctrl+C stops what this command started. A lost terminal leaves it running.
                if any([await each.stop_started() for each in home.hosts.reachable]):
                    remark("\n" + tr("Stopped."))
                raise

    asyncio.run(main())


def _ring() -> None:
    if os.isatty(2):
        with contextlib.suppress(OSError):
            os.write(2, b"\a")


class _Printer:
    def __init__(self) -> None:
        self._stream: Stream | None = None
        self._open = False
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
        if stream.text != self.text:
            self.text, self._open = stream.text, not stream.text.endswith("\n")

    def end_line(self) -> None:
        if self._open:
            self._open = False
            with contextlib.suppress(OSError):
                say()


async def watch(running: Running, stream: bool) -> str | None:
    """Return the last reply."""
    hosts, session_id = running.home.hosts, running.job.session
    descriptor = prompter.terminal()
    printer = _Printer()
    asked: dict[str, asyncio.Task[None]] = {}
    turn = asyncio.Lock()
    reported, own = 1, {prompt.id for prompt in running.job.prompts}

    async def answer(ask: Ask) -> None:
        async with turn:
            _ring()
            try:
                await hosts.answer(session_id, ask, await prompter.answer(descriptor, ask))
            except EOFError:
                message = tr(
                    "The run waits for its answer in `dsh-tui {session_id}`.", session_id=session_id
                )
                remark(f"\n{message}")

    def changed() -> None:
        nonlocal reported
        run = hosts.runs.get(session_id)
        if run and stream and reported < run.sent <= len(running.job.prompts):
            reported = run.sent
            text = Message(content=running.job.prompts[run.sent - 1].content).text
            printer.end_line()
            remark(f"── {run.replay}: {one_line(text, 60)}")
        # With nobody to ask, only this command's own turns are refused. Others' wait.
        asks = run.questions if run else ()
        open_asks = {ask.ask: ask for ask in asks if descriptor is not None or ask.prompt in own}
        for key in asked.keys() - open_asks.keys():
            asked.pop(key).cancel()
        for key, ask in open_asks.items():
            if key not in asked:
                asked[key] = asyncio.create_task(answer(ask))
        if run and stream and not (running.is_command and running.start.joined):
            printer.follow(run.stream)

    hosts.watchers.append(changed)
    changed()
    try:
        reply = await running.finish()
    finally:
        printer.end_line()
        if running.job.prompts:
            _ring()
        hosts.watchers.remove(changed)
        for task in asked.values():
            task.cancel()
    if stream and reply and reply != printer.text:
        say(reply)
    return reply
