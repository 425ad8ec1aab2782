"""What can be chosen for one run: its model, its reasoning effort and its attachments."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import mimetypes
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from dsh_tui.actions.home import Home
from dsh_tui.actions.run.advice import refusal
from dsh_tui.errors import UserError
from dsh_tui.host.client import Host
from dsh_tui.host.protocol import Catalogue, Model
from dsh_tui.i18n import tr
from dsh_tui.log.events import Block, Route
from dsh_tui.userdata.drafts import Draft
from dsh_tui.userdata.files import absolute

MAX_IMAGE = 20 << 20
_IMAGES = ("image/png", "image/jpeg", "image/webp", "image/gif")


@dataclass(frozen=True)
class Options:
    replay: bool = False
    send: bool = True
    model: str | None = None
    """A model's id, or provider/model."""
    effort: str | None = None
    literal: bool = False
    """Whether text that begins with a slash is a prompt all the same."""
    cwd: str | None = None
    """Where a branch runs, in place of the directory that its source names."""

    files: str | None = None
    """Whether the files are moved first: auto, keep or overwrite. The default is the config's."""

    def over(self, draft: Draft) -> Options:
        """Return these options, with the model and effort that a draft has where they have none."""
        return replace(self, model=self.model or draft.model, effort=self.effort or draft.effort)


USUAL = Options()


async def catalogue(host: Host) -> Catalogue:
    found = msgspec.convert(await host.call("models"), Catalogue)
    if not found.groups:
        raise refusal("no-credential")
    return found


def find_model(found: Catalogue, name: str | None, before: Route | None) -> tuple[str, Model]:
    """Return the model that a name means, or with no name the one in use, and its provider."""
    before = before or found.default
    wanted = (name or f"{before.provider}/{before.model}").strip().lower()
    models = [(group.id, model) for group in found.groups for model in group.models]
    named = [(p, m) for p, m in models if wanted in (m.id.lower(), f"{p}/{m.id}".lower())]
    if not named:
        name = name or before.model
        names = ", ".join(dict.fromkeys(model.id for _, model in models))
        message = tr("DSH has no model {value!r}. It has {names}.", value=name, names=names)
        raise UserError("not-found", message)
    return next((each for each in named if each[0] == before.provider), named[0])


async def chosen_route(host: Host, options: Options, before: Route | None) -> Route | None:
    """Return the route that was asked for, if one was. It keeps the old effort where it can."""
    if not (options.model or options.effort):
        return None
    provider, model = find_model(await catalogue(host), options.model, before)
    efforts = {effort.id.lower(): effort.id for effort in model.reasoning.efforts}
    if not options.effort:
        same = before and before.provider == provider and before.reasoning_effort
        return Route(provider, model.id, efforts.get((same or "").lower()))
    if (effort := efforts.get(options.effort.strip().lower())) is None:
        names = ", ".join(efforts.values())
        has = tr("It has {names}.", names=names) if efforts else tr("It has none to choose.")
        message = tr(
            "{id} has no effort {effort!r}. {has}", id=model.id, effort=options.effort, has=has
        )
        raise UserError("not-found", message)
    return Route(provider, model.id, effort)


def without(attachments: Sequence[Block], numbers: Sequence[int]) -> tuple[Block, ...]:
    """Drop attachments by their place, counted from 1."""
    total = len(attachments)
    for number in numbers:
        if not 1 <= number <= total:
            message = tr(
                "The prompt has no attachment {number}; it has {n}.", number=number, n=total
            )
            raise UserError("not-found", message)
    return tuple(block for n, block in enumerate(attachments, 1) if n not in numbers)


def _upload(name: str) -> dict[str, str]:
    path = absolute(name)
    with contextlib.suppress(ValueError, OSError):
        # A file that is dragged into a terminal comes quoted.
        if not path.exists() and len(words := shlex.split(name)) == 1:
            path = absolute(words[0])
    kind = mimetypes.guess_type(path)[0] or f"image/{path.suffix[1:].lower()}"
    try:
        if not path.is_file():
            raise UserError("not-found", tr("There is no file {path}.", path=path))
        if kind not in _IMAGES:
            message = tr("{name} is not a PNG, JPEG, WebP or GIF image.", name=path.name)
            raise UserError("bad-image", message)
        if path.stat().st_size > MAX_IMAGE:
            message = tr("{name} is over {n} MB.", name=path.name, n=MAX_IMAGE >> 20)
            raise UserError("bad-image", message)
        data = base64.b64encode(path.read_bytes()).decode()
    except OSError as error:
        message = tr("Cannot read {path}: {why}.", path=path, why=error.strerror)
        raise UserError("bad-image", message) from error
    return {"type": "image", "mediaType": kind, "name": path.name, "data": data}


async def attach(home: Home, name: str) -> Block:
    """Have DSH check an image and store it, and return the block that refers to it."""
    upload = await asyncio.to_thread(_upload, name)
    host = await home.hosts.hold()
    try:
        blocks: list[Any] = await host.call("attach", content=[upload])
    except UserError as error:
        message = tr(
            "DSH does not take {value}: {message}", value=upload["name"], message=error.message
        )
        raise UserError("bad-image", message) from error
    return msgspec.convert(blocks[0], Block)
