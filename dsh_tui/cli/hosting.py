"""The commands about DSH itself: host, connect, disconnect and models."""

from __future__ import annotations

from argparse import Namespace

from dsh_tui.actions import connect as connecting
from dsh_tui.actions.choices import catalogue
from dsh_tui.actions.workbench import Workbench
from dsh_tui.cli.output import emit, remark, say
from dsh_tui.host import connection
from dsh_tui.host.client import Host
from dsh_tui.language import tr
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


async def host(bench: Workbench, options: Namespace) -> None:
    hosts, stopping = await bench.hosts.discover(), options.action == "stop"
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
    for warning in bench.hosts.warnings():
        remark(f"dsh-tui: {warning}")
    if stopping:
        await bench.hosts.stop_all()
    bench.hosts.require_answers()
    if options.json:
        emit({"hosts": report})
    else:
        say("\n".join(lines) or tr("No DSH with the bridge is running for this home."))


def _report(bench: Workbench, options: Namespace, done: connecting.Outcome) -> None:
    if options.json:
        now, patch = connection.status(bench.places), str(connection.patch_file(bench.places))
        facts = {"connected": now.connected, "agent_tool": now.agent_tool, "patch": patch}
        emit({**facts, "pids": done.pids})
    else:
        say(done.message)


async def connect(bench: Workbench, options: Namespace) -> None:
    _report(bench, options, await connecting.connect(bench, options.agent_tool))


async def disconnect(bench: Workbench, options: Namespace) -> None:
    _report(bench, options, await connecting.disconnect(bench))


async def models(bench: Workbench, options: Namespace) -> None:
    async with bench.hosts.hold() as held:
        found = await catalogue(held)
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
