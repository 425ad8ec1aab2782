"""Making a session that DSH will open out of the sound turns of one that it refuses."""

from __future__ import annotations

import asyncio
import math
import tempfile
from dataclasses import dataclass

from dsh_tui import codec
from dsh_tui.actions.advice import explain
from dsh_tui.actions.rerun import new_session
from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.model.origins import OURS, Origin
from dsh_tui.model.plan import spans
from dsh_tui.model.salvage import LeftOut, salvage, sort_out
from dsh_tui.model.session import Session, Turn
from dsh_tui.store import files
from dsh_tui.store.family import Family
from dsh_tui.store.logs import read_items
from dsh_tui.text import count


@dataclass(frozen=True)
class Rescue:
    session: Session
    kept: list[Turn]
    left_out: list[LeftOut]

    def notes(self) -> list[str]:
        numbers = spans(turn.number for turn in self.kept)
        lines = [f"Kept: {count(len(self.kept), 'turn')} ({numbers})."]
        for why in dict.fromkeys(each.why for each in self.left_out):
            numbers = spans(each.turn for each in self.left_out if each.why == why)
            lines.append(f"Left out, as {why}: {numbers}.")
        if faults := self.session.faults:
            more = f" And {count(len(faults) - 1, 'more fault')}." if faults[1:] else ""
            lines.append(f"Left behind: {faults[0].message}{more}")
        return [*lines, "The old log stays as it is."]


def plan_rescue(session: Session) -> Rescue:
    kept, left_out = sort_out(session)
    if not kept:
        why = f" {session.faults[0].message}" if session.faults else ""
        raise UserError("nothing-to-rescue", f"The log has no sound turn.{why}")
    if session.header.cwd is None:
        raise UserError("no-directory", "The log's header, which names its project, is lost.")
    return Rescue(session, kept, left_out)


async def rescue(bench: Workbench, family: Family, plan: Rescue) -> str:
    """Have DSH write the new session, and return its id."""
    source, header = plan.session, plan.session.header

    def seed() -> bytes:
        return codec.encode(salvage(read_items(family.paths[source.id], source.spans), plan.kept))

    data = await asyncio.to_thread(seed)
    origin = Origin("rescue", OURS)
    async with new_session(bench, family, source, math.inf, origin) as (host, job):
        # A file, since a history can be larger than a request may be.
        with (
            files.writing(bench.places.ours),
            tempfile.NamedTemporaryFile(dir=bench.places.ours, suffix=".tmp") as file,
        ):
            file.write(data)
            file.flush()
            job.create = {"cwd": header.cwd, "source": source.id, "seed": file.name}
            job.create["preset"] = header.agent_preset
            job.model = source.route
            progress = await (await host.start(job))[1]
        if progress.error:
            raise explain(progress.error)
    return job.session
