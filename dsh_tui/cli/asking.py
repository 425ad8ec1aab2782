"""Asking the person at the terminal, if there is one."""

from __future__ import annotations

import asyncio
import os

from dsh_tui.cli.output import remark
from dsh_tui.host.questions import Ask, answer_to
from dsh_tui.language import tr


def terminal() -> int | None:
    """Return a descriptor of the terminal. Standard input may have carried the text."""
    return next((descriptor for descriptor in (0, 2) if os.isatty(descriptor)), None)


async def read_line(descriptor: int, prompt: str) -> str:
    """Return what is typed, or raise EOFError if the terminal is gone."""
    import termios

    loop = asyncio.get_running_loop()
    ready = asyncio.Event()
    try:
        # What was typed before the question is no answer to it.
        termios.tcflush(descriptor, termios.TCIFLUSH)
        remark(prompt, end="")
        loop.add_reader(descriptor, ready.set)
        await ready.wait()
        line = os.read(descriptor, 4096)
    except (OSError, termios.error) as error:
        raise EOFError from error
    finally:
        loop.remove_reader(descriptor)
    if not line:
        raise EOFError
    return line.decode(errors="replace").strip()


async def confirm(descriptor: int, question: str) -> bool:
    return (await read_line(descriptor, f"{question} [y/N] ")).lower() in ("y", "yes")


async def answer(descriptor: int | None, ask: Ask) -> object:
    """Return the answer to a run's question. With nobody to ask, it is refused."""
    if descriptor is None:
        what = ask.tool or tr("a question")
        remark(tr("Refused {what}: there is no terminal to ask on.", what=what))
        return ask.refusal
    if ask.kind == "approval":
        question = "\n".join(["", ask.reason, ask.call, tr("Allow {tool} once?", tool=ask.tool)])
        return ask.approval if await confirm(descriptor, question) else ask.refusal
    answers = []
    for each in ask.questions:
        options = [f"  {n}. {option.label}" for n, option in enumerate(each.options, 1)]
        lines = filter(None, [each.question, each.detail, *options, "> "])
        prompt = "\n" + "\n".join(lines)
        while (given := answer_to(each, await read_line(descriptor, prompt))) is None:
            prompt = tr("The number of one option:") + " "
        answers.append(given)
    return {"answers": answers}
