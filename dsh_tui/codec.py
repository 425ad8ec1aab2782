"""JSON that keeps lone surrogates, which JavaScript writes and msgspec refuses."""

from __future__ import annotations

import json
from typing import TypeVar

import msgspec

from dsh_tui.i18n import tr

T = TypeVar("T")


def decode(data: bytes | str, kind: type[T]) -> T:
    """Parse JSON into `kind`, or raise ValueError."""
    try:
        try:
            return msgspec.json.decode(data, type=kind)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeEncodeError):
            return msgspec.convert(json.loads(data), kind)
    except RecursionError:
        raise ValueError(tr("JSON is nested too deeply")) from None


def encode(value: object, indent: int | None = None) -> bytes:
    """Return UTF-8 JSON, in which a lone surrogate stands as its escape."""
    try:
        try:
            return msgspec.json.format(msgspec.json.encode(value), indent=indent or 0)
        except UnicodeEncodeError:
            text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, indent=indent)
            return text.encode("utf-8", "backslashreplace")
    except RecursionError:
        raise ValueError(tr("JSON is nested too deeply")) from None
