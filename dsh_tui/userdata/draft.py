"""One text that has not been sent."""

from __future__ import annotations

import uuid

from msgspec import Struct, field

from dsh_tui.log.events import Block

FORMAT = 1


class Draft(Struct, frozen=True):
    target: str
    text: str
    attachments: tuple[Block, ...] = ()
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    time: int = 0
    sent_as: str = ""
    """The id of the prompt that it was handed to DSH as, by a process that may have died since."""
    model: str | None = None
    effort: str | None = None
    version: int = FORMAT
