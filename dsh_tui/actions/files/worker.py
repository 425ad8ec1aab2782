"""The process that a bridge keeps beside DSH, to record turns and to move files before a run.

It reads one request on each line of its input, and answers each once it is dealt with. When
the input ends it finishes what it has begun, so a turn whose DSH was killed is still recorded.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from dsh_tui import codec, i18n
from dsh_tui.checkpoints import moves, upkeep
from dsh_tui.checkpoints.git import GitError, has_git
from dsh_tui.checkpoints.project import is_off_limits, project_of
from dsh_tui.checkpoints.projects import Projects
from dsh_tui.checkpoints.recorder import Notice, Recorder
from dsh_tui.checkpoints.store import ProjectStore
from dsh_tui.errors import UserError
from dsh_tui.userdata.config import config_path, read_config
from dsh_tui.userdata.places import Places, socket_directory

_EXPIRY_SECONDS = 3600


class Request(Notice, frozen=True):
    id: int = 0
    project: str = ""
    order: moves.Order | None = None
    language: str = "en"


class Worker:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._projects = Projects(places, os.environ)
        self._lanes: dict[Path, tuple[Recorder, ThreadPoolExecutor]] = {}
        """Each project has one thread, so that a large one holds no other up."""
        self._project_of: dict[str, Path] = {}
        self._printing = threading.Lock()
        self._upkeep = ThreadPoolExecutor(1)
        self._next_expiry = 0.0
        self._has_git = has_git(os.environ)

    def take(self, request: Request) -> None:
        if named := request.order.project if request.order else request.project:
            project = Path(named)
        else:
            # A turn stays with its project, though it may make a repository of a directory.
            if request.type == "start" or request.session not in self._project_of:
                self._project_of[request.session] = project_of(request.cwd)
            project = self._project_of[request.session]
        store = self._projects.of(project)
        if project not in self._lanes:
            places = self._places
            private = (places.home, places.sessions, places.state, places.cache, socket_directory())
            self._lanes[project] = Recorder(store, private), ThreadPoolExecutor(1)
        recorder, thread = self._lanes[project]
        if request.type == "start":
            recorder.awaited.clear()
        elif request.type != "prompt":
            recorder.awaited.set()
        thread.submit(self._answer, store, recorder, request)

    def close(self) -> None:
        for recorder, thread in self._lanes.values():
            thread.submit(recorder.close)
            thread.shutdown()

    def _answer(self, store: ProjectStore, recorder: Recorder, request: Request) -> None:
        answer: dict[str, object]
        try:
            answer = {"value": self._do(store, recorder, request)}
        except UserError as error:
            answer = {"error": {"code": error.code, "message": error.message}}
        except Exception as error:
            answer = {"error": {"code": "write-failed", "message": repr(error)}}
        with self._printing, contextlib.suppress(OSError):
            sys.stdout.buffer.write(codec.encode({"id": request.id, **answer}) + b"\n")
            sys.stdout.flush()

    def _do(self, store: ProjectStore, recorder: Recorder, request: Request) -> object:
        if request.type == "ready":
            # It is asked before a job changes anything, so that its move is unlikely to wait.
            i18n.use(request.language)
            with store.locked(moves.LOCK_SECONDS):
                return None
        if request.order:
            i18n.use(request.language)
            recorder.end_gaps(request)
            outcome = moves.make(store, request.order)
            return {"paths": outcome.paths, "stuck": outcome.stuck}
        if request.type != "start":
            recorder.follow(request)
        elif self._records(store.project):
            recorder.start(request)
        if request.type == "end" and store.path.exists():
            self._upkeep.submit(self._keep_small, store)
        return None

    def _records(self, project: Path) -> bool:
        """With a config that cannot be read, it is not known that the user wants it."""
        is_wanted = False
        with contextlib.suppress(UserError):
            is_wanted = read_config(config_path()).record
        return (
            is_wanted
            and self._has_git
            and project.is_dir()
            and not is_off_limits(project, self._places)
        )

    def _keep_small(self, store: ProjectStore) -> None:
        with contextlib.suppress(GitError):
            upkeep.pack(store)
        if time.monotonic() < self._next_expiry:
            return
        self._next_expiry = time.monotonic() + _EXPIRY_SECONDS
        for each in self._projects.all():
            with contextlib.suppress(GitError, OSError, UserError):
                upkeep.expire(each, self._starred)

    def _starred(self) -> set[str]:
        from dsh_tui.actions.files.storage import starred_parts
        from dsh_tui.actions.home import Home

        return starred_parts(Home(self._places))


def main(home: str, sessions: str) -> None:
    places = replace(Places.find(home), sessions=Path(sessions))
    with contextlib.closing(Worker(places)) as worker:
        for line in sys.stdin.buffer:
            worker.take(codec.decode(line, Request))


if __name__ == "__main__":
    main(*sys.argv[1:])
