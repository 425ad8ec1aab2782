"""Goals. DSH sends the model an objective in rounds of its own wording, each a turn."""

from __future__ import annotations

import contextlib
import re

from dsh_tui import codec
from dsh_tui.i18n import Phrase, lazy
from dsh_tui.log.events import Event, Message
from dsh_tui.text import one_line

_ROUND = re.compile(r'<goal_round>\nObjective: (".*")\nRound: (\d+)')


def is_round(message: Message) -> bool:
    source = message.source
    return source is not None and source.kind == "goal" and source.round > 0


def command_for(change: Event) -> str:
    """Return the command that sets the objective of a `goal/change` in a session with no goal."""
    return f"/goal {change.data.goal.objective}" if change.data.goal else ""


def round_name(text: str, limit: int | None = None) -> Phrase | None:
    """Name a round by its text, which is all that a rescued one has."""
    if found := _ROUND.match(text):
        with contextlib.suppress(ValueError):
            objective = codec.decode(found[1], str)
            objective = one_line(objective, limit) if limit else objective
            return lazy("Goal, round {n}: {objective}", n=found[2], objective=objective)
    return None
