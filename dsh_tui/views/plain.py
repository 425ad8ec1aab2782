"""A turn as plain text, for `show` and for a pager."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from dsh_tui.i18n import N_, tr, worded
from dsh_tui.model.calls import tools
from dsh_tui.model.calls.diffs import overwritten
from dsh_tui.model.transcript import (
    Detail,
    Notice,
    Prompt,
    Reasoning,
    Reply,
    ToolCall,
    Transcript,
    is_in,
)
from dsh_tui.text import one_line
from dsh_tui.views.wording import attachment_name, call_line


def call_text(call: ToolCall) -> str:
    output = call.result.text if call.result else ""
    texts = (tools.spelled_out(call.arguments), overwritten(call), output)
    return (f"{call_line(call)}\n" + "\n\n".join(filter(None, texts))).rstrip()


def turn_lines(
    body: Transcript, rewrites: Mapping[str, str], detail: Detail, outputs: bool = False
) -> Iterator[str]:
    """With `outputs`, calls and reasoning are whole, and otherwise one line each."""
    for part in (part for part in body.parts if is_in(detail, part)):
        match part:
            case Prompt(message, steering):
                said = N_("You (steering): {text}") if steering else N_("You: {text}")
                yield tr(said, text=message.paragraphs)
                yield from (f"  [{attachment_name(block)}]" for block in message.attachments)
            case Reasoning(text):
                text = text if outputs else one_line(text)
                yield "  " + tr("Thinking: {text}", text=text)
            case ToolCall():
                yield f"\n{call_text(part)}\n" if outputs else f"  {call_line(part)}"
            case Reply(reply_id, text) if reply_id in rewrites:
                yield tr("Assistant (rewritten): {value}", value=rewrites[reply_id])
                yield "  " + tr("Original: {text}", text=text)
            case Reply(_, text):
                yield tr("Assistant: {text}", text=text)
            case Notice(_, text, more):
                yield f"  {worded(text)} {more}".rstrip()
