"""A project's files, and turns that change them under a real recorder, with logs but no DSH."""

import os
import stat
import subprocess
import time

from dsh_tui.checkpoints.recorder import Notice, Recorder
from tests.support.logs import Log

GIT_ENVIRON = {
    "PATH": os.defpath,
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
}


def git(directory, *arguments, given=None):
    """Run git as the project's user."""
    command = ["git", *map(str, arguments)]
    done = subprocess.run(command, cwd=directory, env=GIT_ENVIRON, input=given, capture_output=True)
    assert done.returncode == 0, done.stderr
    return os.fsdecode(done.stdout)


def commit_all(directory):
    if not (directory / ".git").exists():
        git(directory, "init", "--quiet", "--template=")
    git(directory, "add", "--all")
    git(directory, "commit", "--quiet", "--allow-empty", "--message", "Work")


def files_in(directory, but=".git"):
    """Return the mode and bytes of each file. A link's bytes are its target."""
    found = {}
    for parent, directories, names in os.walk(directory):
        directories[:] = [name for name in directories if name != but]
        for name in names + directories:
            path = os.path.join(parent, name)  # noqa: PTH118
            key, mode = os.path.relpath(path, directory), os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                found[key] = mode, os.fsencode(os.readlink(path))  # noqa: PTH115
            elif stat.S_ISREG(mode):
                found[key] = mode, (directory / key).read_bytes()
    return found


def directories_in(directory):
    paths = (path for path in directory.rglob("*") if path.is_dir() and not path.is_symlink())
    return {path: path.stat().st_mode for path in paths if ".git" not in path.parts}


def put(directory, files):
    """Write files, each text or bytes, or None to delete it."""
    for name, content in files.items():
        path = directory / name
        if content is None:
            path.unlink()
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Played:
    """Tells a recorder of each turn what the bridge would."""

    def __init__(self, home, project):
        self.home, self.project = home, project
        self.store = home.projects.of(project)
        self.recorder = Recorder(self.store, [home.places.home])
        self.logs, self._parents = {}, {}

    def start(self, name="session-a"):
        self.logs[name] = Log(name, self.project)
        return self.logs[name]

    def fork(self, log, name, before):
        self.logs[name], self._parents[name] = log.fork(name, before), log.header["id"]
        self.logs[name].write(self.home.places.home)
        return self.logs[name]

    def turn(self, log, work, leaving=frozenset()):
        """Add a turn with one shell call, which does some work or writes some files."""
        log.turn(f"Turn {log.number + 1}", calls=[("bash", {"command": "work"})])
        began = next(event for event in reversed(log.events) if event["type"] == "turn/start")
        began["time"] = time.time_ns() // 1_000_000 + 1
        prompt = next(event for event in reversed(log.events) if event["type"] == "user/message")
        where = {"session": log.header["id"], "cwd": str(self.project)}
        where["parent"] = self._parents.get(log.header["id"], "")
        self.recorder.start(Notice("start", time=began["time"], turn=log.number, **where))
        self.recorder.follow(Notice("prompt", prompt=prompt["data"]["id"], step=1, **where))
        self.recorder.follow(Notice("tool", tool="bash", **where))
        if callable(work):
            work()
        else:
            put(self.project, work)
        self.recorder.follow(Notice("end", jobs=leaving, **where))
        log.write(self.home.places.home)
        return log
