"""Time the installed dsh-tui beside its peers, and print tables. docs/speed.md has the method."""

import argparse
import contextlib
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks import files, peers, prompts, survey, targets
from benchmarks.homes import Homes

BESIDE_PEERS = (
    *(peers.dsh_opening, targets.opening, targets.moving, peers.dsh_listing, targets.listing),
    *(peers.ripgrep, targets.searching),
    *(peers.stock_tree, peers.rich, targets.long_reply, targets.following, targets.running),
    *(prompts.prompting, prompts.starting, files.files),
)
SURVEY = (
    *(survey.commands, survey.views, survey.browsing),
    *(survey.shapes, survey.typing, survey.streaming),
)
PARTS = {part.__name__: part for part in (*BESIDE_PEERS, *SURVEY)}
TARGETS = (*targets.TARGETS, *files.TARGETS)


def number(figure):
    return f"{figure:,.0f}" if figure >= 20 else f"{figure:.1f}"


def target_table(figures):
    yield "| Work | Ours | Peer | Its figure | Ratio | Target | Met |"
    yield "|---|--:|---|--:|--:|--:|---|"
    for work, peer, limit in TARGETS:
        if (ours := figures.get(work)) is None:
            continue
        theirs = figures.get(peer)
        ratio = ours / theirs if theirs else None
        met = "?" if peer and not theirs else "yes" if (ratio or ours) <= limit else "no"
        beside = f"{number(theirs)} | {ratio:.2f}" if theirs else " | "
        yield f"| {work} | {number(ours)} | {peer or ''} | {beside} | {limit} | {met} |"
    named = {name for row in TARGETS for name in row}
    yield from (
        f"| {work} | {number(figures[work])} | | | | | |" for work in figures if work not in named
    )


def survey_table(taken):
    yield "\n| Work | A tenth of it | All of it | Growth | Longest silence | Longest block |"
    yield "|---|--:|--:|--:|--:|--:|"
    for work, (small, large) in taken.items():
        tenth, whole = (statistics.median(each.time for each in runs) for runs in (small, large))
        silence, block = (statistics.median(each[n] for each in large) for n in (1, 2))
        cells = (number(tenth), number(whole), f"{whole / tenth:.1f}", number(silence))
        yield f"| {work} | {' | '.join(cells)} | {number(block) if block else ''} |"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--kit", type=Path, help="where make_home.py and dsh_baseline.py are")
    parser.add_argument("--homes", type=Path, help="keep the homes here, and use them again")
    parser.add_argument("--source", type=Path, help="a source tree of 50,000 files or more")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--shrink", type=float, default=1, help="divide all sizes by this")
    options = parser.parse_args()
    # The scripted model's thread must not hold up the one that takes the times.
    sys.setswitchinterval(0.0005)
    figures, taken = {}, {}
    parts = [PARTS[name] for name in options.only if name != "files"] * options.runs
    if "files" in options.only and options.source:
        # It repeats its own measurements.
        parts.append(files.files)
    elif "files" in options.only:
        print("The part `files` is skipped, since it needs --source.", file=sys.stderr)
    with contextlib.ExitStack() as stack:
        root = options.homes or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        homes = Homes(root.resolve(), options.kit, options.seed, options.shrink, options.source)
        for part in parts:
            for size, some in enumerate([homes.tenth, homes] if part in SURVEY else [homes]):
                for work, result in part(some):
                    print(f"{work}: {result}", file=sys.stderr)
                    if part in SURVEY:
                        taken.setdefault(work, ([], []))[size].append(result)
                    else:
                        figures.setdefault(work, []).append(result)
    medians = {work: statistics.median(each) for work, each in figures.items()}
    print(*target_table(medians), *survey_table(taken), sep="\n")


if __name__ == "__main__":
    main()
