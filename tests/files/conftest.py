import os

import pytest

from dsh_tui.actions.home import Home
from dsh_tui.userdata.places import Places
from tests.support.projects import Played


@pytest.fixture
def played(home, tmp_path, monkeypatch):
    """An empty project, in which this process is."""
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    return Played(Home(Places.find(), os.environ), project)
