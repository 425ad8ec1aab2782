"""Reading logged prompts, and making the ones to send."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.actions.home import Home
from dsh_tui.actions.run.advice import refusal
from dsh_tui.actions.run.slash_commands import in_place_of_prompt
from dsh_tui.errors import UserError
from dsh_tui.host.protocol import Outgoing
from dsh_tui.i18n import tr
from dsh_tui.log import vocabulary
from dsh_tui.log.events import Block, Event, Message
from dsh_tui.model.lookup import Target
from dsh_tui.model.plan import Plan
from dsh_tui.model.session import Session
from dsh_tui.sources.conversation import Conversation
from dsh_tui.text import normalize_input
from dsh_tui.userdata.drafts import Draft, for_prompt

MAX_PROMPT = 4_000_000
PAGE = 20
PAGE_TEXT = 4000


def _logged(
    conversation: Conversation, session: Session, targets: Sequence[Target]
) -> list[Message]:
    turns = [session.turns[index] for index in sorted({index for index, _ in targets})]
    bodies = conversation.turns(session.id, turns)
    found = {message.id: message for _, body in bodies for message in body.prompts}
    if any(said.id not in found for _, said in targets):
        raise refusal("stale")
    return [found[said.id] for _, said in targets]


def read_prompts(
    conversation: Conversation, session: Session, targets: Sequence[Target]
) -> list[Message]:
    """Return prompts that are to be sent again."""
    messages = _logged(conversation, session, targets)
    for kind in (block.type for message in messages for block in message.content):
        if kind not in vocabulary.BLOCKS:
            message = tr(
                "The prompt has a block of type {type}, which cannot be sent again.",
                type=kind,
            )
            raise UserError("unknown-block", message)
    return messages


def read_prompt(conversation: Conversation, session: Session, target: Target) -> Message:
    return read_prompts(conversation, session, [target])[0]


def editable(session: Session) -> list[Target]:
    """Return the prompts that are still in the context, newest first."""
    turns = enumerate(session.turns)
    return [Target(n, p) for n, turn in turns for p in turn.prompts if p.state == "active"][::-1]


class Listed(Struct):
    id: str
    seq: int
    turn: int
    text: str
    truncated: bool
    attachments: int


class PromptPage(Struct):
    session: str
    prompts: list[Listed]
    next: int | None
    """The seq that asks for the next page, if there is one."""


def page(conversation: Conversation, session: Session, before: int | None) -> PromptPage:
    """Return one page of the editable prompts."""
    targets = [each for each in editable(session) if before is None or each.said.seq < before]
    shown, prompts = targets[:PAGE], []
    for (index, said), message in zip(shown, _logged(conversation, session, shown), strict=True):
        number, text = session.turns[index].number, message.text
        truncated, attachments = len(text) > PAGE_TEXT, len(message.attachments)
        prompts.append(Listed(said.id, said.seq, number, text[:PAGE_TEXT], truncated, attachments))
    return PromptPage(session.id, prompts, prompts[-1].seq if targets[PAGE:] else None)


def edit_of(original: Message, text: str | None) -> Draft:
    """Return a prompt with new text, or its own, and the attachments that it had."""
    new = original.text if text is None else normalize_input(text)
    return Draft(for_prompt(original.id), new, tuple(original.attachments))


def differs(draft: Draft, old: Message) -> bool:
    return (draft.text, list(draft.attachments)) != (old.text, old.attachments)


def outgoing(text: str, attachments: Iterable[Block] = ()) -> Outgoing:
    return Outgoing(str(uuid.uuid4()), [*([Block("text", text)] if text else []), *attachments])


def require_prompt(draft: Draft) -> None:
    if not draft.text.strip() and not draft.attachments:
        raise UserError("empty-text", tr("The prompt is empty."))
    if len(draft.text) > MAX_PROMPT:
        message = tr(
            "A prompt can have {max_prompt:,} characters, and this has {n:,}.",
            max_prompt=MAX_PROMPT,
            n=len(draft.text),
        )
        raise UserError("text-too-large", message)


def require_text(plan: Plan, old: Message, expected: str) -> None:
    if normalize_input(expected) != normalize_input(old.text):
        number = plan.turn.number
        message = tr(
            "The prompt of turn {number} is not the text that was expected.", number=number
        )
        raise UserError("stale", message)


def hand_over(home: Home, draft: Draft, old: Message | None = None) -> Outgoing:
    """Save a draft, unless the log has it, and return the prompt that it becomes."""
    require_prompt(draft)
    prompt = outgoing(draft.text, draft.attachments)
    if old is None:
        # Whoever sends this same draft sends the same prompt, which DSH then takes only once.
        prompt.id = str(uuid.uuid5(uuid.NAMESPACE_OID, ascii((draft.id, prompt.content))))
    if old is None or differs(draft, old):
        home.drafts.save(replace(draft, sent_as=prompt.id))
    return prompt


def again(conversation: Conversation, plan: Plan, targets: Sequence[Target]) -> list[Outgoing]:
    messages = read_prompts(conversation, plan.session, targets)
    prompts = [outgoing(message.text, message.attachments) for message in messages]
    for prompt, target in zip(prompts, targets, strict=True):
        prompt.line = target.said.command
    return prompts


def for_rerun(
    home: Home, conversation: Conversation, plan: Plan, draft: Draft, replay: bool
) -> tuple[Message, list[Outgoing]]:
    """Return the prompt that is run again, and what is sent in its place."""
    old = read_prompt(conversation, plan.session, plan.target)
    first = hand_over(home, draft, old)
    if plan.target.said.command or differs(draft, old):
        in_place_of_prompt(first, draft)
    if not replay:
        return old, [first]
    later, modes = again(conversation, plan, plan.later), _plan_commands(conversation, plan)
    for prompt, target in zip(later, plan.later, strict=True):
        prompt.before = modes.get(target.said.id, "")
    return old, [first, *later]


def _plan_commands(conversation: Conversation, plan: Plan) -> dict[str, str]:
    """Return, by later prompt, the command by which plan mode was last switched just before it."""
    turns = plan.session.turns[plan.target.turn_index :]
    later = {target.said.id for target in plan.later}
    commands, line = {}, ""
    for _, items in conversation.items(plan.session.id, turns):
        for event in items:
            if not isinstance(event, Event) or event.seq <= plan.target.said.seq:
                continue
            if event.type == "command/run" and event.data.name == "plan":
                line = "/plan off" if str(event.data.args).strip() == "off" else "/plan"
            elif event.type == "user/message" and event.data.id in later:
                commands[event.data.id], line = line, ""
    return commands
