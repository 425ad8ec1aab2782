"""Slash commands: telling one from a prompt, and those that DSH cannot run for us."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence

from dsh_tui.errors import UserError
from dsh_tui.host.protocol import Command, Offer, Outgoing
from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Block
from dsh_tui.text import one_line
from dsh_tui.userdata.drafts import Draft

# A Chinese input method types the slash in full width.
_COMMAND = re.compile(r"[/／]([A-Za-z][A-Za-z0-9_-]*)(?:\s(.*))?", re.DOTALL)
STARTS_TURNS = ("goal", "plan")
_NO_OBJECTIVE = re.compile(r"|clear|pause|resume|edit(\s.*)?", re.DOTALL | re.IGNORECASE)
_OF_THE_WEB_PAGE = {
    "export": N_("`dsh-tui export` writes a session to a file."),
    "model": N_("Choose a model in the editor's options, or with --model."),
    "file": N_("Attach an image in the editor's options, or with --image."),
}


def command_in(draft: Draft) -> Command | None:
    found = None if draft.attachments else _COMMAND.fullmatch(draft.text)
    return Command(found[1].lower(), f" {found[2]}" if found[2] else "") if found else None


def in_place_of_prompt(prompt: Outgoing, draft: Draft) -> None:
    """Have a rerun set a goal or enter plan mode, if its draft asks. Any other text is a prompt."""
    if (command := command_in(Draft("", draft.text))) is None:
        return
    words = command.rest.strip()
    if command.name == "goal" and not (draft.attachments or _NO_OBJECTIVE.fullmatch(words)):
        prompt.line = f"/goal {words}"
    elif command.name == "plan" and words not in ("", "off"):
        prompt.before, prompt.content = "/plan", [Block("text", words), *draft.attachments]


def require_offered(command: Command | None) -> None:
    if command and command.name in _OF_THE_WEB_PAGE:
        message = tr("/{name} needs DSH's web page.", name=command.name)
        raise UserError("unknown-command", f"{message} {tr(_OF_THE_WEB_PAGE[command.name])}")


def _usable(offers: Sequence[Offer]) -> list[Offer]:
    return [offer for offer in offers if offer.name not in _OF_THE_WEB_PAGE]


def help_text(offers: Sequence[Offer]) -> str:
    width = max((len(offer.name) for offer in _usable(offers)), default=0)
    rows = (f"/{each.name:<{width}}  {one_line(each.description, 100)}" for each in _usable(offers))
    return "\n".join(rows)


def as_prompt_note(command: Command, offers: Sequence[Offer]) -> str:
    """Say that text went as a prompt, or raise if it is too like a command for that."""
    name, names = command.name, [offer.name for offer in _usable(offers)]
    if name in names:
        # It is a skill, which DSH loads from the prompt.
        return ""
    for meant in difflib.get_close_matches(name, [*names, "help"], n=1, cutoff=0.8):
        message = tr("DSH has no /{name}. Did you mean /{meant}?", name=name, meant=meant)
        raise UserError("unknown-command", message)
    has = ", ".join(f"/{each}" for each in names)
    return tr("Sent as a prompt: DSH has no /{name}, only {has}.", name=name, has=has)
