"""What is kept of projects' files: what must not expire, and forgetting a project."""

from __future__ import annotations

from dsh_tui.actions.home import Home
from dsh_tui.checkpoints import journal, signs
from dsh_tui.checkpoints.project import is_too_wide, project_of
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.errors import UserError
from dsh_tui.i18n import tr
from dsh_tui.model.files.parts import Point


def store_holding(home: Home, cwd: str) -> ProjectStore:
    """Outside a repository, the project is the nearest directory that has a store."""
    project = project_of(cwd)
    around = (each for each in project.parents if not is_too_wide(each))
    stores = [home.projects.of(each) for each in (project, *around)]
    if (project / ".git").exists():
        return stores[0]
    return next((store for store in stores if store.path.exists()), stores[0])


def starred_parts(home: Home) -> set[str]:
    """Return the keys of all that leads to a starred branch's end, or to a starred turn."""
    marks, keys = home.labels.all(), set[str]()
    starred = {m.session for m in (*marks.turns.values(), *marks.sessions.values()) if m.star}
    for entry in home.catalog.entries(whole=False) if starred else ():
        if entry.summary.id not in starred:
            continue
        session = home.sources.open(entry.address).read()
        points = [Point(session, turn) for turn in session.turns if marks.on(session, turn).star]
        if marks.on(session, None).star:
            points.append(Point.end_of(session))
        keys.update(part.key for point in points for part in point.path())
    return keys


def forget(home: Home, store: ProjectStore) -> None:
    """Remove a project's checkpoints and undos. Its files stay as they are."""
    with store.locked(damaged_too=True):
        if signs.has_turn(store):
            raise UserError("busy", tr("Another run is at work in this project."))
        journal.recover(store)
        home.projects.remove(store)
