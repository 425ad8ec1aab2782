"""Naming sessions, bad input, and what each command pays for at its start."""

import subprocess
import sys

import pytest

from dsh_tui.text import normalize_input
from tests.support.logs import Log


def code(call, *arguments, status=1):
    return call(*arguments, status=status)["error"]["code"]


def test_a_session_is_named_by_id_prefix_or_path(home, call):
    path = Log("session-abc1").turns("one").write(home)
    Log("session-abd2").turns("two").write(home)

    for name in ("session-abc1", "session-abc", "abc", " ABC ", path, path.parent):
        assert call("show", name)["id"] == "session-abc1"
    assert code(call, "show", "ab") == "ambiguous"
    assert code(call, "show", "~zz") == code(call, "show", "z" * 300) == "not-found"
    assert code(call, "show", "zz") == code(call, "show", "") == "not-found"


def test_a_log_from_elsewhere_is_read_but_not_run(home, call, tmp_path):
    log = Log().turns("one")
    path = log.write(tmp_path / "elsewhere")
    log.fork("b", before=2).turns("two").write(tmp_path / "elsewhere")
    assert [node["prompt"] for node in call("tree", path)["nodes"]] == ["one", "two"]
    assert call("show", path)["turns"][0]["replies"][0]["text"] == "Re: one"
    assert code(call, "branch", path, "--turn", 1) == "not-in-home"


@pytest.mark.parametrize(
    "arguments",
    [
        ["show"],
        ["branch", "a"],
        ["branch", "a", "--turn", "two"],
        ["rewrite", "a", "--turn", 1],
        ["rewrite", "a", "--turn", 1, "--text", "x", "--restore"],
        ["host", "start"],
    ],
)
def test_bad_usage_exits_2(call, arguments):
    assert code(call, *arguments, status=2) == "usage"


def test_bad_targets_and_text_are_named(home, call):
    Log().turns("one").write(home)

    assert "its last is 1" in call("branch", "a", "--turn", 9, status=1)["error"]["message"]
    assert code(call, "rewrite", "a", "--message", "m0", "--restore") == "not-found"
    assert code(call, "branch", "a", "--turn", 1, "--text", " \r\n") == "empty-text"
    assert code(call, "send", "a", "--text", "x" * 4_000_001) == "text-too-large"
    assert code(call, "send", "a", "--text", "\udcc4\udce3") == "bad-text"
    assert code(call, "send", "a") == "not-found"
    assert code(call) == "no-terminal"


def test_options_may_come_first_and_text_may_look_like_one(home, call):
    Log().turns("one").write(home)
    result = call("--home", home, "rewrite", "a", "--turn", 1, "--text", "--force")
    assert result["rewrite"] == "--force"


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("\ufeffone\r\ntwo\r\n", "one\ntwo"),
        ("one\rtwo", "one\ntwo"),
        ("  one \u3000", "one"),
        ("\n\n    if x:\n        y\n", "    if x:\n        y"),
        (" \n\t", ""),
    ],
)
def test_typed_text_is_tidied(text, meant):
    assert normalize_input(text) == meant


def test_reading_commands_load_no_screen_and_no_event_loop(home):
    Log().turns("one").write(home)
    script = (
        "import sys; from dsh_tui.cli.main import main; main(['list']); main(['show', 'a']);"
        "print({'textual', 'rich', 'asyncio', 'fcntl'} & sys.modules.keys())"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.splitlines()[-2:] == ["Assistant: Re: one", "set()"]
