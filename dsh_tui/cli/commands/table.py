"""The commands and their options. What runs each is named, not imported, to start quickly."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any

from dsh_tui.i18n import tr
from dsh_tui.userdata.config import CHOICES

SESSION = "an id, a unique prefix of one, or the path of a log or its directory"

Option = Callable[[ArgumentParser], object]


class Command:
    def __init__(self, does: str, runs: str, *options: Option) -> None:
        """`runs` names a module of this package, and a function in it."""
        self.does, self.runs, self.options = does, runs, options


def _turn(text: str) -> int | str:
    text = text.strip().lower()
    if text != "last" and not text.isdecimal():
        raise ArgumentTypeError(tr("{text!r} is neither a turn's number nor 'last'", text=text))
    return text if text == "last" else int(text)


def _word(text: str) -> str:
    return text.strip().lower()


def _value(usage: str, does: str, *aliases: str, **more: Any) -> Option:
    """`usage` is the option's name, and then what the help calls its value."""
    name, _, metavar = usage.partition(" ")
    return lambda parser: parser.add_argument(
        name, *aliases, metavar=metavar or None, help=tr(does), **more
    )


def _choice(name: str, does: str, *choices: str, **more: Any) -> Option:
    return _value(name, does, type=_word, choices=choices, **more)


def _flag(name: str, does: str, *aliases: str) -> Option:
    return lambda parser: parser.add_argument(name, *aliases, action="store_true", help=tr(does))


def _one_of(*options: Option, required: bool = True) -> Option:
    def add(parser: Any) -> None:
        group = parser.add_mutually_exclusive_group(required=required)
        for option in options:
            option(group)

    return add


def _second_session(parser: ArgumentParser) -> None:
    # With nargs="?", argparse would refuse an option between the two.
    does = "the same; two turns are compared alone"
    parser.add_argument("right", metavar="B", help=tr(does)).required = False


COMMON = (
    _value("--home DIR", "DSH's home (default: $DSH_HOME or ~/.dsh)"),
    _value("--sessions DIR", "the logs, if not where DSH's config says"),
    _flag("--json", "print one JSON value"),
)
_FIGURES = ("turns", "tools", "failures", "time", "tokens", "files")
_SESSION = _value("session SESSION", SESSION)
_ANY_SESSION = _value("session SESSION", SESSION, nargs="?")
_TURN = _value("--turn N", "a turn's number, or 'last'", type=_turn)
_OUTPUT = _value("--output FILE", "write a new file, and not print", "-o")
_CWD = _value("--cwd DIR", "run in this directory, in place of the one that the log names")
_YES = _flag("--yes", "do not ask", "-y")
_LITERAL = _flag("--literal", "send text as a prompt even if it is, or is like, a /command")
_NEW_TEXT = _value("--text T", "the prompt, or - for standard input (default: the waiting draft)")
_PROMPT = _value("--message ID", "the id of a prompt, such as one that steered", type=str.strip)
_REPLY = _value(
    "--message ID", "the id of a reply, such as an earlier one of its turn", type=str.strip
)
_PROMPTING = (
    _value("--image FILE", "attach an image", action="append", default=[]),
    _value("--drop N", "leave out attachment N", type=int, action="append", default=[]),
    _value("--model M", "another model for this session; your default stays"),
    _value("--effort E", "another reasoning effort, likewise"),
    _flag("--no-wait", "return once DSH has the prompt"),
)
_FILES = _choice(
    "--files",
    "first move the files to that point, leave them, or move them whatever conflicts",
    *CHOICES["files"],
)
_RERUNNING = (
    _SESSION,
    _one_of(_TURN, _PROMPT),
    _value("--text T", "the prompt, or - for standard input (default: the old text)"),
    *_PROMPTING,
    _FILES,
    _flag("--replay", "send the later prompts again"),
    _flag("--dry-run", "print the plan, change nothing"),
)

