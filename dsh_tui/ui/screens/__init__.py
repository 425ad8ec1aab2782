"""The screens. They open each other as `screens.Name`, which imports one when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING

_MODULES = {
    "ChangesScreen": "changes",
    "CompareScreen": "compare",
    "ContextScreen": "context",
    "ConversationScreen": "conversation.screen",
    "ConversationsScreen": "home",
    "NewSessionScreen": "new_session",
    "RankingScreen": "ranking",
    "SearchScreen": "search",
}

if TYPE_CHECKING:
    from dsh_tui.ui.screens.changes import ChangesScreen as ChangesScreen
    from dsh_tui.ui.screens.compare import CompareScreen as CompareScreen
    from dsh_tui.ui.screens.context import ContextScreen as ContextScreen
    from dsh_tui.ui.screens.conversation.screen import ConversationScreen as ConversationScreen
    from dsh_tui.ui.screens.home import ConversationsScreen as ConversationsScreen
    from dsh_tui.ui.screens.new_session import NewSessionScreen as NewSessionScreen
    from dsh_tui.ui.screens.ranking import RankingScreen as RankingScreen
    from dsh_tui.ui.screens.search import SearchScreen as SearchScreen
else:

    def __getattr__(name: str) -> type:
        if name not in _MODULES:
            raise AttributeError(name)
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
