"""The commands about DSH itself: host, connect, disconnect and models."""

from __future__ import annotations

from argparse import Namespace

from dsh_tui.actions import connect as connecting
from dsh_tui.actions.home import Home
from dsh_tui.actions.run.options import catalogue
from dsh_tui.cli.output import emit, remark, say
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
    return (
        tr("Stopped DSH {pid}, with {runs}", pid=pid, runs=runs)
        if stopping
        else tr("Running: DSH {pid}, with {runs}", pid=pid, runs=runs)
    )


async def host(home: Home, options: Namespace) -> None:
    hosts, stopping = await home.hosts.discover(), options.action == "stop"
    report = [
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
    for warning in home.hosts.warnings():
        remark(f"dsh-tui: {warning}")
    if stopping:
        await home.hosts.stop_all()
    home.hosts.require_answers()
    if options.json:
        emit({"hosts": report})
    else:
        say("\n".join(lines) or tr("No DSH with the bridge is running for this home."))


def _report(home: Home, options: Namespace, done: connecting.Outcome) -> None:
    if options.json:
        now, patch = install.status(home.places), str(install.patch_file(home.places))
        facts = {"connected": now.connected, "agent_tool": now.agent_tool, "patch": patch}
        emit({**facts, "pids": done.pids})
    else:
        say(done.message)


async def connect(home: Home, options: Namespace) -> None:
    _report(home, options, await connecting.connect(home, options.agent_tool))


async def disconnect(home: Home, options: Namespace) -> None:
    _report(home, options, await connecting.disconnect(home))


async def models(home: Home, options: Namespace) -> None:
    found = await catalogue(await home.hosts.hold())
    default = found.default.provider, found.default.model
    rows = [
        (group.id, model.id, [each.id for each in model.reasoning.efforts])
        for group in found.groups
        for model in group.models
    ]
    if options.json:
        emit(
            [
                {"provider": p, "model": m, "efforts": efforts, "default": (p, m) == default}
                for p, m, efforts in rows
            ]
        )
        return
    for provider, model, efforts in rows:
        mark = "*" if (provider, model) == default else " "
        say(f"{mark} {f'{provider}/{model}':<44} {', '.join(efforts)}".rstrip())
