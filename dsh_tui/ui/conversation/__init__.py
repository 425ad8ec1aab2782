"""The screen of one conversation. Each of its modules adds one group of keys to `base`."""

from __future__ import annotations

from typing import ClassVar

from textual.binding import BindingType

from dsh_tui.ui import keys
from dsh_tui.ui.conversation.branches import Branching
from dsh_tui.ui.conversation.editing import Editing
from dsh_tui.ui.conversation.finding import Finding


class ConversationScreen(Editing, Branching, Finding):
    BINDINGS: ClassVar[list[BindingType]] = keys.CONVERSATION
