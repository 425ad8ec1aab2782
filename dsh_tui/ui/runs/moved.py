"""What the notice says after a move. It names keys where a command would name commands."""

from __future__ import annotations

from collections.abc import Sequence

from dsh_tui.i18n import tr
from dsh_tui.ui import keymap
from dsh_tui.views import files as wording


def with_undo(paths: Sequence[str], stuck: Sequence[str] = ()) -> list[str]:
    undo = [tr("{key} takes the move back.", key=keymap.of("unmove"))] if paths else []
    return [*wording.after_move(paths, stuck, short=True), *undo]


def with_keys(notes: Sequence[str], moved: Sequence[str] = ()) -> list[str]:
    """Reword an action's notes."""
    connect = tr(
        "{key} connects your own DSH, so that its turns are recorded too.", key=keymap.of("connect")
    )
    ours = dict.fromkeys(wording.after_move(moved, ()), " ".join(with_undo(moved)))
    ours[wording.offer_to_connect()] = connect
    return [ours.get(note, note) for note in notes]
