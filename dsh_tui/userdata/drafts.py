"""Text that has not been sent.

Each draft is a file of its own, and each change makes a new draft in place of the one that it was
made from. So whoever changes, sends or drops a draft touches only the text that they have seen.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from dsh_tui import codec
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.session import Session
from dsh_tui.text import normalize_input
from dsh_tui.userdata import editor_files, files
from dsh_tui.userdata.draft import FORMAT
from dsh_tui.userdata.draft import Draft as Draft
from dsh_tui.userdata.editor_files import OutsideFile
from dsh_tui.userdata.jsonfile import JsonFile
from dsh_tui.userdata.places import Places, digest
from dsh_tui.userdata.store import Holding, Kind, Store


def for_prompt(message_id: str) -> str:
    """Name an edit of a prompt, in whichever sessions share it."""
    return f"prompt:{message_id}"


def for_reply(session_id: str, message_id: str) -> str:
    return f"reply:{message_id}:{session_id}"


def for_session(session_id: str) -> str:
    """Name a new prompt that waits to be sent."""
    return f"session:{session_id}"


def for_new_session(cwd: str) -> str:
    return f"new:{cwd}"


def _same(one: Draft, other: Draft) -> bool:
    alike = (one.target, one.attachments) == (other.target, other.attachments)
    return alike and normalize_input(one.text) == normalize_input(other.text)


def _stamped(draft: Draft) -> Draft:
    return replace(draft, time=time.time_ns() // 1000)


class Drafts(Store):
    kind: Kind = Kind("draft", N_("unsent draft"))

    def __init__(self, places: Places) -> None:
        self.directory = places.state / "drafts" / places.tag
        self.unsaved: dict[str, Draft] = {}
        """Those that are not on disk yet, or that the disk would not take."""
        self.unanswered: set[str] = set()
        """The ids of those that this process is handing to DSH. No editor opens them meanwhile."""
        self._outdated: dict[str, Draft] = {}
        """Those that leave the disk once what replaces them is there."""
        self._writing = threading.RLock()

    def _path(self, draft_id: str) -> Path:
        return self.directory / f"{digest(draft_id)}.json"

    def all(self) -> list[Draft]:
        """Return every draft that can be read, newest first. The others are left as they are."""
        unsaved, outdated = self.unsaved.copy(), set(self._outdated)
        drafts = {}
        for file, draft in self._outside():
            if draft:
                drafts[draft.id] = draft
                outdated.add(file.source.id)
        for path in self.directory.glob("*.json"):
            with contextlib.suppress(UserError):
                if draft := JsonFile(path, Draft, FORMAT).read():
                    drafts[draft.id] = draft
        current = (draft for draft in (drafts | unsaved).values() if draft.id not in outdated)
        return sorted(current, key=lambda draft: -draft.time)

    def _outside(self) -> Iterator[tuple[OutsideFile, Draft | None]]:
        for file in editor_files.listed(self.directory):
            with contextlib.suppress(UserError):
                saved = file.read()
                yield file, saved if saved and saved.text else None

    def unreadable(self, target: str) -> tuple[OutsideFile, UserError] | None:
        """Return a file that the user's own editor saved and we cannot read, and the reason."""
        for file in editor_files.listed(self.directory):
            if file.source.target == target:
                try:
                    file.read()
                except UserError as error:
                    return file, error
        return None

    def unsent(self, sessions: Iterable[Session]) -> list[Draft]:
        """Return the drafts, after removing those that turn out to be in one of these logs."""
        drafts = self.all()
        if any(draft.sent_as for draft in drafts):
            logged = {prompt_id for session in sessions for prompt_id in session.prompt_ids}
            with contextlib.suppress(UserError):
                self._remove([draft for draft in drafts if draft.sent_as in logged])
            return [draft for draft in drafts if draft.sent_as not in logged]
        return drafts

    def latest(
        self, target: str, sessions: Iterable[Session], pending: Container[str] = ()
    ) -> Draft | None:
        """Return the draft to send. An older one does not stand in for one that cannot be read.

        `pending` has the ids of the prompts that DSH is about to log.
        """
        if found := self.unreadable(target):
            raise found[1]
        waiting = (draft for draft in self.unsent(sessions) if draft.sent_as not in pending)
        return next((draft for draft in waiting if draft.target == target), None)

    def revise(self, old: Draft, new: Draft | None) -> None:
        """Put a draft with a new id, or none, in place of another. `flush` tells the disk."""
        if new:
            self.unsaved[new.id] = _stamped(new)
        self._outdated[old.id] = old
        self.unsaved.pop(old.id, None)

    def flush(self) -> None:
        with self._writing:
            for draft in self.unsaved.copy().values():
                self._write(draft)
            self._remove(self._replaced())

    def save(self, draft: Draft) -> None:
        with self._writing:
            draft = self.unsaved[draft.id] = _stamped(draft)
            self._write(draft)

    def _write(self, draft: Draft) -> None:
        try:
            files.write(self._path(draft.id), draft)
        except UserError as error:
            why = error.__cause__.strerror if isinstance(error.__cause__, OSError) else ""
            message = tr(
                "Cannot save the draft in {parent}: {why}.", parent=self.directory.parent, why=why
            )
            raise UserError(error.code, message) from error
        self.unsaved.pop(draft.id, None)
        self._remove([*self._replaced(but=draft.id), *self._twins(draft)])

    def as_file(self, draft: Draft) -> tuple[Path, str]:
        """Return where a draft is saved and as what, for another process to do it."""
        return self._path(draft.id), codec.encode(_stamped(draft)).decode()

    def remove(self, draft: Draft) -> None:
        """Unlike `discard`, leave those that say the same: one may have been saved just now."""
        with self._writing:
            self._remove([draft])
            self._remove(self._replaced())

    def discard(self, draft: Draft) -> None:
        with self._writing:
            self._remove([draft, *self._twins(draft)])
            self._remove(self._replaced())

    def watched(self) -> list[Path]:
        return [self.directory]

    def holdings(self) -> Iterator[Holding]:
        for draft in self.all():
            about, _, name = draft.target.partition(":")
            held = Holding(self.kind, self._path(draft.id), None, draft.text)
            if about == "prompt":
                yield held._replace(prompt=name)
            elif about == "session":
                yield held._replace(session=name)
            elif about == "reply" and ":" in name:
                # Both the message's id and the session's, which follows it, may have colons.
                *others, last = (name[at + 1 :] for at, each in enumerate(name) if each == ":")
                yield held._replace(session=last, aliases=tuple(others))

    def drop(self, unwanted: Sequence[Holding]) -> None:
        paths = {each.path for each in unwanted}
        for draft in self.all():
            if self._path(draft.id) in paths:
                self.discard(draft)

    def _replaced(self, but: str = "") -> list[Draft]:
        """Return the outdated drafts that can go, and the copies that failed runs left of them."""
        outdated = self._outdated.copy().values()
        waiting = {draft.target for draft in self.unsaved.copy().values()}
        done = [draft for draft in outdated if draft.target not in waiting]
        tried = [draft for draft in self.all() if draft.sent_as and draft.id != but] if done else []
        return done + [each for each in tried if any(_same(each, draft) for draft in done)]

    def _twins(self, draft: Draft) -> list[Draft]:
        """Return the other drafts that say the same, as a command that is run twice leaves."""
        return [other for other in self.all() if other.id != draft.id and _same(other, draft)]

    def _remove(self, drafts: list[Draft]) -> None:
        if ids := {draft.id for draft in drafts}:
            with self._writing:
                for file, saved in self._outside():
                    if (saved or file.source).id in ids:
                        self._unlink(file.source.id)
                        file.remove()
                for draft_id in ids:
                    self._unlink(draft_id)

    def _unlink(self, draft_id: str) -> None:
        self.unsaved.pop(draft_id, None)
        with files.writing(path := self._path(draft_id)):
            path.unlink(missing_ok=True)
        self._outdated.pop(draft_id, None)
