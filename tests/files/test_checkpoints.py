"""The shortcuts that make a checkpoint cheap lose nothing."""

import os

from dsh_tui.checkpoints import snapshot, upkeep
from dsh_tui.checkpoints.snapshot import Snapshotter
from tests.support.projects import commit_all, files_in, git, put


def test_the_commonest_modes_are_not_listed_and_all_come_back(played, call, monkeypatch):
    monkeypatch.setattr(snapshot, "_MANY", 2)
    modes = {"a": 0o660, "b": 0o660, "c": 0o644, "d": 0o750, "e": 0o750, "f": 0o755}
    put(played.project, dict.fromkeys(modes, "text"))
    for name, mode in modes.items():
        (played.project / name).chmod(mode)
    before = files_in(played.project)
    assert Snapshotter(played.store, ()).take().facts.modes.keys() == {"c", "f"}
    played.turn(played.start(), dict.fromkeys(modes))
    call("checkout", "session-a", "--before")
    assert files_in(played.project) == before


def test_files_stored_by_several_processes_come_back_and_can_expire(played, call, monkeypatch):
    for name in ("snapshot._MANY", "snapshot._SHARE", "upkeep._FULL_PACK", "upkeep._LOOSE"):
        monkeypatch.setattr(f"dsh_tui.checkpoints.{name}", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 3)
    put(played.project, {name: name * 9 for name in "abcdefg"})
    before, packs = files_in(played.project), played.store.path / "git/objects/pack"
    played.turn(played.start(), dict.fromkeys("abcdefg"))
    assert len(shares := set(packs.glob("*.pack"))) == 3
    upkeep.pack(played.store)
    assert shares < set(packs.glob("*.pack"))
    call("checkout", "session-a", "--before")
    assert files_in(played.project) == before
    played.turn(played.start("session-b"), {"a": "new"})
    monkeypatch.setattr(upkeep, "MAX_BYTES", 0)
    upkeep.expire(played.store, set)
    assert not any(each.exists() for each in shares)


def test_an_ignored_file_is_held_for_as_long_as_the_project_tracks_it(played):
    put(played.project, {".gitignore": "*.log\n", "a.log": "a"})
    commit_all(played.project)
    snapshotter = Snapshotter(played.store, ())
    steps = (("status",), ("add", "--force"), ("status",), ("rm", "--cached"))
    for step, is_held in zip(steps, (False, True, True, False), strict=True):
        git(played.project, *step, "a.log")
        snapshotter.take()
        assert snapshotter.lacking(["a.log"]) == (set() if is_held else {"a.log"})


def test_git_is_to_look_again_at_whatever_changed_during_a_checkpoint(played):
    put(played.project, {"a": "a"})
    Snapshotter(played.store, ()).take()
    began = (played.store.path / "git/config").stat().st_mtime
    assert (played.store.path / "git/index").stat().st_mtime <= began


def test_git_finds_the_store_sound(played):
    put(played.project, {"a": "a"})
    taken, objects = Snapshotter(played.store, ()).take(), played.store.objects
    objects.run("fsck", "--strict")
    assert objects.line("ls-tree", "--name-only", taken.id) == "a"
