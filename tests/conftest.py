import base64
import contextlib
import inspect
import json
import os
import shlex
import shutil
import sys

import pytest
from hypothesis import settings

from dsh_tui import i18n
from dsh_tui.actions.home import Home
from dsh_tui.cli.main import main
from dsh_tui.ui import keymap
from dsh_tui.userdata.config import Config
from dsh_tui.userdata.places import Places
from tests.support.agent import agent, shared_world  # noqa: F401
from tests.support.world import DSH_VERSION, World

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

PIXEL = {
    "type": "image",
    "mediaType": "image/png",
    "name": "pixel.png",
    "data": base64.b64encode(
        bytes.fromhex(
            "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
            "0000000c49444154789c636060f80f00010301000889c2ec0000000049454e44ae426082"
        )
    ).decode(),
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that has a world may start DSH, and one that is async drives a screen or a host."""
    for item in items:
        has_world = not {"world", "cart", "agent"}.isdisjoint(item.fixturenames)
        if has_world or inspect.iscoroutinefunction(item.function):
            item.add_marker("slow")
    # It takes minutes, and begun late it would run on alone.
    items.sort(key=lambda item: item.path.name != "test_benchmark.py")


@pytest.fixture(scope="session", autouse=True)
def _cheap_starts(tmp_path_factory):
    """Most of the tests' time goes to starting DSH."""
    # It would unpack 80 MB of itself into each new HOME.
    os.environ["PKG_NATIVE_CACHE_PATH"] = str(tmp_path_factory.mktemp("unpacked"))
    os.environ["NODE_COMPILE_CACHE"] = str(tmp_path_factory.mktemp("compiled"))
    # Fewer garbage collections, on fewer threads.
    os.environ["NODE_OPTIONS"] = "--max-semi-space-size=128 --v8-pool-size=1"


@pytest.fixture(autouse=True)
def _usual_words_and_keys():
    yield
    i18n.use("en")
    keymap.choose(Config())


@pytest.fixture
def world(tmp_path):
    with contextlib.closing(World(tmp_path)) as made:
        yield made


@pytest.fixture(scope="session")
def _recorded(tmp_path_factory):
    with contextlib.closing(World(tmp_path_factory.mktemp("cart"))) as made, made.stock() as dsh:
        session = dsh.create()
        dsh.say(session, "one")
        dsh.say(session, "write cart.py")
        dsh.say(session, "three", PIXEL)
    shutil.copytree(made.root, saved := tmp_path_factory.mktemp("saved") / "cart")
    return made.root, saved, session


@pytest.fixture
def cart(_recorded):
    """A world whose `id` is a session by stock DSH: "one", "write cart.py", "three" and an image.

    A log names its project directory, so each test gets a fresh copy in the same place.
    """
    root, saved, session = _recorded
    shutil.rmtree(root)
    shutil.copytree(saved, root)
    with contextlib.closing(World(root)) as made:
        made.id = session
        yield made


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, which this process takes for the user's."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.delenv("DSH_TURNS_DSH", raising=False)
    monkeypatch.setenv("DSH_TELEMETRY_DISABLED", "1")
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("LANGUAGE", raising=False)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "home"


@pytest.fixture
def call(home, capsys, monkeypatch):
    """Run a command in this process. Return its JSON, or with `plain` its text.

    Its DSH can only say its version, which decides what counts as damage. `doctor` starts none.
    """
    says_version = [sys.executable, "-S", "-c", f"print({DSH_VERSION!r})"]
    monkeypatch.setenv("DSH_TURNS_DSH", shlex.join(says_version))
    monkeypatch.setattr("dsh_tui.cli.commands.doctor.start_problems", lambda home: [])

    def run(*arguments, status=0, plain=False):
        assert main([*map(str, arguments), *([] if plain else ["--json"])]) == status
        output = capsys.readouterr().out
        return output if plain else json.loads(output)

    return run


@pytest.fixture
def opened_home(home):
    """That home as the commands and the screen have it, with no DSH."""
    return Home(Places.find(), {"DSH_TURNS_DSH": "no-such-dsh"})
