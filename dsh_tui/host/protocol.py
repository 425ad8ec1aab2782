"""What passes between us and the bridge."""

from __future__ import annotations

from typing import Any

from msgspec import Struct, field

from dsh_tui.host.questions import Ask
from dsh_tui.language import later, tr
from dsh_tui.log.events import Block, Failure, Message, Reason, Record, Route

PROTOCOL = 2
"""Changes whenever a bridge of one release could misread the requests of another."""


class Outgoing(Record):
    id: str
    content: list[Block]


class Command(Record):
    """A slash command, which takes the place of the job's prompt."""

    name: str
    rest: str


class CommandResult(Record):
    kind: str
    text: str = ""


class Job(Record, omit_defaults=False):
    """All the steps of one action, in the order in which the bridge takes them."""

    session: str
    steer: bool = False
    """Whether to join a turn that is running, and not be refused as busy."""
    create: dict[str, str | None] | None = None
    fork: dict[str, Any] | None = None
    cut: dict[str, Any] | None = None
    model: Route | None = None
    provider: str | None = None
    """The provider that must have a key, where `model` does not name one."""
    title: str | None = None
    command: Command | None = None
    companions: list[Outgoing] = []
    prompts: list[Outgoing] = []


class Progress(Record):
    """How far a job got."""

    marker: int | None = None
    sent: int = 0
    unqueued: list[Message] = []
    joined: bool = False
    """Whether it went into a turn that was running."""
    title: str = ""
    command: CommandResult | None = None
    commands: list[str] | None = None
    """The commands that DSH has, if the job's is not among them."""
    reason: Reason | None = None
    error: Failure | None = None


class Stream(Struct):
    """A reply that is still arriving, and so is not in the log."""

    turn: int
    step: int
    text: str
    reasoning: str


class Run(Record):
    """A session that a host has open."""

    session: str
    running: bool = True
    """False while it is kept only for its background jobs."""
    stream: Stream | None = None
    questions: list[Ask] = []
    cwd: str | None = None
    sent: int = 0
    total: int = 0
    """How many prompts its job has: more than one in a replay."""

    @property
    def state(self) -> str:
        jobs = later("background jobs")
        return later("waiting") if self.questions else later("running") if self.running else jobs

    @property
    def replay(self) -> str:
        """Say how far a replay is, once it has begun."""
        return tr("replay {n}/{n2}", n=self.sent - 1, n2=self.total - 1) if self.sent > 1 else ""


class Hello(Record):
    pid: int = 0
    protocol: int = 1
    private: bool = True
    """False for the user's own DSH."""
    version: str = ""
    sessions: str = ""
    """The root of the logs that it works on."""
    command: list[str] = []
    """What starts another process of the same DSH."""
    runs: list[Run] = []
    missing: list[str] = []
    """What the bridge needs and this DSH lacks."""
    faults: list[str] = []


class Effort(Record):
    id: str
    description: str = ""


class Efforts(Record):
    efforts: list[Effort] = []
    default_effort: str | None = None


class Model(Record):
    id: str
    description: str = ""
    reasoning: Efforts = field(default_factory=Efforts)


class Provider(Record):
    id: str
    models: list[Model] = []


class Catalogue(Record):
    default: Route = Route()
    groups: list[Provider] = []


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
    state: Run | None = None
