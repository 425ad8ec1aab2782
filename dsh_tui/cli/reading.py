"""The commands that print one session: show, context, events and prompts."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Mapping

from dsh_tui import codec
from dsh_tui.actions.workbench import Workbench
from dsh_tui.cli.inputs import readable
from dsh_tui.cli.output import emit, remark, say
from dsh_tui.errors import UserError
from dsh_tui.log.events import Fault
from dsh_tui.model import tools
from dsh_tui.model.context import context_of
from dsh_tui.model.session import Turn
from dsh_tui.model.transcript import (
    Notice,
    Prompt,
    Reasoning,
    Reply,
    ToolCall,
    Transcript,
    attachment_name,
)
from dsh_tui.store.logs import read_items, read_raw, read_turns
from dsh_tui.text import count, one_line, short_number


def show(bench: Workbench, options: Namespace) -> None:
    family, session = readable(bench, options.session)
    path = family.paths[session.id]
    rewrites = bench.rewrites.texts(session.id)
    turns = (pair for pair in read_turns(path, session.turns) if not pair[0].hidden)
    if options.json:
        shown = [_turn_json(turn, body, rewrites) for turn, body in turns]
        emit({"id": session.id, "title": session.title, "turns": shown, "problems": session.faults})
        return
    say(f"{one_line(session.label)}  ({session.id})")
    for turn, body in turns:
        state = f" · {turn.state}" if turn.state != "active" else ""
        tokens = f" · {short_number(turn.tokens)} tokens" if turn.tokens else ""
        say(f"\n── Turn {turn.number}{state}{tokens}")
        say("\n".join(_turn_lines(body, rewrites)))
    for fault in session.faults:
        remark(f"dsh-tui: {fault.message}")


def _turn_json(turn: Turn, body: Transcript, rewrites: Mapping[str, str]) -> dict[str, object]:
    return {
        "turn": turn.number,
        "state": turn.state,
        "prompts": [
            {
                "id": prompt.id,
                "text": prompt.text,
                "attachments": [
                    (block.attachment or {}).get("attachmentId") for block in prompt.attachments
                ],
            }
            for prompt in body.prompts
        ],
        "replies": [
            {"id": reply.id, "text": reply.text, "rewrite": rewrites.get(reply.id)}
            for reply in body.replies
        ],
        "tools": [
            {
                "id": call.id,
                "name": call.name,
                "arguments": call.arguments,
                "result": call.result.text if call.result else None,
                "failed": call.failed,
                "subagent": call.child or None,
            }
            for call in body.calls
        ],
        "outcome": turn.outcome,
        "error": turn.failure,
        "tokens": turn.tokens,
    }


def _turn_lines(body: Transcript, rewrites: Mapping[str, str]) -> Iterator[str]:
    for part in body.parts:
        match part:
            case Prompt(message, steering):
                yield f"You{' (steering)' if steering else ''}: {message.paragraphs}"
                yield from (f"  [{attachment_name(block)}]" for block in message.attachments)
            case Reasoning(text):
                yield f"  Thinking: {one_line(text)}"
            case ToolCall():
                about = one_line(tools.main_argument(tools.arguments_of(part.arguments)))
                yield f"  {part.name} {about}{' (failed)' if part.failed else ''}"
            case Reply(reply_id, text) if reply_id in rewrites:
                yield f"Assistant (rewritten): {rewrites[reply_id]}\n  Original: {text}"
            case Reply(_, text):
                yield f"Assistant: {text}"
            case Notice(_, text, detail):
                yield f"  {text}{detail and ' '}{detail}"


def context(bench: Workbench, options: Namespace) -> None:
    family, session = readable(bench, options.session)
    path = family.paths[session.id]
    items = (item for _, items in read_items(path, session.spans) for item in items)
    messages, system = context_of(items, bench.rewrites.in_force(session.id))
    if options.json:
        emit({"messages": [message._asdict() for message in messages], "system": system})
    else:
        parts = [("system", system)] if system else []
        parts += [(message.role, message.text) for message in messages]
        say("\n\n".join(f"── {role}\n{text}".rstrip() for role, text in parts))
    for fault in session.faults:
        remark(f"dsh-tui: {fault.message}")


def events(bench: Workbench, options: Namespace) -> None:
    family = bench.family(options.session)
    session = family.session(family.named)
    turns = [turn for turn in session.spans if options.turn in (None, turn.number)]
    if not turns:
        raise UserError("not-found", f"This session has no turn {options.turn}.")
    if session.faults and not session.preamble.length:
        raise UserError(session.faults[0].code, session.faults[0].message)
    records = []
    for line in read_raw(family.paths[session.id], turns):
        if isinstance(line, Fault):
            remark(f"dsh-tui: {line.message}")
        elif not options.json:
            say(line.decode(errors="replace"))
        else:
            try:
                records.append(codec.decode(line, object))
            except ValueError:
                records.append(line.decode(errors="replace"))
    if options.json:
        emit(records)


def prompts(bench: Workbench, options: Namespace) -> None:
    from dsh_tui.actions.prompts import page

    found = page(*readable(bench, options.session), options.before)
    if options.json:
        emit(found)
        return
    for prompt in found.prompts:
        attached = f" · {count(prompt.attachments, 'attachment')}" if prompt.attachments else ""
        say(f"── Turn {prompt.turn} · seq {prompt.seq} · {prompt.id}{attached}")
        say(prompt.text + (" … [truncated]" if prompt.truncated else ""))
    if found.next is not None:
        remark(f"There are more: --before {found.next}")
