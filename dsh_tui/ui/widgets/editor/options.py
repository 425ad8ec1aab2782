"""The editor's menu: model, effort, attachments, and the other ways to submit."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from dsh_tui.actions.run.options import attach, catalogue, find_model, without
from dsh_tui.host.protocol import Catalogue
from dsh_tui.i18n import tr
from dsh_tui.text import count, one_line
from dsh_tui.ui import keymap
from dsh_tui.ui.dialogs.picker import Entry, Item, pick
from dsh_tui.ui.dialogs.slow_input import SlowLine
from dsh_tui.ui.screens.base import cancellable, topmost
from dsh_tui.views.wording import attachment_name

if TYPE_CHECKING:
    from dsh_tui.ui.widgets.editor.editor import Editor
    from dsh_tui.ui.widgets.editor.subject import Subject


class OptionsMenu:
    def __init__(self, editor: Editor, edit: Subject) -> None:
        self._editor, self._edit, self._app = editor, edit, editor.app

    async def show(self) -> None:
        editor, edit, options = self._editor, self._edit, self._editor.options
        route = edit.route
        model = options.model or (route.model if route else tr("DSH's default"))
        effort = options.effort or (route and route.reasoning_effort) or tr("the model's default")
        entries: list[Entry] = [
            (Item(tr("Model"), model.rpartition("/")[2]), self._model),
            (Item(tr("Reasoning effort"), effort), self._effort),
            (Item(tr("Attach an image…")), self._attach),
        ]
        for number, block in enumerate(editor.attachments, 1):
            drop = Item(tr("Drop"), one_line(attachment_name(block), 50))
            entries.append((drop, partial(self._drop, number)))
        if editor.outlook.trouble or (editor.outlook.move and editor.outlook.move.way):
            other = tr("Move the files") if editor.files == "keep" else tr("Leave the files")
            entries.append((Item(other), self._switch_files))
        keyed = {
            "editor": (tr("Go on in $EDITOR"), "external"),
            "reset": (tr("Drop the draft"), "reset"),
        }
        if edit.plan:
            keyed = {"aside": (tr("Branch without sending"), "submit('park')")} | keyed
            if later := edit.plan.later:
                prompts = count(len(later), "later prompt")
                replay = tr("Replay {prompts}", prompts=prompts)
                if options.replay:
                    replay = tr("Do not replay {prompts}", prompts=prompts)
                keyed = {"replay": (replay, "replay")} | keyed
        elif edit.session:
            keyed = {"aside": (tr("Send in a new session"), "submit('new')")} | keyed
        for key, (name, action) in keyed.items():
            entries.append((Item(name, keymap.of(key)), partial(editor.run_action, action)))
        chosen = await pick(self._app, tr("For this run"), [item for item, _ in entries])
        if chosen is not None:
            with topmost(self._app).reporting():
                await entries[chosen][1]()
            editor.describe()
            editor.save()

    async def _catalogue(self) -> Catalogue:
        async def ask() -> Catalogue:
            return await catalogue(await self._editor.home.hosts.hold())

        self._editor.wait(cancellable(tr("Asking DSH for its models…")))
        try:
            return await topmost(self._app).wait_for_dsh(ask())
        finally:
            self._editor.wait("")

    async def _model(self) -> None:
        found, editor, route = await self._catalogue(), self._editor, self._edit.route
        route = route or found.default
        models = [(group.id, model) for group in found.groups for model in group.models]
        names = [f"{provider}/{model.id}" for provider, model in models]
        now = editor.options.model or f"{route.provider}/{route.model}"
        items = [Item(model.id, provider, model.description) for provider, model in models]
        start = names.index(now) if now in names else None
        if (chosen := await pick(self._app, tr("Model"), items, start)) is not None:
            efforts = {effort.id for effort in models[chosen][1].reasoning.efforts}
            effort = editor.options.effort if editor.options.effort in efforts else None
            editor.options = replace(editor.options, model=names[chosen], effort=effort)

    async def _effort(self) -> None:
        editor, route = self._editor, self._edit.route
        model = find_model(await self._catalogue(), editor.options.model, route)[1]
        efforts, default = model.reasoning.efforts, model.reasoning.default_effort
        if not efforts:
            none = tr("{id} has no efforts to choose from.", id=model.id)
            topmost(self._app).notice.say(none, "warning")
            return
        now = editor.options.effort or (route and route.reasoning_effort) or default
        start = next((n for n, effort in enumerate(efforts) if effort.id == now), None)
        items = [
            Item(e.id, tr("default") if e.id == default else "", e.description) for e in efforts
        ]
        chosen = await pick(self._app, tr("Effort of {id}", id=model.id), items, start)
        if chosen is not None:
            editor.options = replace(editor.options, effort=efforts[chosen].id)

    async def _attach(self) -> None:
        async def add(path: str) -> None:
            self._editor.attachments += (await attach(self._editor.home, path),)

        title, about = tr("Attach an image"), tr("The path of a PNG, JPEG, WebP or GIF")
        await self._app.push_screen_wait(SlowLine(topmost(self._app), title, about, add))

    async def _switch_files(self) -> None:
        editor = self._editor
        editor.options = replace(editor.options, files="auto" if editor.files == "keep" else "keep")

    async def _drop(self, number: int) -> None:
        self._editor.attachments = without(self._editor.attachments, [number])
