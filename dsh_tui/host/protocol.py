"""What passes between us and the bridge."""

from __future__ import annotations

from typing import Any

from msgspec import UNSET, Struct, UnsetType, field

from dsh_tui.host.questions import Ask
from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Block, Failure, Message, Reason, Record, Route

PROTOCOL = 4
"""Changes whenever a bridge of one release could misread the requests of another."""


class Outgoing(Record):
    id: str
    content: list[Block]
    line: str = ""
    """The slash command that a prompt stands for, when it is run again."""
    before: str = ""
    """A slash command that sets the mode for it."""


class Command(Record):
    """A slash command, which takes the place of the job's prompt."""

    name: str
    rest: str


class CommandResult(Record):
    kind: str
    text: str = ""


class Offer(Record):
    """A slash command that DSH has, or a skill, which a prompt names in the same way."""

    name: str
    description: str = ""


class File(Record):
    path: str
    text: str


class Preset(Record):
    gone: str
    used: str


class Work(Record):
    """What is still going of all that some turns started, by name."""

    jobs: list[str] = []
    subagents: list[str] = []


class Point(Record):
    """A place in a log, as a plan's anchor names it."""

    message: str
    at: str


class Creating(Record):
    cwd: str
    source: str | None = None
    seed: str | None = None
    """A file of the events that the session inherits from `source`."""
    preset: str | UnsetType | None = UNSET


class Forking(Record):
    source: str
    anchor: Point
    cwd: str | None = None
    """The child's project directory, if it is not its source's."""
    directory: str | None = None
    """Where the child works, at or below `cwd`."""


class Cutting(Record):
    first: str = field(name="from")
    """The id of the first message that goes."""
    id: str
    """The marker's."""
    last_turn: int
    """The bridge checks this under the session's lock: no turn goes that was not confirmed."""
    anchor: Point | None = None
    """Without one, messages alone go. With one, all that came after it is taken back too."""
    schedules: list[str] | None = None
    """The ids of the reminders to delete."""


class Moving(Record):
    """What the bridge hands to our worker, unread."""

    order: object
    language: str


class Moved(Record):
    paths: list[str] = []
    stuck: list[str] = []


class Job(Record, omit_defaults=False):
    """All the steps of one action, in the order in which the bridge takes them."""

    session: str
    steer: bool = False
    """Whether to join a turn that is running, and not be refused as busy."""
    create: Creating | None = None
    fork: Forking | None = None
    cut: Cutting | None = None
    model: Route | None = None
    route: Route | None = None
    """The model that the session has, and that must work unless `model` names another."""
    title: str | None = None
    move: Moving | None = None
    command: Command | None = None
    note: Outgoing | None = None
    """What the model is told ahead of the first prompt, as from us and not from the user."""
    companions: list[Outgoing] = []
    prompts: list[Outgoing] = []
    if_failed: File | None = None
    """What the bridge writes if the first prompt is logged and its turn fails."""

    @property
    def cwd(self) -> str | None:
        """The directory that is named for a new session."""
        made = self.fork or self.create
        return made.cwd if made else None


class Progress(Record):
    """How far a job got."""

    marker: int | None = None
    sent: int = 0
    moved: Moved = field(default_factory=Moved)
    unqueued: list[Message] = []
    joined: bool = False
    """Whether it went into a turn that was running."""
    title: str = ""
    command: CommandResult | None = None
    commands: list[Offer] | None = None
    """The commands that DSH has, if the job's is not among them."""
    preset: Preset | None = None
    """Set if a new session could not have its source's preset."""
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
    pending: list[str] = []
    """The ids of the prompts that it has been handed, and has not finished with."""
    cwd: str | None = None
    sent: int = 0
    total: int = 0
    """How many prompts its job has: more than one in a replay."""

    @property
    def state(self) -> str:
        jobs = N_("background jobs")
        return N_("waiting") if self.questions else N_("running") if self.running else jobs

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
    """What starts another process of the same DSH, if that is known."""
    environ: dict[str, str] = {}
    """The variables that this command needs."""
    sandbox: str = ""
    """Why no shell command can run in its sandbox, if that is so."""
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
