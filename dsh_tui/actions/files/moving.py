"""Bringing a project's files to a point of a conversation: before a run, or on request."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec.structs import replace

from dsh_tui import i18n
from dsh_tui.actions.files.history import History, Steps
from dsh_tui.actions.files.storage import store_holding
from dsh_tui.actions.home import Home
from dsh_tui.actions.run.prompts import outgoing
from dsh_tui.checkpoints import journal, moves, signs
from dsh_tui.checkpoints import undo as undoing
from dsh_tui.checkpoints.git import OLDEST, has_git
from dsh_tui.checkpoints.moves import Order, Outcome
from dsh_tui.checkpoints.project import is_off_limits, project_of
from dsh_tui.checkpoints.store import ProjectStore, tag_of
from dsh_tui.errors import UserError
from dsh_tui.host import install
from dsh_tui.host.protocol import Job, Moving
from dsh_tui.i18n import tr
from dsh_tui.model.files.parts import Point
from dsh_tui.model.files.position import Way
from dsh_tui.model.plan import Plan
from dsh_tui.model.session import OPEN
from dsh_tui.sources.conversation import Conversation
from dsh_tui.views import files as wording
from dsh_tui.views.plan_wording import turns_named

Stakes = frozenset[tuple[str, str]]
"""What there is to agree to in a move: each file that it writes, and each risk to a file."""

Agreed = Stakes | Literal["any"]
"""Some stakes, or whatever move is safe."""

AGREED: ContextVar[Agreed | None] = ContextVar("agreed", default=None)
"""Set by a caller that can ask. A run whose move has more at stake then raises `NotAgreed`."""


class Start(NamedTuple):
    """Where in a conversation a run goes on from."""

    conversation: Conversation
    point: Point
    choice: str | None = None
    """What is to become of the files, if not what the config says."""

    @classmethod
    def of_rerun(cls, conversation: Conversation, plan: Plan, choice: str | None = None) -> Start:
        return cls(conversation, Point(plan.session, plan.turn, plan.target.said), choice)


@dataclass
class MovePlan:
    """What a move would do to the files as they are now."""

    store: ProjectStore
    order: Order
    way: Way
    outcome: Outcome
    gaps: list[str]
    """Sentences about what it cannot move."""
    is_partial: bool
    is_unrecorded: bool
    """Whether it is partial because turns ran without the bridge."""

    @property
    def paths(self) -> list[str]:
        return self.outcome.paths

    @property
    def stakes(self) -> Stakes:
        obstacles = self.outcome.obstacles
        kinds = {
            "written": self.paths,
            "conflict": obstacles.conflicts,
            "committed": obstacles.committed,
            "shared": obstacles.shared,
        }
        return frozenset((kind, path) for kind, paths in kinds.items() for path in paths)

    def is_safe(self, choice: str) -> bool:
        return not self.outcome.obstacles.stop(choice == "overwrite")

    def require_safe(self, choice: str, of_run: bool) -> None:
        if not self.is_safe(choice):
            raise wording.refusal(self.outcome.obstacles, of_run)

    def notes(self) -> list[str]:
        causes = wording.causes(self.outcome.obstacles)
        return [wording.would_move(self.paths), *causes, *self.gaps]


class Unmovable(UserError):  # noqa: N818
    """A move cannot be worked out. A run that leaves the files can still go ahead."""


class NotAgreed(UserError):  # noqa: N818
    """A run's move is not safe, or is not the one that the user was shown."""

    def __init__(self, move: MovePlan) -> None:
        why = tr("Nothing was run, since files have to move first.")
        super().__init__("files-unsafe", " ".join([why, *wording.causes(move.outcome.obstacles)]))
        self.move = move


def gaps_in(history: History, steps: Steps) -> list[str]:
    by_cause: dict[str, set[int]] = {}
    for part in steps.partial:
        by_cause.setdefault(wording.why_missing(history.tried(part)), set()).add(part.turn.number)
    lines = [wording.partial(turns_named(sorted(turns)), why) for why, turns in by_cause.items()]
    if steps.left_out:
        lines.append(wording.left_out(sorted(steps.left_out)))
    return lines


