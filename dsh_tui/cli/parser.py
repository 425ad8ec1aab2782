"""Reading a command line."""

from __future__ import annotations

import argparse
from typing import NoReturn

from dsh_tui import __version__
from dsh_tui.cli.commands.table import COMMANDS, COMMON, GROUPS, SESSION
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        problem = message[:1].upper() + message[1:]
        message = tr("{problem}. See `{prog} --help`.", problem=problem, prog=self.prog)
        raise UserError("usage", message)


# argparse looks its own words up under this name.
vars(argparse)["_"] = tr


def _command_parser(name: str) -> argparse.ArgumentParser:
    command = COMMANDS[name]
    does = tr(command.does)
    parser = _Parser(f"dsh-tui {name}", description=does[0].upper() + does[1:], allow_abbrev=False)
    for add in (*command.options, *COMMON):
        add(parser)
    parser.set_defaults(command=name, runs=command.runs)
    return parser


def _screen_parser() -> argparse.ArgumentParser:
    sections = []
    for title, group in GROUPS.items():
        rows = (f"  {name:<12}{tr(command.does)}" for name, command in group.items())
        sections.append("\n".join([f"{tr(title)}:", *rows]))
    parser = _Parser(
        prog="dsh-tui",
        usage="dsh-tui [--home DIR] [SESSION]\n       dsh-tui COMMAND [--home DIR] [--json] ...",
        description=tr("Browse DeepSeek Harness conversations as a tree, and change any turn."),
        epilog="\n\n".join(sections),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    opens, version = tr("what to open: {session}", session=tr(SESSION)), f"dsh-tui {__version__}"
    parser.add_argument("session", nargs="?", metavar="SESSION", help=opens)
    parser.add_argument(
        "--version", action="version", version=version, help=tr("print the version")
    )
    for add in COMMON:
        add(parser)
    parser.set_defaults(command="", runs="screen.screen")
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
    for index, word in enumerate(arguments):
        if word.startswith("-") or (index and arguments[index - 1] in ("--home", "--sessions")):
            continue
        if word.lower() in COMMANDS:
            return _command_parser(word.lower()), arguments[:index] + arguments[index + 1 :]
        break
    return _screen_parser(), arguments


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
