"""What the list knows about each session, and which sessions form one conversation."""

from __future__ import annotations

from collections.abc import Container, Iterable

from msgspec import Struct

from dsh_tui.i18n import Wording
from dsh_tui.log.events import Fault
from dsh_tui.model.session import OPEN, Session, Turn


class Summary(Struct, frozen=True, gc=False, array_like=True):
    id: str
    kin: tuple[str, ...]
    title: str | None = None
    name: Wording = ""
    cwd: str | None = None
    format: int | None = None
    subagent: bool = False
    parent: str | None = None
    created: float = 0
    updated: float = 0
    turns: int = 0
    own_turns: int = 0
    inherited: int = 0
    later: bool = False
    opening: Wording = ""
    last: Turn | None = None
    faults: tuple[Fault, ...] = ()

    @property
    def blank(self) -> bool:
        return not self.turns and not any(fault.is_damage for fault in self.faults)

    @property
    def is_open(self) -> bool:
        return self.last is not None and self.last.outcome == OPEN

    def is_listed(self, hidden: Container[str], archived: Container[str]) -> bool:
        """In a list of sessions, one with a fault is left out only if the user hid it."""
        aside = self.blank or self.subagent or self.id in archived
        return self.id not in hidden and (bool(self.faults) or not aside)


def summarise(session: Session) -> Summary:
    turns = [turn for turn in session.turns if not turn.hidden]
    header = session.header
    return Summary(
        id=session.id,
        kin=tuple(sorted(session.kin)),
        title=session.title,
        name=session.name,
        cwd=header.cwd,
        format=header.version,
        subagent=header.subagent,
        parent=header.parent_session,
        created=header.created_at,
        updated=session.updated,
        turns=len(turns),
        own_turns=sum(map(session.owns, turns)),
        inherited=session.inherited,
        later=session.later,
        opening=turns[0].preview if turns else "",
        last=session.turns[session.tip] if session.tip >= 0 else None,
        faults=session.faults,
    )


class ConversationSummary(Struct, frozen=True):
    sessions: list[Summary]
    """Oldest first."""

    @property
    def first(self) -> Summary:
        """The oldest session, which gives the conversation its id and its name."""
        return self.sessions[0]

    @property
    def latest(self) -> Summary:
        return max(self.sessions, key=lambda session: (session.turns > 0, session.updated))

    @property
    def turns(self) -> int:
        return self.first.turns + sum(session.own_turns for session in self.sessions[1:])

    def is_within(self, ids: Container[str]) -> bool:
        return all(session.id in ids for session in self.sessions)

    def is_listed(self, hidden: Container[str], archived: Container[str]) -> bool:
        return not (self.first.subagent or self.is_within(hidden) or self.is_within(archived))


def conversations(summaries: Iterable[Summary]) -> list[ConversationSummary]:
    """Group sessions that have kin in common, directly or through others."""
    ordered = sorted(summaries, key=lambda summary: (summary.created, summary.id))
    leaders: dict[str, str] = {}

    def leader(mark: str) -> str:
        while (above := leaders.setdefault(mark, mark)) != mark:
            leaders[mark] = mark = leaders[above]
        return mark

    for summary in ordered:
        for mark in summary.kin[1:]:
            leaders[leader(mark)] = leader(summary.kin[0])
    groups: dict[str, list[Summary]] = {}
    for summary in ordered:
        groups.setdefault(leader(summary.kin[0]), []).append(summary)
    return [ConversationSummary(sessions) for sessions in groups.values()]
