"""What is done for speed ends in the same result as the plain way."""

import subprocess
import sys

import pytest

from dsh_tui.store import logs
from tests.logs import Log
from tests.test_damage import backwards, checksum, lost_start, repeated, three
from tests.visit import visit

AHEAD = """
import os, sys
from dsh_tui.store import logs
path, more, fate = sys.argv[1:]
logs._LARGE, parent, read = 0, os.getpid(), logs.Follower._read

def spy(self, going_on, head_only):
    if os.getpid() == parent:
        print("on" if going_on else "anew", end=" ")
    elif fate == "dies":
        os._exit(1)
    return read(self, going_on, head_only)

logs.Follower._read = spy
(follower := logs.Follower(path)).read_ahead()
assert len(follower.read().turns) == 2
with open(path, "ab") as file:
    file.write(bytes.fromhex(more))
ours, plain = (each.read().turns for each in (follower, logs.Follower(path)))
assert [(t.key, t.index, t.replies) for t in ours] == [(t.key, t.index, t.replies) for t in plain]
"""


@pytest.mark.parametrize(("fate", "reads"), [("lives", "on anew "), ("dies", "anew on anew ")])
def test_a_log_that_was_read_ahead_is_followed_from_there(home, fate, reads):
    path, old = (log := Log().turns("one", "two")).write(home), len(log.lines())
    more = b"".join(log.turn("three").frames(size=1)[old:])
    command = [sys.executable, "-c", AHEAD, path, more.hex(), fate]
    assert subprocess.check_output(command, text=True) == reads


@pytest.mark.parametrize("damage", [Log.frames, backwards, checksum, lost_start, repeated])
def test_one_pass_gives_the_turns_that_two_do(home, monkeypatch, damage):
    (path := (log := three("a", "/p")).path(home)).write_bytes(b"".join(damage(log)))

    def read():
        return [(turn, body.parts) for turn, body in logs.read_whole(str(path))[1]]

    once = read()
    monkeypatch.setattr(logs, "_KEPT_BYTES", 0)
    assert once == read() != []


async def test_a_turn_that_is_appended_below_a_full_pane_comes_into_view(home, bench):
    (log := Log("s").turns(*map(str, range(40)))).write(home)
    async with visit(bench, "s") as user:
        await user.settle()
        log.turn("appended").write(home)
        await user.see("41 appended")
        await user.at("40 39")
