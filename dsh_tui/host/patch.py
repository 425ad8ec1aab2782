"""Putting our one line into the user's patch file, and taking it out, as text.

Nothing else is touched, so comments, quoting and line ends come back byte for byte.
"""

from __future__ import annotations

import json
import re

from dsh_tui.i18n import tr
from dsh_tui.sources.dsh_config import parse_patch, rows_of
from dsh_tui.userdata.config import NAME
from dsh_tui.userdata.places import digest

_REMARK = "# dsh-tui disconnect removes this line"
_NEW_FILE = " and this file"
_ONLY_ROW = " again"
_LINE = re.compile(
    rf'(?:^ *- |(?<=^\ufeff) *- )?\{{"insert": \[\{{"id": "{NAME}-[0-9a-f]+", "name": '
    r'(?P<name>"(?:[^"\\]|\\.)*")'
    rf"\}}\]\}},? {_REMARK}(?P<was>{_NEW_FILE}|{_ONLY_ROW})?(?:\r?\n|\Z)",
    re.MULTILINE,
)


def plugin_in(text: str) -> str | None:
    """Return the file that our line loads."""
    return str(json.loads(found["name"])) if (found := _LINE.search(text)) else None


def without_row(text: str) -> str | None:
    """Return the text as it was before our line, or None if there was no file.

    Raise ValueError if someone has rewritten the line.
    """
    found = _LINE.search(text)
    rest = _LINE.sub("", text)
    try:
        patch = parse_patch(rest)
    except ValueError:
        return rest
    for row in rows_of(patch):
        if str(row.get("id")).startswith(NAME) and "name" in row:
            raise ValueError(
                tr("its row with the id {value} was edited. Remove that by hand", value=row["id"])
            )
    if not found or patch is not None or found["was"] == _ONLY_ROW:
        return rest
    if found["was"] == _NEW_FILE and not rest.strip():
        return None
    # The user's own rows have gone since, and DSH does not start with a file that has no list.
    return rest + ("[]\n" if not rest or rest.endswith("\n") else "\n[]\n")


def with_row(text: str | None, plugin: str) -> str:
    """Return the text with our row first, where no layout of the others can swallow it."""
    import yaml

    old = text or ""
    rows = parse_patch(old)
    if not isinstance(rows, list | None):
        raise ValueError(tr("it is not a list of rows"))
    # A running DSH loads another file only for a row with another id.
    row = {"insert": [{"id": f"{NAME}-{digest(plugin)[:8]}", "name": plugin}]}
    line, end = json.dumps(row, ensure_ascii=False), "\r\n" if "\r\n" in old else "\n"
    openers = yaml.FlowSequenceStartToken, yaml.BlockSequenceStartToken, yaml.StreamEndToken
    first = next(token for token in yaml.scan(old) if isinstance(token, openers))
    assert first.start_mark
    if isinstance(first, yaml.FlowSequenceStartToken):
        at, line = first.start_mark.index + 1, f"{line}, {_REMARK}"
    else:
        at = first.start_mark.index - first.start_mark.column
        indent = " " * first.start_mark.column if rows else ""
        was = "" if rows else _NEW_FILE if text is None else _ONLY_ROW
        line = f"{indent}- {line} {_REMARK}{was}"
    new = old[:at] + line + end + old[at:]
    written = parse_patch(new)
    if written != [row, *(rows or [])] or without_row(new) != text:
        raise ValueError(tr("a row cannot be added to it without changing its layout"))
    return new
