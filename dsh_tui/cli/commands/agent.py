"""The work of DSH's /message-edit command and edit_sent_message tool, which the bridge calls.

The arguments have the names that dsh-message-pencil gave them.
"""

from __future__ import annotations

from argparse import Namespace
from typing import Literal

from msgspec import Struct

from dsh_tui import codec
from dsh_tui.actions.home import Home
from dsh_tui.actions.run import rerun, side_effects
from dsh_tui.actions.run.options import Options
from dsh_tui.actions.run.prompts import (
    edit_of,
    editable,
    page,
    read_prompt,
    require_prompt,
    require_text,
)
from dsh_tui.actions.run.results import earlier_result, truncation_result
from dsh_tui.cli.inputs import text_option
from dsh_tui.cli.output import emit
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.plan import plan_from
from dsh_tui.text import one_line
from dsh_tui.views import plan_wording

_KEEP = Options(files="keep")
"""The agent that asks is at work, and as a rule on the same files."""


class _Request(Struct, rename="camel", forbid_unknown_fields=True):
    action: Literal["list", "edit"]
    session_id: str | None = None
    before_seq: int | None = None
    seq: int | None = None
    original_text: str | None = None
    text: str | None = None
    request_id: str | None = None


class _Approval(Struct):
    reason: str
    cut: tuple[int, ...]


class _Call(Struct, rename="camel"):
    caller: str
    request: str
    by_user: bool = False
    approved: _Approval | None = None


async def message_edit(home: Home, _: Namespace) -> None:
    try:
        call = codec.decode(text_option("-") or "", _Call)
        request = codec.decode(call.request.strip() or '{"action": "list"}', _Request)
    except ValueError as error:
        message = tr("The request is not understood: {error}.", error=error)
        raise UserError("usage", message) from error
    session_id = (request.session_id or call.caller).strip()
    conversation, session = home.named(session_id, readable=True)
    if session.id != session_id or not conversation.in_home:
        message = tr("No session has the whole id {session_id!r}.", session_id=session_id)
        raise UserError("not-found", message)
    if request.action == "list":
        return emit(page(conversation, session, request.before_seq))

    if request.seq is None or request.original_text is None or request.text is None:
        raise UserError("usage", tr("An edit needs seq, originalText and text."))
    if session.id == call.caller and not call.by_user:
        raise UserError("busy", tr("An agent cannot edit its own session. Name another, idle one."))
    if earlier := earlier_result(home, conversation, session, request.request_id):
        return emit(earlier)
    target = next((each for each in editable(session) if each.said.seq == request.seq), None)
    if target is None:
        message = tr("No prompt in the context has the seq {seq}.", seq=request.seq)
        raise UserError("not-in-context", message)
    plan, old = plan_from(session, target), read_prompt(conversation, session, target)
    require_text(plan, old, request.original_text)
    draft = edit_of(old, request.text)
    require_prompt(draft)
    preview = await rerun.to_agree_to(home, conversation, plan, _KEEP)
    if call.approved and call.approved.cut != plan.dropped:
        raise UserError("stale", tr("The session went on while the user was being asked."))
    if not (call.approved or call.by_user):
        # The user is asked through the bridge, which calls again if they approve.
        loss, label = plan_wording.loss(plan), one_line(plan.session.label, 60)
        lead = tr("Drop {loss} of “{label}”, and run new text there.", loss=loss, label=label)
        outside = await side_effects.notes(home, conversation, plan)
        reason = " ".join([lead, *outside, *preview.files])
        return emit({"approve": _Approval(reason, plan.dropped)})
    running = await rerun.truncate(home, conversation, plan, draft, _KEEP, request.request_id)
    return emit(truncation_result(plan, running.start, await running.finish()))
