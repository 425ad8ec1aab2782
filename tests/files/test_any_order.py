"""Turns on several branches, the user's edits and commits, moves and undos, in a random order."""

import itertools
import json
import os
import random
import shutil

import pytest

from dsh_tui.checkpoints import journal
from dsh_tui.cli.main import main
from tests.support.projects import commit_all, directories_in, files_in, git

NAMES = [
    *("a.txt", "b.txt", "d", "d/c.txt", "d/e/f.txt", "with space", "line\nbreak", "*[?", "-x"),
    *(":colon", "中文.md", os.fsdecode(b"caf\xe9"), 'quo"te\\', "tab\there"),
]
MODES = [0o644, 0o644, 0o755, 0o600, 0o640, 0o700]
ENDS = [b"\n", b"\n", b"\r\n", b"\xff\xfe\n", b"\0\n", b" $Id$\n"]


class Story:
    def __init__(self, played, seed, capsys):
        self.played, self.project, self.capsys = played, played.project, capsys
        self.random, self.marks = random.Random(seed), itertools.count()
        self.checkpoints = {}
        """By session, the files before the first turn and after each."""
        self.users_lines = set()
        self.deleted_by_turns = set()
        (self.project / ".gitattributes").write_text("* text=auto ident\n")
        for _ in range(8):
            self.change()
        commit_all(self.project)
        self.checkpoints[played.start().header["id"]] = [files_in(self.project)]
        self.at = "session-a"
        self.turn()

    def line(self, who):
        return b"%b-%d-" % (who, next(self.marks))

    def change(self, who=b"agent"):
        """Add a line to a file, or make, delete, replace or link one."""
        path = self.project / self.random.choice(NAMES)
        kind = self.random.choice(["line"] * 5 + ["delete", "new", "link", "run"])
        line = self.line(who)
        if kind in ("line", "run") and path.is_file() and not path.is_symlink():
            if any(each.is_symlink() for each in path.parents):
                return None
            if kind == "run":
                mode = path.stat().st_mode
                path.chmod(mode & ~0o111 if mode & 0o100 else mode | 0o100)
                return None
            lines = path.read_bytes().splitlines(keepends=True)
            lines.insert(self.random.randrange(len(lines) or 1), line + b"\n")
            path.write_bytes(b"".join(lines))
            return line
        in_the_way = [
            each
            for each in reversed([path, *path.parents])
            if self.project in each.parents and (each.is_symlink() or each.is_file())
        ]
        if who == b"user" and (in_the_way or path.exists()):
            return None
        # A file that stays keeps its mode, but for the bit that lets it run.
        if kind == "new" and path in in_the_way[:1] and not path.is_symlink():
            path.write_bytes(line)
            return line
        if in_the_way:
            in_the_way[0].unlink()
        elif path.is_dir():
            shutil.rmtree(path)
        if kind == "delete":
            return None
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "link":
            path.symlink_to(line.decode())
            return line
        end = self.random.choice(ENDS)
        path.write_bytes(line + end + end.join(b"line %d" % n for n in range(20)))
        path.chmod(random.Random(path.name.encode("utf-8", "replace")).choice(MODES))
        return line

    def turn(self):
        log = self.played.logs[self.at]
        there = self.lines_in(files_in(self.project).values())
        self.played.turn(log, lambda: [self.change() for _ in range(self.random.randint(1, 4))])
        self.deleted_by_turns |= there - self.lines_in(files_in(self.project).values())
        assert self.run("changes", self.at)["complete"]
        self.checkpoints[self.at].append(files_in(self.project))

    def run(self, *arguments):
        """Return a command's JSON. It has left the project's own repository as it was."""
        repository = files_in(self.project / ".git")
        main([*arguments, "--json"])
        assert files_in(self.project / ".git") == repository
        return json.loads(self.capsys.readouterr().out)

    def state(self):
        return files_in(self.project), directories_in(self.project)

    def move(self, session, turn, overwrite):
        """Bring the files to after a turn, or for 0 to before the first. Say whether it could."""
        before = self.state()
        place = [f"{session}@{turn}"] if turn else [f"{session}@1", "--before"]
        result = self.run("checkout", *place, *(["--files", "overwrite"] if overwrite else []))
        if "error" in result:
            assert result["error"]["code"] == "files-unsafe"
            assert not overwrite
            assert self.state() == before
            return False
        old, new = before[0], files_in(self.project)
        assert result["moved"] == sorted({path for path, _ in old.items() ^ new.items()})
        if not overwrite:
            assert (
                self.lines_in(old.values()) - self.lines_in(new.values()) <= self.deleted_by_turns
            )
        if result["moved"] and self.random.random() < 0.4:
            after = self.state()
            assert self.run("checkout", "--undo")["moved"] == result["moved"]
            assert self.state() == before
            self.run("checkout", *place, "--files", "overwrite")
            assert files_in(self.project) == after[0]
        return True

    def lines_in(self, files):
        return {line for _, data in files for line in self.users_lines if line in data}

    def saved(self):
        """Return every file that some move went over."""
        store = self.played.store
        moves = ((store.moves / str(n), store.move(n)) for n in store.move_numbers())
        writes = (each for path, move in moves for each in journal.saved(store, path, move))
        return [write.old for write in writes if write.old]

    def go_on_elsewhere(self, overwrite):
        """Move to some point and return it, unless that is refused. Then branch there."""
        session = self.random.choice(sorted(self.checkpoints))
        turn = self.random.randrange(len(self.checkpoints[session]))
        if not self.move(session, turn, overwrite):
            return None
        self.at = session
        if turn < len(self.checkpoints[session]) - 1:
            self.at = f"session-{len(self.checkpoints)}"
            log = self.played.fork(self.played.logs[session], self.at, turn + 1)
            log.header["parentSession"] = session
            self.checkpoints[self.at] = self.checkpoints[session][: turn + 1]
        return self.checkpoints[session][turn]


