"""The event types that DSH knows, by the first part of their name, and the blocks that we do."""

from __future__ import annotations

_KNOWN = {
    "agent": "inbox/spliced",
    "agent-preset": "selected",
    "approval": "asked decided policy",
    "assistant": "attempt message",
    "command": "done run",
    "compaction": "end prune start summary",
    "deliverables": "presented",
    "developer": "message",
    "feedback": "message-delete message-put record",
    "goal": "change",
    "hook": "invoked result",
    "image": "offload",
    "job": "registered settled",
    "llm": "retry retry-started",
    "model": "selection",
    "permission": "preset",
    "plan": "mode",
    "request": "context header",
    "sandbox": "mode",
    "schedule": "change",
    "session": "end-seed title title-llm-request",
    "session-log-deepseek": "delivery-accepted",
    "step": "end start",
    "subagent": "catalog descriptor model-selection-policy",
    "system": "message",
    "team": "member message/delivered message/queued task",
    "todo": "write",
    "tool": "call ptc-dispatch ptc-dispatch-start result",
    "tool-workflow": "agent-end agent-start run-end run-start",
    "turn": "end start",
    "user": "message",
    "web": "deepseek-search-llm-request",
    "working-directory": "change",
    "workspace": "changes",
}
_RETIRED = """assistant/chunk text-chunks reasoning-chunks tool-call-chunks steering/message
tool/code-dispatch tool/code-dispatch-start compact/start compact/summary
compact/end compact/prune"""

LATER = frozenset({"agent/retry", "team/mode", "workspace-root/change", "action-cards/decision"})
"""Those that only DSH after 0.2.1 knows."""
EVENTS = LATER.union(
    [f"{family}/{name}" for family, names in _KNOWN.items() for name in names.split()]
    + _RETIRED.split()
)
MOVES = frozenset({"working-directory/change", "workspace-root/change"})
"""Those that give a session another directory."""
BLOCKS = frozenset({"text", "reasoning", "tool-call", "image", "file"})
