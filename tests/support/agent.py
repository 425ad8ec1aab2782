"""One project in a world that several tests share, and the turns that real DSH runs there."""

import contextlib
import json
import subprocess

import pytest

from dsh_tui.checkpoints import signs
from tests.support.acting import bash, do
from tests.support.world import World


class Agent:
    def __init__(self, world, project):
        self.world, self.project = world, project
        self.store = world.open_home().projects.of(project)

    def run(self, *arguments, **environ):
        """Return a command's JSON. It is run in the project."""
        command = self.world.command(*arguments, "--json")
        environ = self.world.environ | environ
        done = subprocess.run(command, capture_output=True, env=environ, cwd=self.project)
        self.said = done.stderr.decode()
        return json.loads(done.stdout)

    def cli(self, *arguments, **environ):
        result = self.run(*arguments, **environ)
        assert "error" not in result, result
        return result

    def refusal(self, code, *arguments):
        error = self.run(*arguments)["error"]
        assert error["code"] == code, error
        return error["message"]

    def new(self, *calls, **environ):
        """Start a session with one turn, whose calls may be given as shell commands."""
        return self.cli("new", "--text", prompt(*calls), **environ)["session"]

    def send(self, session, *calls):
        return self.cli("send", session, "--text", prompt(*calls))

    def changed(self, session, *more):
        return [each["path"] for each in self.cli("changes", session, *more)["files"]]

    def rewind(self, session, turn=1):
        return self.cli("checkout", f"{session}@{turn}", "--before")

    def text(self, name):
        return (self.project / name).read_text()

    def until_jobs_end(self):
        self.world.until(lambda: not signs.at_work(self.store, "job"))
        self.world.at_rest()


def prompt(*calls):
    return do(*(bash(call) if isinstance(call, str) else call for call in calls))


@pytest.fixture(scope="module")
def shared_world(tmp_path_factory):
    with contextlib.closing(World(tmp_path_factory.mktemp("shared"))) as made:
        yield made


@pytest.fixture
def agent(shared_world, tmp_path):
    (project := tmp_path / "project").mkdir()
    return Agent(shared_world, project)
