"""Slow work says how far it has got, and can be cancelled at no cost to later results."""

import contextlib
import os
import sys
import threading
import time

import pytest

from dsh_tui.cli import progress
from dsh_tui.cli.main import main
from dsh_tui.export import document
from dsh_tui.model.outline import Outliner
from dsh_tui.progress import METER, Meter, tracked
from dsh_tui.sources import source
from dsh_tui.sources.jsonl.follower import Follower
from tests.support.logs import Log, noise
from tests.support.visit import visit


@contextlib.contextmanager
def metered(moved):
    token = METER.set(meter := Meter(lambda: moved(meter)))
    try:
        yield
    finally:
        METER.reset(token)


def long_log():
    return Log("s").turns(*(noise(5000) for _ in range(100)))


def test_an_inner_stage_moves_the_outer_one_on():
    said = []
    with metered(lambda meter: said.append(str(meter))):
        for _ in tracked("Outer", "ab"):
            list(tracked("Inner", iter("cd"), total=2))
    assert said == [f"Outer {share}%" for share in (0, 0, 25, 50, 50, 75)]


def test_a_reading_that_was_cancelled_is_done_anew(home):
    log = Log("s").turns("first")
    (follower := Follower(str(log.write(home)))).read()
    old = len(log.lines())
    log.turns(*(noise(5000) for _ in range(100)))
    with log.path(home).open("ab") as file:
        file.writelines(log.frames(size=1)[old:])

    def moved(meter):
        if meter.share > 0.5:
            raise KeyboardInterrupt

    with metered(moved), pytest.raises(KeyboardInterrupt):
        follower.read()
    assert follower.read() == Follower(follower.path).read()


@pytest.mark.parametrize("terminal", [True, False])
def test_a_command_shows_progress_only_on_a_terminal_and_erases_it(
    home, capsys, monkeypatch, terminal
):
    long_log().write(home)
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(progress, "_FRAME_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert main(["export", "s"]) == 0
    out, err = capsys.readouterr()
    assert "%" not in out
    if terminal:
        assert "\rReading the log… " in err
        assert err.endswith("\rExporting… 99%\x1b[K\r\x1b[K")
    else:
        assert err == ""


def slowed(monkeypatch, owner, name):
    """Make a step slow, and return the list of its calls."""
    step, calls = getattr(owner, name), []

    def slow(*arguments):
        calls.append(threading.current_thread())
        time.sleep(0.3)
        return step(*arguments)

    monkeypatch.setattr(owner, name, slow)
    return calls


async def test_escape_cancels_an_export(home, opened_home, monkeypatch):
    long_log().write(home)
    async with visit(opened_home, "s") as user:
        await user.see("e Edit")
        calls = slowed(monkeypatch, document.Document, "cards")
        await user.press("S")
        await user.choose("Markdown")
        await user.see("Exporting… ", "% · esc cancels")
        await user.press("escape")
        await user.see("Cancelled.", "e Edit")
        done = len(calls)
        for _ in range(5):
            await user.settle()
        assert len(calls) == done < 100


async def test_leaving_a_conversation_stops_its_reading(home, opened_home, monkeypatch):
    Log("s").turns(*(noise(50_000) for _ in range(40))).write(home)
    opened_home.catalog.entries()
    calls = slowed(monkeypatch, Outliner, "feed")
    async with visit(opened_home, "s") as user:
        await user.until(lambda: "% ─" in user.text)
        await user.press("escape")
        await user.see("1 conversation")
        await user.settle()
        done = len(calls)
        for _ in range(5):
            await user.settle()
        assert len(calls) == done


async def test_a_large_log_holds_up_no_row_of_the_list(home, opened_home, monkeypatch):
    monkeypatch.setattr(source, "_LARGE", 100_000)
    os.utime(Log("small").turns("a small one").write(home), (1, 1))
    Log("large").turns("a large one", *(noise(50_000) for _ in range(12))).write(home)
    slowed(monkeypatch, Outliner, "feed")
    async with visit(opened_home) as user:
        await user.see("a small one", "a large one", "reading 1 more log · ", "% ─")
        assert "Reading the log…" in user.text
        await user.see("2 conversations ─", "13 turns")
