"""Every key, declared once. The footer, the help and the palette are made from these."""

from __future__ import annotations

from textual.binding import Binding, BindingType

_NAMES = {
    "escape": "esc",
    "question_mark": "?",
    "slash": "/",
    "full_stop": ".",
    "comma": ",",
    "equals_sign": "=",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


def key(keys: str, action: str, label: str, does: str, show: bool = False) -> Binding:
    # With priority a key acts before the next is routed, so typing ahead lands where it should.
    return Binding(keys, action, label, show=show, tooltip=does, priority=True)


def typed_key(keys: str, action: str, label: str, does: str, show: bool = False) -> Binding:
    """Declare a key that must wait its turn behind the text typed before it."""
    return Binding(keys, action, label, show=show, tooltip=does)


def display(keys: str) -> str:
    return " ".join(_NAMES.get(name, name).replace("ctrl+", "^") for name in keys.split(","))


MOVING: list[BindingType] = [
    key("j,down", "move(1)", "Down", "Move down"),
    key("k,up", "move(-1)", "Up", "Move up"),
    key("pagedown,ctrl+d", "page(1)", "Page down", "Move down by a page"),
    key("pageup,ctrl+u", "page(-1)", "Page up", "Move up by a page"),
    key("g,home", "edge(-1)", "Top", "Go to the top"),
    key("G,end", "edge(1)", "Bottom", "Go to the bottom, and follow a reply as it arrives"),
]
CONVERSATIONS: list[BindingType] = [
    key("enter,l,right", "open", "Open", "Open the conversation", show=True),
    key("slash", "filter", "Filter", "Filter by title, project, first prompt or id", show=True),
    key("i", "new", "New session", "Start a session in this directory", show=True),
    key("H", "rewrites", "Rewrites", "List every rewrite, and go back to any revision"),
    key("escape", "clear", "Clear filter", "Clear the filter", show=True),
    key(
        "full_stop",
        "archived",
        "Hidden",
        "Show what is archived or hidden, and subagents, or not",
        show=True,
    ),
]
CONVERSATION: list[BindingType] = [
    key("x", "stop", "Stop", "Stop the run", show=True),
    key("F", "rescue", "Rescue", "Make a new session of a damaged log's sound turns", show=True),
    key("U", "revive", "Revive", "Bring the cut turns back, as a branch", show=True),
    key("o", "subagent", "Subagent", "Open the subagent that the turn started", show=True),
    key("e", "edit", "Edit", "Edit the prompt, then branch or truncate", show=True),
    key("w", "rewrite", "Rewrite", "Rewrite the reply that the model is sent", show=True),
    key(
        "i", "send", "New prompt", "Send a prompt or a /command, or steer a running turn", show=True
    ),
    key("r", "retry", "Retry", "Run the prompt again on a new branch", show=True),
    key("R", "regenerate", "Regenerate", "Run the last prompt again on a new branch"),
    key("W", "restore", "Restore", "Restore a rewritten reply"),
    key("H", "rewrites", "Rewrites", "List the session's rewrites, and go back to any revision"),
    key("u", "version(-1)", "Back a version", "Go back to the version that this one came from"),
    key("ctrl+r", "version(1)", "Forward a version", "Go forward to a version made from this one"),
    key("f2,equals_sign", "rename", "Rename", "Give the current session a title"),
    key("X", "hide", "Hide", "Hide the current branch, or bring it back"),
    key("full_stop", "hidden", "Hidden branches", "Show the hidden branches, or not"),
    key("h,left", "alternative(-1)", "Previous alternative", "Go to the previous alternative"),
    key("l,right", "alternative(1)", "Next alternative", "Go to the next alternative"),
    key("left_square_bracket", "fork(-1)", "Previous fork", "Go to the previous fork"),
    key("right_square_bracket", "fork(1)", "Next fork", "Go to the next fork"),
    key("tab,shift+tab", "pane", "Pane", "Switch between the tree and the turn", show=True),
    key("E", "raw", "Raw events", "Show turns as their raw events, or as usual"),
    key("z", "zoom", "Zoom", "Give the pane the whole screen, or give it back"),
    key("escape", "back", "Back", "Go back to the tree, or to the list", show=True),
]
TREE: list[BindingType] = [
    key("enter", "screen.pane", "Read", "Move into the turn, to scroll and unfold it"),
    key("space", "fold", "Fold", "Fold or unfold the turns below"),
]
TURN: list[BindingType] = [
    key("space,enter", "fold", "Unfold", "Unfold or fold reasoning, a call or steps", show=True),
]
EDITOR: list[BindingType] = [
    typed_key("ctrl+s", "submit('branch')", "Branch and rerun", "Run it on a new branch", True),
    typed_key("ctrl+s", "submit('rewrite')", "Save", "Save a rewrite; blank restores", True),
    typed_key("ctrl+s", "submit('send')", "Send", "Send a new prompt", True),
    typed_key("ctrl+s", "submit('steer')", "Steer", "Add it to the turn that is running", True),
    typed_key("ctrl+s", "submit('start')", "Start", "Start the session", True),
    typed_key("ctrl+t", "submit('truncate')", "Truncate and rerun", "Run it in place", True),
    typed_key("escape", "close", "Keep draft", "Close the editor and keep the text", True),
    typed_key("ctrl+o", "options", "Options", "Choose the model, effort and attachments", True),
    typed_key("ctrl+r", "replay", "Replay", "Also send the later prompts again, or not", True),
    typed_key("ctrl+n", "submit('park')", "Branch only", "Branch, and keep it as a draft", True),
    typed_key("ctrl+n", "submit('new')", "New session", "Send it in a new session", True),
    typed_key("ctrl+g", "external", "$EDITOR", "Go on in $VISUAL or $EDITOR", True),
    typed_key("ctrl+l", "reset", "Reset", "Drop the draft and start from the old text", True),
    typed_key("pagedown", "page(1)", "Page down", "Scroll the text and the turn down"),
    typed_key("pageup", "page(-1)", "Page up", "Scroll the text and the turn up"),
]
EVERYWHERE: list[BindingType] = [
    key("a", "answer", "Answer", "Answer a run that waits for you", show=True),
    key("question_mark,f1", "help", "Help", "Show the keys", show=True),
    key("C", "connection", "Connect", "Connect your own DSH, or disconnect it"),
    key("comma", "settings", "Settings", "Change the settings of rewrites"),
    key("ctrl+p", "command_palette", "Palette", "Find a command by name, or change the theme"),
    key("q", "leave", "Quit", "Quit; runs carry on"),
]

SECTIONS = {
    "In a conversation": [*CONVERSATION, *TREE],
    "In a turn": TURN,
    "In the editor": EDITOR,
    "In the list": CONVERSATIONS,
    "Moving": MOVING,
    "Everywhere": EVERYWHERE,
}

_HINTS = [
    binding.action
    for binding in (*EVERYWHERE, *EDITOR, *TURN, *CONVERSATION, *CONVERSATIONS)
    if isinstance(binding, Binding) and binding.show
]


def actions(bindings: list[BindingType]) -> set[str]:
    return {each.action.partition("(")[0] for each in bindings if isinstance(each, Binding)}


def is_hint(binding: Binding) -> bool:
    return binding.action in _HINTS and binding.show


def hint_order(binding: Binding) -> int:
    """The footer drops hints from its end when it is short of room."""
    return _HINTS.index(binding.action)


def is_ours(binding: Binding) -> bool:
    """Tell our keys from those that Textual's widgets bring."""
    ours = (each for section in SECTIONS.values() for each in section if isinstance(each, Binding))
    return any((each.action, each.tooltip) == (binding.action, binding.tooltip) for each in ours)
