"""Taking text out: onto the clipboard, into a file or the pager, or as a document."""

from __future__ import annotations

from functools import partial

from dsh_tui.i18n import tr
from dsh_tui.model.branches import branch_to
from dsh_tui.model.transcript import ToolCall
from dsh_tui.text import one_line, short_id
from dsh_tui.ui.dialogs.picker import Item, Picker, ask_line, pick
from dsh_tui.ui.screens.conversation.shell import Controller
from dsh_tui.ui.workers import in_order, in_thread


class Sharing(Controller):
    async def copy(self) -> None:
        from dsh_tui.actions import clipboard, saving
        from dsh_tui.views.excerpts import excerpts

        session, turn, part = self.state.session, self.state.turn, self.shell.turn_pane.part
        found = []
        if turn:
            read = partial(self.conversation.transcript, session.id, turn)
            rewrites = self.home.rewrites.texts(session.id)
            everything = await self.screen.work(lambda: list(excerpts(read(), rewrites)))
            # A turn may have hundreds of outputs, so only that under the cursor is offered.
            found = [each for each in everything if each.kind != "output" or each.part == part]
        items = [Item(one_line(e.text), f"{tr(e.kind)} {e.about}".strip(), e.text) for e in found]
        items.append(Item(session.id, tr("session id"), session.id))
        here = [n for n, each in enumerate(found) if each.part == part]
        replies = [n for n, each in enumerate(found) if each.kind == "reply"]
        start = next(iter([*here, *replies[-1:]]), 0)
        verbs = {"enter": tr("Copy"), "s": tr("Save")}
        chosen = await self.app.push_screen_wait(Picker(tr("Copy"), items, verbs, start=start))
        if chosen is None:
            return
        key, index = chosen
        excerpt = found[index] if index < len(found) else None
        if key == "enter" and not (excerpt and excerpt.attachment):
            text, write = items[index].detail, self.app.write_to_terminal
            self.say(await in_thread(partial(clipboard.copy, text, write)))
            return
        if excerpt:
            data = await in_thread(partial(saving.content_of, self.home, excerpt))
            await self._save(excerpt.file_name, data)
        else:
            await self._save("session.txt", session.id.encode())

    async def _save(self, name: str, data: bytes) -> None:
        from dsh_tui.actions import saving

        async def take(path: str) -> None:
            written = await in_order(partial(saving.save, path, data))
            self.say(tr("Wrote {path}.", path=written))

        await ask_line(self.app, tr("Save as"), tr("A new file. None is overwritten."), take, name)

    async def export(self) -> None:
        from dsh_tui.actions.compare import Chosen
        from dsh_tui.actions.export import WRITERS, document_of

        forms = {"html": tr("One HTML page"), "md": "Markdown", "json": "JSON"}
        # Whether it has all the branches, and whether it has the diff.
        scopes = {
            (False, False): tr("this branch"),
            (True, False): tr("all branches"),
            (False, True): tr("this branch, with its final diff"),
        }
        ways = [(form, scope) for scope in scopes for form in forms]
        items = [Item(forms[form], scopes[scope]) for form, scope in ways]
        if (index := await pick(self.app, tr("Export"), items)) is None:
            return
        (form, scope), session = ways[index], self.state.session
        chosen = Chosen(self.conversation, branch_to(session))
        data = await self.screen.work(
            lambda: WRITERS[form](document_of(self.home, chosen, *scope)).encode()
        )
        stem = "".join(each if each.isalnum() else "-" for each in short_id(session.id))
        await self._save(f"{stem}.{form}", data)

    def pager(self) -> None:
        from dsh_tui.ui.widgets.editor.external import page_outside
        from dsh_tui.views.plain import call_text, turn_lines

        shown, index = self.shell.turn_pane.shown, self.shell.turn_pane.part
        if shown is None:
            return
        part = None if index is None else shown.body.parts[index]
        rewrites = {key: each.text for key, each in shown.overlays.rewrites.items()}
        whole = turn_lines(shown.body, rewrites, self.state.detail, outputs=True)
        page_outside(self.app, call_text(part) if isinstance(part, ToolCall) else "\n".join(whole))
