"""Keeping a conversation's `Overview` abreast of its logs and stores. It only reads."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from dsh_tui.actions.home import Home
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.disk import stamp_of
from dsh_tui.errors import UserError
from dsh_tui.model.files.overview import Disk, Overview, Project, find_disk, is_sound
from dsh_tui.model.files.parts import parts_of
from dsh_tui.model.files.position import may_change_files
from dsh_tui.model.files.records import Record
from dsh_tui.model.session import OPEN, Session, Turn
from dsh_tui.model.tree import Tree
from dsh_tui.sources.conversation import Conversation

_TICK_NS = 50_000_000
"""A directory that changed so lately may change again and keep its time."""

_Ran = dict[str, tuple[Session, Turn]]


class Surveyor:
    """After its first look it reads only the records that can have changed."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._last = Overview()
        self._sign: object = None
        self._keys: dict[str, list[str]] = {}
        """By turn, those of its parts."""
        self._lengths: dict[str, int] = {}
        """How long each turn was when its keys were worked out."""
        self._final: dict[str, Record] = {}
        self._trouble = ""

    def look(self, tree: Tree, sessions: Sequence[Session]) -> Overview:
        """Return the same object while nothing has changed. `sessions` has the hidden ones too."""
        stamps = [stamp_of(path) for path in self._home.projects.watched()]
        sign = stamps, list(tree.sessions), list(map(_sign_of, sessions))
        if sign != self._sign:
            is_fresh = any(abs(time.time_ns() - stamp[2]) < _TICK_NS for stamp in stamps)
            found = self._survey(tree, sessions)
            self._last = self._last if found == self._last else found
            self._sign = None if is_fresh else sign
        return self._last

    def _survey(self, tree: Tree, sessions: Sequence[Session]) -> Overview:
        self._trouble = ""
        cwds = {session.id: session.header.cwd or "/" for session in sessions}
        stores = {cwd: _store_of(self._home, cwd) for cwd in set(cwds.values())}
        ran: dict[ProjectStore, _Ran] = {store: {} for store in stores.values()}
        stored = {store: store.keys() for store in ran}
        begun = {key.partition("-")[0] for keys in stored.values() for key in keys}
        for key, each in _as_run(sessions, {float(t) for t in begun if t.isdecimal()}).items():
            ran[stores[cwds[each[0].id]]][key] = each
        records: dict[str, Record] = {}
        disks = {}
        for store, turns in ran.items():
            shown = [each for each in tree.sessions.values() if stores[cwds[each.id]] is store]
            self._name_parts(turns)
            records |= self._records(store, stored[store], turns)
            disks[store] = self._disk(store, tree, shown, turns, records)
        projects = {
            cwd: Project(str(store.project), _resolved(cwd), disks[store])
            for cwd, store in stores.items()
        }
        return Overview({key: projects[cwd] for key, cwd in cwds.items()}, records, self._trouble)

    def _name_parts(self, turns: _Ran) -> None:
        for key, (session, turn) in turns.items():
            if self._lengths.get(key) != turn.length:
                self._keys[key] = [part.key for part in parts_of(session, turn)]
                self._lengths[key] = turn.length

    def _records(self, store: ProjectStore, stored: set[str], turns: _Ran) -> dict[str, Record]:
        found = {}
        for turn_key, (_, turn) in turns.items() if stored else ():
            for key in self._keys[turn_key]:
                if key in stored and (record := self._final.get(key) or self._read(store, key)):
                    found[key] = record
                    if record.after and not record.unfinished and turn.outcome != OPEN:
                        self._final[key] = record
        return found

    def _read(self, store: ProjectStore, key: str) -> Record | None:
        try:
            return store.record(key)
        except UserError as error:
            self._trouble = error.message
            return None

    def _disk(
        self,
        store: ProjectStore,
        tree: Tree,
        shown: list[Session],
        turns: _Ran,
        records: dict[str, Record],
    ) -> Disk | None:
        try:
            number, last = store.last_move()
        except UserError as error:
            self._trouble = error.message
            return None
        # A log that names no directory is given the root.
        if self._trouble or not (store.project.name and os.path.isdir(store.project)):  # noqa: PTH112
            return None
        on_disk, has_changes = {}, False
        for turn_key, (_, turn) in turns.items():
            for key in self._keys[turn_key] if may_change_files(turn) else ():
                record = records.get(key)
                if record is None or not is_sound(record, turn):
                    on_disk[key] = key not in last.undone
                    has_changes = has_changes or bool(turn.files)
                elif record.has_effect:
                    on_disk[key], has_changes = key not in last.undone, True
        if has_changes or not all(on_disk.values()):
            return find_disk(tree, shown, self._keys, on_disk, number)
        return None


def _resolved(cwd: str) -> str:
    """A log may name a directory that no system call takes."""
    try:
        return os.path.realpath(cwd)
    except (OSError, ValueError):
        return "/"


def _store_of(home: Home, cwd: str) -> ProjectStore:
    from dsh_tui.checkpoints.project import project_of

    try:
        return home.projects.of(project_of(_resolved(cwd)))
    except OSError:
        return home.projects.of(project_of("/"))


def _sign_of(session: Session) -> object:
    """Return all of a session that bears on the disk. It stays the same while a reply grows."""
    last = session.turns[-1] if session.turns else session.preamble
    effects = last.outcome, len(last.prompts), may_change_files(last), bool(last.files)
    return session.id, len(session.turns), len(session.cuts), last.key, effects


def _as_run(sessions: Sequence[Session], recorded: set[float]) -> _Ran:
    """Return each turn that may have changed files or has a record, from the log that ran it."""
    best: _Ran = {}
    for session in sessions:
        for turn in session.turns:
            if turn.key and (may_change_files(turn) or round(turn.time) in recorded):
                other = best.get(turn.key)
                if other is None or _rank(session, turn) > _rank(*other):
                    best[turn.key] = session, turn
    return best


def _rank(session: Session, turn: Turn) -> tuple[bool, int]:
    return session.owns(turn), turn.length


def of_tree(home: Home, conversation: Conversation, tree: Tree) -> Overview:
    """Take one look, for a command. What hidden branches did is on disk too."""
    hidden = [key for key in conversation.addresses if key not in tree.sessions]
    return Surveyor(home).look(tree, [*tree.sessions.values(), *map(conversation.session, hidden)])


def of_session(home: Home, conversation: Conversation, session: Session) -> tuple[Tree, Overview]:
    """The other branches are read only if they can bear on what is said of this one."""
    if not (home.projects.root.exists() or any(map(may_change_files, session.turns))):
        return Tree([]), Overview()
    store = _store_of(home, session.header.cwd or "/")
    if store.path.exists() or any(turn.files for turn in session.turns):
        tree = home.tree(conversation, session, hidden_too=True)
    else:
        tree = Tree([session])
    return tree, Surveyor(home).look(tree, list(tree.sessions.values()))
