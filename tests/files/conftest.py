import os

import pytest

from dsh_tui.actions.home import Home
from dsh_tui.userdata.places import Places
from tests.support.projects import Played, put


@pytest.fixture
def played(home, tmp_path, monkeypatch):
    """An empty project, in which this process is."""
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    return Played(Home(Places.find(), os.environ), project)


@pytest.fixture
def ledger(played):
    """Session a has three turns, and b has another third and a fourth. All are shell commands."""
    split = '"""Share a bill."""\n\n\ndef split(total, people):\n    return {}\n'.format
    put(played.project, {"ledger/split.py": split("total / people"), "old.txt": "gone\n"})
    a = played.turn(played.start(), {"README.md": "把账单平分。\n", "old.txt": None})
    played.turn(a, floor := {"ledger/split.py": split("total // people")})
    played.turn(a, {"ledger/split.py": split("round(total / people)")})
    put(played.project, floor)
    b = played.fork(a, "session-b", 3)
    played.turn(b, {"ledger/split.py": split("divmod(total, people)")})
    played.turn(b, {"README.md": "把账单按分平分。\n"})
    return played
