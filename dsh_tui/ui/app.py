"""The application. It only wires the screens to the hosts."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import gc
import signal
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import SystemCommand
from textual.filter import LineFilter, NoColor
from textual.screen import Screen

from dsh_tui.actions.home import Home
from dsh_tui.i18n import tr
from dsh_tui.readiness import Repeats
from dsh_tui.sources.conversation import Conversation
from dsh_tui.ui import keymap, screens
from dsh_tui.ui.runs.owner import Runs
from dsh_tui.ui.screens.base import MainScreen, topmost
from dsh_tui.ui.textual_patches.app import PatchedApp
from dsh_tui.ui.textual_patches.hangup import leaving_on_hangup
from dsh_tui.ui.textual_patches.paste import MisplacedTyping
from dsh_tui.ui.themes import THEMES, Plain
from dsh_tui.ui.workers import in_thread

if TYPE_CHECKING:
    from dsh_tui.actions.compare import Chosen
    from dsh_tui.actions.listing import Listing

_DISCOVER_SECONDS = 1
_DIALOG_SECONDS = 0.4
_NO_COLOR = NoColor()
_OWN_ACTIONS = keymap.actions(keymap.EVERYWHERE)


class TurnsApp(PatchedApp):
    TITLE = "dsh-tui"
    CSS_PATH = "app.tcss"
    BINDINGS = keymap.EVERYWHERE

    def __init__(
        self,
        home: Home,
        conversation: Conversation | None = None,
        banner: str = "",
        here: Path | None = None,
        listed: Callable[[], Listing | None] | None = None,
        notices: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self.sub_title = banner
        self.left_running = 0
        self._home = home
        self._conversation, self._listed = conversation, listed
        self._notices = notices
        self.here = here or Path.cwd()
        self.runs = Runs(self, home)
        self._misplaced = MisplacedTyping()
        self._repeats = Repeats()
        self._answered = False
        """Whether the key last pressed went to a dialog. While it is held, it does no more."""
        self.dialogs = 0
        """How many series of dialogs have begun and not ended."""
        self._patience = 0.0
        self.marked: tuple[str, Chosen] | None = None
        """The node to compare with, which may be in any conversation."""
        self._keys = keymap.choose(home.config)
        self._plain = [Plain()] if home.config.ascii else []
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = home.config.theme
        self.stylesheet.set_variables(self.get_css_variables())

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        if self.no_color and self.native_ansi_color:
            # Textual would make greys of the terminal's own colours, and all of them black.
            filters = [_NO_COLOR]
        return [*filters, *self._plain]

    async def on_mount(self) -> None:
        self.set_keymap(self._keys)
        if self._conversation:
            await self.push_screen(screens.ConversationScreen(self._home, self._conversation))
        else:
            await self.push_screen(self._listing())
        if self._notices:
            topmost(self).notice.say(" ".join(self._notices), "warning")
        self._home.announce = lambda message: topmost(self).notice.say(message)
        self.run_worker(self.runs.relay())
        self.run_worker(self._discover())
        if sys.platform != "win32" and not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)

    def _listing(self) -> MainScreen:
        named = self._conversation.named if self._conversation else None
        first = self._listed() if self._listed else None
        return screens.ConversationsScreen(self._home, self.here, named, first)

    async def open_conversation(self, name: str) -> screens.ConversationScreen:
        conversation = await in_thread(lambda: self._home.conversation(name))
        await self.push_screen(screen := screens.ConversationScreen(self._home, conversation))
        return screen

    def go_back(self) -> None:
        """Leave a conversation. One that was opened by name has no list beneath it yet."""
        if self.screen_stack[2:]:
            self.pop_screen()
        else:
            self.switch_screen(self._listing())

    def save_drafts(self) -> None:
        for screen in self.screen_stack:
            # What broke may be this very screen.
            with contextlib.suppress(Exception):
                if isinstance(screen, MainScreen) and screen.editor:
                    screen.editor.save_now()

    def expect_stray_keys(self) -> None:
        """Take no letters as commands until there is a pause. They may be the rest of a text."""
        self._misplaced.swallows("", time.monotonic(), is_command=False)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:  # noqa: SIM102
            if await self._takes(event):
                return
        await super().on_event(event)

    async def _takes(self, event: events.Key | events.Paste) -> bool:
        """Deal with input in the order in which it came, and return whether that is its end."""
        repeats = self._repeats.sees(event.key if isinstance(event, events.Key) else "", event.time)
        await self._let_dialog_open()
        screen = self.screen
        commands, guard = getattr(screen, "commands", False), getattr(screen, "takes", None)
        self._answered = bool(guard) or (repeats and self._answered)
        if guard and guard(event, repeats):
            return True
        if not commands:
            return False
        if isinstance(event, events.Paste):
            # The end of a paste without brackets may arrive as keys.
            self._misplaced.swallows("", event.time, is_command=False)
            return False
        if self._answered and not guard and event.key != "escape":
            return True
        return await self._command(event, repeats)

    async def _command(self, event: events.Key, repeats: bool) -> bool:
        """Run a key's action at once. Textual would first route the keys behind it."""
        screen = self.screen
        if event.key == "escape" and isinstance(screen, MainScreen) and screen.cancel_work():
            return True
        active = screen.active_bindings.get(event.key)
        if repeats and active and active.binding.id == "unmove":
            # Held down, it would take back one move after another.
            return True
        is_text = event.is_printable or (event.key == "enter" and screen.is_modal)
        if is_text and self._misplaced.swallows(event.character or "\r", event.time, bool(active)):
            say = getattr(screen, "say", topmost(self).notice.say)
            say(tr("That looked like typing, so it was not taken as keys."))
            return True
        dialogs = self.dialogs
        handled = active is not None and await self.run_action(active.binding.action, active.node)
        if self.screen is not screen or self.dialogs > dialogs:
            self._patience = time.monotonic() + _DIALOG_SECONDS
        return handled

    async def _let_dialog_open(self) -> None:
        """Hold a key that was typed right behind one that opens something, since it is for that."""
        while time.monotonic() < self._patience:
            if self.screen.focused and (self.screen.is_modal or not self.dialogs):
                return
            await asyncio.sleep(0.005)

    def on_unmount(self) -> None:
        hosts = self._home.hosts.reachable
        self.left_running = sum(len(host.runs) for host in hosts if host.about.private)
        self._home.hosts.close()

    async def _discover(self) -> None:
        await topmost(self).drawn.wait()
        if not gc.isenabled():
            # What starting has made stays for good, and the collector need never look at it.
            gc.freeze()
            # Often, so that no single collection holds a key up.
            gc.set_threshold(1500)
            gc.enable()
        while True:
            await self._home.hosts.discover()
            await self._home.hosts.keep()
            # While the app ends, its screens go before its workers do.
            if self.is_running:
                self.runs.asker.offer()
            await asyncio.sleep(_DISCOVER_SECONDS)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in _OWN_ACTIONS:
            return True
        screen = self.screen
        if not isinstance(screen, MainScreen):
            return False
        if action == "answer":
            return bool(self.runs.asker.waiting) and not screen.typing
        return action in ("help", "command_palette") or not screen.typing

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        offered = {"command_palette", *keymap.actions(keymap.MOVING)}
        for node, binding, *_ in screen.active_bindings.values():
            names = {binding.action.partition("(")[0], binding.action}
            if keymap.is_ours(binding) and offered.isdisjoint(names):
                offered.add(binding.action)
                run = functools.partial(self.run_action, binding.action, node)
                does = f"{tr(binding.tooltip)} ({keymap.display(binding.key)})"
                yield SystemCommand(tr(binding.description), does, run)
        for name in (theme.name for theme in THEMES):
            does = tr('For now. To keep it, put theme = "{name}" into config.toml.', name=name)
            choose = functools.partial(setattr, self, "theme", name)
            yield SystemCommand(tr("Theme: {name}", name=name), does, choose)

    def action_command_palette(self) -> None:
        from textual.command import CommandPalette

        self.push_screen(CommandPalette(placeholder=tr("Find a command by name")))

    def action_search(self) -> None:
        self.push_screen(screens.SearchScreen(self._home, str(self.here)))

    def action_help(self) -> None:
        from dsh_tui.ui.dialogs.base import Help

        if isinstance(self.screen, MainScreen):
            self.push_screen(Help(self.screen.first_help()))

    def action_answer(self) -> None:
        self.runs.asker.offer(again=True)

    def action_connection(self) -> None:
        from dsh_tui.ui.dialogs.connection import manage_connection

        topmost(self).attempt(manage_connection(topmost(self)), asks=True)

    def action_settings(self) -> None:
        from dsh_tui.ui.dialogs.rewrites import edit_settings

        topmost(self).attempt(edit_settings(self, self._home), asks=True)

    def action_leave(self) -> None:
        self.exit()

    def run_at_terminal(self, on_hangup: Callable[[], None]) -> int:
        # After each system call the screen waits this long for a reading thread. Python's is 5 ms.
        sys.setswitchinterval(0.0002)
        with leaving_on_hangup(on_hangup):
            self.run(mouse=self._home.config.mouse)
        return self.return_code or 0
