"""The event types that DSH knows, and the blocks that we do."""

from __future__ import annotations

_CURRENT = """agent/inbox/spliced agent-preset/selected approval/asked approval/decided
approval/policy assistant/attempt assistant/message command/done command/run compaction/end
compaction/prune compaction/start compaction/summary deliverables/presented developer/message
feedback/message-delete feedback/message-put feedback/record goal/change hook/invoked hook/result
image/offload job/registered job/settled llm/retry llm/retry-started model/selection
permission/preset plan/mode request/context request/header sandbox/mode schedule/change
session/end-seed session/title session/title-llm-request session-log-deepseek/delivery-accepted
step/end step/start subagent/catalog subagent/descriptor subagent/model-selection-policy
system/message team/member team/message/delivered team/message/queued team/task todo/write tool/call
tool/ptc-dispatch tool/ptc-dispatch-start tool/result tool-workflow/agent-end
tool-workflow/agent-start tool-workflow/run-end tool-workflow/run-start turn/end turn/start
user/message web/deepseek-search-llm-request working-directory/change workspace/changes"""
_RETIRED = """assistant/chunk text-chunks reasoning-chunks tool-call-chunks steering/message
tool/code-dispatch tool/code-dispatch-start compact/start compact/summary
compact/end compact/prune"""

LATER = frozenset({"agent/retry", "team/mode", "workspace-root/change", "action-cards/decision"})
"""Those that only DSH after 0.2.1 knows."""
EVENTS = LATER.union(_CURRENT.split(), _RETIRED.split())
MOVES = frozenset({"working-directory/change", "workspace-root/change"})
"""Those that give a session another directory."""
BLOCKS = frozenset({"text", "reasoning", "tool-call", "image", "file"})
