"""The screen of one conversation. Each of its modules adds one group of keys to `base`."""

from __future__ import annotations

from typing import ClassVar

from textual.binding import BindingType

from dsh_tui.ui import keymap
from dsh_tui.ui.screens.conversation.edit import Editing
from dsh_tui.ui.screens.conversation.find import Finding
from dsh_tui.ui.screens.conversation.manage import Branching


class ConversationScreen(Editing, Branching, Finding):
    BINDINGS: ClassVar[list[BindingType]] = keymap.CONVERSATION
