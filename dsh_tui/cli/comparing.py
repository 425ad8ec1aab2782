"""What `diff` does: compare two branches or their edits to a file, or rank a fork's branches."""

from __future__ import annotations

from argparse import Namespace

from dsh_tui.actions.workbench import Workbench
from dsh_tui.cli.columns import Sheet, table
from dsh_tui.cli.direct import _turn_json
from dsh_tui.cli.naming import Named, find_branch, report_damage, whole_tree
from dsh_tui.cli.output import emit, say
from dsh_tui.errors import UserError
from dsh_tui.model.branches import Branch, alternatives, split
from dsh_tui.model.compare import (
    Figures,
    Side,
    edit_pairs,
    edits,
    figures,
    file_name,
    reworded,
    turn_pairs,
)
from dsh_tui.store.family import Family
from dsh_tui.store.logs import read_turns
from dsh_tui.text import count, duration, one_line, short_id, short_number

_HEADS = ("Turns", "Tools", "Failures", "Time", "Tokens", "Files")


def _read(bench: Workbench, family: Family, branch: Branch) -> Side:
    session = branch.session
    turns = list(read_turns(family.paths[session.id], branch.turns))
    return Side(session, turns, bench.rewrites.in_force(session.id))


def _cells(sums: Figures) -> list[str]:
    counts = (f"{number:,}" for number in (sums.turns, sums.tools, sums.failures))
    return [*counts, duration(sums.time), short_number(sums.tokens), str(len(sums.files))]


def _name(named: Named) -> str:
    session, turns = named.branch
    return short_id(session.id) + (f"@{turns[-1].number}" if named.by_turn and turns else "")


def _sheet(*sides: Named) -> Sheet:
    return Sheet(*(f"{_name(side)}  {one_line(side.branch.session.label, 60)}" for side in sides))


def compare(bench: Workbench, options: Namespace) -> None:
    a, b = find_branch(bench, options.left), find_branch(bench, options.right)
    parted = split(a.branch, b.branch, ends_only=a.by_turn and b.by_turn)
    left, right = _read(bench, a.family, parted.left), _read(bench, b.family, parted.right)
    if options.file is not None:
        _compare_edits(left, right, options, (a, b))
    elif options.json:
        emit(
            {
                "shared": len(parted.shared),
                "left": [_turn_json(turn, body, left.rewrites) for turn, body in left.turns],
                "right": [_turn_json(turn, body, right.rewrites) for turn, body in right.turns],
                "figures": {"left": figures(left), "right": figures(right)},
            }
        )
    else:
        sheet = _sheet(a, b)
        _, ours, theirs = reworded(parted, left.rewrites, right.rewrites)
        but = f", {len(ours.turns):,} with different rewrites" if ours.turns else ""
        sheet.note(count(len(parted.shared), "shared turn") + but)
        sheet.pairs(turn_pairs(_read(bench, a.family, ours), _read(bench, b.family, theirs)))
        sheet.pairs(turn_pairs(left, right))
        if left.turns or right.turns:
            _sum_up({f"- {_name(a)}": figures(left), f"+ {_name(b)}": figures(right)})
        else:
            sheet.note("Neither side has a turn of its own.")
    report_damage([left.session, right.session])


def _sum_up(sides: dict[str, Figures]) -> None:
    say()
    table([["", *_HEADS, ""], *([name, *_cells(sums), ""] for name, sums in sides.items())])
    for name, sums in sides.items():
        if sums.files:
            say(f"{name} changed {', '.join(map(one_line, sums.files))}")


def _compare_edits(left: Side, right: Side, options: Namespace, named: tuple[Named, Named]) -> None:
    changed = sorted({*figures(left).files, *figures(right).files})
    names = [file_name(side.session, options.file) for side in (left, right)]
    found = [file for file in changed if file in names]
    found = found or [file for file in changed if file.endswith(f"/{names[0]}")]
    if len(found) > 1:
        some = ", ".join(map(one_line, found[:3]))
        raise UserError("ambiguous", f"{options.file!r} fits {len(found)} files, such as {some}.")
    if not found:
        others = f" They changed {one_line(', '.join(changed))}." if changed else ""
        raise UserError("not-found", f"Neither side's own turns changed {options.file!r}.{others}")
    ours, theirs = edits(left, found[0]), edits(right, found[0])
    if options.json:
        emit({"file": found[0], "left": ours, "right": theirs})
        return
    sheet = _sheet(*named)
    sheet.note(f"{one_line(found[0])}: {count(len(ours), 'edit')} against {len(theirs):,}")
    sheet.pairs(edit_pairs(ours, theirs))
    sheet.note("What commands and scripts did to the file is not shown.")


def rank(bench: Workbench, options: Namespace) -> None:
    named = find_branch(bench, options.left)
    tree, end = whole_tree(bench, named)
    branches = alternatives(tree, end, named.branch.session.id)
    if not branches:
        message = f"No turn on the way to {options.left!r} has an alternative. Try `dsh-tui tree`."
        raise UserError("not-found", message)
    ranked = [(branch, figures(_read(bench, named.family, branch))) for branch in branches]
    ranked.sort(key=lambda pair: pair[1].rank(options.rank))
    if options.json:
        emit(
            [
                {"session": session.id, "turn": turns[0].number, "figures": sums}
                for (session, turns), sums in ranked
            ]
        )
    else:
        rows = [
            [
                f"{short_id(session.id)}@{turns[0].number}",
                *_cells(sums),
                ("(cut) " if turns[0].state == "cut" else "") + one_line(turns[0].preview, 60),
            ]
            for (session, turns), sums in ranked
        ]
        table([["Starts at", *_HEADS, "Prompt"], *rows])
    report_damage(branch.session for branch in branches)
