"""What is said of a turn's files in its row and its heading, and of where the disk is."""

from __future__ import annotations

from collections.abc import Iterator

from dsh_tui.i18n import tr
from dsh_tui.model.files.overview import Disk, Tally
from dsh_tui.model.session import FileLines, Turn
from dsh_tui.model.tree import Tree
from dsh_tui.text import count, one_line
from dsh_tui.views import files as wording

UNKNOWN = "±?"
Spans = list[tuple[str, str]]
"""Words, each with the role that colours it."""


def _signed(added: int, removed: int) -> Spans:
    signed = (("+", added, "good"), ("−", removed, "error"))
    return [(f"{sign}{n}", role) for sign, n, role in signed if n]


def _spaced(words: Spans) -> Spans:
    return [span for word in words for span in ((" ", ""), word)][1:]


def figures(tally: Tally, short: bool = False) -> Spans:
    """Return "2 files +9 −1", or nothing for a turn that is known to have changed none."""
    files = tally.files
    words = _signed(sum(each.added for each in files), sum(each.removed for each in files))
    if files and not (short and words):
        words.insert(0, (count(len(files), "file"), "muted"))
    if tally.has_failed:
        words.append((UNKNOWN if short else tr("no checkpoint"), "warning"))
    elif not tally.complete:
        words.append((UNKNOWN, "faint"))
    return _spaced(words)


def plain(spans: Spans) -> str:
    return "".join(text for text, _ in spans)


def file_line(file: FileLines) -> Spans:
    name = f"{file.status[0].upper()} {one_line(file.path, 1000)}"
    lines = _signed(file.added, file.removed) + ([] if file.known else [(UNKNOWN, "faint")])
    return _spaced([(name + " " * bool(lines), ""), *lines])


def gap(tally: Tally, turn: Turn) -> str:
    """Say in a few words what the row's sign stands for, if no checkpoint was tried."""
    if tally.complete or tally.flawed:
        return ""
    return tr("shell changes not recorded") if turn.commands else tr("changes not all known")


def notes(tally: Tally) -> Iterator[tuple[str, str]]:
    """Yield sentences about what the figures lack, each with its role."""
    if why := wording.why_missing(tally.flawed):
        if tally.complete:
            yield tr("These changes are from the log, as {why}.", why=why), "warning"
        else:
            yield tr("Some changes may be missing, as {why}.", why=why), "warning"
    if tally.left_out:
        yield wording.left_out(tally.left_out), "muted"


def where(disk: Disk | None, tree: Tree, marked: str, current: str) -> str:
    """Say where the disk is, for when no turn in view has the mark. `marked` is a node's id."""
    if disk is None:
        return ""
    if node := tree.nodes.get(marked):
        session = tree.session_at(node, current)
        number, name = node.copies[session.id].number, one_line(session.label, 24)
        if session.id == current:
            return tr("on disk: turn {number}", number=number)
        return tr("on disk: turn {number} of {branch}", number=number, branch=name)
    if disk.state == "start":
        return tr("on disk: before the first turn")
    return tr("the files on disk match no turn")