_READING = {
    "list": Command(
        "list the sessions",
        "sessions.list_sessions",
        _flag("--all", "also archived, hidden, blank and subagent sessions"),
    ),
    "show": Command(
        "print a session's turns",
        "show.show",
        _SESSION,
        _choice("--detail", "how much to print", "prompts", "no-tools", "all", default="all"),
    ),
    "tree": Command(
        "print a conversation's turns and branches",
        "sessions.tree",
        _SESSION,
        _flag("--all", "also hidden branches"),
    ),
    "versions": Command(
        "list a conversation's versions, and what each came from",
        "sessions.list_versions",
        _SESSION,
    ),
    "prompts": Command(
        "page through the prompts that can be edited, newest first",
        "show.prompts",
        _SESSION,
        _value("--before SEQ", "the page after the one that gave SEQ", type=int),
    ),
    "context": Command(
        "print the messages that the model will be sent next, or was sent",
        "show.context",
        _SESSION,
        _TURN,
        _value("--step K", "the turn's Kth request (default: its last)", type=int),
    ),
    "events": Command(
        "print a session's events as they stand in its log",
        "show.events",
        _SESSION,
        _value("--turn N", "one turn; 0 is before the first", type=int),
    ),
}
_REVIEWING = {
    "search": Command(
        "find text in every session",
        "search.run",
        _value("text TEXT", "literal, in any letter case; '' lists sessions by project or time"),
        _flag("--tools", "also tool calls and their output"),
        _flag("--starred", "only what has a star; TEXT may then be empty"),
        _choice("--role", "only prompts, replies or tools", "user", "assistant", "tool"),
        _value("--project DIR", "a directory, or its name"),
        _value("--since DATE", "from this month, day or time on"),
        _value("--until DATE", "through this month, day or time"),
    ),
    "diff": Command(
        "compare two branches or turns, or rank the alternatives at a fork",
        "diff.diff",
        _value("left A", "a session, or SESSION@N to end at its turn N"),
        _second_session,
        _one_of(
            _value("--file PATH", "show only how this file differs"),
            _choice("--rank", "in place of B: list the alternatives, least first", *_FIGURES),
            required=False,
        ),
    ),
    "changes": Command(
        "list the files that a branch or a turn changed",
        "changes.changes",
        _value("session SESSION", "a session, or SESSION@N to end at its turn N"),
        _one_of(
            _value("--turn N", "only this turn's changes", type=_turn),
            _value("--against B", "the changes from there, a session or SESSION@N"),
            required=False,
        ),
        _flag("--patch", "print a patch that `git apply` takes"),
    ),
    "export": Command(
        "write a branch or its whole conversation as a document",
        "export.export",
        _value("session SESSION", "a session, or SESSION@N to end at its turn N"),
        _choice("--format", "default: as FILE ends, else md", "md", "html", "json"),
        _flag("--all", "every branch of the conversation"),
        _flag("--diff", "also the branch's final diff"),
        _OUTPUT,
    ),
    "extract": Command(
        "print, copy or save one part of a turn as its source",
        "export.extract",
        _SESSION,
        _choice("part", "", "prompt", "reply", "code", "output", "attachment"),
        _value("--turn N", "a turn's number (default: the last)", type=_turn, default="last"),
        _value("--number K", "which of them (default: the first, or the last reply)", type=int),
        _one_of(_OUTPUT, _flag("--copy", "send it to the clipboard"), required=False),
    ),
    "label": Command(
        "label a branch, or one turn of it",
        "labels.put",
        _SESSION,
        _value("text TEXT", "blank text takes the label off"),
        _TURN,
    ),
    "star": Command(
        "star a branch, or one turn of it",
        "labels.put",
        _SESSION,
        _TURN,
        _flag("--off", "take the star off"),
    ),
    "labels": Command("list the labels and stars", "labels.list_labels", _ANY_SESSION),
}
_RUNNING = {
    "branch": Command(
        "run a prompt again, changed or not, in a new session",
        "rerun.branch",
        *_RERUNNING,
        _CWD,
        _flag("--no-send", "leave the text as the branch's draft"),
    ),
    "truncate": Command(
        "drop a prompt and all after it, then run it again in the same session",
        "rerun.truncate",
        *_RERUNNING,
        _YES,
        _flag("--no-send", "only rewind, and leave the text as the waiting draft"),
        _value("--expect OLD", "refuse unless the prompt reads so"),
        _value("--request-id ID", "do nothing if this id was used", type=str.strip),
    ),
    "checkout": Command(
        "put the files of a branch or a turn on disk, or undo that",
        "files.checkout",
        _value("session SESSION", "a session, or SESSION@N to end at its turn N", nargs="?"),
        _flag("--before", "as they were before that turn, not after it"),
        _flag("--undo", "take back the last move in this directory's project"),
        _choice("--files", "overwrite moves them whatever conflicts", "auto", "overwrite"),
        _flag("--dry-run", "say which files would be moved"),
    ),
    "revive": Command(
        "bring cut turns back, as a branch",
        "rerun.revive",
        _SESSION,
        _value("--turn N", "one of them (default: the last cut)", type=int),
        _CWD,
    ),
    "send": Command(
        "send a new prompt, a slash command, or the waiting draft",
        "send.send",
        _SESSION,
        _NEW_TEXT,
        *_PROMPTING,
        _FILES,
        _flag("--dry-run", "say which files would be moved, send nothing"),
        _flag("--steer", "if a turn is running, add the prompt to it"),
        _LITERAL,
    ),
    "new": Command(
        "start a new session",
        "send.new",
        _NEW_TEXT,
        *_PROMPTING,
        _LITERAL,
        _value("--cwd DIR", "its project directory (default: this one)", default="."),
    ),
    "stop": Command("stop a session's run", "send.stop", _SESSION),
    "models": Command("list DSH's models and their reasoning efforts", "host.models"),
}
_CHANGING = {
    "rewrite": Command(
        "change what the model is told that it replied",
        "rewrite.rewrite_reply",
        _SESSION,
        _one_of(_TURN, _REPLY),
        _one_of(
            _value("--text T", "the new reply; - reads standard input; blank restores"),
            _flag("--restore", "go back to the original"),
            _value("--revision K", "go back to a revision of `rewrites`", type=int),
        ),
    ),
    "rewrites": Command(
        "list the rewrites, each with its history", "rewrite.list_rewrites", _ANY_SESSION
    ),
    "rename": Command("give a session a title", "send.rename", _SESSION, _value("title TITLE", "")),
    "hide": Command("leave a branch out of the lists and trees", "sessions.hide", _SESSION),
    "unhide": Command("show a hidden branch again", "sessions.hide", _SESSION),
    "rescue": Command(
        "make a new session of the sound turns of a log that DSH refuses",
        "rerun.rescue",
        _SESSION,
        _CWD,
        _flag("--dry-run", "say what would be kept"),
    ),
}
_SETTING_UP = {
    "connect": Command(
        "put the bridge into your own DSH",
        "host.connect",
        _flag("--agent-tool", "also give DSH /message-edit and edit_sent_message"),
    ),
    "disconnect": Command("take the bridge out of your own DSH", "host.disconnect"),
    "host": Command(
        "show the hosts, or stop those that dsh-tui started",
        "host.host",
        _choice("action", "", "status", "stop"),
    ),
    "settings": Command(
        "show or change the settings of rewrites",
        "rewrite.settings",
        _value("name NAME", "", nargs="?"),
        _value("value VALUE", "or 'default'", nargs="?"),
    ),
    "doctor": Command(
        "report damaged and misplaced logs, and what is in use", "doctor.doctor", _ANY_SESSION
    ),
    "forget": Command(
        "remove what dsh-tui still keeps about deleted sessions",
        "forget.forget",
        _value("--files DIR", "in place of that, all checkpoints of this directory's project"),
        _flag("--dry-run", "list it, remove nothing"),
        _YES,
    ),
    "completion": Command(
        "print the script that lets a shell complete commands and sessions",
        "completion.completion",
        _choice("shell", "", "bash", "zsh", "fish"),
    ),
    "demo": Command("try everything on a sample home, with an offline model", "screen.demo"),
}
_UNLISTED = {
    "message-edit": Command("do the work of `connect --agent-tool`", "agent.message_edit"),
    "complete": Command(
        "do the work of `completion`", "completion.complete", _value("words WORD", "", nargs="*")
    ),
}

GROUPS = {
    "to read": _READING,
    "to review": _REVIEWING,
    "to run": _RUNNING,
    "to change": _CHANGING,
    "to set up": _SETTING_UP,
}
COMMANDS = _READING | _REVIEWING | _RUNNING | _CHANGING | _SETTING_UP | _UNLISTED
STORING = frozenset({*_RUNNING, *_CHANGING, "label", "star", "connect", ""})
"""The commands that may store something about a session. The screen has no name."""
