"""One file's diff as rows with line numbers. It is cut into blocks, and each is drawn alone."""

from __future__ import annotations

import stat
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from rich.text import Text

from dsh_tui.i18n import N_, tr
from dsh_tui.model.diff.align import equal_start
from dsh_tui.model.diff.words import Hunk, Line, Words, by_words
from dsh_tui.model.files.diffs import Sides, hunks, lines_of
from dsh_tui.model.files.records import File
from dsh_tui.progress import tracked
from dsh_tui.text import count, escape_controls, masked
from dsh_tui.views import syntax
from dsh_tui.views.diff_lines import bracketed
from dsh_tui.views.wrapping import wrap

WIDE = 108
"""From this width on, the sides stand beside each other."""

_LONGEST = 1000
"""How many characters of one line are shown."""
_LEAD = 60
_BLOCK_LINES, _BLOCK_SIZE = 40, 4000
_COLOURED = 150_000
"""How many characters of one side are coloured."""
_PICTURES = {code: 0x2400 + code for code in range(0x20) if code != ord("\t")}
_ROLES = {"-": ("removed", "error"), "+": ("added", "good"), " ": ("", "faint")}
"""Of a line, and of its number."""


class Run(NamedTuple):
    """Lines of one side that follow on each other, each with its end."""

    start: int
    lines: Sequence[str]
    tokens: dict[int, list[syntax.Token]]
    """Those of the whole side by line, once it is coloured."""


class Block(NamedTuple):
    same: bool
    old: Run
    new: Run
    numbered: bool


class _Cell(NamedTuple):
    """A line, or with no sign a remark on the one before."""

    sign: str
    numbers: tuple[int | None, int | None]
    text: Text


class FileDiff:
    def __init__(self, path: str, pieces: Sequence[Sides]) -> None:
        self.path = path
        self.notes = notes_on(pieces)
        """What its lines do not tell."""
        self.blocks: list[Block | int] = []
        """A number stands for so many lines that are left out, and 0 for an unknown number."""
        self._sides: list[tuple[File | None, list[Run]]] = []
        for sides in pieces:
            if sides.is_text and not _is_link(sides) and not _line_ends(sides):
                self._cut(sides)
        ends = (runs[-1].start + len(runs[-1].lines) for _, runs in self._sides if runs)
        self._digits = len(str(max(ends, default=0)))
        self._columns = [n for n in (0, 1) if any(sides[n] for sides in pieces)]
        """Which sides there are: a new file has only its new one."""

    def _cut(self, sides: Sides) -> None:
        olds: list[Run] = []
        news: list[Run] = []
        old, new, done = Run(0, (), {}), Run(0, (), {}), 0
        if self.blocks:
            self.blocks.append(0)
        for old_at, new_at, signed in hunks(sides):
            if old_at > done:
                self.blocks.append(old_at - done if sides.whole else 0)
            for same, group in groupby(signed, lambda line: line[0] == " "):
                lines = list(group)
                left, right = ([n[1:] for n in lines if n[0] != other] for other in "+-")
                for some in _portions(left, right):
                    olds.append(Run(old_at, left[some], old.tokens))
                    news.append(Run(new_at, right[some], new.tokens))
                    self.blocks.append(Block(same, olds[-1], news[-1], sides.whole))
                    old_at, new_at = old_at + len(olds[-1].lines), new_at + len(news[-1].lines)
            done = old_at
        self._sides += [(sides.old, olds), (sides.new, news)]

    def colour(self) -> None:
        """Find the tokens, which takes longer than all the rest. Rows are plain until then."""
        for file, runs in self._sides:
            if not (file and runs):
                continue
            if len(file.data) <= _COLOURED:
                # Only from its start can it be told whether a line is within a long string.
                runs = [Run(0, lines_of(file)[: runs[-1].start + len(runs[-1].lines)], runs[0][2])]
            lines, size = {}, 0
            for number, line in (each for run in runs for each in enumerate(run.lines, run.start)):
                lines[number] = line[:_LONGEST].rstrip("\r\n")
                if (size := size + len(lines[number]) + 1) > _COLOURED:
                    break
            found = tracked(N_("Reading…"), syntax.tokens(self.path, list(lines.values())))
            runs[0].tokens.update(zip(lines, found, strict=False))

    def draw(self, block: Block | int, width: int, styled: bool = True) -> list[Text]:
        """A width of 0 wraps nothing. Without `styled`, changed words stand in brackets."""
        if isinstance(block, int):
            return [
                Text(f"{'…':>{self._digits}} {count(block, 'equal line') * (block > 0)}", "muted")
            ]
        groups, digits = _cells(block, styled), self._digits * block.numbered
        if width < WIDE or len(self._columns) < 2:
            cells = [cell for left, _ in groups for cell in left]
            cells += [] if block.same else [cell for _, right in groups for cell in right]
            return [row for cell in cells for row in _rows(cell, self._columns, digits, width)]
        rows, half = [], (width - 1) // 2
        for left, right in groups:
            for one, other in zip_longest(left, right):
                ours = _rows(one, [0], digits, half) if one else []
                theirs = _rows(other, [1], digits, width - half - 1) if other else []
                for a, b in zip_longest(ours, theirs, fillvalue=Text(" " * half)):
                    rows.append(Text.assemble(a, ("│", "faint"), b))
        return rows


