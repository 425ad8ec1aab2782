"""The commands and their options."""

from __future__ import annotations

import argparse
from typing import NoReturn

from dsh_tui import __version__
from dsh_tui.errors import UserError

_SESSION = "an id, a unique prefix of one, or the path of a log or its directory"
_COMMANDS = {
    "list": "list the sessions",
    "show": "print a session's turns",
    "tree": "print a conversation's turns and branches",
    "context": "print the messages that the model will be sent next",
    "events": "print a session's events as they stand in its log",
    "doctor": "report damaged and misplaced logs, and what is in use",
    "rescue": "make a new session of the sound turns of a log that DSH refuses",
    "branch": "run a prompt again, changed or not, in a new session",
    "truncate": "drop a prompt and all after it, then run it again in the same session",
    "rewrite": "change what the model is told that it replied",
    "send": "send a new prompt, or the session's waiting draft",
    "stop": "stop a session's run",
    "host": "show or stop the DSH that dsh-tui started",
    "demo": "try everything on a sample home, with an offline model",
}
_ALL_BUT_SESSION = ("list", "doctor", "host", "demo")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError("usage", f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")


def _turn(text: str) -> int | str:
    text = text.strip().lower()
    if text != "last" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is neither a turn's number nor 'last'")
    return text if text == "last" else int(text)


def _add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--home", metavar="DIR", help="DSH's home (default: $DSH_HOME or ~/.dsh)")
    parser.add_argument(
        "--sessions", metavar="DIR", help="the logs, if not where DSH's config says"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON value")


def _add_target(parser: argparse.ArgumentParser, what: str) -> None:
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--turn", type=_turn, metavar="N", help="a turn's number, or 'last'")
    target.add_argument("--message", type=str.strip, metavar="ID", help=f"the id of {what}")


def _add_run_options(name: str, parser: argparse.ArgumentParser) -> None:
    fallback = "the waiting draft" if name == "send" else "the old text"
    parser.add_argument("--text", help=f"the prompt; - reads standard input (default: {fallback})")
    parser.add_argument("--no-wait", action="store_true", help="return once DSH has the prompt")
    if name == "send":
        return
    _add_target(parser, "a prompt, such as one that steered")
    parser.add_argument("--replay", action="store_true", help="send the later prompts again")
    parser.add_argument("--dry-run", action="store_true", help="print the plan, change nothing")
    if name == "branch":
        parser.add_argument("--no-send", action="store_true", help="leave the text as a draft")
        parser.add_argument("--model", metavar="M", help="another model, for this branch only")
    else:
        parser.add_argument("--yes", "-y", action="store_true", help="do not ask")
        parser.add_argument("--expect", metavar="OLD", help="refuse unless the prompt reads so")
        parser.add_argument(
            "--request-id", type=str.strip, metavar="ID", help="do nothing if this id was used"
        )


def _command_parser(name: str) -> argparse.ArgumentParser:
    parser = _Parser(prog=f"dsh-tui {name}", description=_COMMANDS[name].capitalize() + ".")
    if name not in _ALL_BUT_SESSION:
        parser.add_argument("session", metavar="SESSION", help=_SESSION)
    if name == "list":
        parser.add_argument("--all", action="store_true", help="also archived, blank, subagents")
    elif name == "doctor":
        parser.add_argument("session", nargs="?", metavar="SESSION", help=_SESSION)
    elif name == "events":
        parser.add_argument("--turn", type=int, metavar="N", help="one turn; 0 is before the first")
    elif name == "rescue":
        parser.add_argument("--dry-run", action="store_true", help="say what would be kept")
    elif name == "host":
        parser.add_argument("action", choices=("status", "stop"))
    elif name == "rewrite":
        _add_target(parser, "a reply, such as an earlier one of its turn")
        text = parser.add_mutually_exclusive_group(required=True)
        text.add_argument("--text", help="the new reply; - reads standard input; blank restores")
        text.add_argument("--restore", action="store_true", help="go back to the original")
    elif name in ("branch", "truncate", "send"):
        _add_run_options(name, parser)
    return parser


def _screen_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="dsh-tui",
        usage="dsh-tui [--home DIR] [SESSION]\n       dsh-tui COMMAND [--home DIR] [--json] ...",
        description="Browse DeepSeek Harness conversations as a tree, and change any turn.",
        epilog="commands:\n" + "\n".join(f"  {n:<10}{what}" for n, what in _COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("session", nargs="?", metavar="SESSION", help=f"what to open: {_SESSION}")
    parser.add_argument("--version", action="version", version=f"dsh-tui {__version__}")
    return parser


def parse(arguments: list[str]) -> argparse.Namespace:
    """Parse a command line. The first word that is not an option is a command or a session."""
    words = (
        index
        for index, word in enumerate(arguments)
        if not word.startswith("-")
        and arguments[index - 1 : index] not in (["--home"], ["--sessions"])
    )
    first = next(words, None)
    if first is not None and (name := arguments[first].lower()) in _COMMANDS:
        parser, rest = _command_parser(name), arguments[:first] + arguments[first + 1 :]
    else:
        name, parser, rest = "screen", _screen_parser(), arguments
    _add_common(parser)
    return parser.parse_args(_joined(rest), argparse.Namespace(command=name))


def _joined(arguments: list[str]) -> list[str]:
    """Tie text to its option, or argparse would take "--force" or "-x" for another option."""
    words = iter(arguments)
    return [
        f"{word}={value}"
        if word in ("--text", "--expect") and (value := next(words, None)) is not None
        else word
        for word in words
    ]
