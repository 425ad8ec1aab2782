"""What the editor is opened on: an old prompt, a reply, or a new prompt."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.actions.home import Home
from dsh_tui.actions.rewrite import require_enabled
from dsh_tui.actions.run.prompts import edit_of, read_prompt
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Block, Route
from dsh_tui.model.lookup import find_target
from dsh_tui.model.plan import Plan, plan_from
from dsh_tui.model.session import OPEN, MessageRef, Session, Turn
from dsh_tui.model.transcript import Reply
from dsh_tui.sources.conversation import Conversation
from dsh_tui.text import dotted, one_line
from dsh_tui.ui import keymap
from dsh_tui.userdata.drafts import Draft, for_new_session, for_reply, for_session

Way = Literal["branch", "truncate", "park", "rewrite", "send", "steer", "new", "start"]
"""How a text is submitted. The editor's keys name these."""


class Subject(Struct, frozen=True):
    session: Session | None
    """None for the first prompt of a new session."""
    cwd: str | None
    title: str
    draft: Draft
    """What the editor starts with."""
    plain: str = ""
    """The text that is not worth keeping as a draft, because it is kept already."""
    attached: tuple[Block, ...] = ()
    """The same, of attachments."""
    plan: Plan | None = None
    reply: Reply | None = None
    trouble: str = ""
    """Why a file that the user's own editor saved for this is not among its drafts."""

    def ways(self, running: bool) -> tuple[Way, ...]:
        """Return how the text can be submitted."""
        if self.plan:
            return ("branch", "truncate", "park")
        if self.reply:
            return ("rewrite",)
        if self.session:
            return ("steer" if running else "send", "new")
        return ("start",)

    @property
    def message(self) -> str:
        return self.plan.target.said.id if self.plan else self.reply.id if self.reply else ""

    @property
    def route(self) -> Route | None:
        """The model that runs it, unless another is chosen."""
        return self.plan.turn.route if self.plan else self.session.route if self.session else None


def _chosen(turn: Turn | None, kind: str, message: str) -> MessageRef:
    """Return the message under the cursor, or else the first prompt or the last reply."""
    if turn is None:
        raise UserError("not-found", tr("There is no turn on this row."))
    options = turn.prompts if kind == "prompt" else turn.replies[::-1]
    if not options:
        lack = N_("Turn {number} has no {kind}.")
        if turn.outcome == OPEN:
            lack = N_("Turn {number} has no {kind} in the log yet.")
        raise UserError("not-found", tr(lack, number=turn.number, kind=tr(kind)))
    return next((said for said in options if said.id == message), options[0])


def plan_at(session: Session, turn: Turn | None, message: str = "") -> Plan:
    said = _chosen(turn, "prompt", message)
    return plan_from(session, find_target(session, "prompt", None, said.id))


def _resumed(
    home: Home, edit: Subject, sessions: Iterable[Session], pending: Container[str] = ()
) -> Subject:
    """Start from the newest draft of the same thing, if there is one, and tell of any others."""
    drafts, target = home.drafts, edit.draft.target
    unsent = (
        draft
        for draft in drafts.unsent(sessions)
        if draft.id not in drafts.unanswered and draft.sent_as not in pending
    )
    if found := drafts.unreadable(target):
        edit = replace(edit, trouble=found[1].message)
    if not (waiting := [draft for draft in unsent if draft.target == target]):
        return edit
    which = tr("your draft") if edit.message else ""
    if waiting[1:]:
        which = tr("draft 1 of {n}, {key} drops it", n=len(waiting), key=keymap.of("reset"))
    return replace(edit, draft=waiting[0], title=dotted(edit.title, which))


def of_prompt(home: Home, conversation: Conversation, plan: Plan) -> Subject:
    old = edit_of(read_prompt(conversation, plan.session, plan.target), None)
    title = tr("Editing turn {number}", number=plan.turn.number)
    edit = Subject(plan.session, plan.cwd, title, old, old.text, old.attachments, plan)
    return _resumed(home, edit, [plan.session])


def of_reply(
    home: Home, conversation: Conversation, session: Session, turn: Turn | None, message: str
) -> Subject:
    said = _chosen(turn, "reply", message)
    require_enabled(home)
    assert turn is not None
    replies = conversation.transcript(session.id, turn).replies
    reply = next(each for each in replies if each.id == said.id)
    text = home.rewrites.texts(session.id).get(reply.id, reply.text)
    old = Draft(for_reply(session.id, reply.id), text)
    title = tr("Rewriting the reply of turn {number}", number=turn.number)
    return _resumed(home, Subject(session, None, title, old, old.text, reply=reply), ())


def of_next(home: Home, session: Session, pending: Container[str]) -> Subject:
    """`pending` has the ids of the prompts that DSH is about to log. They are not offered again."""
    title = tr("New prompt to {label}", label=one_line(session.label, 28))
    edit = Subject(session, session.cwd, title, Draft(for_session(session.id), ""))
    return _resumed(home, edit, [session], pending)


def of_new(home: Home, cwd: str) -> Subject:
    from dsh_tui.actions.run import carry_on

    title = tr("New session in {cwd}", cwd=one_line(cwd))
    edit = Subject(None, cwd, title, Draft(for_new_session(cwd), ""))
    return _resumed(home, edit, carry_on.begun(home))
