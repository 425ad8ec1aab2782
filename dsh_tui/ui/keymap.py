"""Every key, declared once. The footer, the help, the palette and docs/keys.md come from these."""

from __future__ import annotations

import string
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.binding import Binding, BindingType
from textual.keys import Keys

from dsh_tui.i18n import tr
from dsh_tui.ui.textual_patches.private import key_name
from dsh_tui.userdata.config import Config

if TYPE_CHECKING:
    from dsh_tui.ui.screens.conversation.state import ConversationState

_SHORT = {"escape": "esc", "pageup": "pgup", "pagedown": "pgdn"}
_ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
_SIGNS = {key_name(sign): sign for sign in string.punctuation}
_chosen: dict[str, str] = {}


def key(
    name: str, keys: str, action: str, label: str, does: str, hint: bool = False, wait: bool = False
) -> Binding:
    """`name` is what config.toml calls it, and a `hint` stands in the footer.

    A key acts before the next is routed, so that typing ahead lands where it should, unless it
    must `wait` its turn behind the text typed before it.
    """
    names = ",".join(key_name(each) if len(each) == 1 else each for each in keys.split())
    return Binding(names, action, label, show=hint, tooltip=does, priority=not wait, id=name)


def hint(name: str, keys: str, action: str, label: str, does: str) -> Binding:
    return key(name, keys, action, label, does, hint=True)


def typed(name: str, keys: str, action: str, label: str, does: str, hint: bool = True) -> Binding:
    return key(name, keys, action, label, does, hint, wait=True)


@dataclass(frozen=True, kw_only=True)
class Command(Binding):
    """A key of the conversation screen."""

    calls: str
    """A controller and its method, as in `navigate.fork(1)`."""
    when: Callable[[ConversationState], bool]
    early: bool
    """Whether it works before the whole conversation is read."""
    asks: bool
    """Whether it opens dialogs, and so is done in the background."""

    def is_enabled(self, state: ConversationState) -> bool:
        return (self.early or state.snapshot.whole) and self.when(state)


def command(
    name: str,
    keys: str,
    calls: str,
    label: str,
    does: str,
    *,
    hint: bool = False,
    when: Callable[[ConversationState], bool] = lambda _: True,
    early: bool = False,
    asks: bool = False,
) -> Command:
    binding = key(name, keys, f"command({name!r})", label, does, hint)
    return Command(**vars(binding), calls=calls, when=when, early=early, asks=asks)


