"""Whose changes are on disk, and the way from there to a point of the conversation."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence

from dsh_tui.model.files.parts import Part, Point, parts_of, time_in
from dsh_tui.model.files.records import Move
from dsh_tui.model.session import Session, Turn

Way = list[tuple[Part, bool]]
"""Parts in order, each with whether it is redone and not undone."""


def may_change_files(turn: Turn) -> bool:
    return bool(turn.files or turn.commands or turn.opaque or turn.doubtful or turn.broken)


def unsettled(sessions: Iterable[Session], point: Point, last: Move) -> set[float]:
    """Return when each turn began that the way to a point may have to undo or redo.

    The others lie whole on its path and are on disk. As a rule that is nearly all of them.
    """
    has_cuts = bool(point.session.cuts)
    whole = {t.key: t.length for t in point.earlier() if not (has_cuts and t.prompts[1:])}
    turns = (turn for session in sessions for turn in session.turns)
    off_path = {round(turn.time) for turn in turns if whole.get(turn.key) != turn.length}
    return {*off_path, *map(time_in, last.undone)}


def parts_in(sessions: Iterable[Session], begun: Container[float] | None = None) -> dict[str, Part]:
    """Return the parts that may have changed files, each as the session that ran it has it.

    With `begun`, they are only those of the turns that began at one of these times.
    """
    best: dict[str, tuple[tuple[bool, int], Session, Turn]] = {}
    for session in sessions:
        # A subagent's calls go into the record of whichever turn is running.
        has_subagents = False
        for turn in session.turns:
            is_asked = begun is None or round(turn.time) in begun
            has_subagents = has_subagents or turn.subagents > 0
            if is_asked and turn.key and (has_subagents or may_change_files(turn)):
                rank = session.owns(turn), turn.length
                if turn.key not in best or rank > best[turn.key][0]:
                    best[turn.key] = rank, session, turn
    # A rescue may renumber a turn, which leaves its parts' keys as they were.
    ranked = sorted(best.values(), key=lambda each: each[0])
    return {part.key: part for _, session, turn in ranked for part in parts_of(session, turn)}


def way_to(
    path: Sequence[Part], parts: Mapping[str, Part], last: Move, kept: Mapping[str, bool]
) -> Way:
    """Undo, newest first, what is on disk and not on the path, and redo what is missing from it.

    `parts` are all that count. `kept` has those that the path was run beside, or without.
    """
    on_path = [part for part in path if part.key in parts and kept.get(part.key, True)]
    wanted = {part.key for part in on_path} | {key for key in kept if kept[key] and key in parts}
    extra = [parts[key] for key in parts.keys() - wanted - last.undone]
    extra.sort(key=_came_at(last), reverse=True)
    missing = [parts[part.key] for part in on_path if part.key in last.undone]
    if kept:
        missing = [parts[key] for key in wanted & last.undone]
        missing.sort(key=lambda part: (part.turn.time, part.start))
    return [(part, False) for part in extra] + [(part, True) for part in missing]


def _came_at(last: Move) -> Callable[[Part], tuple[float, ...]]:
    return lambda part: (last.redone.get(part.key, part.turn.time), part.start)


def way_between(start: Sequence[Part], end: Sequence[Part], parts: Mapping[str, Part]) -> Way:
    at_start, at_end = {part.key for part in start}, {part.key for part in end}
    back = [(part.key, False) for part in reversed(start) if part.key not in at_end]
    on = [(part.key, True) for part in end if part.key not in at_start]
    return [(parts[key], forwards) for key, forwards in back + on if key in parts]