def _plan(home: Home, conversation: Conversation, point: Point, cwd: str) -> MovePlan:
    store = home.projects.of(project_of(cwd))
    history = History.of(home, conversation, point.session)
    number, last = store.last_move()
    way = history.way_to(point, store, last)
    steps = history.steps(way)
    works_in = point.session.cwd_before(point.before.seq) if point.before else point.session.cwd
    order = Order(str(store.project), [cwd, works_in or cwd], number, steps.steps)
    order = replace(order, session=tag_of(point.session.id))
    is_unrecorded = any(history.tried(part) is None for part in steps.partial)
    outcome = moves.work_out(store, order)
    gaps = gaps_in(history, steps)
    if way and (paths := history.of_deleted_branches(store, last)):
        gaps.append(wording.of_deleted_branches(paths))
    if point.before and history.store_of(point.session) is not store:
        gaps.append(wording.ran_elsewhere(point.session.header.cwd or "?"))
    return MovePlan(store, order, way, outcome, gaps, bool(steps.partial), is_unrecorded)


async def plan(
    home: Home,
    conversation: Conversation,
    point: Point,
    cwd: str | None = None,
    cuts: bool = False,
) -> MovePlan:
    """It changes nothing. `cuts` says that a truncation first ends the session's own jobs."""
    where = cwd or point.session.header.cwd or "/"
    try:
        found = await asyncio.to_thread(_plan, home, conversation, point, where)
    except UserError as error:
        raise Unmovable(error.code, error.why) from error
    if found.way:
        await home.hosts.discover()
        others = [run.cwd for run in home.hosts.running.values() if run.cwd]
        await asyncio.to_thread(_look_for_work, found, conversation, others, point, cuts)
    return found


def _is_at_work(store: ProjectStore, directories: list[str]) -> bool:
    return store.project in map(project_of, directories) or signs.has_turn(store)


def _look_for_work(
    found: MovePlan, conversation: Conversation, directories: list[str], point: Point, cuts: bool
) -> None:
    store, obstacles = found.store, found.outcome.obstacles
    undone = [part for part, forwards in found.way if not forwards]
    # A DSH without the bridge shows only by its lock.
    sessions = conversation.sessions() if found.paths else []
    unended = {each.id for each in sessions if each.is_open}
    unended |= {part.session.id for part in undone if part.turn.outcome == OPEN}
    obstacles.running = any(map(conversation.is_held, unended))
    obstacles.running |= bool(found.paths) and _is_at_work(store, directories)
    lasting = {part.key for part in undone if not (cuts and part.session.id == point.session.id)}
    obstacles.jobs = not lasting.isdisjoint(signs.at_work(store, "job"))


async def before_run(home: Home, job: Job, start: Start) -> tuple[Job, list[str]]:
    """Return a job that begins on the files of its start, and what to tell the user."""
    choice = start.choice or home.config.files
    planning = plan(home, start.conversation, start.point, job.cwd, cuts=job.cut is not None)
    if choice == "keep":
        # Leaving the files must work when nothing else does.
        with contextlib.suppress(UserError):
            return await asyncio.to_thread(_keep, await planning, job), []
        return job, []
    found, agreed = await planning, AGREED.get()
    is_more = isinstance(agreed, frozenset) and not found.stakes <= agreed
    if agreed is not None and (is_more or not found.is_safe(choice)):
        raise NotAgreed(found)
    found.require_safe(choice, of_run=True)
    if found.way:
        cut = job.cut.id if job.cut else ""
        order = replace(found.order, overwrite=choice == "overwrite", cut=cut)
        job = replace(job, move=Moving(order, i18n.current()))
    return job, [*found.gaps, *await asyncio.to_thread(_offer_to_connect, home, found)]


async def not_on_disk(home: Home, start: Start) -> list[str]:
    """Warn of a command that begins turns, since no command moves the files."""
    if (start.choice or home.config.files) != "keep":
        with contextlib.suppress(UserError):
            if paths := (await plan(home, start.conversation, start.point)).paths:
                return [wording.not_on_disk(paths)]
    return []