MOVING: list[BindingType] = [
    key("down", "j down", "move(1)", "Down", "Move down"),
    key("up", "k up", "move(-1)", "Up", "Move up"),
    key("page-down", "pagedown ctrl+d", "page(1)", "Page down", "Move down by a page"),
    key("page-up", "pageup ctrl+u", "page(-1)", "Page up", "Move up by a page"),
    key("top", "g home", "edge(-1)", "Top", "Go to the top"),
    key("bottom", "G end", "edge(1)", "Bottom", "Go to the bottom, and follow a reply"),
]
CONVERSATIONS: list[BindingType] = [
    hint("open", "enter l right", "open", "Open", "Open the conversation"),
    hint("filter", "/", "filter", "Filter", "Filter by title, project, first prompt or id"),
    hint("new", "i", "new", "New session", "Start a session in this directory"),
    key("rewrites", "H", "rewrites", "Rewrites", "List every rewrite, with its history"),
    hint("back", "escape", "clear", "Clear filter", "Clear the filter"),
    hint("hidden", ".", "archived", "Hidden", "Show or hide what is archived or hidden"),
]
# fmt: off
RERUNNING: list[BindingType] = [
    command("stop", "x", "manage.stop", "Stop",
            "Stop the run", hint=True, when=lambda state: state.stoppable is not None),
    command("rescue", "F", "manage.rescue", "Rescue",
            "Make a new session of a damaged log's sound turns", hint=True,
            when=lambda state: state.may_need_rescue, asks=True),
    command("revive", "U", "manage.revive", "Revive",
            "Bring the cut turns back, as a branch", hint=True, when=lambda state: state.on_cut),
    command("edit", "e", "edit.edit", "Edit",
            "Edit the prompt, then branch or truncate", hint=True),
    command("rewrite", "w", "edit.rewrite", "Rewrite",
            "Rewrite the reply that the model is sent", hint=True),
    command("prompt", "i", "edit.send", "New prompt",
            "Send a prompt or a /command, or steer the run", hint=True),
    command("retry", "r", "edit.retry", "Retry", "Run the prompt again on a new branch", hint=True),
    command("regenerate", "R", "edit.regenerate", "Regenerate",
            "Run the last prompt again on a new branch"),
    command("checkout", "p", "files.checkout", "Put files",
            "Put the turn's files on disk", asks=True),
    command("unmove", "P", "files.undo", "Undo move",
            "Take back the last move of the files", asks=True),
    command("restore", "W", "edit.restore", "Restore", "Restore a rewritten reply"),
    command("rewrites", "H", "edit.rewrites", "Rewrites",
            "List the session's rewrites and their history", asks=True),
    command("branch", "B", "manage.branch", "Branch",
            "Rename, label, star, hide or export the branch", asks=True),
    command("rename", "f2 =", "manage.rename", "Rename",
            "Give the current session a title", asks=True),
    command("hide", "X", "manage.hide", "Hide", "Hide the current branch, or bring it back"),
]
REVIEWING: list[BindingType] = [
    command("changes", "f", "review.changes", "Changes",
            "Show the changed files and their diffs", hint=True),
    command("compare", "c", "review.compare", "Compare",
            "Compare with the mark or the next alternative", hint=True),
    command("mark", "m", "review.mark", "Mark", "Mark the turn, to compare another with it"),
    command("rank", "T", "review.rank", "Rank",
            "Rank the alternatives at the fork in a table", asks=True),
    command("context", "v", "review.context", "Context",
            "View what the model was sent, or will be", hint=True),
    command("find", "/", "find.open", "Find", "Find text in this conversation"),
    command("next-match", "n", "find.match(1)", "Next match", "Go to the next match"),
    command("previous-match", "N", "find.match(-1)", "Previous match", "Go to the previous match"),
    command("star", "*", "manage.star", "Star", "Star the turn, or take its star off"),
    command("label", "L", "manage.label", "Label", "Label the turn", asks=True),
    command("copy", "y", "share.copy", "Copy",
            "Copy or save a prompt, reply, code, attachment or id", asks=True),
    command("export", "S", "share.export", "Export",
            "Export the branch or the conversation", asks=True),
    command("pager", "|", "share.pager", "Pager", "Open the output, or the whole turn, in $PAGER"),
    command("detail", "d", "navigate.detail", "Detail",
            "Show everything, no tools, or prompts only"),
    command("raw", "E", "navigate.raw", "Raw events",
            "Show turns as their raw events, or as usual"),
]
TRAVELLING: list[BindingType] = [
    command("subagent", "o", "navigate.subagent", "Subagent",
            "Open the subagent that the turn started", hint=True,
            when=lambda state: bool(state.turn and state.turn.subagents)),
    command("left", "h left", "navigate.alternative(-1)", "Previous alternative",
            "Go to the previous alternative"),
    command("right", "l right", "navigate.alternative(1)", "Next alternative",
            "Go to the next alternative"),
    command("previous-fork", "[", "navigate.fork(-1)", "Previous fork", "Go to the previous fork"),
    command("next-fork", "]", "navigate.fork(1)", "Next fork", "Go to the next fork"),
    command("previous-failure", "{", "navigate.failure(-1)", "Previous failure",
            "Go to the previous failure"),
    command("next-failure", "}", "navigate.failure(1)", "Next failure", "Go to the next failure"),
    command("previous-label", "(", "navigate.marked(-1)", "Previous label",
            "Go to the previous label or star"),
    command("next-label", ")", "navigate.marked(1)", "Next label", "Go to the next label or star"),
    command("undo", "u", "navigate.version(-1)", "Back a version",
            "Go back to the version that this came from"),
    command("redo", "ctrl+r", "navigate.version(1)", "Forward a version",
            "Go to a version made from this one"),
    command("hidden", ".", "navigate.hidden", "Hidden branches",
            "Show the hidden branches, or not"),
    command("pane", "tab shift+tab", "navigate.pane", "Pane",
            "Switch between the panes", hint=True, early=True),
    command("zoom", "z", "navigate.zoom", "Zoom",
            "Give the pane the whole screen, or give it back", early=True),
    command("back", "escape", "navigate.back", "Back", "Go back", hint=True, early=True),
]
# fmt: on
CONVERSATION = [*RERUNNING, *REVIEWING, *TRAVELLING]
COMMANDS = {each.id: each for each in CONVERSATION if isinstance(each, Command)}
TREE: list[BindingType] = [
    key(
        "read",
        "enter",
        "screen.command('pane')",
        "Read",
        "Move into the turn, to scroll and unfold it",
    ),
    key("fold", "space", "fold", "Fold", "Fold or unfold the turns below"),
]
TURN: list[BindingType] = [
    hint("unfold", "space enter", "fold", "Unfold", "Unfold or fold reasoning, a call or steps")
]
EDITOR: list[BindingType] = [
    typed("submit", "ctrl+s", "submit('branch')", "Branch and rerun", "Run it on a new branch"),
    typed("submit", "ctrl+s", "submit('rewrite')", "Save", "Save a rewrite; blank restores"),
    typed("submit", "ctrl+s", "submit('send')", "Send", "Send a new prompt"),
    typed("submit", "ctrl+s", "submit('steer')", "Steer", "Add it to the turn that is running"),
    typed("submit", "ctrl+s", "submit('start')", "Start", "Start the session"),
    typed("truncate", "ctrl+t", "submit('truncate')", "Truncate and rerun", "Run it in place"),
    typed("close", "escape", "close", "Keep draft", "Close the editor and keep the text"),
    typed("options", "ctrl+o", "options", "Options", "Choose the model, effort and attachments"),
    typed("replay", "ctrl+r", "replay", "Replay", "Also send the later prompts again, or not"),
    typed("aside", "ctrl+n", "submit('park')", "Branch only", "Branch, and keep it as a draft"),
    typed("aside", "ctrl+n", "submit('new')", "New session", "Send it in a new session"),
    typed("editor", "ctrl+g", "external", "$EDITOR", "Go on in $VISUAL or $EDITOR"),
    typed("reset", "ctrl+l", "reset", "Reset", "Drop the draft and start from the old text"),
    typed(
        "scroll-down", "pagedown", "page(1)", "Page down", "Scroll the text and turn down", False
    ),
    typed("scroll-up", "pageup", "page(-1)", "Page up", "Scroll the text and turn up", False),
]
SEARCH: list[BindingType] = [
    typed("go", "enter", "open", "Open", "Open the conversation at the match"),
    hint("tools", "ctrl+t", "tools", "Tools", "Also search tool calls and output, or not"),
    hint("options", "ctrl+o", "filters", "Filters", "Filter by project, role, date or star"),
    key("next-hit", "down ctrl+n", "step(1)", "Down", "Go to the next hit"),
    key("previous-hit", "up", "step(-1)", "Up", "Go to the previous hit"),
    key("scroll-down", "pagedown", "step(10)", "Page down", "Go down by ten hits"),
    key("scroll-up", "pageup", "step(-10)", "Page up", "Go up by ten hits"),
    hint("close", "escape", "dismiss", "Back", "Close the search"),
]
COMPARE: list[BindingType] = [
    hint("files", "f", "files", "Files", "List the files that differ, beside their diffs"),
    hint("ends", "t", "ends", "Last turns", "Compare only the last turns, or the branches"),
    hint("back", "escape", "dismiss", "Back", "Go back"),
]
CHANGES: list[BindingType] = [
    hint("changes", "f", "scope", "Scope", "Show the turn, the branch, or against the mark"),
    hint(
        "turns", "t", "turns", "Changed by", "List the turns that changed the file, and go to one"
    ),
    hint("diff-down", "J space", "slide(1)", "Scroll", "Scroll the diff down"),
    key("diff-up", "K", "slide(-1)", "Scroll", "Scroll the diff up"),
    key("next-file", "]", "file(1)", "Next file", "Go to the next file"),
    key("previous-file", "[", "file(-1)", "Previous file", "Go to the previous file"),
    hint("left", "h left", "moment(-1)", "Earlier", "Show the changes of the turn before"),
    hint("right", "l right", "moment(1)", "Onward", "Show those of the turn after"),
    key("read", "enter", "pane", "Pane", "Move into the diff, or out of it"),
    hint("pane", "tab shift+tab", "pane", "Pane", "Switch between the panes"),
    key("zoom", "z", "zoom", "Zoom", "Give the diff the whole screen, or give it back"),
    hint("back", "escape", "back", "Back", "Go back"),
]
RANKING: list[BindingType] = [
    hint("open", "enter", "open", "Go there", "Go to the end of the alternative"),
    hint("right", "l right", "sort(1)", "Sort", "Rank by the next figure"),
    key("left", "h left", "sort(-1)", "Sort", "Rank by the previous figure"),
    hint("compare", "c", "compare", "Compare", "Compare with the marked one, or the best other"),
    hint("mark", "m", "mark", "Mark", "Mark the alternative"),
    hint("star", "*", "star", "Star", "Star its branch, or take the star off"),
    hint("back", "escape", "dismiss", "Back", "Go back"),
]
CONTEXT: list[BindingType] = [
    hint("left", "h left", "moment(-1)", "Earlier", "View the request of the turn before"),
    hint("right", "l right", "moment(1)", "Onward", "View that of the turn after, or the next one"),
    hint("pane", "tab shift+tab", "pane", "Pane", "Switch between the panes"),
    hint("back", "escape", "dismiss", "Back", "Go back"),
]
EVERYWHERE: list[BindingType] = [
    hint("answer", "a", "answer", "Answer", "Answer a run that waits for you"),
    hint("search", "s", "search", "Search", "Search every session"),
    hint("help", "? f1", "help", "Help", "Show the keys"),
    key("connect", "C", "connection", "Connect", "Connect your own DSH, or disconnect it"),
    key("settings", ",", "settings", "Settings", "Change the settings of rewrites"),
    key("palette", "ctrl+p", "command_palette", "Palette", "Find a command by name"),
    key("quit", "q", "leave", "Quit", "Quit; runs carry on"),
]

