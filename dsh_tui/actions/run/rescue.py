"""Making a session that DSH will open out of the sound turns of one that it refuses."""

from __future__ import annotations

import asyncio
import math
from dataclasses import dataclass
from pathlib import Path

from aiofiles.tempfile import NamedTemporaryFile

from dsh_tui import codec
from dsh_tui.actions.home import Home
from dsh_tui.actions.run import checks
from dsh_tui.actions.run.children import child_of
from dsh_tui.actions.run.execute import make_session
from dsh_tui.disk import GONE, stamp_of
from dsh_tui.errors import UserError
from dsh_tui.host.protocol import Creating, Job
from dsh_tui.i18n import tr
from dsh_tui.model.origins import OURS, Origin
from dsh_tui.model.salvage import LeftOut, salvage, sort_out, workspace_of
from dsh_tui.model.session import Session, Turn
from dsh_tui.sources.conversation import Conversation
from dsh_tui.userdata import files
from dsh_tui.views.plan_wording import turns_named
from dsh_tui.views.wording import fault_text


@dataclass(frozen=True)
class Rescue:
    session: Session
    kept: list[Turn]
    left_out: list[LeftOut]
    cwd: str
    chosen: bool = False
    """Whether the user named the directory."""

    def notes(self) -> list[str]:
        kept = turns_named([turn.number for turn in self.kept])
        lines = [tr("Keeps {turns_named}.", turns_named=kept)]
        for why in dict.fromkeys(each.why for each in self.left_out):
            turns = turns_named([each.turn for each in self.left_out if each.why == why])
            lines.append(tr("Leaves out {turns_named} ({why}).", turns_named=turns, why=tr(why)))
        faults = self.session.faults
        if any(fault.code in ("bad-frame", "bad-event") for fault in faults):
            message = tr("If a cut was among the lost lines, the turns that it dropped are back.")
            lines.append(message)
        if not checks.is_usable(self.cwd):
            message = tr(
                "To run it, the project directory {cwd} must exist. --cwd DIR names another.",
                cwd=self.cwd,
            )
            lines.append(message)
        if faults:
            more = " " + tr("(and {n} more)", n=len(faults) - 1) if faults[1:] else ""
            message = tr(
                "The old log stays as it is, with its fault{more}. {message}",
                more=more,
                message=fault_text(faults[0]),
            )
            lines.append(message)
        return lines


def plan_rescue(conversation: Conversation, session: Session, cwd: str | None = None) -> Rescue:
    """With `cwd` the new session is in that directory, and not in the one that the log names."""
    kept, left_out = sort_out(session)
    if not kept:
        faults = session.faults
        why = fault_text(faults[0]) if faults else tr("The log has no finished turn.")
        older = conversation.older_hint(session.id)
        message = tr("There is no turn to rescue. {why} {older}", why=why, older=older)
        raise UserError("nothing-to-rescue", message.rstrip())
    if cwd is not None:
        return Rescue(session, kept, left_out, checks.chosen_directory(cwd), chosen=True)
    items = (item for _, items in conversation.items(session.id, session.spans) for item in items)
    cwd = workspace_of(session, items if session.moves else ()) or conversation.project_directory()
    if cwd is None:
        message = tr(
            "The log's header is lost, and no log beside it names the project's directory. "
            "Name one with --cwd DIR."
        )
        raise UserError("no-directory", message)
    if not Path(cwd).is_absolute():
        # It is another system's, and DSH would not take it.
        checks.require_directory(cwd)
    return Rescue(session, kept, left_out, cwd)


async def rescue(home: Home, conversation: Conversation, plan: Rescue) -> str:
    """Have DSH write the new session, and return its id."""
    source, header = plan.session, plan.session.header

    def has_image(name: str) -> bool:
        digest = name.removeprefix("sha256:")
        image = home.places.home / "attachments/v1/objects" / digest[:2] / digest
        return conversation.in_home or stamp_of(image) != GONE

    def seed() -> bytes:
        items = conversation.items(source.id, source.spans)
        return codec.encode(salvage(items, plan.kept, not plan.chosen, has_image))

    data = await asyncio.to_thread(seed)
    origin = Origin("rescue", OURS)
    async with child_of(home, conversation, source, math.inf, origin, plan.cwd) as child:
        # A file, since a history can be larger than a request may be.
        with files.writing(home.places.ours):
            async with NamedTemporaryFile(dir=home.places.ours, suffix=".tmp") as file:
                await file.write(data)
                await file.flush()
                create = Creating(plan.cwd, source.id, str(file.name), header.agent_preset)
                job = Job(child.id, create=create, model=source.route, title=child.title)
                await make_session(home, child.host, job)
    return child.id