def _portions(left: Sequence[str], right: Sequence[str]) -> Iterator[slice]:
    start = size = 0
    for end, pair in enumerate(zip_longest(left, right, fillvalue="")):
        if end - start >= _BLOCK_LINES or size >= _BLOCK_SIZE:
            yield slice(start, end)
            start, size = end, 0
        size += min(len(pair[0]) + len(pair[1]), _LONGEST)
    yield slice(start, None)


# Lines


def _cells(block: Block, styled: bool) -> list[tuple[list[_Cell], list[_Cell]]]:
    """Return a block's lines, in groups that stand beside each other."""
    runs = block.old, block.new
    # A carriage return is shown only where it may be the change.
    returns = [{line.endswith("\r\n") for line in run.lines if line[-1] == "\n"} for run in runs]
    end = "\n" if all(returns) and returns[0] != returns[1] else "\r\n"
    whole = [[line.removesuffix(end).removesuffix("\n") for line in run.lines] for run in runs]
    windows = [_windows(*pair) for pair in zip_longest(*whole, fillvalue="")]
    old, new = ([_visible(line[windows[n][s]]) for n, line in enumerate(whole[s])] for s in (0, 1))
    plain = Hunk(block.same, [(Words(line),) for line in old], [(Words(line),) for line in new])

    def cells(side: int, index: int, words: Line) -> Iterator[_Cell]:
        run, window, sign = runs[side], windows[index][side], " " if block.same else "-+"[side]
        first, second = (
            each.start + index + 1 if block.same or each is run else None for each in runs
        )
        tokens = () if window.start else run.tokens.get(run.start + index, ())
        text = _text(sign, words, tokens) if styled else Text(bracketed(sign, words))
        size = len(whole[side][index])
        before, after = ("…" if more else "" for more in (window.start, window.stop < size))
        yield _Cell(sign, (first, second), Text.assemble((before, "muted"), text, (after, "muted")))
        if before or after:
            part = N_("Characters {start:,}–{end:,} of {size:,}")
            yield _remark(tr(part, start=window.start + 1, end=min(window.stop, size), size=size))
        if not (block.same or run.lines[index].endswith("\n")):
            yield _remark(tr("No newline at the end of the file"))

    groups, done = [], [0, 0]
    for hunk in by_words(old, new) if old and new and not block.same else [plain]:
        group: tuple[list[_Cell], list[_Cell]] = [], []
        for side, lines in enumerate((hunk.left, hunk.right)):
            for index, words in enumerate(lines, done[side]):
                group[side].extend(cells(side, index, words))
            done[side] += len(lines)
        groups.append(group)
    return groups


def _remark(text: str) -> _Cell:
    return _Cell("", (None, None), Text(text, "muted"))


