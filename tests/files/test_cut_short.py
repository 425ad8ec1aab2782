"""A move that is killed, or finds the disk full, at each of its steps."""

import errno
import itertools
import os
import signal
import sys

import pytest

from dsh_tui.cli.main import main
from tests.support.projects import directories_in, files_in, put

_WRITES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.symlink"}
_NEED_ROOM = {"open", "os.mkdir", "os.symlink", "os.rename"}


@pytest.fixture
def changed(played):
    """A turn has edited, added, deleted, linked, and swapped a file with a directory."""
    put(
        played.project,
        {"edited": "old\n", "gone/deep/file": "old\n", "swap": "old\n", "dir/x": "x"},
    )
    (played.project / "link").symlink_to("edited")
    (played.project / "gone").chmod(0o750)
    old = files_in(played.project)

    def work():
        put(played.project, {"edited": "new\n", "new/file": "new\n", "gone/deep/file": None})
        put(played.project, {"swap": None, "swap/inner": "new\n", "link": None, "dir/x": None})
        for empty in ("gone/deep", "gone", "dir"):
            (played.project / empty).rmdir()
        put(played.project, {"dir": "new\n"})
        (played.project / "new").chmod(0o700)

    played.turn(played.start(), work)
    return old, files_in(played.project), directories_in(played.project)


def checkout_with(trouble, at):
    """Run it in a child, where trouble begins at some change to the disk. Return its status."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    steps, met = itertools.count(), []

    def hook(event, arguments):
        creates = event == "open" and arguments[2] & os.O_CREAT
        if (creates or event in _WRITES) and next(steps) >= at:
            met.append(event)
            trouble(event)

    try:
        sys.addaudithook(hook)
        status = main(["checkout", "session-a", "--before"])
        os._exit(status if met else 99)
    finally:
        os._exit(98)


def kill(_):
    os.kill(os.getpid(), signal.SIGKILL)


def fill(event):
    if event in _NEED_ROOM:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("trouble", [kill, fill])
def test_the_next_start_finds_the_files_all_as_they_were_or_all_moved(
    played, changed, call, trouble
):
    target, before, directories = changed
    half_done = 0
    for step in itertools.count():
        if (status := checkout_with(trouble, step)) == 99:
            break
        assert status in (-signal.SIGKILL, 0, 1)
        half_done += files_in(played.project) not in (before, target)
        call("list")
        if files_in(played.project) == target:
            call("checkout", "--undo")
        assert (files_in(played.project), directories_in(played.project)) == (before, directories)
        assert call("checkout", "session-a")["moved"] == []
    assert files_in(played.project) == target
    assert half_done > 10


def test_a_file_that_is_edited_before_the_move_is_taken_back_stays(played, changed, call):
    for step in itertools.count():
        checkout_with(kill, step)
        if (played.project / "edited").read_text() == "old\n":
            break
        call("list")
    put(played.project, {"edited": "mine\n"})
    call("list")
    assert files_in(played.project) == changed[1] | {"edited": (0o100644, b"mine\n")}
