"""The commands and their options. What runs each is named, not imported, to start quickly."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any, NamedTuple

SESSION = "an id, a unique prefix of one, or the path of a log or its directory"

Option = Callable[[ArgumentParser], object]


class Command(NamedTuple):
    does: str
    runs: str
    """A module of this package, and a function in it."""
    options: tuple[Option, ...] = ()


def _turn(text: str) -> int | str:
    text = text.strip().lower()
    if text != "last" and not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is neither a turn's number nor 'last'")
    return text if text == "last" else int(text)


def _word(text: str) -> str:
    return text.strip().lower()


def _value(name: str, metavar: str | None, does: str, **more: Any) -> Option:
    return lambda parser: parser.add_argument(name, metavar=metavar, help=does, **more)


def _flag(name: str, does: str, *aliases: str) -> Option:
    return lambda parser: parser.add_argument(name, *aliases, action="store_true", help=does)


def _one_of(*options: Option) -> Option:
    def add(parser: Any) -> None:
        group = parser.add_mutually_exclusive_group(required=True)
        for option in options:
            option(group)

    return add


def _target(what: str) -> Option:
    return _one_of(
        _value("--turn", "N", "a turn's number, or 'last'", type=_turn),
        _value("--message", "ID", f"the id of {what}", type=str.strip),
    )


def _running(text: str) -> tuple[Option, ...]:
    return (
        _value("--text", "T", f"the prompt; - reads standard input (default: {text})"),
        _value("--image", "FILE", "attach an image", action="append", default=[]),
        _value("--drop", "N", "leave out attachment N", type=int, action="append", default=[]),
        _value("--model", "M", "another model for this session; your default stays"),
        _value("--effort", "E", "another reasoning effort, likewise"),
        _flag("--no-wait", "return once DSH has the prompt"),
    )


_SESSION = _value("session", "SESSION", SESSION)
_ANY_SESSION = _value("session", "SESSION", SESSION, nargs="?")
_RERUNNING = (
    _SESSION,
    _target("a prompt, such as one that steered"),
    *_running("the old text"),
    _flag("--replay", "send the later prompts again"),
    _flag("--dry-run", "print the plan, change nothing"),
)

GROUPS: dict[str, dict[str, Command]] = {
    "read": {
        "list": Command(
            "list the sessions",
            "listing.list_sessions",
            (_flag("--all", "also archived, hidden, blank and subagent sessions"),),
        ),
        "show": Command("print a session's turns", "reading.show", (_SESSION,)),
        "tree": Command(
            "print a conversation's turns and branches",
            "listing.tree",
            (_SESSION, _flag("--all", "also hidden branches")),
        ),
        "versions": Command(
            "list a conversation's versions, and what each came from",
            "listing.list_versions",
            (_SESSION,),
        ),
        "prompts": Command(
            "page through the prompts that can be edited, newest first",
            "reading.prompts",
            (_SESSION, _value("--before", "SEQ", "the page after the one that gave SEQ", type=int)),
        ),
        "context": Command(
            "print the messages that the model will be sent next", "reading.context", (_SESSION,)
        ),
        "events": Command(
            "print a session's events as they stand in its log",
            "reading.events",
            (_SESSION, _value("--turn", "N", "one turn; 0 is before the first", type=int)),
        ),
    },
    "run": {
        "branch": Command(
            "run a prompt again, changed or not, in a new session",
            "rerunning.branch",
            (*_RERUNNING, _flag("--no-send", "leave the text as the branch's draft")),
        ),
        "truncate": Command(
            "drop a prompt and all after it, then run it again in the same session",
            "rerunning.truncate",
            (
                *_RERUNNING,
                _flag("--yes", "do not ask", "-y"),
                _value("--expect", "OLD", "refuse unless the prompt reads so"),
                _value("--request-id", "ID", "do nothing if this id was used", type=str.strip),
            ),
        ),
        "revive": Command(
            "bring cut turns back, as a branch",
            "rerunning.revive",
            (_SESSION, _value("--turn", "N", "one of them (default: the last cut)", type=int)),
        ),
        "send": Command(
            "send a new prompt, a slash command, or the waiting draft",
            "running.send",
            (
                _SESSION,
                *_running("the waiting draft"),
                _flag("--steer", "if a turn is running, add the prompt to it"),
                _flag("--literal", "send text that begins with / as a prompt"),
            ),
        ),
        "new": Command(
            "start a new session",
            "running.new",
            (
                *_running("this directory's draft"),
                _value("--cwd", "DIR", "its project directory (default: this one)", default="."),
            ),
        ),
        "stop": Command("stop a session's run", "running.stop", (_SESSION,)),
        "models": Command("list DSH's models and their reasoning efforts", "hosting.models"),
    },
    "change": {
        "rewrite": Command(
            "change what the model is told that it replied",
            "rewriting.rewrite_reply",
            (
                _SESSION,
                _target("a reply, such as an earlier one of its turn"),
                _one_of(
                    _value("--text", "T", "the new reply; - reads standard input; blank restores"),
                    _flag("--restore", "go back to the original"),
                    _value("--revision", "K", "go back to a revision of `rewrites`", type=int),
                ),
            ),
        ),
        "rewrites": Command(
            "list the rewrites, each with its history", "rewriting.list_rewrites", (_ANY_SESSION,)
        ),
        "rename": Command(
            "give a session a title", "running.rename", (_SESSION, _value("title", "TITLE", ""))
        ),
        "hide": Command("leave a branch out of the lists and trees", "listing.hide", (_SESSION,)),
        "unhide": Command("show a hidden branch again", "listing.hide", (_SESSION,)),
        "rescue": Command(
            "make a new session of the sound turns of a log that DSH refuses",
            "rerunning.rescue",
            (_SESSION, _flag("--dry-run", "say what would be kept")),
        ),
    },
    "set up": {
        "connect": Command(
            "put the bridge into your own DSH",
            "hosting.connect",
            (_flag("--agent-tool", "also give DSH /message-edit and edit_sent_message"),),
        ),
        "disconnect": Command("take the bridge out of your own DSH", "hosting.disconnect"),
        "host": Command(
            "show the hosts, or stop those that dsh-tui started",
            "hosting.host",
            (_value("action", None, "", type=_word, choices=("status", "stop")),),
        ),
        "settings": Command(
            "show or change the settings of rewrites",
            "rewriting.settings",
            (
                _value("name", "NAME", "", nargs="?"),
                _value("value", "VALUE", "or 'default'", nargs="?"),
            ),
        ),
        "doctor": Command(
            "report damaged and misplaced logs, and what is in use",
            "doctor.doctor",
            (_ANY_SESSION,),
        ),
        "demo": Command("try everything on a sample home, with an offline model", "screen.demo"),
    },
}
COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}
COMMANDS["message-edit"] = Command("do the work of `connect --agent-tool`", "agent.message_edit")
