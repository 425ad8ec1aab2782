"""Every message has a translation, and no English is shown without being looked up."""

import ast
import json
import re
import string
from pathlib import Path
from typing import get_args

import pytest

import dsh_tui
from dsh_tui import i18n
from dsh_tui.cli.commands.table import COMMANDS, GROUPS, SESSION
from dsh_tui.cli.parser import parser_for
from dsh_tui.model import search, session
from dsh_tui.ui import keymap
from dsh_tui.views import excerpts
from tests.support.logs import Log

ROOT = Path(dsh_tui.__file__).parent
CHINESE = json.loads((ROOT / "zh.json").read_bytes())
# Words that are data, and are translated only where they are shown.
WORDS = {
    *(word for kind in (excerpts.Kind, search.Kind, search.Role) for word in get_args(kind)),
    *set(get_args(session.State)) - {"active"},
    *("original", "edit", "retry", "regenerate", "replay", "revive", "rescue", "side", "fork"),
    *("system", "injected", "summary", "image", "file", "unfinished", "lost"),
}
ARGPARSE = {
    *("usage: ", "options", "positional arguments", "show this help message and exit"),
    *("the following arguments are required: %s", "one of the arguments %s is required"),
    *("unrecognized arguments: %s", "expected one argument", "not allowed with argument %s"),
    "argument %(argument_name)s: %(message)s",
    "invalid choice: %(value)r (choose from %(choices)s)",
    "invalid %(type)s value: %(value)r",
}
# Their text is found through what they declare, or is a sample or a script, or stays in DSH.
NOT_SCANNED = (
    "log/vocabulary.py",
    "ui/keymap.py",
    "cli/commands/table.py",
    "views/patch.py",
    "demo/story.py",
    "demo/model.py",
    "cli/commands/completion.py",
)
NOT_ENGLISH = ("tr", "lazy", "N_", "count", "re.compile")
NOT_SHOWN = re.compile(
    r"<|/plan off|dsh-tui [\[d]|# dsh-tui|type version|The cache is|The result of this| and this"
    r"|These files of the project"
)


def modules():
    return {str(p.relative_to(ROOT)): ast.parse(p.read_bytes()) for p in ROOT.rglob("*.py")}


def messages():
    found = {*WORDS, *ARGPARSE, *keymap.SECTIONS, *GROUPS, SESSION}
    for call in (node for tree in modules().values() for node in ast.walk(tree)):
        name = isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id
        if name in ("tr", "lazy", "N_") and isinstance(call.args[0], ast.Constant):
            found.add(call.args[0].value)
        elif name == "count":
            found |= {f"{{n}} {call.args[1].value}{ending}" for ending in ("", "s")}
    for binding in (each for section in keymap.SECTIONS.values() for each in section):
        found |= {binding.description, binding.tooltip}
    for name, command in COMMANDS.items():
        found |= {command.does, *(action.help for action in parser_for([name])[0]._actions)}
    return found - {""}


def places(message):
    return {name for _, name, _, _ in string.Formatter().parse(message) if name}


def test_each_message_has_a_translation_with_the_same_places():
    assert CHINESE.keys() == messages()
    assert [key for key, value in CHINESE.items() if places(key) != places(value)] == []
    assert [key for key, value in CHINESE.items() if key == value and "$" not in key] == []


def test_no_sentence_is_left_out_of_the_translation():
    left = []
    for name, tree in modules().items():
        looked_up = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                looked_up.add(node.value)
            elif isinstance(node, ast.Call) and ast.unparse(node.func) in NOT_ENGLISH:
                looked_up.update(node.args)
            elif (
                isinstance(node, ast.Constant) and node not in looked_up and name not in NOT_SCANNED
            ):
                text = str(node.value)
                if re.search(r"\b[A-Za-z]{2,} [a-z]{2,}\b", text) and not NOT_SHOWN.search(text):
                    left.append((name, text))
    assert not left, str(left)


@pytest.mark.parametrize(
    ("environ", "wanted"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "zh_TW:en"}, "zh"),
        ({"LC_ALL": "", "LC_MESSAGES": "ZH_SG"}, "zh"),
        ({}, "en"),
    ],
)
def test_the_locale_chooses(environ, wanted):
    assert i18n.of_locale(environ) == wanted


def test_people_get_chinese_and_programs_english(world):
    Log("a").turns("{one}").write(world.home).write_bytes(b"{braces}")
    world.environ["DSH_TURNS_DSH"] = "no-such-dsh"

    def text(*arguments, **environ):
        done = world.run(*arguments, **{"LANG": "zh_CN.UTF-8"} | environ)
        return (done.stdout + done.stderr).decode()

    assert "用法" in text("branch", "--help")
    assert "缺少" in text("branch")
    assert "无法解码" in text("doctor")
    assert "cannot be decoded" in text("doctor", "--json")
    assert "'{x}'" in text("show", "{x}")
    (file := world.root / ".config/dsh-turns/config.toml").parent.mkdir(parents=True)
    file.write_text('language = "en"')
    assert "usage" in text("--help")
    file.write_text('language = "zh"')
    assert "用法" in text("--help", LANG="C.UTF-8")


def test_a_session_that_begins_with_a_retry_is_named_in_each_language(world):
    log = Log("a").turn("again", "Done at last.")
    for event in log.events:
        if event["type"] == "user/message":
            event["data"].update(content=[], source={"kind": "retry"})
    log.write(world.home)
    english = "Retry of the failed turn"

    # The second language finds the caches that the first has made.
    for locale, name in (("zh_CN.UTF-8", CHINESE[english]), ("C.UTF-8", english)):
        for command in (["list"], ["show", "a"], ["search", "Done"], ["export", "a"]):
            assert name in world.run(*command, LANG=locale).stdout.decode().splitlines()[0]
