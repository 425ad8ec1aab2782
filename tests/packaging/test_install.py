"""What a user installs, and the demo."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from dsh_tui.actions.files.overview import of_tree
from dsh_tui.demo import story
from dsh_tui.demo.run import sample_home
from dsh_tui.host.launch import sockets_of
from dsh_tui.host.runtime import bundled_runtime
from tests.support.projects import git
from tests.support.terminal import at_a_terminal
from tests.support.visit import visit

PROJECT = Path(__file__).parents[2]


def as_wheel(scratch):
    subprocess.run([sys.executable, "-m", "build", "-w", "-o", scratch, PROJECT], check=True)
    return str(next(scratch.glob("*.whl")))


def as_git_url(scratch):
    clone = scratch / "clone"
    shutil.copytree(PROJECT, clone, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        subprocess.run([*git, *step], check=True)
    return f"git+{clone.as_uri()}"


def lowest():
    """Return the lowest version of each dependency that the project allows."""
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    return [
        "==".join(re.match(r"(.+)>=([\d.]+)", each).groups()) for each in project["dependencies"]
    ]


def newest():
    return []


@pytest.mark.parametrize(("source", "versions"), [(as_wheel, lowest), (as_git_url, newest)])
def test_an_installed_copy_does_the_main_job_under_each_name(cart, tmp_path, source, versions):
    programs = tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", programs.parent], check=True)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run([*pip, "install", "--no-compile", source(tmp_path), *versions()], check=True)

    def use(*program):
        cart.command = lambda *arguments: [
            programs / program[0],
            *program[1:],
            *map(str, arguments),
        ]

    use("dsh-tui")
    assert [each["id"] for each in cart.cli("list")] == [cart.id]
    assert [hit["turn"] for hit in cart.cli("search", "three")] == [3]
    assert "<p>Re: three</p>" in cart.cli("export", cart.id, "--format", "html")
    assert cart.cli("rewrite", cart.id, "--turn", 1, "--text", "A")["rewrite"] == "A"
    error = cart.fails("no-runtime", "branch", cart.id, "--turn", 2, PATH=str(programs))["error"]
    assert "-m pip install deepseek-harness-runtime-bin==0.2.1rc2" in error["message"]

    (programs / "dsh").symlink_to(bundled_runtime().command[0])
    cart.environ["PATH"] = os.pathsep.join([str(programs), os.defpath])
    use("dsh-turns")
    assert cart.cli("branch", cart.id, "--turn", 2, "--text", "b")["reply"] == "Re: b"
    use("python", "-m", "dsh_tui")
    assert cart.cli("truncate", cart.id, "--turn", 2, "--text", "t", "--yes")["reply"] == "Re: t"
    with at_a_terminal(cart, cart.id) as (process, keyboard):
        keyboard("Re: t", "R")
        cart.until(lambda: keyboard.drain() or len(cart.requests) == 3)
        keyboard("", "q")
        # Reading a terminal fails once its program has ended.
        with contextlib.suppress(OSError):
            cart.until(lambda: keyboard.drain() or process.poll() is not None)
        process.wait(60)
    assert process.returncode == 0
    assert [request.texts("assistant") for request in cart.requests] == [["A"]] * 3


@pytest.fixture
def demo(home):
    with sample_home() as opened_home:
        yield opened_home
    assert not opened_home.places.home.exists()
    assert not sockets_of(opened_home.places)
    assert not list(home.parent.iterdir())


async def test_the_demo_has_a_story_and_runs_a_branch_without_touching_the_users_home(demo):
    async with visit(demo, size=(160, 50)) as user:
        await user.see("3 conversations")
        await user.press("enter")
        await user.see(story.LOOK, "rewritten", f"○ 3 {story.CENTS}", "scripted-model")
        await user.press("e", *" Please.", "ctrl+s")
        await user.see("offline scripted model", f"4. {story.TEST} Please.")
        await user.at("on disk")
        await user.see("1 file +1  cart.py")
    shop = demo.places.home.with_name("shop")
    assert f"# TODO: {story.TEST} Please." in (shop / "cart.py").read_text()
    assert git(shop, "status", "--short") == " M cart.py\n"

    # What real DSH logs of its file tools comes to the same figures as the checkpoints.
    conversation = demo.conversation(
        next(each.summary.id for each in demo.catalog.entries() if each.summary.cwd == str(shop))
    )
    tree = demo.tree(conversation, conversation.session(conversation.named))
    recorded = of_tree(demo, conversation, tree)
    logged = recorded._replace(records={})
    turns = [(s, t) for s in tree.sessions.values() for t in s.turns if t.files and not t.commands]
    assert all(recorded.tally(*each).recorded for each in turns)
    assert [logged.tally(*each).files for each in turns] == [
        recorded.tally(*each).files for each in turns
    ]
    assert len({turn.key for _, turn in turns}) >= 6
