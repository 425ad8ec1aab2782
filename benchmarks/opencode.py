"""The git commands that opencode runs for a snapshot and for a restore, without opencode."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from tests.support.projects import GIT_ENVIRON

_SETTINGS = {
    "core.autocrlf": "false",
    "core.longpaths": "true",
    "core.symlinks": "true",
    "core.fsmonitor": "false",
    "feature.manyFiles": "true",
    "index.version": "4",
    "index.threads": "true",
    "core.untrackedCache": "true",
}
_PROGRAM = shutil.which("git", path=GIT_ENVIRON["PATH"])


class Opencode:
    """Its store borrows the project's objects, and starts from a copy of the project's index."""

    def __init__(self, project, store):
        self._project, self._store = project, store
        self._beside = ThreadPoolExecutor(1)
        self._in_store("init", "--quiet")
        for setting in _SETTINGS.items():
            self._in_store("config", *setting)
        (store / "objects/info/alternates").write_text(f"{project}/.git/objects\n")
        shutil.copyfile(project / ".git/index", store / "index")

    def _git(self, *arguments, paths=(), fine=(0,)):
        given = b"".join(path + b"\0" for path in paths)
        command = [_PROGRAM, *arguments]
        done = subprocess.run(
            command, cwd=self._project, env=GIT_ENVIRON, input=given, capture_output=True
        )
        assert done.returncode in fine, done.stderr
        return done.stdout

    def _in_store(self, *arguments, paths=()):
        places = ("--git-dir", self._store, "--work-tree", self._project)
        return self._git(*places, *arguments, paths=paths)

    def _on_paths(self, paths, *command):
        if paths:
            literal = [b":(top,literal)" + path for path in paths]
            self._in_store(*command, "--pathspec-from-file=-", "--pathspec-file-nul", paths=literal)

    def _look_for_rules(self):
        self._git("rev-parse", "--path-format=absolute", "--git-path", "info/exclude")

    def snapshot(self):
        """Return the id of a tree of the files as they are."""
        self._look_for_rules()
        others = ("ls-files", "--full-name", "--others", "--exclude-standard", "-z", "--", ".")
        new = self._beside.submit(self._in_store, *others)
        edited = self._in_store("diff-files", "--name-only", "-z", "--", ".")
        if paths := set((edited + new.result()).split(b"\0")[:-1]):
            asked = ("check-ignore", "--no-index", "--stdin", "-z")
            ignored = set(self._git(*asked, paths=paths, fine=(0, 1)).split(b"\0")[:-1])
            self._on_paths(ignored, "rm", "--cached", "-f", "--ignore-unmatch")
            if paths := paths - ignored:
                self._look_for_rules()
                self._on_paths(paths, "add", "--all", "--sparse")
        return os.fsdecode(self._in_store("write-tree")).strip()

    def restore(self, tree):
        self._in_store("read-tree", tree)
        self._in_store("checkout-index", "-a", "-f")
