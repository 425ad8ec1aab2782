"""Keys name their controllers, and screens each other, in strings that mypy cannot check."""

import inspect

import pytest
from textual import actions

from dsh_tui.ui import keymap, screens
from dsh_tui.ui.screens.conversation.shell import Controller


def test_each_key_of_a_conversation_calls_a_method_that_takes_its_arguments():
    assert keymap.CONVERSATION == screens.ConversationScreen.BINDINGS
    assert list(keymap.COMMANDS.values()) == keymap.CONVERSATION
    controllers = {each.__module__.rpartition(".")[2]: each for each in Controller.__subclasses__()}
    for command in keymap.COMMANDS.values():
        controller, method, arguments = actions.parse(command.calls)
        inspect.signature(getattr(controllers[controller], method)).bind("self", *arguments)


@pytest.mark.parametrize("name", screens._MODULES)
def test_each_screen_of_the_table_is_found(name):
    assert getattr(screens, name).__name__ == name
