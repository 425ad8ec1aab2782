"""Our data about sessions that have been deleted. Whatever is in doubt is kept."""

from __future__ import annotations

from typing import NamedTuple

from dsh_tui.actions.home import Home
from dsh_tui.i18n import N_, tr
from dsh_tui.model.marks import name_of
from dsh_tui.model.session import Session
from dsh_tui.progress import tracked
from dsh_tui.sources.roots import unsure
from dsh_tui.sources.source import Survivors
from dsh_tui.text import short_id
from dsh_tui.userdata.places import digest
from dsh_tui.userdata.store import Holding, all_holdings

_BRANCH_SECONDS = 2


class Leftovers(NamedTuple):
    found: list[Holding]
    doubt: str = ""
    """Why there may be more."""


def find(home: Home) -> Leftovers:
    """Raise `cannot-tell` if some data may be left over, and not every session can be seen."""
    # Our data is read first, so that a session which appears meanwhile is seen.
    held = all_holdings(home.stores)
    listed = {home.sources.presumed_id(log.address) for log in home.sources.sessions()}
    if not (held := _not_of(listed, held)):
        return Leftovers([])
    # Another home may keep its rewrites in the same directory.
    rewrites = [each.path for each in held if each.kind == home.rewrites.kind]
    shared = any(not path.is_relative_to(home.places.ours) for path in rewrites)
    try:
        _wait_for_branches(home)
        survivors = home.sources.survivors(other_homes=shared)
    except OSError as error:
        why = tr("Cannot read {path}: {why}.", path=error.filename, why=error.strerror)
        raise unsure(why) from error
    # A subagent is sent the rewrites of the replies that it inherited.
    held = [
        each
        for each in _not_of(survivors.ids, held)
        if not (each.kind == home.rewrites.kind and each.session in survivors.spawners)
    ]
    return _unshared(home, held, survivors)


def forget(home: Home, agreed: list[Holding]) -> list[Holding]:
    """Remove those that are still left over, since a session may have been put back."""
    still = set(find(home).found)
    unwanted = [each for each in agreed if each in still]
    for store in home.stores:
        if own := [each for each in unwanted if each.kind == store.kind]:
            store.drop(own)
    return unwanted


def _not_of(session_ids: set[str], held: list[Holding]) -> list[Holding]:
    digests = set(map(digest, session_ids))
    return [
        each
        for each in held
        if session_ids.isdisjoint([each.session, *each.aliases]) and each.path.stem not in digests
    ]


def _wait_for_branches(home: Home) -> None:
    """A child has its note and rewrites before its log, and this lock is held until it has all."""
    from filelock import FileLock, Timeout

    if (path := home.places.ours / "titles.lock").exists():
        try:
            with FileLock(path, _BRANCH_SECONDS, mode=0o600):
                pass
        except Timeout as error:
            raise unsure(tr("A branch is being made. Try again in a moment.")) from error


def _unshared(home: Home, held: list[Holding], survivors: Survivors) -> Leftovers:
    """A turn's label, and an edit of a prompt, belong to every session that has the turn."""
    turns = {each.turn for each in held if each.turn}
    prompts = {each.prompt for each in held if each.prompt}
    damaged: list[Session] = []
    newest_first = sorted(survivors.logs, key=lambda log: -log.changed) if turns or prompts else []
    for log in tracked(N_("Reading the sessions…"), newest_first):
        session = home.sources.open(log.address).read()
        turns -= {name for turn in session.turns for name in (turn.key, name_of(turn))}
        prompts -= session.prompt_ids | {message.id for message in session.queued}
        if session.faults:
            damaged.append(session)
        if not (turns or prompts):
            break
    found, doubt = [], ""
    for each in held:
        if not (each.turn or each.prompt):
            found.append(each)
        elif each.turn in turns or each.prompt in prompts:
            suspects = (session.id for session in damaged if _may_hide(session, each))
            if hiding := next(suspects, None) or min(survivors.without_log, default=None):
                doubt = tr(
                    "Some labels or drafts are kept, since they may belong to the damaged "
                    "session {id}.",
                    id=short_id(hiding),
                )
            else:
                found.append(each)
    return Leftovers(found, doubt)


def _may_hide(damaged: Session, held: Holding) -> bool:
    """A log that has a whole other turn of that number has not lost this one."""
    number = held.turn.partition("-")[0]
    return not any(str(turn.number) == number and not turn.broken for turn in damaged.turns)
