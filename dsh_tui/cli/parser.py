"""Reading a command line."""

from __future__ import annotations

import argparse
from typing import NoReturn

from dsh_tui import __version__
from dsh_tui.cli.commands.table import COMMANDS, GROUPS, SESSION
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        problem = message[:1].upper() + message[1:]
        raise UserError(
            "usage", tr("{problem}. See `{prog} --help`.", problem=problem, prog=self.prog)
        )


# argparse looks its own words up under this name.
vars(argparse)["_"] = tr


def _add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--home", metavar="DIR", help=tr("DSH's home (default: $DSH_HOME or ~/.dsh)")
    )
    parser.add_argument(
        "--sessions", metavar="DIR", help=tr("the logs, if not where DSH's config says")
    )
    parser.add_argument("--json", action="store_true", help=tr("print one JSON value"))


def _command_parser(name: str) -> argparse.ArgumentParser:
    does, runs, options = COMMANDS[name]
    does = tr(does)
    parser = _Parser(
        prog=f"dsh-tui {name}", description=does[0].upper() + does[1:], allow_abbrev=False
    )
    for add in options:
        add(parser)
    parser.set_defaults(command=name, runs=runs)
    return parser


def _screen_parser() -> argparse.ArgumentParser:
    sections = (
        "\n".join(
            [f"{tr(title)}:", *(f"  {name:<12}{tr(each.does)}" for name, each in group.items())]
        )
        for title, group in GROUPS.items()
    )
    parser = _Parser(
        prog="dsh-tui",
        usage="dsh-tui [--home DIR] [SESSION]\n       dsh-tui COMMAND [--home DIR] [--json] ...",
        description=tr("Browse DeepSeek Harness conversations as a tree, and change any turn."),
        epilog="\n\n".join(sections),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "session",
        nargs="?",
        metavar="SESSION",
        help=tr("what to open: {session}", session=tr(SESSION)),
    )
    parser.add_argument(
        "--version",
        action="version",
        version=f"dsh-tui {__version__}",
        help=tr("print the version"),
    )
    parser.set_defaults(runs="screen.screen")
    return parser


def parse(arguments: list[str]) -> argparse.Namespace:
    parser, rest = parser_for(arguments)
    named, others = _split(rest)
    options = parser.parse_args(named + others)
    for name in ("text", "expect", "title"):
        # Before Python 3.13, argparse makes an empty list of the text "--".
        if getattr(options, name, None) == []:
            setattr(options, name, "--")
    return options


def wants_json(arguments: list[str]) -> bool:
    """Tell before parsing, since a mistake in the other words is reported in JSON too."""
    return "--json" in _split(arguments)[0]


def parser_for(arguments: list[str]) -> tuple[argparse.ArgumentParser, list[str]]:
    """Return the parser that the first word asks for, and the other words."""
    words = (
        index
        for index, word in enumerate(arguments)
        if not word.startswith("-")
        and arguments[index - 1 : index] not in (["--home"], ["--sessions"])
    )
    first = next(words, None)
    if first is not None and (name := arguments[first].lower()) in COMMANDS:
        parser, rest = _command_parser(name), arguments[:first] + arguments[first + 1 :]
    else:
        parser, rest = _screen_parser(), arguments
    _add_common(parser)
    return parser, rest


def _split(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Return the words among which there may be options, and those from `--` on.

    Text is tied to its option, or argparse would take "--force" or "-x" for another option.
    """
    named: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            return named, [word, *words]
        text = next(words, None) if word in ("--text", "--expect") else None
        named.append(word if text is None else f"{word}={text}")
    return named, []
