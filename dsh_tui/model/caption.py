"""The words that head a turn: on the screen, in a comparison and in a document."""

from __future__ import annotations

from dsh_tui.i18n import tr
from dsh_tui.model.session import Turn
from dsh_tui.text import dotted, duration, one_line, short_number


def facts(turn: Turn, *notes: object, figures: bool = True) -> str:
    """Return what stands beside a turn's number, with any `notes` after its state."""
    return dotted(
        turn.state != "active" and tr(turn.state),
        *notes,
        turn.route and one_line(turn.route.model),
        figures and turn.elapsed and duration(turn.elapsed),
        figures and turn.tokens and tr("{tokens} tokens", tokens=short_number(turn.tokens)),
    )


def caption(turn: Turn, *notes: object, place: str = "", figures: bool = True) -> str:
    return dotted(
        tr("Turn {number}", number=turn.number), place, facts(turn, *notes, figures=figures)
    )
