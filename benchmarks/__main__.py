"""Time the installed dsh-tui beside its peers, and print tables. docs/speed.md has the method."""

import argparse
import contextlib
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks import peers, survey, targets
from benchmarks.homes import Homes

PARTS = {
    part.__name__: part
    for part in (
        *(peers.dsh, targets.opening, targets.listing, peers.ripgrep, targets.searching),
        *(peers.stock_tree, peers.rich, targets.long_reply, targets.following, targets.running),
        *(survey.commands, survey.views, survey.shapes, survey.typing),
    )
}


def number(figure):
    return f"{figure:,.0f}" if figure >= 20 else f"{figure:.1f}"


def tables(figures):
    yield "| Work | Ours | Peer | Its figure | Ratio | Target | Met |"
    yield "|---|--:|---|--:|--:|--:|---|"
    for work, peer, limit in targets.TARGETS:
        if (ours := figures.get(work)) is None:
            continue
        theirs = figures.get(peer)
        ratio = ours / theirs if theirs else None
        met = "?" if peer and not theirs else "yes" if (ratio or ours) <= limit else "no"
        beside = f"{number(theirs)} | {ratio:.2f}" if theirs else " | "
        yield f"| {work} | {number(ours)} | {peer or ''} | {beside} | {limit} | {met} |"
    yield "\n| Other work | ms |\n|---|--:|"
    named = {name for row in targets.TARGETS for name in row}
    yield from (f"| {work} | {number(ms)} |" for work, ms in figures.items() if work not in named)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--kit", type=Path, help="where make_home.py and dsh_baseline.py are")
    parser.add_argument("--homes", type=Path, help="keep the homes here, and use them again")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--shrink", type=int, default=1, help="divide all sizes by this")
    options = parser.parse_args()
    taken = {}
    with contextlib.ExitStack() as stack:
        root = options.homes or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        homes = Homes(root.resolve(), options.kit, options.seed, options.shrink)
        for _ in range(options.runs):
            for part in options.only:
                for work, figure in PARTS[part](homes):
                    print(f"{work}: {number(figure)}", file=sys.stderr)
                    taken.setdefault(work, []).append(figure)
    print(*tables({work: statistics.median(each) for work, each in taken.items()}), sep="\n")


if __name__ == "__main__":
    main()
