"""The commands about DSH itself: host, connect, disconnect and models."""

from __future__ import annotations

from argparse import Namespace

from dsh_tui.actions import connect as connecting
from dsh_tui.actions.home import Home
from dsh_tui.actions.run.options import catalogue
from dsh_tui.cli.output import report, warn
from dsh_tui.host import install
from dsh_tui.host.client import Host
from dsh_tui.i18n import tr
from dsh_tui.text import short_id


def _line(host: Host, stopping: bool) -> str:
    runs = ", ".join(
        f"{short_id(run.session)} ({', '.join(filter(None, [tr(run.state), run.replay]))})"
        for run in host.runs.values()
    )
    runs, pid = runs or tr("no runs"), host.about.pid
    if not host.about.private:
        return tr("Running: your DSH {pid}, with {runs}", pid=pid, runs=runs)
    if stopping:
        return tr("Stopped DSH {pid}, with {runs}", pid=pid, runs=runs)
    return tr("Running: DSH {pid}, with {runs}", pid=pid, runs=runs)


async def host(home: Home, options: Namespace) -> None:
    hosts, stopping = await home.hosts.discover(), options.action == "stop"
    facts = [
        {
            "pid": each.about.pid,
            "socket": str(each.path),
            "private": each.about.private,
            "version": each.about.version or None,
            "sessions": [
                {"id": run.session, "running": run.running, "waiting": bool(run.questions)}
                for run in each.runs.values()
            ],
        }
        for each in hosts
    ]
    lines = [_line(each, stopping) for each in hosts]
    warn(*home.hosts.warnings())
    if stopping:
        await home.hosts.stop_all()
    home.hosts.require_answers()
    text = "\n".join(lines) or tr("No DSH with the bridge is running for this home.")
    report(options, {"hosts": facts}, text)


def _report(home: Home, options: Namespace, done: connecting.Outcome) -> None:
    now, patch = install.status(home.places), str(install.patch_file(home.places))
    facts = {"connected": now.connected, "agent_tool": now.agent_tool, "patch": patch}
    report(options, {**facts, "pids": done.pids}, done.message)


async def connect(home: Home, options: Namespace) -> None:
    _report(home, options, await connecting.connect(home, options.agent_tool))


async def disconnect(home: Home, options: Namespace) -> None:
    _report(home, options, await connecting.disconnect(home))


async def models(home: Home, options: Namespace) -> None:
    found = await catalogue(await home.hosts.hold())
    facts, lines = [], []
    for group in found.groups:
        for model in group.models:
            efforts = [each.id for each in model.reasoning.efforts]
            default = (group.id, model.id) == (found.default.provider, found.default.model)
            facts.append(
                {"provider": group.id, "model": model.id, "efforts": efforts, "default": default}
            )
            name = f"{group.id}/{model.id}"
            lines.append(f"{'*' if default else ' '} {name:<44} {', '.join(efforts)}".rstrip())
    report(options, facts, *lines)
