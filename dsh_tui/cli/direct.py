"""The commands that need no DSH: list, show, tree, context, events and rewrite."""

from __future__ import annotations

import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping

from dsh_tui import codec
from dsh_tui.actions.rewrite import effect_of, rewrite
from dsh_tui.actions.workbench import Workbench
from dsh_tui.cli.output import emit, remark, say
from dsh_tui.errors import UserError
from dsh_tui.log.events import Fault
from dsh_tui.model import tools
from dsh_tui.model.context import context_of
from dsh_tui.model.lanes import gutter, lay_out
from dsh_tui.model.listing import conversations
from dsh_tui.model.plan import find_target
from dsh_tui.model.session import Session, Turn
from dsh_tui.model.transcript import (
    Notice,
    Prompt,
    Reasoning,
    Reply,
    ToolCall,
    Transcript,
    attachment_name,
)
from dsh_tui.model.tree import Node, Tree
from dsh_tui.store.logs import read_items, read_raw, read_turns
from dsh_tui.text import age, count, one_line, short_id, short_number

MAX_INPUT = 16 << 20


def text_option(value: str | None) -> str | None:
    """Return the text of `--text`, where - stands for standard input."""
    if value is None:
        return None
    try:
        if value != "-":
            # Bytes that are not UTF-8 reach us as lone surrogates, which do not encode.
            return value.encode().decode()
        data = sys.stdin.buffer.read(MAX_INPUT + 1)
        if len(data) > MAX_INPUT:
            raise UserError("text-too-large", f"Standard input is over {MAX_INPUT >> 20} MB.")
        return data.decode()
    except UnicodeError as error:
        message = f"The text is not UTF-8 ({error}). Save it as UTF-8."
        raise UserError("bad-text", message) from error


def list_sessions(bench: Workbench, options: Namespace) -> None:
    flags = bench.catalog.flags()
    groups = conversations(entry.summary for entry in bench.catalog.entries())
    groups.sort(key=lambda group: -group.latest.updated)
    rows = [
        (summary, group.first.id)
        for group in groups
        for summary in group.sessions
        if options.all
        or summary.faults
        or not (summary.blank or summary.subagent or summary.id in flags.archived)
    ]
    if caveat := bench.catalog.caveat():
        remark(f"dsh-tui: {caveat}")
    if options.json:
        emit(
            [
                {
                    "id": summary.id,
                    "title": summary.title,
                    "cwd": summary.cwd,
                    "conversation": conversation,
                    "format": summary.format,
                    "archived": summary.id in flags.archived,
                    "pinned": summary.id in flags.pinned,
                    "subagent": summary.subagent,
                    "problems": summary.faults,
                }
                for summary, conversation in rows
            ]
        )
        return
    if not rows:
        remark(f"No sessions in {bench.places.sessions}.")
    now = time.time() * 1000
    for summary, conversation in rows:
        words = {
            "pinned": summary.id in flags.pinned,
            "archived": summary.id in flags.archived,
            "subagent": summary.subagent,
            summary.trouble: summary.trouble,
        }
        state = "".join(f" [{word}]" for word, applies in words.items() if applies)
        say(
            f"{short_id(summary.id):<14}{age(now - summary.updated):>4}"
            f"{count(summary.turns, 'turn'):>11}  {'' if summary.id == conversation else '└ '}"
            f"{one_line(summary.label, 60)}{state}  {one_line(summary.cwd or '')}".rstrip()
        )


def _session(bench: Workbench, name: str) -> tuple[Session, str]:
    family = bench.family(name)
    session = family.session(family.named)
    path = family.paths[session.id]
    if session.faults and not session.turns:
        raise UserError(session.faults[0].code, f"{path}: {session.faults[0].message}")
    return session, path


def show(bench: Workbench, options: Namespace) -> None:
    session, path = _session(bench, options.session)
    rewrites = bench.rewrites.in_force(session.id)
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


def tree(bench: Workbench, options: Namespace) -> None:
    family = bench.family(options.session)
    family.look_everywhere()
    joined = Tree(family.sessions(), bench.notes.origins(family.paths))
    rows = lay_out(joined)
    if not options.json:
        for index, row in enumerate(rows):
            line = joined.damage(*row.fault) if row.fault else _node_line(row.node)
            say(gutter(row, first=index == 0) + line)
        for each in family.subagents:
            say(f"↳ subagent {short_id(each.id)} of {short_id(each.parent or '')}")
        return
    ages = {session_id: age for age, session_id in enumerate(joined.sessions)}
    prompts: dict[str, str] = {}
    for session in joined.sessions.values():
        unread = [t for t in session.turns if t.key and joined.node_of(t).id not in prompts]
        for turn, body in read_turns(family.paths[session.id], [t for t in unread if t.prompts]):
            prompts[joined.node_of(turn).id] = body.prompts[0].text
    nodes = [
        {
            "id": node.id,
            "parent": node.parent.id if node.parent else None,
            "prompt": prompts.get(node.id),
            "sessions": sorted(node.copies, key=ages.__getitem__),
            "origin": family.origin(joined, node),
        }
        for node in (row.node for row in rows if not row.fault)
        if node.copies
    ]
    sessions = [
        {
            "id": session.id,
            "title": session.title,
            "head": joined.node_of(session.turns[session.tip]).id if session.tip >= 0 else None,
            "origin": joined.origins.get(session.id),
            "problems": session.faults,
        }
        for session in joined.sessions.values()
    ]
    subagents = [{"id": each.id, "parent": each.parent} for each in family.subagents]
    emit({"nodes": nodes, "sessions": sessions, "subagents": subagents})


def _node_line(node: Node) -> str:
    turn = next(iter(node.copies.values()), None)
    line = "◌ cannot be read" if node.ends and node.ends.faults else "◌ no turn of its own"
    if turn:
        mark, cut = ("○", " (cut)") if node.cut else ("●", "")
        line = f"{mark} {turn.number} {one_line(turn.preview, 60)}{cut}"
    if node.origin:
        line += f"  [{node.origin.word}]"
    if node.ends:
        line += f"  ← {one_line(node.ends.label, 40)} {short_id(node.ends.id)}"
    return line


def context(bench: Workbench, options: Namespace) -> None:
    session, path = _session(bench, options.session)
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


def rewrite_reply(bench: Workbench, options: Namespace) -> None:
    session, path = _session(bench, options.session)
    index, said = find_target(session, "reply", options.turn, options.message)
    turn, body = next(read_turns(path, [session.turns[index]]))
    reply = next(reply for reply in body.replies if reply.id == said.id)
    saved = rewrite(bench, session.id, reply, text_option(options.text) or "")
    if options.json:
        emit({"session": session.id, "message": reply.id, "rewrite": saved})
    elif saved is None:
        say(f"The reply of turn {turn.number} is the original.")
    else:
        say(f"Rewrote the reply of turn {turn.number}; the log keeps the original.")
        say(effect_of(said.state))


COMMANDS: dict[str, Callable[[Workbench, Namespace], None]] = {
    "list": list_sessions,
    "show": show,
    "tree": tree,
    "context": context,
    "events": events,
    "rewrite": rewrite_reply,
}
