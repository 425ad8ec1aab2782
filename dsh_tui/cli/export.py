"""The options of `export`. What it needs to run is imported only then."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dsh_tui.actions.workbench import Workbench

FORMATS = ("md", "html", "json")


def add_options(parser: ArgumentParser) -> None:
    parser.epilog = "SESSION@N ends the branch at turn N, which may be a cut one."
    parser.add_argument(
        "--format", choices=FORMATS, help="default: as FILE ends, else json with --json, else md"
    )
    parser.add_argument("--all", action="store_true", help="every branch of the conversation")
    parser.add_argument("--output", "-o", metavar="FILE", help="write a new file, and not print")


def run(bench: Workbench, options: Namespace) -> None:
    from dsh_tui.cli.exporting import export

    ending = (options.output or "").rpartition(".")[2].strip().lower()
    default = ending if ending in FORMATS else "json" if options.json else "md"
    export(bench, options, options.format or default)
