"""The inline editor. Whatever is in it is on disk as a draft within half a second."""

from __future__ import annotations

import asyncio
import contextlib
from dataclasses import dataclass
from typing import ClassVar

from msgspec.structs import replace
from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.message import Message
from textual.timer import Timer
from textual.widgets import TextArea

from dsh_tui.actions.workbench import Workbench
from dsh_tui.errors import UserError
from dsh_tui.store.drafts import Draft
from dsh_tui.text import masked, typed
from dsh_tui.ui import keys
from dsh_tui.ui.edits import Edit
from dsh_tui.ui.ink import label

_SAVE_SECONDS = 0.4


class Editor(TextArea):
    BINDINGS: ClassVar[list[BindingType]] = keys.EDITOR

    @dataclass
    class Submitted(Message):
        way: str
        edit: Edit
        draft: Draft
        replay: bool

    class Left(Message):
        """The user is done for now, and the draft is saved."""

    @dataclass
    class Paged(Message):
        by: int

    @dataclass
    class Failed(Message):
        error: UserError

    def __init__(self, bench: Workbench) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self.subject: Edit | None = None
        self._bench = bench
        self._replay = False
        self._loaded = ""
        self._saving: Timer | None = None

    def open(self, edit: Edit) -> None:
        self.subject, self._replay = edit, False
        self.load_text(edit.draft.text)
        self._loaded = self.text
        self.border_title = label(edit.title)
        self.wait(False)
        self.display = True
        self.move_cursor(self.document.end)
        self.call_after_refresh(self.scroll_cursor_visible)
        if not edit.reply:
            self.run_worker(self._keep_host_ready(), group="host", exclusive=True)

    async def _keep_host_ready(self) -> None:
        """DSH takes seconds to start, so it starts while the user types."""
        # If it cannot, submitting tries again and says why.
        with contextlib.suppress(UserError):
            async with self._bench.hosts.hold():
                await asyncio.Future()

    def wait(self, waiting: bool) -> None:
        """Hold the text still while it is being submitted."""
        self.read_only = waiting
        edit = self.subject
        if waiting:
            note = "Handing it to DSH…"
        elif edit and edit.plan:
            note = edit.plan.brief(self._replay)
        else:
            note = (
                "Blank text restores the original" if edit and edit.reply else "Enter adds a line"
            )
        self.border_subtitle = label(note)
        self.refresh_bindings()

    def shut(self) -> None:
        self.subject, self.display = None, False
        self.workers.cancel_group(self, "host")

    def _draft(self, edit: Edit) -> Draft:
        # The widget normalises line ends, so untouched text is taken from where it came.
        return edit.draft if self.text == self._loaded else replace(edit.draft, text=self.text)

    def save(self) -> bool:
        """Put the draft on disk, and return whether that worked."""
        if self.subject is None or self.read_only:
            return True
        draft = self._draft(self.subject)
        # A waiting draft may be nothing but an image, and is dropped only by emptying its text.
        waits = draft is self.subject.draft and draft.attachments and self.subject.plan is None
        try:
            if not waits and typed(draft.text) in ("", typed(self.subject.plain)):
                self._bench.drafts.discard(draft)
            else:
                self._bench.drafts.save(draft)
        except UserError as error:
            self.post_message(self.Failed(error))
            return False
        return True

    def on_text_area_changed(self) -> None:
        def save() -> None:
            self._saving = None
            self.save()

        self._saving = self._saving or self.set_timer(_SAVE_SECONDS, save)

    def on_unmount(self) -> None:
        self.save()

    def get_line(self, line_index: int) -> Text:
        return Text(masked(self.document.get_line(line_index)), end="", no_wrap=True)

    async def on_key(self, event: events.Key) -> None:
        """Act on keys here and in order: left to bubble, they would be overtaken by text."""
        active = None if event.is_printable else self.screen.active_bindings.get(event.key)
        if event.key == "tab":
            # A pasted tab must not move the focus, and turn the rest of the paste into commands.
            if not self.read_only:
                self.insert("\t")
        elif active and active.node is self:
            await self.run_action(active.binding.action)
        else:
            return
        event.stop()
        event.prevent_default()

    def check_consume_key(self, key: str, character: str | None = None) -> bool:
        """Letters are not commands even while the text is held still."""
        return character is not None and character.isprintable()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        edit = self.subject
        if self.read_only:
            return False
        if action == "submit":
            return edit is not None and parameters[0] in edit.ways
        return action != "replay" or bool(edit and edit.plan and edit.plan.later)

    def action_submit(self, way: str) -> None:
        if self.subject:
            self.save()
            draft = self._draft(self.subject)
            if draft.text != self.subject.plain:
                draft = replace(draft, text=typed(draft.text))
            self.wait(True)
            self.post_message(self.Submitted(way, self.subject, draft, self._replay))

    def action_close(self) -> None:
        if self.save():
            self.post_message(self.Left())

    def action_replay(self) -> None:
        self._replay = not self._replay
        self.wait(False)

    def _set(self, text: str) -> None:
        """Replace all the text, in a way that ctrl+z undoes."""
        self.history.checkpoint()
        self.replace(text, (0, 0), self.document.end, maintain_selection_offset=False)

    def action_reset(self) -> None:
        if self.subject:
            self._set(self.subject.plain)

    async def action_external(self) -> None:
        from dsh_tui.ui.external import edit_outside

        if not self.save():
            return
        try:
            self._set(await edit_outside(self.app, self.text))
        except UserError as error:
            self.post_message(self.Failed(error))

    def action_page(self, by: int) -> None:
        (self.action_cursor_page_down if by > 0 else self.action_cursor_page_up)()
        self.post_message(self.Paged(by))