@pytest.mark.parametrize("seed", range(6))
def test_without_edits_by_the_user_the_files_are_the_targets(played, seed, capsys):
    story = Story(played, seed, capsys)
    for _ in range(10):
        is_committed = seed % 2
        if is_committed and story.random.random() < 0.3:
            commit_all(played.project)
        expected = story.go_on_elsewhere(overwrite=is_committed)
        assert files_in(played.project) == expected
        story.turn()


@pytest.mark.parametrize("seed", range(100, 106))
def test_nothing_that_the_user_wrote_is_lost(played, seed, capsys):
    story = Story(played, seed, capsys)
    for _ in range(12):
        story.users_lines |= {story.change(b"user") for _ in range(2)} - {None}
        if story.random.random() < 0.2:
            commit_all(played.project)
        there = story.lines_in(files_in(played.project).values())
        moved = story.go_on_elsewhere(overwrite=story.random.random() < 0.5)
        assert there <= story.lines_in([*files_in(played.project).values(), *story.saved()])
        if moved is not None:
            story.turn()


@pytest.mark.parametrize("seed", range(200, 204))
def test_a_patch_takes_git_from_one_point_to_another(played, seed, capsys):
    story = Story(played, seed, capsys)
    for _ in range(6):
        story.go_on_elsewhere(overwrite=False)
        story.turn()
    (played.project / ".git/info").mkdir(exist_ok=True)
    (played.project / ".git/info/attributes").write_text("* -text -ident\n")
    for start, end in itertools.islice(itertools.permutations(sorted(story.checkpoints), 2), 3):
        story.run("checkout", start)
        patch = story.run("changes", end, "--against", start, "--patch")["patch"]
        git(played.project, "apply", "--allow-empty", given=os.fsencode(patch))
        found, wanted = files_in(played.project), story.checkpoints[end][-1]
        assert {p: (m & 0o170100, d) for p, (m, d) in found.items()} == {
            p: (m & 0o170100, d) for p, (m, d) in wanted.items()
        }
        git(played.project, "apply", "--allow-empty", "--reverse", given=os.fsencode(patch))
