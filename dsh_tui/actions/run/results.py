"""What a run has to show for itself, as its log tells it."""

from __future__ import annotations

from msgspec import UNSET, Struct, UnsetType

from dsh_tui.actions.home import Home
from dsh_tui.checkpoints.project import project_of
from dsh_tui.host.protocol import Progress
from dsh_tui.model.lookup import own_cut
from dsh_tui.model.origins import OUR_MARKER
from dsh_tui.model.plan import Plan
from dsh_tui.model.session import Session, Turn
from dsh_tui.sources.conversation import Conversation


class Truncated(Struct):
    session: str
    edited_seq: int
    marker_seq: int | None
    cut: tuple[int, ...]
    history_changed: bool = True
    accepted: bool = True
    reply: str | None = None
    moved: list[str] = []
    repeated: bool | UnsetType = UNSET


def last_reply(conversation: Conversation, session: Session, turn: Turn | None) -> str | None:
    replies = conversation.transcript(session.id, turn).replies if turn else []
    return replies[-1].text if replies else None


def truncation_result(plan: Plan, start: Progress, reply: str | None) -> Truncated:
    place = plan.session.id, plan.target.said.seq, start.marker, plan.dropped
    return Truncated(*place, accepted=start.sent > 0, reply=reply, moved=start.moved.paths)


def earlier_result(
    home: Home, conversation: Conversation, session: Session, request_id: str | None
) -> Truncated | None:
    """Return the answer that the first truncation with this id got, if there was one."""
    if not request_id or (cut := own_cut(session, OUR_MARKER + request_id)) is None:
        return None
    turn = next(iter(session.turns[cut.turn + 1 :]), None)
    accepted, reply = bool(turn and turn.prompts), last_reply(conversation, session, turn)
    moved = home.projects.of(project_of(session.header.cwd or "/")).moved_with(cut.id)
    place = session.id, cut.first, cut.seq, cut.turns
    return Truncated(*place, accepted=accepted, reply=reply, moved=moved, repeated=True)
