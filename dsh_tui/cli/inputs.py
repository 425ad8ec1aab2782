"""What a command is given: a session, and text."""

from __future__ import annotations

import sys

from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.model.session import Session
from dsh_tui.store.family import Family

MAX_INPUT = 16 << 20


def named(bench: Workbench, name: str) -> tuple[Family, Session]:
    family = bench.family(name)
    return family, family.session(family.named)


def readable(bench: Workbench, name: str) -> tuple[Family, Session]:
    """Like `named`, but a log of which nothing can be read is an error."""
    family, session = named(bench, name)
    if session.faults and not session.turns:
        fault = session.faults[0]
        raise UserError(fault.code, f"{family.paths[session.id]}: {fault.message}")
    return family, session


def text_option(value: str | None) -> str | None:
    """Return the text of `--text`, where - stands for standard input."""
    if value is None:
        return None
    try:
        if value != "-":
            # Bytes that are not UTF-8 reach us as lone surrogates, which do not encode.
            return value.encode().decode()
        data = sys.stdin.buffer.read(MAX_INPUT + 1)
        if len(data) > MAX_INPUT:
            raise UserError("text-too-large", f"Standard input is over {MAX_INPUT >> 20} MB.")
        return data.decode()
    except UnicodeError as error:
        message = f"The text is not UTF-8 ({error}). Save it as UTF-8."
        raise UserError("bad-text", message) from error
