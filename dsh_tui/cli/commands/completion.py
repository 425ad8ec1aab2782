"""Completion for shells. Each script hands the words so far back to `dsh-tui complete`."""

from __future__ import annotations

from argparse import Action, Namespace
from collections.abc import Iterator

from dsh_tui.actions.home import Home
from dsh_tui.cli.commands.table import GROUPS
from dsh_tui.cli.output import report, say
from dsh_tui.cli.parser import parser_for
from dsh_tui.i18n import tr, worded
from dsh_tui.text import one_line
from dsh_tui.userdata.places import Places

_SCRIPTS = {
    "bash": """_dsh_tui() {
    local IFS=$'\\n'
    COMPREPLY=($("$1" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1))
}
complete -o default -F _dsh_tui dsh-tui dsh-turns""",
    "zsh": """_dsh_tui() {
    local -a found
    found=(${(f)"$("$words[1]" complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    found=("${(@)found/$'\\t'/:}")
    _describe dsh-tui found || _files
}
compdef _dsh_tui dsh-tui dsh-turns""",
    "fish": """function __dsh_tui
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    command $words[1] complete -- $words[2..] "$word" 2>/dev/null
end
for name in dsh-tui dsh-turns
    complete -c $name -n 'count (__dsh_tui) >/dev/null' -f -k -a '(__dsh_tui)'
end""",
}


def completion(_: Home, options: Namespace) -> None:
    script = _SCRIPTS[options.shell]
    report(options, script, script)


def complete(home: Home, options: Namespace) -> None:
    """Print what the last word could become, each with a tab and what it means."""
    *before, word = options.words or [""]
    for name, meaning in _candidates(home, before, word):
        if name.startswith(word):
            say(f"{name}\t{one_line(meaning, 60)}")


def _candidates(home: Home, before: list[str], word: str) -> Iterator[tuple[str, str]]:
    parser, rest = parser_for(before)
    actions: list[Action] = parser._actions
    valued = {name: each for each in actions if each.nargs != 0 for name in each.option_strings}
    given = {name: rest[n + 1] for n, name in enumerate(rest[:-1]) if name in valued}
    if word.startswith("-"):
        yield from ((name, each.help or "") for each in actions for name in each.option_strings)
        return
    if (action := valued.get("".join(rest[-1:]))) is None:
        previous = zip(["", *rest], rest, strict=False)
        taken = sum(not each.startswith("-") and last not in valued for last, each in previous)
        action = next(iter([each for each in actions if not each.option_strings][taken:]), None)
    if action is None:
        return
    yield from ((choice, "") for choice in action.choices or ())
    if rest == before and action.dest == "session":
        for group in GROUPS.values():
            yield from ((name, tr(command.does)) for name, command in group.items())
        if not word:
            return
    if action.dest in ("session", "left", "right"):
        if given.keys() & {"--home", "--sessions"}:
            places = Places.find(given.get("--home"), given.get("--sessions"), home.config.profile)
            home = Home(places)
        for summary in (entry.summary for entry in home.catalog.entries(whole=False)):
            name = summary.id if word.startswith("s") else summary.id.removeprefix("session-")
            # An id can be any text, and a shell would put it on the command line as it is.
            if not summary.subagent and name.replace("-", "").replace("_", "").isalnum():
                yield name, worded(summary.name)
