"""The inline editor. Whatever is in it is on disk as a draft within half a second."""

from __future__ import annotations

import contextlib
import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace
from textual import events
from textual.message import Message
from textual.timer import Timer

from dsh_tui.actions.home import Home
from dsh_tui.actions.run.checks import sharing
from dsh_tui.actions.run.options import USUAL, Options
from dsh_tui.actions.run.slash_commands import command_in
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.log.events import Block
from dsh_tui.text import count, dotted, normalize_input
from dsh_tui.ui import keymap
from dsh_tui.ui.screens.base import cancellable, topmost
from dsh_tui.ui.textual_patches.text_area import LongTextArea
from dsh_tui.ui.widgets.editor.options import OptionsMenu
from dsh_tui.ui.widgets.editor.outlook import Outlook
from dsh_tui.ui.widgets.editor.subject import Subject, Way
from dsh_tui.ui.widgets.lines import label
from dsh_tui.ui.workers import in_thread
from dsh_tui.userdata.drafts import Draft
from dsh_tui.views import plan_wording

if TYPE_CHECKING:
    from dsh_tui.actions.files.moving import Agreed

_CORNERS = 6
"""The cells of a border that its label cannot have."""
_SAVE_SECONDS = 0.4
_QUICK_SECONDS = 0.06


def handing(moves: bool) -> str:
    doing = tr("Moving the files, and handing it to DSH…") if moves else tr("Handing it to DSH…")
    return cancellable(doing)


