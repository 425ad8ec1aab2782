"""English or Chinese. A message is looked up by its English text in `zh.json`.

It is a whole sentence with named places, since the two languages order them differently.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_catalogue: dict[str, str] = {}
_WINDOWS_CHINESE = 0x04


def of_locale(environ: Mapping[str, str]) -> str:
    """Return the language that gettext would choose, or else that of Windows' own menus."""
    names = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    locale = next(filter(None, map(environ.get, names)), "")
    if sys.platform == "win32" and not locale:
        import ctypes

        # The low ten bits are the language, and the rest its region.
        spoken = ctypes.windll.kernel32.GetUserDefaultUILanguage() & 0x3FF
        return "zh" if spoken == _WINDOWS_CHINESE else "en"
    return "zh" if locale.lower().startswith("zh") else "en"


def use(language: str) -> None:
    _catalogue.clear()
    if language == "zh":
        _catalogue.update(json.loads(Path(__file__).with_name("zh.json").read_bytes()))


def current() -> str:
    return "zh" if _catalogue else "en"


def tr(message: str, /, **values: object) -> str:
    """Translate a message, and fill its places. Values are never read as a format."""
    message = _catalogue.get(message, message)
    return message.format(**values) if values else message


def spaced(text: str) -> str:
    """Drop the space that joining sentences put after a Chinese stop."""
    return text.replace("。 ", "。").replace("？ ", "？") if _catalogue else text


def N_(message: str) -> str:  # noqa: N802
    """Mark a message that is translated where it is used."""
    return message


class Phrase(NamedTuple):
    """A message and its values, in no language yet, so that it can be cached."""

    message: str
    values: tuple[tuple[str, Phrase | str | int], ...]


Wording = Phrase | str
"""A string is shown as it is."""


def lazy(message: str, /, **values: Wording | int) -> Phrase:
    """Like `tr`, for `log` and `model`, which leave translating to whoever shows the phrase."""
    return Phrase(message, tuple(values.items()))


def worded(text: Wording) -> str:
    if isinstance(text, str):
        return text
    values = {key: worded(each) if isinstance(each, Phrase) else each for key, each in text.values}
    return tr(text.message, **values)