def _windows(old: str, new: str) -> list[slice]:
    """Return what to show of two lines. Of long ones, that is what lies around their change."""
    if max(len(old), len(new)) <= _LONGEST:
        return [slice(0, _LONGEST)] * 2
    if old == new:
        return [slice(0, 2 * _LEAD)] * 2
    head = equal_start(old, new)
    tail = equal_start(old[head:][::-1], new[head:][::-1])
    start = max(head - _LEAD, 0)
    return [slice(start, min(len(line) - tail + _LEAD, start + _LONGEST)) for line in (old, new)]


def _visible(line: str) -> str:
    """One character for one, so that the places of tokens stay right."""
    return line if line.isprintable() else masked(line.translate(_PICTURES))


def _text(sign: str, words: Line, tokens: Sequence[syntax.Token]) -> Text:
    text, role, at = Text("".join(each.text for each in words)), _ROLES[sign][0], 0
    for start, end, kind in tokens:
        text.stylize(kind, start, end)
    for part, changed in words:
        if role:
            text.stylize(f"{role}-words" if changed else role, at, at + len(part))
        at += len(part)
    return text


def _rows(cell: _Cell, columns: Sequence[int], digits: int, width: int) -> list[Text]:
    """Return a line as rows that fill a width, the first behind its numbers."""
    numbers = "".join(f"{cell.numbers[n] or '':>{digits}} " for n in columns if digits)
    tint, role = _ROLES[cell.sign or " "]
    sign = cell.sign or "\\"
    rows: list[Text] = []
    for part in _wrapped(cell.text, width - len(numbers) - 2) if width else [cell.text]:
        gutter = f"{' ' * len(numbers) if rows else numbers}{sign} "
        rows.append(row := Text.assemble((gutter, role), part, style=tint))
        if width:
            row.truncate(width, pad=True)
    return rows


def _wrapped(text: Text, width: int) -> list[Text]:
    """The rest of a long line hangs below its start, so that the code keeps its shape."""
    text.expand_tabs(4)
    if text.cell_len <= width:
        return [text]
    indent = min(len(text) - len(text.plain.lstrip(" ")), width // 3)
    first = text[: indent + len(wrap(text[indent:], width - indent)[0])]
    rest = wrap(text[len(first) :], width - indent - 2) if len(first) < len(text) else []
    return [first, *(Text.assemble(" " * (indent + 2), row) for row in rest)]


# What lines do not tell


def _is_link(sides: Sides) -> bool:
    return all(file.is_link for file in (sides.old, sides.new) if file)


def _line_ends(sides: Sides) -> str:
    """Say how the line ends changed, if all of them did and nothing else."""
    if not (sides.old and sides.new) or len(sides.old.data) == len(sides.new.data):
        return ""
    old, new = sides.old.data, sides.new.data
    if b"\r\n" not in old and new == old.replace(b"\n", b"\r\n"):
        return "LF → CRLF"
    return "CRLF → LF" if b"\r\n" not in new and old == new.replace(b"\n", b"\r\n") else ""


def notes_on(pieces: Sequence[Sides]) -> list[str]:
    return [escape_controls(note) for note in dict.fromkeys(_notes(pieces))]


def _notes(pieces: Sequence[Sides]) -> Iterator[str]:
    if not all(sides.whole for sides in pieces):
        yield tr("From the log, which has these lines but not their place in the file.")
    for sides in pieces:
        old, new, _ = sides
        files = [file for file in (old, new) if file]
        if _is_link(sides):
            targets = [file.data.decode("utf-8", "replace") for file in files]
            yield tr("The link's target: {target}", target=" → ".join(targets))
        elif old and new and old.is_link != new.is_link:
            yield tr("It has become a link.") if new.is_link else tr("It was a link.")
        elif old and new and old.mode != new.mode:
            modes = " → ".join(f"{stat.S_IMODE(file.mode):03o}" for file in files)
            yield tr("Mode {change}", change=modes)
        elif new and not old and new.mode & stat.S_IXUSR:
            yield tr("It is executable.")
        if not sides.is_text:
            sizes = " → ".join(f"{len(file.data):,}" for file in files)
            yield tr("A binary file of {size} bytes", size=sizes)
        elif change := _line_ends(sides):
            yield tr("Only the line ends differ: {change}", change=change)
        elif sides.whole and not any(file.data for file in files):
            yield tr("The file is empty.")
