"""The projects that are measured: parts of a large source tree, each in a packed repository."""

import os
import random
import shutil
from pathlib import Path

from tests.support.projects import git

EDIT = "quokka"
"""A word of each line that is added."""
_LARGEST = 1 << 20
"""The few larger files of Linux are generated, and would be a third of all the bytes."""


def _some_files(source, count, seed):
    """Take whole directories, so that a directory holds as many files as it does in the source."""
    groups = []
    for parent, directories, names in os.walk(source):
        directories[:] = sorted(set(directories) - {".git"})
        found = (Path(parent, name) for name in sorted(names))
        groups.append([p.relative_to(source) for p in found if p.lstat().st_size <= _LARGEST])
    top, *below = groups
    random.Random(seed).shuffle(below)
    paths = [path for group in (top, *below) for path in group]
    if len(paths) < count:
        raise SystemExit(f"{source} has {len(paths):,} files, and {count:,} are needed.")
    return paths[:count]


def _make(source, path, count, seed):
    shutil.rmtree(unfinished := path.with_name("unfinished"), ignore_errors=True)
    for each in _some_files(source, count, seed):
        (unfinished / each).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source / each, unfinished / each, follow_symlinks=False)
    if (rules := unfinished / ".gitignore").is_file():
        # Debian's packages of source ignore all but their own directory.
        rules.write_bytes(rules.read_bytes().replace(b"\n/*\n", b"\n"))
    git(unfinished, "init", "--quiet", "--template=")
    git(unfinished, "-c", "core.bigFileThreshold=1", "add", "--all", "--force")
    git(unfinished, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Source")
    git(unfinished, "repack", "-adq", "--window=0")
    unfinished.rename(path)


class Tree:
    """It is made when it is first wanted, and each use starts from its one commit."""

    def __init__(self, source, root, count, seed):
        self.path = root / f"{source.resolve().name}-{seed}-{count}"
        if not self.path.exists():
            _make(source, self.path, count, seed)
        git(self.path, "update-index", "-q", "--refresh")
        git(self.path, "reset", "--quiet", "--hard")
        git(self.path, "clean", "-fdxq")
        self._random, self._edits = random.Random(seed), 0
        listed = git(self.path, "ls-files", "--stage", "-z").split("\0")
        self._files = [line.partition("\t")[2] for line in listed if line.startswith("100644")]

    def change(self, edited, new=0):
        """Add a line in the middle of some files, wherever they lie, and make some beside them."""
        paths = [self.path / name for name in self._random.sample(self._files, edited)]
        for path in paths:
            self._edits += 1
            lines = path.read_bytes().splitlines(keepends=True)
            lines.insert(len(lines) // 2, f"int {EDIT}{self._edits};\n".encode())
            path.write_bytes(b"".join(lines))
        for path in paths[:new]:
            path.with_name(f"new_{self._edits}_{path.name}").write_bytes(path.read_bytes()[::-1])
