"""How a branch came about, from our own notes, other plugins' events, or a cut's marker."""

from __future__ import annotations

from msgspec import Struct

from dsh_tui.log.events import Effect, Event

OURS = "dsh-tui"
OUR_MARKER = "dsh-turns-cut:"

_MARKERS = {OUR_MARKER: OURS, "message-pencil-cut:": "dsh-message-pencil"}
_PLUGINS = {
    "turn-fork/version": "dsh-turn-fork",
    "message-tree/version": "dsh-plugin-message-edit",
    "message-edit/version": "dsh-message-edit",
}
VERSION_EVENTS = (*_PLUGINS, *(f"plugin:{name}" for name in _PLUGINS))


class Origin(Struct, frozen=True):
    kind: str
    """edit, retry, regenerate, replay, reply-edit, cut, revive, rescue, side or fork."""
    by: str | None = None
    before: str | None = None
    after: str | None = None


def origin_in(event: Event) -> Origin:
    """Read a plugin's version event. The oldest have no `effect`, but its fields in `data`."""
    data = event.data
    effect = data.effect or Effect(data.operation, data.cascade)
    change = effect.changes[0] if effect.changes else effect
    kind = {"reroll": "regenerate"}.get(effect.operation, effect.operation) or "fork"
    if change.block_kind.startswith("assistant"):
        kind = "reply-edit"
    elif effect.cascade == "preserve":
        kind = "replay"
    return Origin(kind, _PLUGINS[event.type.removeprefix("plugin:")], change.before, change.after)


def source_in(event: Event) -> str:
    """Return the session that a version event says its own was made from."""
    return event.data.inverse.session_id if event.data.inverse else event.data.source_session_id


def maker_of(marker_id: str) -> str | None:
    return next((name for start, name in _MARKERS.items() if marker_id.startswith(start)), None)