SECTIONS = {
    "In the list": CONVERSATIONS,
    "Changing a conversation": RERUNNING,
    "Reviewing a conversation": REVIEWING,
    "Getting around a conversation": [*TRAVELLING, *TREE],
    "In a turn": TURN,
    "In the editor": EDITOR,
    "In the search": SEARCH,
    "In the changes": CHANGES,
    "In a comparison": COMPARE,
    "In a ranking": RANKING,
    "In the context": CONTEXT,
    "Moving": MOVING,
    "Everywhere": EVERYWHERE,
}
# What is active at one time, and whether letters are text there.
_SCOPES = [
    ([*CONVERSATIONS, *MOVING, *EVERYWHERE], False),
    ([*CONVERSATION, *TREE, *MOVING, *EVERYWHERE], False),
    *(([*each, *TURN, *MOVING, *EVERYWHERE], False) for each in (CONVERSATION, COMPARE, CONTEXT)),
    *(([*each, *MOVING, *EVERYWHERE], False) for each in (CHANGES, RANKING)),
    (EDITOR, True),
    (SEARCH, True),
]


def declared(bindings: Iterable[BindingType]) -> list[Binding]:
    return [each for each in bindings if isinstance(each, Binding)]


_ALL = declared(each for section in SECTIONS.values() for each in section)
_PLACES = {(each.action, each.tooltip): place for place, each in enumerate(_ALL)}
_FIRST = ("answer", "stop", "rescue", "revive", "subagent", "unfold")
_LAST = ("back", "context", "search", "hidden", "pane")


