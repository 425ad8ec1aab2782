"""Lines to events. A batch is parsed in one call, and only an unusual line takes longer."""

from __future__ import annotations

import io
import json
import re
from typing import Any

import msgspec

from dsh_tui import codec
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, Wording, lazy
from dsh_tui.log.events import NEWEST_FORMAT, Event, Fault, Header, Item, Message, Source
from dsh_tui.log.vocabulary import EVENTS

MAX_FAULTS = 100
"""A log with more is given up on, since noise costs far more to read than events do."""

_LINES = msgspec.json.Decoder(Event)
_MAX_REPAIRS = 20
_PATH_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")
_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)


def each_line(lines: bytes) -> list[bytes]:
    """Return lines with their ends. This is three times as fast as `split`, or even `count`."""
    return io.BytesIO(lines).readlines()


def split_lines(lines: bytes) -> list[bytes]:
    """Split on the byte alone: U+2028 and U+0085 occur raw in strings."""
    return [line for line in lines.split(b"\n") if line.strip()]


def parse_header(lines: bytes) -> Header:
    try:
        header = codec.decode(lines.partition(b"\n")[0].removeprefix(b"\xef\xbb\xbf"), Header)
    except ValueError as error:
        why = lazy("The first line is not the header of a DSH log.")
        raise UserError("bad-header", why) from error
    if header.version > NEWEST_FORMAT:
        message = N_("The log has format v{version}; dsh-tui reads up to v{newest_format}.")
        why = lazy(message, version=header.version, newest_format=NEWEST_FORMAT)
        raise UserError("newer-format", why)
    return header


def parse_lines(lines: bytes, header: Header) -> list[Item]:
    """Return one item for each line that is not blank."""
    try:
        items: list[Item] = list(_LINES.decode_lines(lines))
    except (ValueError, RecursionError):
        items = []
    if len(items) != len(each_line(lines)):
        items, faults = [], 0
        for line in split_lines(lines):
            items.append(item := _parse_line(line) if faults <= MAX_FAULTS else items[-1])
            faults += isinstance(item, Fault)
    for item in items:
        if isinstance(item, Event) and item.surface_op is not None:
            if item.type not in EVENTS:
                # DSH does not look inside another plugin's event.
                item.surface_op = None
            elif header.version == 0:
                _upgrade(item, header.id)
    return items


def _parse_line(line: bytes) -> Item:
    try:
        try:
            return _LINES.decode(line)
        except ValueError:
            # The standard parser also takes lone surrogates.
            return _repaired(json.loads(line))
    except RecursionError:
        return Fault("too-deep", lazy("A line's JSON is nested deeper than can be read."))
    except ValueError as error:
        return _bad_event(str(error))


def _bad_event(why: Wording) -> Fault:
    return Fault("bad-event", lazy("A line is not a DSH event ({error}).", error=why))


def _repaired(record: Any) -> Item:
    """Leave out each field that a plugin, or a later DSH, uses for something else than we do."""
    for _ in range(_MAX_REPAIRS):
        try:
            return msgspec.convert(record, Event)
        except msgspec.ValidationError as error:
            steps = [k or int(n) for k, n in _PATH_STEP.findall(str(error).rpartition("`$")[2])]
            if unknown := _UNKNOWN_KEY.fullmatch(str(error)):
                del record[unknown[1]]
                record["foreignKey"] = unknown[1]
            elif "`$" in str(error) and steps and (steps[0] == "data" or _is_foreign(record)):
                holder = record
                for step in steps[:-1]:
                    holder = holder[step]
                del holder[steps[-1]]
            else:
                raise
    if not _is_foreign(record):
        return _bad_event(lazy("too many of its fields are of the wrong type"))
    return msgspec.convert(record | {"data": {}}, Event)


def _is_foreign(record: dict[str, Any]) -> bool:
    return isinstance(record.get("type"), str) and record["type"] not in EVENTS


def _upgrade(event: Event, session_id: str) -> None:
    """Give a message from the earliest logs the type, id and role that DSH would."""
    if event.type == "steering/message":
        event.type = "user/message"
    data = event.data
    if data.message is None and not data.id:
        role = {"assistant/message": "assistant", "tool/result": "tool"}.get(event.type, "user")
        source = data.source or data.provenance or Source()
        legacy_id = f"legacy-message:{session_id}:{event.seq}"
        data.message = Message(legacy_id, role, source, data.content, data.call_id, data.is_error)
