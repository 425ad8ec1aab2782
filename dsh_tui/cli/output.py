"""Printing, for programs and for people."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterable

from dsh_tui import codec
from dsh_tui.cli import streams
from dsh_tui.cli.progress import PROGRESS
from dsh_tui.model.session import Session
from dsh_tui.text import escape_controls, short_id
from dsh_tui.views.wording import fault_text


def emit(value: object) -> None:
    """Print JSON in UTF-8, with its text exact."""
    hand_over(codec.encode(value), b"\n")


def hand_over(*data: bytes) -> None:
    PROGRESS.give_way()
    sys.stdout.buffer.writelines(data)


def say(text: str = "", end: str = "\n") -> None:
    PROGRESS.give_way()
    sys.stdout.write(escape_controls(text) + end)


def report(options: Namespace, value: object, *lines: str) -> None:
    """Print a command's result: a value for programs, or else lines for people."""
    if options.json:
        emit(value)
    elif lines:
        say("\n".join(lines))


def remark(text: str, end: str = "\n") -> None:
    """Print what is not the result."""
    PROGRESS.erase()
    streams.flush()
    print(escape_controls(text), end=end, file=sys.stderr, flush=True)


def warn(*notes: str | None) -> None:
    for note in filter(None, notes):
        remark(f"dsh-tui: {note}")


def report_damage(sessions: Iterable[Session]) -> None:
    faults = ((each.id, fault_text(fault)) for each in sessions for fault in each.faults)
    for session_id, text in dict.fromkeys(faults):
        warn(f"{short_id(session_id)}: {text}")