def keys_of(binding: Binding) -> list[str]:
    return _chosen.get(binding.id or "", binding.key).split(",")


def display(name: str) -> str:
    return (_SHORT | _ARROWS | _SIGNS).get(name, name).replace("ctrl+", "^")


def of(name: str) -> str:
    """Return the key to press for something, as the user has set it."""
    return display(keys_of(next(each for each in _ALL if each.id == name))[0])


def _parse(config: Config, name: str, written: str) -> str:
    """Return Textual's name for a key as config.toml has it."""
    word = written.strip() or "space"
    if len(word) == 1:
        return key_name(word)
    word = word.lower().replace(" ", "").replace("^", "ctrl+")
    known = {each.value: each.value for each in Keys} | {"space": "space"}
    known |= {short: full for full, short in _SHORT.items()}
    if word not in known:
        wrong = tr("{word!r} is no key. Write x, X, ctrl+x or f5.", word=word)
        raise config.error(name, wrong, "keys")
    return known[word]


def choose(config: Config) -> dict[str, str]:
    """Take the keys of config.toml in place of ours, and return them."""
    _chosen.clear()
    for name, written in config.keys.items():
        if all(each.id != name for each in _ALL):
            wrong = tr("No key is named {name!r}. docs/keys.md lists them.", name=name)
            raise config.error(name, wrong, "keys")
        _chosen[name] = ",".join(_parse(config, name, each) for each in written)
    for scope, typing in _SCOPES if _chosen else ():
        owners: dict[str, str] = {}
        for binding in declared(scope):
            for each in keys_of(binding):
                name, shown = binding.id or "", display(each)
                if (other := owners.setdefault(each, name)) != name:
                    wrong = tr("{key} would be both {a} and {b}.", key=shown, a=other, b=name)
                    raise config.error(name if name in _chosen else other, wrong, "keys")
                if typing and (len(shown) == 1 or each == "space") and each not in _ARROWS:
                    wrong = tr("{key} is text where {name} is used.", key=shown, name=name)
                    raise config.error(name, wrong, "keys")
    return dict(_chosen)


def actions(bindings: list[BindingType]) -> set[str]:
    return {each.action.partition("(")[0] for each in declared(bindings)}


def is_ours(binding: Binding) -> bool:
    """Tell our keys from those that Textual's widgets bring."""
    return (binding.action, binding.tooltip) in _PLACES


def hint_order(binding: Binding) -> tuple[int, int]:
    """The footer drops hints from its end when it is short of room."""
    group = (
        -1 if binding.id in _FIRST else 1 + _LAST.index(binding.id) if binding.id in _LAST else 0
    )
    return group, _PLACES[binding.action, binding.tooltip]