def _keep(found: MovePlan, job: Job) -> Job:
    """The model is told once, and from then on the branch's files are those that it ran on."""
    if not (found.way and job.prompts):
        return job
    with contextlib.suppress(UserError):
        found.store.keep(job.prompts[0].id, {part.key: not redo for part, redo in found.way})
    differing = sorted({*found.paths, *found.outcome.obstacles.conflicts})
    return replace(job, note=outgoing(wording.note_for_model(differing))) if differing else job


def _offer_to_connect(home: Home, found: MovePlan) -> list[str]:
    would_help = found.is_unrecorded and home.config.record and install.has_sockets()
    if (
        would_help
        and not install.status(home.places).connected
        and not _hindrance(home, found.store)
    ):
        return [wording.offer_to_connect()] if home.projects.tell_once("connect") else []
    return []


def _hindrance(home: Home, store: ProjectStore) -> str:
    """Say why a project's turns cannot be recorded, if that is so."""
    if is_off_limits(store.project, home.places):
        return tr(
            "Turns in {project} are not recorded, since it is a home directory or one of secrets. "
            "Files are moved from the logs, without what shell commands changed.",
            project=store.project,
        )
    if store.turns.exists() or has_git(home.environ):
        return ""
    return tr(
        "Recording turns needs git {version} or later. Without it, files are moved from the "
        "logs, without what shell commands changed.",
        version=".".join(map(str, OLDEST)),
    )


def notices(home: Home, cwd: str) -> list[str]:
    """Return what a user has to be told, once, about running in a directory."""
    store = home.projects.of(project_of(cwd))
    name = f"wide {store.path.name}" if is_off_limits(store.project, home.places) else "git"
    if not home.config.record or home.projects.has_told(name):
        return []
    return [why] if (why := _hindrance(home, store)) and home.projects.tell_once(name) else []


async def restoring(
    home: Home, conversation: Conversation, point: Point, found: MovePlan
) -> MovePlan | None:
    """Where nothing has to move, return the move that brings back what the user has taken away.

    That is each file which is again as it was before some turn, as after `git restore`.
    """

    def work_out() -> MovePlan | None:
        changes = History.of(home, conversation, point.session).taken_back(point, found.store)
        if not changes:
            return None
        order = replace(found.order, restore=changes)
        return dataclasses.replace(found, order=order, outcome=moves.work_out(found.store, order))

    return None if found.paths else await asyncio.to_thread(work_out)


async def carry_out(home: Home, found: MovePlan, overwrite: bool) -> Outcome:
    """Make a move that is no part of a run. It is finished even if its waiter is cancelled."""
    found.require_safe("overwrite" if overwrite else "auto", of_run=False)
    if not (found.way or found.order.restore):
        return Outcome()
    outcome = await asyncio.to_thread(
        moves.make, found.store, replace(found.order, overwrite=overwrite)
    )
    found.gaps += await asyncio.to_thread(_offer_to_connect, home, found)
    if found.is_unrecorded:
        found.gaps += await asyncio.to_thread(notices, home, found.order.project)
    return outcome


async def undo(home: Home, cwd: str, overwrite: bool = False, dry_run: bool = False) -> Outcome:
    """Take back the last move in the project that holds a directory."""
    store = await asyncio.to_thread(store_holding, home, cwd)
    outcome = (await asyncio.to_thread(undoing.work_out, store)).outcome
    await home.hosts.discover()
    directories = [run.cwd for run in home.hosts.running.values() if run.cwd]
    outcome.obstacles.running = await asyncio.to_thread(_is_at_work, store, directories)
    if dry_run:
        return outcome
    if outcome.obstacles.stop(overwrite):
        raise wording.refusal(outcome.obstacles)
    return await asyncio.to_thread(undoing.make, store, overwrite)


def take_back_unfinished(home: Home) -> list[str]:
    """Undo the moves that were cut short, and say so."""
    lines = []
    for store in home.projects.cut_short():
        try:
            with store.locked(0):
                if journal.recover(store):
                    message = tr(
                        "A move of the files in {project} was cut short, and has been taken back.",
                        project=store.project,
                    )
                    lines.append(message)
        except UserError as error:
            # Whoever has the lock is still making the move.
            if error.code != "locked":
                lines.append(error.message)
    return lines
