"""Trying a cut in a throwaway home, before the first real one on a DSH that we have not tested.

A marker that DSH accepts today and refuses after a restart would cost the user their session.
"""

from __future__ import annotations

import asyncio
import contextlib
import os
import shlex
import tempfile

from msgspec import Struct

from dsh_tui import __version__, codec
from dsh_tui.actions.home import Home
from dsh_tui.actions.run.advice import explain
from dsh_tui.actions.run.execute import carry_out
from dsh_tui.actions.run.prompts import outgoing
from dsh_tui.disk import stamp_of
from dsh_tui.errors import UserError
from dsh_tui.host.client import Host
from dsh_tui.host.install import SOURCE
from dsh_tui.host.protocol import Creating, Cutting, Job, Point
from dsh_tui.host.runtime import runtime_version
from dsh_tui.i18n import tr
from dsh_tui.log.events import Message
from dsh_tui.model.origins import OUR_MARKER
from dsh_tui.sources.dsh_config import PATCH_FILE
from dsh_tui.text import one_line
from dsh_tui.userdata import files
from dsh_tui.userdata.jsonfile import JsonFile
from dsh_tui.userdata.places import Places, digest

TESTED = frozenset({"0.2.1-rc.2"})
_SESSION = "session-trial"


class _Verdict(Struct):
    dsh: str
    refusal: str
    """What DSH said after the restart, if it would not go on."""
    prompts: list[str]
    """What the model was then sent."""


def _record(home: Home, host: Host) -> JsonFile[_Verdict]:
    about = host.about
    # A DSH that does not say its version is known by its files.
    identity = about.version or [(part, stamp_of(part)) for part in about.command]
    name = digest(repr((identity, __version__)))[:16]
    return JsonFile(home.places.cache / "proofs" / f"{name}.json", _Verdict)


async def require_trial(home: Home, host: Host) -> None:
    if host.about.version in TESTED:
        return
    record, name = _record(home, host), f"DSH {host.about.version}".strip()
    verdict = None
    with contextlib.suppress(UserError):
        verdict = record.read()
    if verdict is None:
        message = tr(
            "Trying a truncation on {name} in a throwaway home first, just this once…", name=name
        )
        home.announce(message)
        try:
            verdict = await _trial(home, host)
        except (UserError, OSError) as error:
            # This may say nothing of the version, so the next truncation tries again.
            message = tr(
                "A truncation could not be tried out on {name} ({error}). Branch instead.",
                name=name,
                error=error,
            )
            raise UserError("unproven", message) from error
        with contextlib.suppress(UserError):
            await asyncio.to_thread(record.write, verdict)
    if verdict.refusal or verdict.prompts != ["kept", "new", "later"]:
        wrong = tr("After a restart the model was sent {prompts}.", prompts=verdict.prompts)
        message = tr(
            "A trial truncation failed on {name}: {flaw} Branch instead.",
            name=name,
            flaw=f"{verdict.refusal.rstrip('.')}." if verdict.refusal else wrong,
        )
        raise UserError("unproven", message)


def _same_dsh(home: Home, host: Host) -> tuple[list[str], dict[str, str]]:
    """Return a command that starts a host's DSH, and the variables that it needs."""
    if host.about.command:
        return host.about.command, host.about.environ
    runtime = home.hosts.runtime()
    if runtime_version(runtime, home.places.home, home.environ) != host.about.version:
        message = tr("it has no command line, and `dsh` is another version")
        raise UserError("unproven", message)
    return list(runtime.command), {}


async def _trial(home: Home, host: Host) -> _Verdict:
    """Cut, restart and go on."""
    command, needed = await asyncio.to_thread(_same_dsh, home, host)
    with tempfile.TemporaryDirectory(prefix="dsh-trial-", ignore_cleanup_errors=True) as name:
        root = files.absolute(name)
        sent = root / "request.json"
        stand_in = {"id": "trial", "name": str(SOURCE / "trial.mjs"), "config": {"file": str(sent)}}
        await asyncio.to_thread(files.write, root / "dsh" / PATCH_FILE, [{"insert": [stand_in]}])
        environ = {
            "PATH": home.environ.get("PATH", os.defpath),
            "HOME": str(root),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": "unused",
            "DEEPSEEK_BASE_URL": "http://127.0.0.1:0",
            # Not the user's command, which may be a wrapper that chooses a home of its own.
            "DSH_TURNS_DSH": shlex.join(command),
            **needed,
        }
        trial = Home(Places.of(root / "dsh", root, root), environ)
        dropped = outgoing("dropped")
        first = Job(_SESSION, create=Creating(str(root)), prompts=[outgoing("kept"), dropped])
        cut = Cutting(dropped.id, f"{OUR_MARKER}trial", 2, Point(dropped.id, "before-turn"))
        try:
            fresh = await trial.hosts.hold()
            await carry_out(fresh, first)
            await carry_out(fresh, Job(_SESSION, cut=cut, prompts=[outgoing("new")]))
            await trial.hosts.stop_all()
            fresh = await trial.hosts.hold()
            flaw = await _attempt(fresh, Job(_SESSION, prompts=[outgoing("later")]))
        finally:
            await trial.hosts.stop_all()
            trial.hosts.close()
        messages = codec.decode(sent.read_bytes(), list[Message])
    prompts = [each.text for each in messages if each.role == "user" and each.from_person]
    return _Verdict(host.about.version, flaw, prompts)


async def _attempt(host: Host, job: Job) -> str:
    """Return DSH's own words if it refuses a job."""
    progress = await (await host.start(job))[1]
    failure = progress.error or (progress.reason and progress.reason.error)
    if failure and not host.alive:
        raise explain(failure)
    return one_line(failure.message, 300) if failure else ""
