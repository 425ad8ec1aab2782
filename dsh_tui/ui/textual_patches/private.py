"""Small things that Textual can do, and has no public name for."""

from __future__ import annotations

from collections.abc import Sequence

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import _character_to_key
from textual.widget import Widget


def key_name(character: str) -> str:
    """Return Textual's name for the key that types a character: `slash` for /."""
    return _character_to_key(character)


def bind_key(node: DOMNode, keys: str, action: str) -> None:
    """Bind keys on this one screen or widget, ahead of whatever has the focus."""
    node._bindings.bind(keys, action, priority=True)


def bindings_for(node: DOMNode, key: str) -> Sequence[Binding]:
    """Return what a key is bound to on a screen or widget, even while that is not offered."""
    return node._bindings.key_to_bindings.get(key, ())


def border_labels(widget: Widget) -> tuple[object, object]:
    """Return a border's title and subtitle to compare. The public ones make markup each time."""
    return widget._border_title, widget._border_subtitle


def forget_drawn_lines(widget: Widget) -> None:
    """Have Textual draw a widget's lines anew when next asked, without asking for a frame."""
    widget._styles_cache.clear()
