"""The stores of all of a home's projects."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from dsh_tui.checkpoints.store import About, ProjectStore
from dsh_tui.disk import entries
from dsh_tui.errors import UserError
from dsh_tui.model.problem import Problem
from dsh_tui.userdata import files
from dsh_tui.userdata.jsonfile import JsonFile
from dsh_tui.userdata.places import Places
from dsh_tui.userdata.store import Store


class _Told(Struct):
    notices: list[str]


class Projects(Store):
    def __init__(self, places: Places, environ: Mapping[str, str]) -> None:
        self.root, self._environ = places.ours / "files", environ
        self._stores: dict[Path, ProjectStore] = {}
        self._told = JsonFile(self.root / "told.json", _Told)

    def of(self, project: Path) -> ProjectStore:
        if project not in self._stores:
            self._stores[project] = ProjectStore(self.root, project, self._environ)
        return self._stores[project]

    def _abouts(self) -> list[JsonFile[About]]:
        directories = sorted(entry.path for entry in entries(self.root) if entry.is_dir())
        return [JsonFile(Path(each, "project.json"), About) for each in directories]

    def all(self) -> Iterator[ProjectStore]:
        for file in self._abouts():
            with contextlib.suppress(UserError):
                if about := file.read():
                    yield self.of(Path(about.project))

    def cut_short(self) -> list[ProjectStore]:
        """Return those with a move that is not finished. Every start asks, so it is quick."""
        if not any(Path(entry.path, "pending").exists() for entry in entries(self.root)):
            return []
        return [store for store in self.all() if store.pending.exists()]

    def watched(self) -> list[Path]:
        return [path for each in list(self._stores.values()) for path in (each.turns, each.moves)]

    def problems(self) -> Iterator[Problem]:
        for file in self._abouts():
            try:
                if about := file.read():
                    self.of(Path(about.project)).last_move()
            except UserError as error:
                yield Problem(None, error.code, error.message, "none", str(file.path.parent))

    def remove(self, store: ProjectStore) -> None:
        """Its caller holds its lock. The name goes first, so no half of a store is ever read."""
        with files.writing(store.path):
            shutil.rmtree(gone := store.path.with_suffix(".gone"), ignore_errors=True)
            store.path.rename(gone)
            shutil.rmtree(gone)

    def has_told(self, notice: str) -> bool:
        with contextlib.suppress(UserError):
            return notice in (self._told.read() or _Told([])).notices
        return True

    def tell_once(self, notice: str) -> bool:
        """Say whether a notice has yet to be given, and note that it now is."""
        if self.has_told(notice):
            return False
        with contextlib.suppress(UserError):
            self._told.write(_Told([*(self._told.read() or _Told([])).notices, notice]))
        return True
