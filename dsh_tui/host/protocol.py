"""What passes between us and the bridge."""

from __future__ import annotations

from typing import Any, ClassVar

from msgspec import Struct

from dsh_tui.log.events import Block, Failure, Message, Reason, Record, Route
from dsh_tui.model import tools


class Outgoing(Record):
    id: str
    content: list[Block]


class Job(Record, omit_defaults=False):
    """All the steps of one action, in the order in which the bridge takes them."""

    session: str
    create: dict[str, str | None] | None = None
    fork: dict[str, Any] | None = None
    title: str | None = None
    model: Route | None = None
    provider: str | None = None
    """The provider that must have a key, where `model` does not name one."""
    cut: dict[str, Any] | None = None
    companions: list[Outgoing] = []
    prompts: list[Outgoing] = []


class Progress(Record):
    """How far a job got."""

    marker: int | None = None
    sent: int = 0
    unqueued: list[Message] = []
    reason: Reason | None = None
    error: Failure | None = None


class Stream(Struct):
    """A reply that is still arriving, and so is not in the log."""

    turn: int
    step: int
    text: str
    reasoning: str


class Option(Record):
    label: str
    description: str = ""


class Question(Record):
    id: str
    question: str
    detail: str = ""
    options: list[Option] = []
    multi_select: bool = False


def answer_to(question: Question, typed: str) -> dict[str, object]:
    """Take the numbers of options as a choice of them, and anything else as words."""
    labels = {str(number): option.label for number, option in enumerate(question.options, 1)}
    words = typed.replace(",", " ").replace("，", " ").split()
    if all(word in labels for word in words) and (question.multi_select or len(words) < 2):
        return {"id": question.id, "selected": [labels[word] for word in dict.fromkeys(words)]}
    return {"id": question.id, "selected": [], "custom": typed.strip()}


class Ask(Record):
    """A run waits for a person: to approve a tool call, or to answer the model's questions."""

    ask: str
    kind: str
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


class Run(Record):
    """A session that a host has open."""

    session: str
    running: bool = True
    """False while it is kept only for its background jobs."""
    stream: Stream | None = None
    questions: list[Ask] = []

    @property
    def state(self) -> str:
        return "waiting" if self.questions else "running" if self.running else "background jobs"


class Hello(Record):
    pid: int
    runs: list[Run] = []
    missing: list[str] = []


class Incoming(Progress):
    """One line from the bridge: an answer if it has an `id`, and otherwise an event."""

    id: int | None = None
    value: Any = None
    event: str = ""
    session: str = ""
    run: str = ""
    stream: Stream | None = None
    text: str = ""
    reasoning: str = ""
    question: Ask | None = None
    ask: str = ""
