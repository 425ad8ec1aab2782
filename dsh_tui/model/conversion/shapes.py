"""Holding JSON to a shape.

| Shape | Fits |
|---|---|
| A dict | An object with those keys. One ending in `?` may be absent, and `*` allows others. |
| A list of one shape | An array of such |
| A type | Any value of it |
| A tuple | One of its values |
| A function | What it does not return False for. It may raise a `FlawError` of its own. |
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from dsh_tui.i18n import N_, Phrase, lazy
from dsh_tui.text import one_line

Json = dict[str, Any]
Shape = Mapping[str, Any] | list[Any] | tuple[object, ...] | type | Callable[[Any], bool | None]

_LACKS = N_("{subject} lacks {key}.")
_EXTRA = N_("{subject} has the key {key}, which DSH does not know.")
_WRONG = N_("{subject} has {value} as {key}, which DSH does not accept.")


class FlawError(Exception):
    """A broken rule. Its sentence may name the {subject}, a {key} in that, and a {value}."""

    def __init__(self, sentence: str, value: object = None, *keys: str) -> None:
        self.sentence, self.value, self.keys = sentence, value, list(keys)

    def about(self, subject: Phrase) -> Phrase:
        value = one_line(json.dumps(self.value, ensure_ascii=False), 60)
        key = one_line(".".join(self.keys), 120)
        return lazy(self.sentence, subject=subject, key=key, value=value)


def check(value: Any, shape: Shape) -> None:
    if isinstance(shape, tuple):
        fits = any(value == each and type(value) is type(each) for each in shape)
    elif isinstance(shape, list):
        fits = isinstance(value, list)
        for index, item in enumerate(value if fits else ()):
            _check_member(str(index), item, shape[0])
    elif isinstance(shape, type):
        fits = isinstance(value, shape)
    elif callable(shape):
        fits = shape(value) is not False
    elif fits := isinstance(value, dict):
        _check_object(value, shape)
    if not fits:
        raise FlawError(_WRONG, value)


def _check_object(value: Json, shape: Mapping[str, Shape]) -> None:
    found = 0
    for name, inner in shape.items():
        if name == "*":
            continue
        if (key := name.removesuffix("?")) in value:
            found += 1
            _check_member(key, value[key], inner)
        elif key == name:
            raise FlawError(_LACKS, None, key)
    if found < len(value) and "*" not in shape:
        known = {name.removesuffix("?") for name in shape}
        raise FlawError(_EXTRA, None, next(key for key in value if key not in known))


def _check_member(key: str, value: Any, shape: Shape) -> None:
    try:
        check(value, shape)
    except FlawError as flaw:
        flaw.keys.insert(0, key)
        raise


def fits(value: Any, shape: Shape) -> bool:
    try:
        check(value, shape)
    except FlawError:
        return False
    return True


def filled(value: object) -> bool:
    return bool(value)


def name(value: object) -> bool:
    return isinstance(value, str) and value != ""


def number(value: object) -> bool:
    return type(value) in (int, float)


def is_absolute(path: object) -> bool:
    """Whether it is so on any system, since a log may come from another."""
    kinds = (PurePosixPath, PureWindowsPath)
    return isinstance(path, str) and any(kind(path).is_absolute() for kind in kinds)


def between(low: float, high: float = float("inf")) -> Callable[[Any], bool]:
    return lambda value: number(value) and low <= value <= high


def whole(low: int, high: int = 2**53 - 1) -> Callable[[Any], bool]:
    return lambda value: number(value) and low <= value <= high and value % 1 == 0


integer, natural, positive = whole(1 - 2**53), whole(0), whole(1)
TRUE = (True,)
OPEN: Json = {"*": object}


def both(*shapes: Shape) -> Shape:
    """Each shape is tried only on a value that fits those before it."""

    def fit(value: Any) -> None:
        for shape in shapes:
            check(value, shape)

    return fit


def some(shape: Shape) -> Shape:
    return both([shape], filled)


def one(shape: Shape) -> Shape:
    return both([shape], lambda items: len(items) == 1)


def nullable(shape: Shape) -> Shape:
    return lambda value: None if value is None else check(value, shape)


def by(key: str, variants: Mapping[str, Shape], other: Shape | None = None) -> Shape:
    """An object whose shape depends on one key. `other` is for any other value of that key."""
    shapes = {tag: {key: object, **s} if isinstance(s, dict) else s for tag, s in variants.items()}
    rest = other or {key: (), **OPEN}

    def fit(value: Any) -> None:
        tag = value.get(key) if isinstance(value, dict) else None
        check(value, shapes.get(tag, rest) if isinstance(tag, str) else rest)

    return fit


def refuse(sentence: str) -> Shape:
    """A shape that nothing fits, with a sentence of its own."""

    def fit(value: object) -> None:
        raise FlawError(sentence, value)

    return fit


absent = refuse(_EXTRA)
