"""The doctor command."""

from __future__ import annotations

import shlex
from argparse import Namespace

from dsh_tui.actions.doctor import EFFECTS, problems, surroundings
from dsh_tui.actions.workbench import Workbench
from dsh_tui.cli.output import emit, say
from dsh_tui.text import count, padded, short_id


def doctor(bench: Workbench, options: Namespace) -> int:
    facts = surroundings(bench)
    found = problems(bench, options.session, facts["runtime"].get("version"))
    if options.json:
        emit({"problems": found, **facts})
        return int(bool(found))
    runtime, bridge = facts["runtime"], facts["bridge"]
    command = shlex.join(runtime["command"] or ())
    where = "connected to your DSH" if bridge["connected"] else "not connected to your DSH"
    rows = (
        ("Home", facts["home"]),
        ("Sessions", facts["sessions"]),
        ("Config", facts["config"]),
        ("Runtime", f"{runtime.get('version') or runtime['error']}  {command}"),
        ("Bridge", f"{bridge['version']}, {where}; in {count(len(bridge['sockets']), 'host')} now"),
    )
    say("\n".join(f"{padded(name, 10)}{value}".rstrip() for name, value in rows))
    say(f"\n{count(len(found), 'problem') if found else 'No problems'}.")
    path = None
    for problem in found:
        if path != (path := problem.path):
            say(f"\n{path}")
        say(f"  {problem.code}: {problem.message} {EFFECTS[problem.refuses]}".rstrip())
    refused = [each.session for each in found if each.session and each.refuses == "log"]
    if refused:
        example = short_id(refused[0]) if len(set(refused)) == 1 else "SESSION"
        example = shlex.quote(options.session or example)
        say(f"\n`dsh-tui rescue {example}` makes a new session of a refused log's sound turns.")
    return int(bool(found))
