"""Text that has not been sent. Each draft is a file of its own, so none overwrites another."""

from __future__ import annotations

import contextlib
import time
import uuid
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from dsh_tui.errors import UserError
from dsh_tui.language import tr
from dsh_tui.log.events import Block
from dsh_tui.model.session import Session
from dsh_tui.store import files
from dsh_tui.store.places import Places, digest

_FORMAT = 1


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


class Draft(Struct, frozen=True):
    target: str
    text: str
    attachments: tuple[Block, ...] = ()
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    time: int = 0
    sent_as: str = ""
    """The id of the prompt that it was handed to DSH as, by a process that may have died since."""
    model: str | None = None
    effort: str | None = None
    version: int = _FORMAT


class Drafts:
    def __init__(self, places: Places) -> None:
        self.directory = places.state / "drafts" / places.tag
        self.unsaved: dict[str, Draft] = {}
        """Those that the disk would not take. They last as long as this process."""

    def _path(self, draft: Draft) -> Path:
        return self.directory / f"{digest(draft.id)}.json"

    def all(self) -> list[Draft]:
        """Return every draft that can be read, newest first. The others are left as they are."""
        drafts = list(self.unsaved.values())
        for path in self.directory.glob("*.json"):
            with contextlib.suppress(UserError):
                if (draft := files.read(path, Draft, _FORMAT)) and draft.id not in self.unsaved:
                    drafts.append(draft)
        return sorted(drafts, key=lambda draft: -draft.time)

    def unsent(self, sessions: Iterable[Session]) -> list[Draft]:
        """Return the drafts, after removing those that turn out to be in one of these logs."""
        drafts = self.all()
        if any(draft.sent_as for draft in drafts):
            logged = {prompt_id for session in sessions for prompt_id in session.prompt_ids}
            with contextlib.suppress(UserError):
                self._remove([draft for draft in drafts if draft.sent_as in logged])
            return [draft for draft in drafts if draft.sent_as not in logged]
        return drafts

    def latest(self, target: str, sessions: Iterable[Session]) -> Draft | None:
        return next((draft for draft in self.unsent(sessions) if draft.target == target), None)

    def save(self, draft: Draft) -> None:
        draft = self.unsaved[draft.id] = replace(draft, time=time.time_ns() // 1000)
        try:
            files.write(self._path(draft), draft)
        except UserError as error:
            why = error.__cause__.strerror if isinstance(error.__cause__, OSError) else ""
            message = tr(
                "Cannot save the draft in {parent}: {why}.", parent=self.directory.parent, why=why
            )
            raise UserError(error.code, message) from error
        self.unsaved.pop(draft.id, None)
        self._remove(self._twins(draft))

    def discard(self, draft: Draft) -> None:
        self._remove([draft, *self._twins(draft)])

    def _twins(self, draft: Draft) -> list[Draft]:
        """Return the other drafts that say the same, as a command that is run twice leaves."""
        return [
            other
            for other in self.all()
            if other.id != draft.id
            and (other.target, other.text) == (draft.target, draft.text)
            and other.attachments == draft.attachments
        ]

    def _remove(self, drafts: list[Draft]) -> None:
        for draft in drafts:
            self.unsaved.pop(draft.id, None)
            with files.writing(path := self._path(draft)):
                path.unlink(missing_ok=True)
