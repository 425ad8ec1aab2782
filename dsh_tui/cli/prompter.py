"""Asking the person at the terminal, if there is one."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from dsh_tui.cli import keyboard
from dsh_tui.cli.output import remark
from dsh_tui.errors import UserError
from dsh_tui.host.questions import Ask, Question, agrees, answer_to, asks_to_write
from dsh_tui.i18n import tr


def terminal() -> int | None:
    """Return a descriptor of the terminal. Standard input may have carried the text."""
    return next((descriptor for descriptor in (0, 2) if keyboard.is_terminal(descriptor)), None)


async def _ask(descriptor: int, question: str, prompt: str) -> str:
    """Return what is typed, or raise EOFError if the terminal is gone.

    The prompt follows a question when that could have been read. Earlier keys are no answer.
    """
    try:
        if question:
            remark(question, end="")
            await keyboard.let_read(descriptor)
        remark(prompt, end="")
        return (await keyboard.read_line(descriptor)).strip()
    except OSError as error:
        raise EOFError from error


async def _confirm(descriptor: int, question: str) -> bool:
    return agrees(await _ask(descriptor, f"{question} ", "[y/N] "))


async def require_yes(question: Sequence[str], without_terminal: str) -> None:
    """Raise unless someone agrees to the lines of a question."""
    if (descriptor := terminal()) is None:
        raise UserError("confirmation-needed", without_terminal)
    with contextlib.suppress(EOFError):
        if await _confirm(descriptor, "\n".join(question)):
            return
    raise UserError("confirmation-needed", tr("Not confirmed. Nothing was changed."))


def _listed(question: Question) -> str:
    lines = ["", *([question.detail, ""] if question.detail else []), question.wording]
    for number, choice in enumerate(question.choices if question.options else (), 1):
        lines.append(f"  {number}. {choice.label}{choice.description and ': '}{choice.description}")
    if question.multi_select and question.options:
        lines.append(tr("You can give several numbers."))
    return "\n".join([*lines, ""])


async def _answer(descriptor: int, question: Question) -> dict[str, object]:
    typed = await _ask(descriptor, _listed(question), "> ")
    while True:
        if (ticked := asks_to_write(question, typed)) is not None:
            prompt = tr("Your feedback") if question.is_plan else tr("Your answer")
            if words := await _ask(descriptor, "", f"{prompt}: "):
                return question.answer(ticked, words)
        elif answer := answer_to(question, typed):
            return answer
        again = tr("Nothing was sent. Type a number from 1 to {n}:", n=len(question.choices))
        typed = await _ask(descriptor, "", f"{again} ")


async def answer(descriptor: int | None, ask: Ask) -> object:
    """Return the answer to a run's question. With nobody to ask, it is refused."""
    if descriptor is None:
        what = ask.tool or tr("a question")
        remark(tr("Refused {what}: there is no terminal to ask on.", what=what))
        return ask.refusal
    if ask.kind == "approval":
        question = "\n".join(["", ask.reason, ask.call, tr("Allow {tool} once?", tool=ask.tool)])
        return ask.approval if await _confirm(descriptor, question) else ask.refusal
    return {"answers": [await _answer(descriptor, each) for each in ask.questions]}
