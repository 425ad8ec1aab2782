"""Rewritten replies: a file for each session, laid over those of the plugin dsh-message-edit.

The bridge reads both before each request. The plugin's file is never written.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from dsh_tui import codec
from dsh_tui.disk import Fresh, entries
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.problem import Problem
from dsh_tui.userdata import files
from dsh_tui.userdata.jsonfile import JsonFile
from dsh_tui.userdata.places import DIGEST, Places, digest
from dsh_tui.userdata.settings import RewriteSettings, Settings
from dsh_tui.userdata.store import Child, Holding, Kind, OfSession, Store, file_of, readable_in

PLUGIN = "dsh-message-edit"
_NAMES = f"{DIGEST}.json"


class Revision(Struct, frozen=True, omit_defaults=True):
    text: str | None
    """None records that the original was restored."""
    time: int
    by: str | None = None
    """The plugin that wrote it, if we did not."""


History = dict[str, list[Revision]]
"""Each reply's revisions, oldest first. The last one counts."""


class Rewrite(NamedTuple):
    text: str
    applied: bool
    """False for an annotation, which the model is not sent."""
    by: str | None


class _Content(OfSession):
    messages: History


class _Edits(Struct):
    sessions: dict[str, Any] = {}


class _Edit(Struct, rename="camel"):
    text: str
    updated_at: float


class Rewrites(Store):
    kind: Kind = Kind("rewrites", N_("rewritten replies"))

    def __init__(self, places: Places, settings: Settings) -> None:
        self._places = places
        self._settings = settings
        self._lock = places.ours / "rewrites.lock"
        self._edits = Fresh(places.edits, self._read_edits)

    @property
    def directory(self) -> Path:
        return self._directory(self._settings.rewrites)

    def _directory(self, settings: RewriteSettings) -> Path:
        return Path(settings.directory or self._places.ours / "rewrites")

    def _file(self, session_id: str) -> JsonFile[_Content]:
        return file_of(self.directory, session_id, _Content)

    def _read_edits(self) -> tuple[dict[str, Any], str]:
        try:
            return codec.decode(self._places.edits.read_bytes(), _Edits).sessions, ""
        except (FileNotFoundError, NotADirectoryError):
            return {}, ""
        except (OSError, ValueError) as error:
            return {}, tr(
                "Cannot read {edits} ({error}), so its rewrites do not apply.",
                edits=self._places.edits,
                error=error,
            )

    def caveat(self) -> str:
        """Say why the plugin's rewrites are missing, if they are."""
        return self._edits.get()[1]

    def _theirs(self, session_id: str) -> Iterator[tuple[str, Revision]]:
        records = self._edits.get()[0].get(session_id)
        for message_id, record in records.items() if isinstance(records, dict) else ():
            # The plugin also passes over a record that it does not understand.
            with contextlib.suppress(ValueError, OverflowError):
                if (edit := msgspec.convert(record, _Edit)).text:
                    yield message_id, Revision(edit.text, int(edit.updated_at), PLUGIN)

    def history(self, session_id: str) -> History:
        found = self._file(session_id).read()
        messages = {key: past for key, past in found.messages.items() if past} if found else {}
        for message_id, theirs in self._theirs(session_id):
            past = messages.setdefault(message_id, [])
            if theirs not in past:
                # Text of ours stays on top, but a restore does not undo what they wrote later.
                last = past[-1] if past else None
                on_top = last is None or (last.text is None and last.time < theirs.time)
                past.insert(len(past) if on_top else -1, theirs)
        return messages

    def current(self, session_id: str) -> dict[str, Rewrite]:
        """Return the rewrite of each reply that has one, by message id."""
        settings = self._settings.rewrites
        history = self.history(session_id) if settings.enabled else {}
        latest = {key: past[-1] for key, past in history.items()}
        return {
            key: Rewrite(last.text, settings.apply and self._applies(last), last.by)
            for key, last in latest.items()
            if last.text is not None
        }

    def _applies(self, revision: Revision) -> bool:
        return revision.by is None or self._places.edits_apply

    def texts(self, session_id: str) -> dict[str, str]:
        return {key: each.text for key, each in self.current(session_id).items()}

    def in_force(self, session_id: str) -> dict[str, str]:
        """Return the texts that the model is sent."""
        current = self.current(session_id).items()
        return {key: each.text for key, each in current if each.applied}

    def prefilter(self) -> Callable[[str], bool]:
        """Return a quick test that every session with a rewrite now passes."""
        names, theirs = {entry.name for entry in entries(self.directory)}, self._edits.get()[0]
        return lambda each: each in theirs or (bool(names) and f"{digest(each)}.json" in names)

    def sessions(self) -> set[str]:
        """Return the ids of the sessions that have ever had a rewrite."""
        ours = (JsonFile(path, _Content).read() for path in self.directory.glob(_NAMES))
        return {file.session for file in ours if file} | self._edits.get()[0].keys()

    def put(self, session_id: str, message_id: str, text: str | None) -> None:
        with files.locked(self._lock):
            found = self._file(session_id).read()
            past = self.history(session_id).get(message_id, [])
            last = past[-1] if past else Revision(None, 0)
            if text != last.text or not self._applies(last):
                now = max(time.time_ns() // 1_000_000, last.time)
                messages = found.messages if found else {}
                messages[message_id] = [*past, Revision(text, now)]
                self._file(session_id).write(_Content(session_id, messages))

    def inherit(self, child: Child) -> None:
        history = self.history(child.source_id).items()
        inherited = ((key, past) for key, past in history if key in child.replies)
        if messages := {key: past for key, past in inherited if self._applies(past[-1])}:
            with files.locked(self._lock):
                self._file(child.id).write(_Content(child.id, messages))

    def forget(self, session_id: str) -> None:
        self._file(session_id).path.unlink(missing_ok=True)

    def watched(self) -> Iterator[Path]:
        yield self._places.edits
        with contextlib.suppress(UserError):
            yield self.directory

    def holdings(self) -> Iterator[Holding]:
        for path, content in readable_in(self.directory, _Content):
            texts = (each.text for past in content.messages.values() for each in reversed(past))
            yield Holding(self.kind, path, content.session, next(filter(None, texts), ""))

    def problems(self) -> Iterator[Problem]:
        if caveat := self.caveat():
            yield Problem(None, "bad-store", caveat, "none", str(self._places.edits))

    def configure(self, **changes: Any) -> None:
        """Change settings. The rewrites go with their directory, and are never in neither."""
        with files.locked(self._lock):
            settings = msgspec.structs.replace(self._settings.rewrites, **changes)
            old, new = self.directory, self._directory(settings)
            moving = [] if old.resolve() == new.resolve() else sorted(old.glob(_NAMES))
            with files.writing(new):
                files.private_directory(new)
                for path in moving:
                    data, target = path.read_bytes(), new / path.name
                    if target.exists() and target.read_bytes() != data:
                        message = tr(
                            "{target} has other rewrites of the same session. Move it away.",
                            target=target,
                        )
                        raise UserError("bad-store", message)
                    files.write_bytes(target, data)
                self._settings.save(settings)
                for path in moving:
                    path.unlink()
