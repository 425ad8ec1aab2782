"""Slash commands: telling one from a prompt, and those that DSH cannot run for us."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence

from dsh_tui.errors import UserError
from dsh_tui.host.protocol import Command, Offer
from dsh_tui.i18n import N_, tr
from dsh_tui.userdata.drafts import Draft

# A Chinese input method types the slash in full width.
_COMMAND = re.compile(r"[/／]([A-Za-z][A-Za-z0-9_-]*)(?:\s(.*))?", re.DOTALL)
_NO_OBJECTIVE = re.compile(r"|clear|pause|resume|edit(\s.*)?", re.DOTALL | re.IGNORECASE)
_OF_THE_WEB_PAGE = {
    "export": N_("`dsh-tui export` writes a session to a file."),
    "model": N_("Choose a model in the editor's options, or with --model."),
    "file": N_("Attach an image in the editor's options, or with --image."),
}


def command_in(draft: Draft) -> Command | None:
    found = None if draft.attachments else _COMMAND.fullmatch(draft.text)
    return Command(found[1].lower(), f" {found[2]}" if found[2] else "") if found else None


def goal_line(draft: Draft) -> str:
    """Return a draft as the command that sets a goal, or nothing if it is something else."""
    command = command_in(draft)
    if command is None or command.name != "goal" or _NO_OBJECTIVE.fullmatch(command.rest.strip()):
        return ""
    return f"/goal{command.rest}"


def require_offered(command: Command | None) -> None:
    if command and command.name in _OF_THE_WEB_PAGE:
        message = tr("/{name} needs DSH's web page.", name=command.name)
        raise UserError("unknown-command", f"{message} {tr(_OF_THE_WEB_PAGE[command.name])}")


def _usable(offers: Sequence[Offer]) -> list[Offer]:
    return [offer for offer in offers if offer.name not in _OF_THE_WEB_PAGE]


def help_text(offers: Sequence[Offer]) -> str:
    width = max((len(offer.name) for offer in _usable(offers)), default=0)
    return "\n".join(f"/{offer.name:<{width}}  {offer.description}" for offer in _usable(offers))


def as_prompt_note(command: Command, offers: Sequence[Offer]) -> str:
    """Say that text went as a prompt, or raise if it is too like a command for that."""
    name, names = command.name, [offer.name for offer in _usable(offers)]
    for meant in difflib.get_close_matches(name, [*names, "help"], n=1, cutoff=0.8):
        message = tr("DSH has no /{name}. Did you mean /{meant}?", name=name, meant=meant)
        raise UserError("unknown-command", message)
    has = ", ".join(f"/{each}" for each in names)
    return tr("Sent as a prompt: DSH has no /{name}, only {has}.", name=name, has=has)
