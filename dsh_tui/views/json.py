"""A turn as the JSON that `show`, `diff` and `export` all give."""

from __future__ import annotations

from collections.abc import Mapping

from dsh_tui.model.session import Turn
from dsh_tui.model.transcript import Transcript


def turn_json(turn: Turn, body: Transcript, rewrites: Mapping[str, str]) -> dict[str, object]:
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
