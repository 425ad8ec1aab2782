"""The options of `diff`. What it needs to run is imported only then."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from dsh_tui.errors import UserError

if TYPE_CHECKING:
    from dsh_tui.actions.workbench import Workbench

FIGURES = ("turns", "tools", "failures", "time", "tokens", "files")


def add_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s A B [--file PATH] [options]\n       %(prog)s A --rank FIGURE [options]"
    parser.add_argument("left", metavar="A", help="a session, or SESSION@N to end at its turn N")
    right = parser.add_argument("right", metavar="B", help="the same; two turns are compared alone")
    # With nargs="?", argparse would refuse an option between A and B.
    right.required = False
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--file", metavar="PATH", help="compare the two sides' edits to this file")
    view.add_argument(
        "--rank",
        choices=FIGURES,
        metavar="FIGURE",
        help=f"list the alternatives at A's last fork, least first by: {', '.join(FIGURES)}",
    )


def run(bench: Workbench, options: Namespace) -> None:
    from dsh_tui.cli import comparing

    if (options.right is None) != bool(options.rank):
        message = "Name two sessions to compare, or one with --rank. See `dsh-tui diff --help`."
        raise UserError("usage", message)
    (comparing.rank if options.rank else comparing.compare)(bench, options)
