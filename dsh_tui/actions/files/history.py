"""What each part of a conversation did to files, from its record or else from its log."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from dsh_tui.actions.home import Home
from dsh_tui.checkpoints.project import inside, project_of
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.checkpoints.working import Working
from dsh_tui.i18n import N_
from dsh_tui.log.events import Event
from dsh_tui.model.calls import tools
from dsh_tui.model.files.carry import Step
from dsh_tui.model.files.logged import Logged
from dsh_tui.model.files.overview import is_sound
from dsh_tui.model.files.parts import Part, Point, time_in
from dsh_tui.model.files.position import Way, may_change_files, parts_in, unsettled, way_to
from dsh_tui.model.files.records import Blob, Change, Move, Record
from dsh_tui.model.files.secrets import is_secret
from dsh_tui.model.listing import Summary
from dsh_tui.model.session import Session, Turn
from dsh_tui.progress import tracked
from dsh_tui.sources.conversation import Conversation


@dataclass
class Steps:
    """A way, and what is not known about it."""

    steps: list[Step] = field(default_factory=list)
    partial: list[Part] = field(default_factory=list)
    """Those that may have changed more than is known."""
    left_out: set[str] = field(default_factory=set)


class History:
    def __init__(self, home: Home, read: Iterable[tuple[Conversation, Session]]) -> None:
        self._home = home
        self._read = {session.id: (conversation, session) for conversation, session in read}
        self._stores: dict[str, ProjectStore] = {}
        self._keys: dict[ProjectStore, set[str]] = {}
        self._sessions = [session for _, session in self._read.values()]

    @classmethod
    def of(cls, home: Home, conversation: Conversation, session: Session) -> History:
        """Take in all the branches, hidden ones too, with that session as it was read."""
        conversation.look_nearby()
        home.catalog.save_if_behind()
        store = home.projects.of(project_of(session.header.cwd or "/"))
        # A branch is filed under its directory, which may be another one of the same project.
        if store.directories() - {session.header.cwd}:
            conversation.look_everywhere()
        return cls(home, ((conversation, each) for each in (*conversation.sessions(), session)))

    def with_session(self, conversation: Conversation, session: Session) -> History:
        """Add one that may be of another conversation."""
        return History(self._home, [(conversation, session), *self._read.values()])

    def store_of(self, session: Session) -> ProjectStore:
        if (cwd := session.header.cwd or "/") not in self._stores:
            self._stores[cwd] = self._home.projects.of(project_of(cwd))
        return self._stores[cwd]

    def tried(self, part: Part) -> Record | None:
        """Return a part's record, whether or not it has its checkpoints."""
        if (store := self.store_of(part.session)) not in self._keys:
            self._keys[store] = store.keys()
        return store.record(part.key) if part.key in self._keys[store] else None

    def record(self, part: Part) -> Record | None:
        record = self.tried(part)
        return record if record and is_sound(record, part.turn) else None

    @cached_property
    def parts(self) -> dict[str, Part]:
        """Those that have changed files, or may have."""
        return self._changing(parts_in(self._sessions))

    def _changing(self, parts: dict[str, Part]) -> dict[str, Part]:
        def changes(part: Part) -> bool:
            record = self.record(part)
            return record.has_effect if record else may_change_files(part.turn)

        return {key: part for key, part in parts.items() if changes(part)}

    def way_to(self, point: Point, store: ProjectStore, last: Move) -> Way:
        """Return the way from one project's files."""
        kept = _kept_for(point, store)
        begun = unsettled(self._sessions, point, last) | set(map(time_in, kept))
        changing = self._changing(parts_in(self._sessions, begun)).items()
        parts = {key: part for key, part in changing if self.store_of(part.session) is store}
        return way_to(point.path(begun), parts, last, kept) if parts else []

    def taken_back(self, point: Point, store: ProjectStore) -> list[Change]:
        """Return the changes up to a point that files on disk have lost whole."""
        earlier: dict[str, dict[str | None, Blob | None]] = {}
        last: dict[str, Blob | None] = {}
        for part in point.path():
            record = self.record(part) if self.store_of(part.session) is store else None
            for change in record.changes if record else ():
                old = change.old
                earlier.setdefault(change.path, {})[old.id if old else None] = old
                last[change.path] = change.new
        working, found = Working(store.project), []
        for path, blob in tracked(N_("Comparing…"), last.items()):
            with contextlib.suppress(OSError):
                now = file.id if (file := working.read(path)) else None
                if now != (blob.id if blob else None) and now in earlier[path]:
                    found.append(Change(path, earlier[path][now], blob))
        return found

    def of_deleted_branches(self, store: ProjectStore, last: Move) -> list[str]:
        """Return the files whose changes are on disk, by turns that no log has any more."""
        records = store.left_by_deleted([session.header for session in self._sessions])
        keys = records.keys() - last.undone
        keys -= parts_in(self._sessions, set(map(time_in, keys))).keys() if keys else set()
        return sorted({change.path for key in keys for change in records[key].changes})

    def steps(self, way: Way) -> Steps:
        found, records = Steps(), {part.key: self.record(part) for part, _ in way}
        logged = self._logged([part for part, _ in way if records[part.key] is None])
        for part, forwards in way:
            if record := records[part.key]:
                found.steps.append(Step(part.key, forwards))
                found.left_out.update(record.left_out)
                is_partial = record.unfinished
            else:
                edits, project = [], self.store_of(part.session).project
                for edit in logged[part.key].edits:
                    if (path := inside(project, edit.path)) and not is_secret(f"{project}/{path}"):
                        edits.append(replace(edit, path=path))
                    else:
                        found.left_out.add(path or edit.path)
                found.steps.append(Step(part.key, forwards, edits))
                is_partial = logged[part.key].partial
            if is_partial:
                found.partial.append(part)
        return found

    def _logged(self, parts: Sequence[Part]) -> dict[str, Logged]:
        """Read each session's turns in one pass."""
        found = {part.key: Logged() for part in parts}
        by_session: dict[str, dict[int, list[Part]]] = {}
        for part in sorted(parts, key=lambda part: part.start):
            turn = part.turn
            found[part.key].partial = bool(turn.doubtful) or turn.broken
            if turn.files or turn.opaque or part.steering or part.end < math.inf:
                by_session.setdefault(part.session.id, {}).setdefault(turn.index, []).append(part)
            else:
                found[part.key].partial |= turn.commands > 0
        for session_id, by_turn in by_session.items():
            conversation, session = self._read[session_id]
            turns = [some[0].turn for some in by_turn.values()]
            for turn, items in conversation.items(session_id, turns):
                for part in by_turn[turn.index]:
                    events = [
                        e for e in items if isinstance(e, Event) and part.start <= e.seq < part.end
                    ]
                    found[part.key].take(session, events)
                    if events and _addresses_subagents(turn):
                        self._add_subagents(found[part.key], part, events)
        return found

    @cached_property
    def _subagents(self) -> dict[str | None, list[tuple[str, Summary]]]:
        """By parent, with their addresses."""
        found: dict[str | None, list[tuple[str, Summary]]] = {}
        for entry in self._home.catalog.entries(whole=False):
            if entry.summary.subagent:
                found.setdefault(entry.summary.parent, []).append((entry.address, entry.summary))
        return found

    def _descendants(self, session_id: str) -> list[tuple[str, Summary]]:
        found, parents = [], [session_id]
        for parent in parents:
            children = [
                each for each in self._subagents.get(parent, []) if each[1].id not in parents
            ]
            found += children
            parents += [summary.id for _, summary in children]
        return found

    def _add_subagents(self, logged: Logged, part: Part, events: Sequence[Event]) -> None:
        """Add their turns from this part on, until another that starts or speaks to one."""
        later = (t for t in part.session.turns if t.seq > part.start and _addresses_subagents(t))
        first = events[0].time
        last = events[-1].time if part.end < math.inf else next((t.time for t in later), math.inf)
        subagents = self._descendants(part.session.id)
        # One whose log is gone leaves a gap.
        started = sum(e.type == "tool/call" and e.data.name in tools.DELEGATES for e in events)
        logged.partial |= sum(first <= each.created < last for _, each in subagents) < started
        for address, summary in subagents:
            if summary.created < last:
                reader = self._home.sources.open(address)
                session = reader.read()
                own = (t for t in session.turns if session.owns(t) and may_change_files(t))
                for _, items in reader.items([turn for turn in own if first <= turn.time < last]):
                    logged.take(session, items)


def _kept_for(point: Point, store: ProjectStore) -> dict[str, bool]:
    """Return the parts that prompts on the path were run beside, or without, by choice."""
    if not (point.turn and (kept := store.kept())):
        return {}
    before = point.before.seq if point.before else math.inf
    turns = reversed([point.turn, *point.earlier()])
    prompts = (said.id for turn in turns for said in turn.prompts if said.seq < before)
    return {key: is_there for each in prompts for key, is_there in kept.get(each, {}).items()}


def _addresses_subagents(turn: Turn) -> bool:
    return not tools.TO_SUBAGENTS.isdisjoint(turn.opaque)
