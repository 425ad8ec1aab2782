"""What a run asks of a person, and how the answers go back."""

from __future__ import annotations

import unicodedata
from typing import Any, ClassVar

from dsh_tui.log.events import Record
from dsh_tui.model import tools


class Option(Record):
    label: str
    description: str = ""


class Question(Record):
    id: str
    question: str
    detail: str = ""
    options: list[Option] = []
    multi_select: bool = False
    intent: dict[str, Any] = {}

    @property
    def closed(self) -> bool:
        """Whether only an option will do, as for some questions of DSH after 0.2.1."""
        return self.intent.get("kind") == "approval"


def answer_to(question: Question, typed: str) -> dict[str, object] | None:
    """Take the numbers of options as a choice of them, and anything else as words, if allowed."""
    labels = {str(number): option.label for number, option in enumerate(question.options, 1)}
    words = unicodedata.normalize("NFKC", typed).replace(",", " ").replace("、", " ").split()
    if question.closed and not (len(words) == 1 and words[0] in labels):
        return None
    if all(word in labels for word in words) and (question.multi_select or len(words) < 2):
        return {"id": question.id, "selected": [labels[word] for word in dict.fromkeys(words)]}
    return {"id": question.id, "selected": [], "custom": typed.strip()}


class Ask(Record):
    """A run waits for a person: to approve a tool call, or to answer the model's questions."""

    ask: str
    kind: str
    prompt: str = ""
    """The prompt of a job of ours whose turn asks, if it is such a turn."""
    tool: str = ""
    reason: str = ""
    arguments: str = ""
    questions: list[Question] = []

    approval: ClassVar[str] = "allowed-once"

    @property
    def call(self) -> str:
        """The arguments to approve, less the justification that `reason` already quotes."""
        return tools.spelled_out(self.arguments, but="justification")

    @property
    def refusal(self) -> str | None:
        return "rejected" if self.kind == "approval" else None
