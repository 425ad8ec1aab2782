"""Running git, with nothing of the user's or the project's settings that could change its work."""

from __future__ import annotations

import copy
import hashlib
import os
import re
import shutil
import subprocess
import sys
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from dsh_tui.userdata.files import replacing

OLDEST = (2, 32)
"""The first that can be told to leave the user's configuration unread."""
SECONDS = 120

# An agent can write the project's configuration, and we run outside its sandbox.
_SAFE = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_ALONE = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LC_ALL": "C",
    # Or glibc hands memory back to the system after each object, and asks for it again.
    "MALLOC_TOP_PAD_": str(4 << 20),
    **{f"GIT_{who}_NAME": "dsh-tui" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_DATE": "@0 +0000" for who in ("AUTHOR", "COMMITTER")},
}
_NOBODY = "dsh-tui <> 0 +0000"


class GitError(Exception):
    pass


class TooSlowError(GitError):
    pass


class _Process(subprocess.Popen[bytes]):
    def wait(self, timeout: float | None = None) -> int:
        """Its output has ended by now. With a limit, this would sleep for as long as git ran."""
        return super().wait()


def has_git(environ: Mapping[str, str]) -> bool:
    """Whether there is one that is new enough."""
    program = shutil.which("git", path=environ.get("PATH"))
    try:
        # On a Mac without the developer tools, this one opens an installer.
        if sys.platform == "darwin" and program == "/usr/bin/git":
            subprocess.run(["/usr/bin/xcode-select", "-p"], capture_output=True, check=True)
        said = subprocess.run([program or "git", "version"], capture_output=True, env=environ)
    except (OSError, subprocess.CalledProcessError):
        return False
    found = re.search(rb"(\d+)\.(\d+)", said.stdout)
    return found is not None and (int(found[1]), int(found[2])) >= OLDEST


def joined(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


class Git:
    """One repository, and the directory that is its work tree."""

    def __init__(
        self, repository: Path, files: Path, environ: Mapping[str, str], as_user: bool = False
    ) -> None:
        """`as_user` leaves the user's own configuration in force, to read a setting."""
        self.repository, self._files = repository, files
        self._program = shutil.which("git", path=environ.get("PATH")) or "git"
        kept = ("GIT_CONFIG_GLOBAL",) if as_user else ()
        self._environ = {
            **{k: v for k, v in environ.items() if not k.startswith("GIT_") or k in kept},
            **({} if as_user else _ALONE),
            "GIT_DIR": str(repository),
            "GIT_WORK_TREE": str(files),
        }

    def with_index(self, index: Path) -> Git:
        other = copy.copy(self)
        other._environ = self._environ | {"GIT_INDEX_FILE": str(index)}
        return other

    def attempt(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Run a command whose exit status is an answer."""
        try:
            with _Process(
                [self._program, *_SAFE, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self._files,
                env=self._environ,
                umask=0o077,
            ) as process:
                try:
                    output, errors = process.communicate(given, SECONDS)
                finally:
                    process.kill()
            return subprocess.CompletedProcess(arguments, process.returncode, output, errors)
        except subprocess.TimeoutExpired as error:
            raise TooSlowError from error
        except OSError as error:
            raise GitError(f"{error.filename}: {error.strerror}") from error

    def run(self, *arguments: str, given: bytes = b"") -> bytes:
        done = self.attempt(*arguments, given=given)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            raise GitError(said.partition("\n")[0] or f"git: {done.returncode}")
        return done.stdout

    def line(self, *arguments: str, given: bytes = b"") -> str:
        return self.run(*arguments, given=given).decode().strip()

    def commit(self, tree: str, message: bytes) -> str:
        """Do what `git commit-tree` does, in a tenth of the time, and return the id."""
        body = f"tree {tree}\nauthor {_NOBODY}\ncommitter {_NOBODY}\n\n".encode() + message
        data = b"commit %d\0%b" % (len(body), body)
        name = hashlib.sha1(data).hexdigest()

        def write() -> None:
            with replacing(self.repository / "objects" / name[:2] / name[2:], "tmp_obj_") as file:
                file.write(zlib.compress(data, 1))

        try:
            write()
        except FileNotFoundError:
            # Packing has just removed the directory, which it had emptied.
            write()
        return name

    def read(self, names: Iterable[str]) -> dict[str, bytes]:
        """Return the bytes of those that are there. No name has a line end."""
        wanted = list(dict.fromkeys(names))
        if not wanted:
            return {}
        asked = os.fsencode("".join(f"{name}\n" for name in wanted))
        output = self.run("cat-file", "--batch=%(objectsize)", "--buffer", given=asked)
        found, start = {}, 0
        for name in wanted:
            end = output.index(b"\n", start)
            size, start = output[start:end], end + 1
            if size.isdigit():
                found[name] = output[start : start + int(size)]
                start += int(size) + 1
        return found
