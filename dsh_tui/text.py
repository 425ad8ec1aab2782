"""Making text safe to show, and tidying text that people typed."""

from __future__ import annotations

import re
import time
from itertools import zip_longest
from unicodedata import east_asian_width

from dsh_tui.i18n import N_, tr

# C0 and C1 controls but tab and newline, line separators, bidi controls and lone surrogates.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_LEAD = 4
_WEEK = 7 * 86_400_000
_UNITS = (
    (525_600, N_("{n}y")),
    (43_800, N_("{n}mo")),
    (1440, N_("{n}d")),
    (60, N_("{n}h")),
    (1, N_("{n}m")),
)


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"


def escape_controls(text: str) -> str:
    """Return text that cannot act on a terminal: each control character becomes visible."""
    # Most text is safe, and this tells so in a third of the time.
    if text.replace("\n", " ").isprintable():
        return text
    return _UNSAFE.sub(_picture, text.replace("\r\n", "\n"))


def masked(text: str) -> str:
    """Like `escape_controls`, but one character for one, so an editor's columns stay right."""
    return _UNSAFE.sub("\ufffd", text)


def escaped(json: str) -> str:
    """Like `escape_controls`, for JSON, in which an escape is harmless and still exact."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json)


def dotted(*facts: object) -> str:
    """Join facts, less those that are empty or false."""
    return " · ".join(str(fact) for fact in facts if fact)


def one_line(text: str, limit: int = 160) -> str:
    """Return the start of the text with its white space collapsed, ending in … if cut."""
    text = text.lstrip()
    line = " ".join(text[: 4 * limit].split())
    return line[: limit - 1] + "…" if len(line) > limit or len(text) > 4 * limit else line


def newlined(text: str) -> str:
    """Return text with one kind of newline."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def normalize_input(text: str) -> str:
    """Return what a person meant: no byte order mark, one kind of newline, no stray edges.

    The indentation of the first line of a longer text is kept, since it may be code.
    """
    text = newlined(text.removeprefix("\ufeff")).rstrip()
    start = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, start) + 1 :] if "\n" in text[start:] else text[start:]


def unmarked(markdown: str) -> str:
    """Return text without the marks for bold, code and strikeout, which a reader never sees."""
    return markdown.replace("**", "").replace("`", "").replace("~~", "")


def told_apart(lines: list[str]) -> list[str]:
    """Drop a long start that all lines share, so that a narrow column shows how they differ."""
    columns = enumerate(zip_longest(*lines))
    cut = next((n for n, column in columns if len(set(column)) > 1), 0) - _LEAD
    return [f"…{line[cut:]}" for line in lines] if cut > _LEAD else lines


def count(number: int, noun: str) -> str:
    """Return "1 turn" or "2 turns"."""
    return tr(f"{{n}} {noun}{'' if number == 1 else 's'}", n=f"{number:,}")


def padded(text: str, width: int, right: bool = False) -> str:
    """Fill text to a number of terminal cells, of which a Chinese character takes two."""
    gap = " " * (width - sum(1 + (east_asian_width(each) in "WF") for each in text))
    return gap + text if right else text + gap


def short_number(number: int) -> str:
    """Return "950", "1.9k" or "2.4M"."""
    if number < 1000:
        return str(number)
    return f"{number / 1e3:.1f}k" if number < 999_950 else f"{number / 1e6:.1f}M"


def disk_size(size: int) -> str:
    """Return "0.4 MB" or "1.2 GB"."""
    return f"{size / 1e6:.1f} MB" if size < 999_950_000 else f"{size / 1e9:.1f} GB"


def percent(part: int, whole: int) -> str:
    share = 100 * part / max(whole, 1)
    return "<1%" if 0 < share < 1 else f"{share:.0f}%"


def duration(ms: float) -> str:
    """Return "4.2 s", "3 min 20 s", "2 h 5 min" or "6 d 4 h"."""
    minutes, seconds = divmod(round(ms / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return tr("{days} d {hours} h", days=days, hours=hours)
    if hours:
        return tr("{hours} h {minutes} min", hours=hours, minutes=minutes)
    if minutes:
        return tr("{minutes} min {seconds} s", minutes=minutes, seconds=seconds)
    return tr("{n:.1f} s", n=ms / 1000)


def age(ms: float) -> str:
    """Return how long ago something was, in its largest whole unit."""
    minutes = int(ms // 60_000)
    for size, unit in _UNITS:
        if minutes >= size:
            return tr(unit, n=minutes // size)
    return tr("now")


def when(ms: float, now: float) -> str:
    """Return an age or, from a week on, the day, which is what people remember."""
    if now - ms < _WEEK or ms <= 0:
        return age(now - ms)
    return time.strftime("%Y-%m-%d", time.localtime(ms / 1000))


def ago(ms: float) -> str:
    return tr("just now") if ms < 60_000 else tr("{age} ago", age=age(ms))


def short_id(session_id: str) -> str:
    """Return enough of a session's id to name it on a command line."""
    bare = session_id.removeprefix("session-")
    return bare[:8] if re.fullmatch(r"[0-9a-f-]{36}", bare) else session_id
