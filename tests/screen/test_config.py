"""config.toml, and completion in shells."""

import os
import shlex
import subprocess
import sys

import pytest

from dsh_tui.errors import UserError
from dsh_tui.host.runtime import bundled_runtime
from dsh_tui.ui import keymap
from dsh_tui.userdata.config import config_path, read_config
from tests.support.shop import shop
from tests.support.terminal import at_a_terminal
from tests.support.visit import visit


@pytest.fixture
def configure(home):
    def write(text):
        config_path().parent.mkdir(parents=True, exist_ok=True)
        config_path().write_bytes(text.encode())
        return read_config(config_path())

    return write


def test_text_as_people_save_it_means_the_same(configure):
    config = configure(
        '\ufeffTheme = " Light "\r\nlanguage = "zh_CN"\r\n[Keys]\r\nEdit = "Ctrl+E"\r\n'
    )
    assert (config.theme, config.language, keymap.choose(config)) == (
        "light",
        "zh",
        {"edit": "ctrl+e"},
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('# theme = "dark"\ntheme = "pink"', "line 2: theme is one of dark, light, terminal"),
        ('\n\ncolour = "dark"', "line 3: There is no setting 'colour'"),
        ('dsh = "env theme=x dsh"\ntheme = 1', "line 2: theme is text"),
        ('ascii = "yes"', "line 1: ascii is true or false"),
        ("mouse = false\ndsh = 5", "line 2: dsh is text"),
        ("ascii = true\ntheme = dark", "at line 2"),
        ('theme = "dark"\ntheme = "light"', "at line 2"),
        ('[keys]\nedit = "E"', "line 2: E would be both edit and raw"),
        ('[keys]\nmark = "M"\nfly = "f"', "line 3: No key is named 'fly'"),
        ('[keys]\nedit = "hyper+e"', r"line 2: 'hyper\+e' is no key"),
        ('[keys]\n\nsubmit = "s"', "line 3: s is text where submit is used"),
        ("[keys]\nedit = []", "line 2: edit is a key in quotes"),
        ('[keys]\ntheme = "dark"', "line 2: No key is named 'theme'"),
    ],
)
def test_a_mistake_is_named_with_its_line(configure, text, cause):
    with pytest.raises(UserError, match=cause):
        keymap.choose(configure(text))


def test_the_keys_that_we_ship_do_not_clash(configure):
    assert keymap.choose(configure('[keys]\nedit = "e"')) == {"edit": "e"}


async def test_chosen_keys_act_and_are_named_everywhere(home, opened_home, configure):
    shop(home)
    opened_home.config = configure('ascii = true\n[keys]\nedit = ["ctrl+e", "f4"]\nsubmit = "f5"')
    async with visit(opened_home) as user:
        await user.press("/", *"Blog", "enter")
        await user.see("^e Edit", "> o 1 部署博客")
        await user.press("h")
        await user.see("^e edits it")
        assert all(each.isascii() or each > "\u2e80" for each in user.text)
        await user.press("f4")
        await user.see("f5 Branch and rerun", "^t Truncate")


def test_themes_no_color_and_the_mouse_reach_the_terminal(world):
    def first_screen(text, **environ):
        (file := world.root / ".config/dsh-turns/config.toml").parent.mkdir(
            exist_ok=True, parents=True
        )
        file.write_text(text)
        world.environ |= {"COLORTERM": "truecolor"} | environ
        with at_a_terminal(world, "a") as (_, expect):
            return expect("Rewrite")

    shop(world.home)
    dark, blue, mouse = first_screen(""), "38;2;122;162;247", "\x1b[?1000h"
    assert (blue in dark, mouse in dark) == (True, True)
    assert "48;2;255;255;255" in first_screen('theme = "light"')
    plain = first_screen('theme = "terminal"\nmouse = false')
    assert (";2;" in plain.replace("[2;", "").replace("1;2;", ""), mouse in plain) == (False, False)
    assert blue not in first_screen("", NO_COLOR="1")
    assert "38;2;" not in first_screen('theme = "terminal"')


def test_the_dsh_command_and_profile_are_the_configured_ones(cart):
    (wrapper := cart.root / "my dsh").write_text(
        f'#!/bin/sh\necho "$@" > "$0.ran"\nexec {shlex.join(bundled_runtime().command)} "$@"\n'
    )
    wrapper.chmod(0o755)
    (cart.home / "profiles/web").rename(cart.home / "profiles/mine")
    (file := cart.root / ".config/dsh-turns/config.toml").parent.mkdir(parents=True)
    file.write_text(f"""dsh = "'{wrapper}'"\nprofile = "mine"\n""")
    assert cart.cli("send", cart.id, "--text", "four")["reply"] == "Re: four"
    assert (cart.root / "my dsh.ran").read_text().startswith("--profile mine")


def test_bash_completes_commands_options_choices_and_sessions(home, call):
    def complete(*words):
        script = call("completion", "bash", plain=True) + (
            f'ours() {{ {shlex.quote(sys.executable)} -m dsh_tui "$@"; }}\n'
            f"COMP_WORDS=(ours {shlex.join(words)}); COMP_CWORD={len(words)}\n"
            '_dsh_tui ours; echo "${COMPREPLY[@]}"'
        )
        return sorted(subprocess.check_output(["bash", "-c", script], text=True).split())

    shop(home)
    assert complete("tr") == ["tree", "truncate"]
    assert complete("branch", "a", "--no-") == ["--no-send", "--no-wait"]
    assert complete("export", "a", "--format", "") == ["html", "json", "md"]
    assert complete("diff", "--home", str(home), "a", "") == list("abcdz")
    assert complete("show", "--home", os.devnull, "") == complete("show", "a", "") == []


@pytest.mark.parametrize("text", ['theme = "pink"', '[keys]\nfly = "f"'])
def test_a_mistake_does_not_block_doctor_or_help(home, call, text):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(text)
    assert [each["code"] for each in call("doctor", status=1)["problems"]] == ["bad-config"]
    assert "complete" in call("completion", "bash", plain=True)
    with pytest.raises(SystemExit, match="0"):
        call("--help")