class Editor(LongTextArea):
    BINDINGS = keymap.EDITOR

    @dataclass
    class Submitted(Message):
        editor: Editor
        way: Way
        edit: Subject
        draft: Draft
        options: Options
        agreed: Agreed
        """What the border had said of the files."""

    class Left(Message):
        """The user is done for now, and the draft is saved."""

    @dataclass
    class Paged(Message):
        by: int

    def __init__(self, home: Home) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self.subject: Subject | None = None
        self.home = home
        self.options = USUAL
        self.outlook = Outlook()
        self.attachments: tuple[Block, ...] = ()
        self._described: object = None
        self._kept = Draft("", "")
        """The draft as this editor last knew it."""
        self._loaded = ""
        self._waiting_for = ""
        self._saving: Timer | None = None

    def open(self, edit: Subject) -> None:
        self._owner = topmost(self.app)
        self.subject, self.outlook = edit, Outlook()
        self.options, self.attachments = USUAL.over(edit.draft), edit.draft.attachments
        self.load_text(edit.draft.text)
        self._kept, self._loaded = edit.draft, self.text
        self.wait("")
        self.display = True
        self.move_cursor(self.document.end)
        self.call_after_refresh(self.scroll_cursor_visible)
        if not edit.reply:
            self.run_worker(self._start_host(), group="host", exclusive=True)
            own = edit.session.id if edit.session and not edit.plan else ""
            self._owner.notice.say(" ".join(sharing(self.home, edit.cwd, own)), "warning")
        if edit.trouble:
            self._tell_unreadable(edit.trouble)

    async def _start_host(self) -> None:
        """DSH takes seconds to start, so it starts while the user types."""
        # If it cannot, submitting tries again and says why.
        with contextlib.suppress(UserError):
            host = await self.home.hosts.hold()
            self.home.hosts.warn_of_sandbox(host)

    def wait(self, reason: str) -> None:
        """Hold the text still and say why, or with no reason let it be edited again."""
        self._waiting_for = reason
        # Restyling and drawing now would hold up the very thing that is waited for.
        self.set_reactive(Editor.read_only, bool(reason))
        if reason:
            self.set_timer(_QUICK_SECONDS, self.describe)
        else:
            self.describe()

    @property
    def _steers(self) -> bool:
        session = self.subject.session if self.subject else None
        return session is not None and session.id in self.home.hosts.running

    @property
    def files(self) -> str:
        """What is to become of the files: auto, keep or overwrite."""
        return self.options.files or self.home.config.files

    def _hint(self, edit: Subject) -> str:
        if self.read_only:
            return self._waiting_for
        if instead := self._instead_of_a_run(edit):
            return instead
        rest = tr("Enter adds a line")
        if edit.plan:
            rest = plan_wording.brief(edit.plan, self.options.replay)
        return self.outlook.line(self.files, rest, self.outer_size.width - _CORNERS)

    def _instead_of_a_run(self, edit: Subject) -> str:
        """Say what submitting does, if that is nothing before which files move."""
        if edit.plan:
            return ""
        if edit.reply:
            return tr("Blank text restores the original")
        if command := command_in(Draft("", self.document[0].strip(), self.attachments)):
            return tr("Runs DSH's /{name}, if it has one", name=command.name)
        if self._steers:
            return tr("The running turn gets it at its next step")
        return ""

    def on_resize(self) -> None:
        self.describe()

    def describe(self) -> None:
        """Say in the borders what submitting would do."""
        if (edit := self.subject) is None:
            return
        model = (self.options.model or "").rpartition("/")[2]
        attached = self.attachments and count(len(self.attachments), "attachment")
        title, hint = dotted(edit.title, model, self.options.effort, attached), self._hint(edit)
        described = (title, hint, edit.ways(self._steers))
        if described != self._described:
            self._described = described
            self.border_title, self.border_subtitle = label(title), label(hint)
            is_about_files = not (self.read_only or self._instead_of_a_run(edit))
            if is_about_files and self.outlook.warns(self.files):
                self.border_subtitle = label(hint).stylize("bold $text-error")
            self.refresh_bindings()

    def shut(self) -> None:
        self.subject, self.display, self._described = None, False, None
        self.outlook = Outlook()
        self.workers.cancel_group(self, "host")

    def _revise(self) -> None:
        """Make a new draft of any change. What was not changed here is never written from here."""
        if (edit := self.subject) is None:
            return
        old, shown = self._kept, self.text
        # The widget normalises line ends, so untouched text is taken from where it came.
        text = edit.draft.text if shown == self._loaded else shown
        model, effort = self.options.model, self.options.effort
        now = (text, self.attachments, model, effort)
        if now != (old.text, old.attachments, old.model, old.effort):
            new = Draft(old.target, text, self.attachments, model=model, effort=effort)
            same = normalize_input(text) in ("", normalize_input(edit.plain))
            needless = same and new.attachments == edit.attached
            self.home.drafts.revise(old, None if needless else new)
            self._kept = new

    def save(self) -> None:
        """The disk is written in a thread, and the draft can be opened again meanwhile."""
        self._revise()
        self._owner.attempt(self._flush())

    async def _flush(self) -> None:
        try:
            await in_thread(self.home.drafts.flush)
        except UserError as error:
            kept = tr("The text is kept while dsh-tui runs, and printed when it ends.")
            raise UserError(error.code, f"{error.message} {kept}") from error

    def save_now(self) -> None:
        """For when the process ends. It may be called from any thread."""
        self._revise()
        with contextlib.suppress(UserError):
            self.home.drafts.flush()

    def on_text_area_changed(self) -> None:
        def save() -> None:
            self._saving = None
            self.save()

        self.describe()
        # Textual scrolls before a new row has been laid out, and so not far enough.
        self.call_after_refresh(self.scroll_cursor_visible)
        self._saving = self._saving or self.set_timer(_SAVE_SECONDS, save)

    def on_unmount(self) -> None:
        if not self.app.is_running:
            self.save_now()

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
            return edit is not None and parameters[0] in edit.ways(self._steers)
        if action == "options":
            return edit is not None and edit.reply is None
        return action != "replay" or bool(edit and edit.plan and edit.plan.later)

    def action_submit(self, way: Way) -> None:
        if self.subject:
            # Handing the draft over writes it. Until then the timer of the last change stands.
            self._revise()
            draft = self._kept
            if draft.text != self.subject.plain:
                draft = replace(draft, text=normalize_input(draft.text))
            is_told = self.files != "keep" and not self._instead_of_a_run(self.subject)
            agreed = self.outlook.seen if is_told else frozenset()
            is_plain = way in ("branch", "send") and not self.outlook.warns(self.files)
            doing = handing(moves=is_plain and isinstance(agreed, frozenset) and bool(agreed))
            self.wait(tr("Saving…") if self.subject.reply else doing)
            self.post_message(self.Submitted(self, way, self.subject, draft, self.options, agreed))

    def action_close(self) -> None:
        self.save()
        self.post_message(self.Left())

    def action_replay(self) -> None:
        self.options = dataclasses.replace(self.options, replay=not self.options.replay)
        self.describe()

    def action_options(self) -> None:
        if self.subject:
            self.run_worker(OptionsMenu(self, self.subject).show())

    def _set(self, text: str) -> None:
        """Replace all the text, in a way that ctrl+z undoes."""
        self.history.checkpoint()
        self.replace(text, (0, 0), self.document.end, maintain_selection_offset=False)

    def action_reset(self) -> None:
        if self.subject:
            self.attachments, self.options = self.subject.attached, USUAL
            self._set(self.subject.plain)

    async def action_external(self) -> None:
        from dsh_tui.ui.widgets.editor.external import edit_outside

        self._revise()
        with self._owner.reporting():
            await self._flush()
            self._owner.notice.say("")
            try:
                async with edit_outside(self.app, self.home.drafts, self._kept) as edited:
                    if edited.text is not None:
                        if edited.source != self._kept.id:
                            # What was typed here since the file was made stays a draft too.
                            self._kept = Draft(self._kept.target, "")
                        self._set(edited.text)
                        self._revise()
                        await self._flush()
                    self._owner.notice.say(edited.remark, "warning")
            except UserError as error:
                if error.code != "bad-text":
                    raise
                self._tell_unreadable(error.message)

    def _tell_unreadable(self, why: str) -> None:
        again = tr("{key} opens it again.", key=keymap.of("editor"))
        self._owner.notice.say(f"{why}\n{again}", "error")

    def action_page(self, by: int) -> None:
        (self.action_cursor_page_down if by > 0 else self.action_cursor_page_up)()
        self.post_message(self.Paged(by))
