"""One thing that the doctor has found."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from dsh_tui.i18n import N_

Effect = Literal["store", "log", "none"]

EFFECTS = {
    "store": N_("This costs DSH its whole session list."),
    "log": N_("DSH will refuse this log."),
    "none": "",
}


class Problem(Struct):
    session: str | None
    code: str
    message: str
    refuses: Effect
    """What DSH refuses because of it."""
    path: str
