"""The doctor command."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from dsh_tui.actions.doctor import leftovers
from dsh_tui.actions.doctor.logs import problems
from dsh_tui.actions.doctor.setup import setup_problems, surroundings
from dsh_tui.actions.doctor.start import start_problems
from dsh_tui.actions.home import Home
from dsh_tui.cli.commands import forget
from dsh_tui.cli.output import emit, say
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.problem import EFFECTS, Problem
from dsh_tui.text import count, disk_size, one_line, padded, short_id
from dsh_tui.userdata.config import config_path, read_config


def _config_problems() -> list[Problem]:
    try:
        if (config := read_config(config_path())).keys:
            from dsh_tui.ui import keymap

            keymap.choose(config)
    except UserError as error:
        return [Problem(None, error.code, error.message, "none", str(config_path()))]
    return []


def _leftovers(home: Home) -> leftovers.Leftovers:
    try:
        return leftovers.find(home)
    except UserError as error:
        return leftovers.Leftovers([], error.message)


def doctor(home: Home, options: Namespace) -> int:
    facts = surroundings(home)
    found = problems(home, options.session, facts["runtime"].get("version"))
    found += [*setup_problems(home), *_config_problems()]
    if options.session is None:
        found += start_problems(home)
    left, doubt = leftovers.Leftovers([]) if options.session else _leftovers(home)
    if options.json:
        emit(
            {"problems": found, **facts, "leftovers": forget.as_json(left), "doubt": doubt or None}
        )
    else:
        paragraphs = [_facts(facts), *_problems(found, options.session)]
        if left:
            paragraphs.append(
                "\n".join([forget.as_text(left), tr("`dsh-tui forget` removes them.")])
            )
        say("\n\n".join(filter(None, [*paragraphs, doubt])))
    return int(bool(found))


def _facts(facts: dict[str, Any]) -> str:
    runtime, bridge = facts["runtime"], facts["bridge"]
    command = shlex.join(runtime["command"] or ())
    where = tr("connected to your DSH") if bridge["connected"] else tr("not connected to your DSH")
    version, hosts = bridge["version"], count(len(bridge["sockets"]), "host")
    rows = {
        tr("Home"): facts["home"],
        tr("Sessions"): facts["sessions"],
        tr("Config"): facts["config"],
        tr("Runtime"): f"{runtime.get('version') or runtime['error']}  {command}",
        tr("Bridge"): tr(
            "{value}, {where}; in {hosts} now", value=version, where=where, hosts=hosts
        ),
        tr("Files"): _checkpoints(**facts["checkpoints"]),
    }
    return "\n".join(f"{padded(name, 10)}{value}".rstrip() for name, value in rows.items())


def _checkpoints(recording: bool, projects: list[dict[str, Any]]) -> str:
    state = tr("turns are recorded")
    if not recording:
        state = tr("turns are not recorded: `record` is off, or git is missing or too old")
    total = disk_size(sum(each["bytes"] for each in projects))
    largest_first = sorted(projects, key=lambda each: -each["bytes"])
    rows = (f"{disk_size(p['bytes']):>18}  {one_line(p['project'], 1000)}" for p in largest_first)
    return "\n".join([f"{state}; {total}", *rows])


def _problems(found: list[Problem], named: str | None) -> Iterator[str]:
    total = count(len(found), "problem")
    yield tr("Found {problems}.", problems=total) if found else tr("No problems.")
    for path, group in groupby(found, lambda problem: problem.path):
        lines = (f"  {each.code}: {each.message} {tr(EFFECTS[each.refuses])}" for each in group)
        yield "\n".join([path, *map(str.rstrip, lines)])
    if refused := {each.session for each in found if each.session and each.refuses == "log"}:
        example = named or (short_id(*refused) if len(refused) == 1 else "SESSION")
        yield tr(
            "`dsh-tui rescue {example}` makes a new session of a refused log's sound turns.",
            example=shlex.quote(example),
        )
