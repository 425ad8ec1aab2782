"""On Windows nothing crashes, and what is not offered says so."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.support.logs import Log


@pytest.fixture
def windows(world):
    world.command = lambda *arguments: [
        sys.executable,
        "-m",
        "tests.support.windows",
        *map(str, arguments),
    ]
    world.environ |= {"PYTHONPATH": str(Path(__file__).parents[2]), "PYTHONIOENCODING": "cp1252"}
    (dsh := world.root / "dsh.exe").symlink_to(shutil.which("true"))
    world.environ |= {"DSH_TURNS_DSH": str(dsh), "PATHEXT": ".exe"}
    del world.environ["LANG"]
    Log("a", world.project).turns("你好", "two").write(world.home)
    return world


def test_what_needs_no_dsh_works(windows):
    assert windows.cli("rewrite", "a", "--turn", 1, "--text", "改")["rewrite"] == "改"
    assert windows.cli("label", "a", "好")["label"] == "好"
    assert [hit["turn"] for hit in windows.cli("search", "two")] == [2]
    assert windows.cli("forget", "--yes")["leftovers"] == []
    assert windows.cli("host", "status") == {"hosts": []}
    assert windows.cli("doctor")["problems"] == []


def test_connecting_can_be_done_and_undone(windows):
    assert windows.cli("connect")["connected"]
    assert not windows.cli("disconnect")["connected"]


@pytest.mark.parametrize(
    "arguments", [["branch", "a", "--turn", 1], ["truncate", "a", "--turn", 1, "--yes"], ["models"]]
)
def test_running_says_that_it_is_not_offered(windows, arguments):
    assert "Linux or macOS" in windows.fails("no-runtime", *arguments)["error"]["message"]


def test_piped_text_is_utf8(windows):
    assert "Assistant: Re: 你好" in windows.run("show", "a").stdout.decode()
    assert "'无'" in windows.run("show", "无").stderr.decode()


def test_a_chinese_windows_gets_chinese(windows):
    def help_of(**environ):
        return windows.run("--help", **environ).stdout.decode()

    assert "用法" in help_of(DISPLAY_LANGUAGE="0x804")
    assert "usage" in help_of(DISPLAY_LANGUAGE="0x804", LANG="en_US")
    assert "usage" in help_of(DISPLAY_LANGUAGE="0x411")


def test_the_screen_connects_and_refuses_to_run(windows):
    done = windows.run("--keys", "a", "R", "Linux or macOS", "C", "Connect", "y", "Connected")
    assert done.returncode == 0, done.stderr.decode("cp1252")
