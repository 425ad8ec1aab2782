"""What every kind of stored data can be asked. `Home.stores` lists the kinds."""

from __future__ import annotations

import contextlib
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct

from dsh_tui.errors import UserError
from dsh_tui.model.origins import Origin
from dsh_tui.model.problem import Problem
from dsh_tui.userdata import files
from dsh_tui.userdata.jsonfile import JsonFile
from dsh_tui.userdata.places import DIGEST, digest


class Kind(NamedTuple):
    name: str
    """For scripts."""
    title: str
    """For people, not yet translated."""


class Holding(NamedTuple):
    """One thing that is stored about a session, a turn or a prompt."""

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


class Child(NamedTuple):
    """A session that is about to be made from another."""

    id: str
    source_id: str
    origin: Origin
    replies: Container[str]
    """The ids of those that it inherits."""


class Store:
    """A store overrides what applies to it."""

    kind: Kind | None = None
    """That of its holdings."""

    def watched(self) -> Iterable[Path]:
        """Return the files and directories whose change an open conversation must show."""
        return ()

    def inherit(self, child: Child) -> None:
        """Give a child its share, before it exists."""

    def forget(self, session_id: str) -> None:
        """Undo `inherit` for a child that did not come about."""

    def holdings(self) -> Iterable[Holding]:
        """Return all that is stored about sessions and can be read."""
        return ()

    def drop(self, unwanted: Sequence[Holding]) -> None:
        """Remove some of its holdings. As a rule each is a file of its own."""
        for each in unwanted:
            with files.writing(each.path):
                each.path.unlink(missing_ok=True)

    def problems(self) -> Iterable[Problem]:
        return ()


def all_holdings(stores: Iterable[Store]) -> list[Holding]:
    found: list[Holding] = []
    for store in stores:
        with contextlib.suppress(UserError):
            found += store.holdings()
    # A file that is only named for its session gets the id from whatever else has it.
    ids = {digest(each.session): each.session for each in found if each.session}
    return [
        each if each.session or each.prompt else each._replace(session=ids.get(each.path.stem))
        for each in found
    ]


class OfSession(Struct):
    """The content of a file that is named for a session."""

    session: str


S = TypeVar("S", bound=OfSession)
T = TypeVar("T", bound=Struct)


def file_of(directory: Path, key: str, kind: type[T]) -> JsonFile[T]:
    return JsonFile(directory / f"{digest(key)}.json", kind)


def readable_in(directory: Path, kind: type[S]) -> Iterator[tuple[Path, S]]:
    """Yield the files that can be read, and have the session that they are named for."""
    for path in sorted(directory.glob(f"{DIGEST}.json")):
        with contextlib.suppress(UserError):
            found = JsonFile(path, kind).read()
            if found and digest(found.session) == path.stem:
                yield path, found


class SingleFileStore(Store, Generic[T]):
    """A store that has all in one file."""

    def __init__(self, path: Path, kind: type[T]) -> None:
        self.path, self._file = path, JsonFile(path, kind)

    def watched(self) -> list[Path]:
        return [self.path]

    def problems(self) -> Iterator[Problem]:
        try:
            self._file.read()
        except UserError as error:
            yield Problem(None, error.code, error.message, "none", str(self.path.parent))
