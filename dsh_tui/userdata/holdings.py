"""All that we keep about sessions, piece by piece. A file that cannot be read is left out."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from dsh_tui.errors import UserError
from dsh_tui.model.origins import Origin
from dsh_tui.userdata import files
from dsh_tui.userdata.drafts import Drafts
from dsh_tui.userdata.hidden import Hidden
from dsh_tui.userdata.labels import Labels
from dsh_tui.userdata.origins import Notes
from dsh_tui.userdata.places import Places, digest
from dsh_tui.userdata.rewrites import Rewrites

Kind = Literal["note", "rewrites", "requests", "draft", "label", "hidden"]

_FORMAT = 1
_DIGEST = "[0-9a-f]" * 64


class Holding(NamedTuple):
    kind: Kind
    path: Path
    session: str | None
    """None for an edit of a prompt, and for a file that has only the digest of the id."""
    text: str = ""
    turn: str = ""
    """The name of the turn that has the label."""
    prompt: str = ""
    """The id of the prompt that the draft is an edit of."""
    aliases: tuple[str, ...] = ()
    """What else the session's id may be."""


class _Text(Struct):
    text: str | None = None


class _PerSession(Struct):
    session: str
    origin: Origin | None = None
    messages: dict[str, list[_Text]] = {}


def holdings(places: Places, rewrites: Rewrites) -> list[Holding]:
    found = [*_per_session("note", Notes(places).directory), *_drafts(Drafts(places))]
    with contextlib.suppress(UserError):
        found += _per_session("rewrites", rewrites.directory)
    with contextlib.suppress(UserError):
        labels = Labels(places)
        turns, sessions = labels.all()
        marks = [*turns.items(), *(("", mark) for mark in sessions.values())]
        found += [Holding("label", labels.path, m.session, str(m), turn) for turn, m in marks]
    hidden = Hidden(places)
    found += [Holding("hidden", hidden.path, each) for each in sorted(hidden.known())]
    names = {digest(each.session): each.session for each in found if each.session}
    sent = sorted((places.ours / "sent").glob(f"{_DIGEST}.jsonl"))
    return found + [Holding("requests", path, names.get(path.stem)) for path in sent]


def _per_session(kind: Kind, directory: Path) -> Iterator[Holding]:
    for path in sorted(directory.glob(f"{_DIGEST}.json")):
        with contextlib.suppress(UserError):
            if (file := files.read(path, _PerSession, _FORMAT)) and digest(
                file.session
            ) == path.stem:
                texts = [each.text for past in file.messages.values() for each in past[::-1]]
                texts += [file.origin.after] if file.origin else []
                yield Holding(kind, path, file.session, next(filter(None, texts), ""))


def _drafts(drafts: Drafts) -> Iterator[Holding]:
    for draft in drafts.all():
        kind, _, name = draft.target.partition(":")
        held = Holding("draft", drafts.directory / f"{digest(draft.id)}.json", None, draft.text)
        if kind == "prompt":
            yield held._replace(prompt=name)
        elif kind == "session":
            yield held._replace(session=name)
        elif kind == "reply" and ":" in name:
            # Both the message's id and the session's, which follows it, may have colons.
            *others, last = (name[at + 1 :] for at, each in enumerate(name) if each == ":")
            yield held._replace(session=last, aliases=tuple(others))


def remove(unwanted: Sequence[Holding], drafts: Drafts) -> None:
    if labels := [each for each in unwanted if each.kind == "label"]:
        with _editing(labels[0].path) as file:
            for each in labels:
                file["turns" if each.turn else "sessions"].pop(each.turn or each.session, None)
    if hidden := [each for each in unwanted if each.kind == "hidden"]:
        with _editing(hidden[0].path) as file:
            file["sessions"] = sorted(set(file["sessions"]) - {each.session for each in hidden})
    names = {each.path.stem for each in unwanted if each.kind == "draft"}
    for draft in drafts.all():
        if digest(draft.id) in names:
            drafts.discard(draft)
    for each in unwanted:
        if each.kind in ("note", "rewrites", "requests"):
            with files.writing(each.path):
                each.path.unlink(missing_ok=True)


@contextlib.contextmanager
def _editing(path: Path) -> Iterator[dict[str, Any]]:
    with files.locked(path.with_suffix(".lock")):
        file = files.read(path, dict[str, Any], _FORMAT)
        yield file or {"turns": {}, "sessions": {}}
        if file:
            files.write(path, file)
