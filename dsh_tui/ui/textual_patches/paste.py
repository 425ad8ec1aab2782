"""Keeping text that was meant for an editor from acting as commands."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.message import Message

_PAUSE_SECONDS = 0.8
_HARMLESS = frozenset("hjklgG[]{}() ?")
_BURST = 24
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~])?")


def _is_unbracketed_paste(data: str) -> bool:
    """Nobody types several lines between two reads, even on a slow link."""
    several = len(data) > _BURST and data.count("\r") + data.count("\n") > 1
    return several and not _CONTROL.search(data)


class MisplacedTyping:
    """A letter that is no command suggests a sentence, so what follows it closely is none either.

    Otherwise the r of "try again" would start a run, and its y approve a tool call.
    """

    def __init__(self) -> None:
        self._last = -math.inf

    def swallows(self, character: str, time: float, is_command: bool) -> bool:
        if is_command and character in _HARMLESS:
            return False
        swallowed = time - self._last < _PAUSE_SECONDS
        # An x that comes just too late to stop a run starts no sentence.
        if swallowed or not (is_command or character in ("x", "\r")):
            self._last = time
        return swallowed


class PasteParser(XTermParser):
    """Makes one event of a paste, bracketed or not, with none of it taken as a key."""

    _seen = ""
    _paste: list[str] | None = None
    _after_cr = False

    def feed(self, data: str) -> Iterable[Message]:
        if not data:
            yield from super().feed(data)
        if self._paste is None:
            # A terminal that does not bracket a paste may still send its CRLF in two reads.
            joined, self._after_cr = self._after_cr, data.endswith("\r")
            data = data.removeprefix("\n") if joined else data
            if _is_unbracketed_paste(data):
                data = BRACKETED_PASTE_START + data + BRACKETED_PASTE_END
        while data:
            marker = BRACKETED_PASTE_START if self._paste is None else BRACKETED_PASTE_END
            # A marker may be split between two reads.
            found = (self._seen + data).find(marker)
            end = found + len(marker) - len(self._seen) if found >= 0 else len(data)
            part, data = data[:end], data[end:]
            self._seen = (self._seen + part)[-len(marker) :] if found < 0 else ""
            if self._paste is None:
                self._paste = [] if found >= 0 else None
                yield from super().feed(part)
                continue
            self._paste.append(part)
            if found >= 0:
                text, self._paste = "".join(self._paste).removesuffix(marker), None
                yield from super().feed(_ESCAPE.sub("", text) + marker)
