"""Reruns by keys start on the files that their history describes, as real DSH's tools find them."""

import pytest

from tests.support.acting import bash, do, results
from tests.support.projects import Played, commit_all, put
from tests.support.terminal import at_a_terminal
from tests.support.visit import visit


def fix(how):
    return do(bash(f"cat split.py; ls *.log; sed -i.old s/floor/{how}/ split.py; touch {how}.log"))


def begin(world):
    put(world.project, {"split.py": "floor\n", "notes.md": "one\n", ".gitignore": "*.old\n"})
    commit_all(world.project)
    session = world.cli("new", "--text", "plan")["session"]
    world.send(session, fix("round"))
    return session


async def write(user, key, text, border):
    await user.press_alone(key)
    await user.see("Keep draft")
    await user.press("f7")
    await user.paste(text)
    await user.see(border)


async def submit_as_read(user):
    await user.until(lambda: user.app.screen.editor.outlook.move)
    await user.press("ctrl+s")


async def ran(user, world, requests):
    """Return what the last run's call printed."""
    await user.until(lambda: len(world.requests) == requests and not user.app.screen.state.runs)
    return results(world.requests[-1])[-1]


async def test_three_attempts_at_a_turn_each_start_clean_and_the_good_one_goes_on(world):
    session = begin(world)
    clean = results(world.requests[-1])[-1]
    put(world.project, {"notes.md": "mine\n"})
    async with visit(world.open_home(), session, (200, 30)) as user:
        await write(user, "e", fix("ceil"), "Moves round.log, split.py")
        await submit_as_read(user)
        await user.see("Moved 2 files: round.log, split.py. P takes the move back.")
        assert await ran(user, world, 5) == clean
        good = user.app.screen.state.current

        await user.press_alone("r")
        await user.see("Move the files first?", "delete  ceil.log")
        await user.press("y")
        assert await ran(user, world, 7) == clean

        put(world.project, {"split.py": "by hand\n"})
        await write(user, "e", fix("spread"), "Conflict in split.py")
        await user.press("ctrl+t")
        await user.see("forget turn 2", "split.py  conflict")
        await user.press("o")
        await user.see("Truncated:", "P takes the move back.")
        assert await ran(user, world, 9) == clean

        for _ in range(4):
            if user.app.screen.state.current != good:
                await user.press_alone("h")
        await write(user, "i", do(bash("cat split.py notes.md; ls *.log")), "Moves ceil.log")
        await submit_as_read(user)
        assert (await ran(user, world, 11)).split() == ["ceil", "mine", "ceil.log"]
    assert world.drafts() == []


async def test_what_the_border_had_not_said_is_asked_and_a_rewind_runs_nothing(world, monkeypatch):
    session = begin(world)
    # The border is out of date, and has none of the files.
    monkeypatch.setattr("dsh_tui.ui.widgets.editor.outlook.Outlook.seen", frozenset())
    async with visit(world.open_home(), session, (200, 30)) as user:
        await write(user, "e", "two", "Moves round.log")
        await user.press("ctrl+s")
        await user.see("Move the files first?")
        await user.press("n")
        await user.see("Keep draft")
        await user.press("ctrl+t")
        await user.see("w Only rewind")
        put(world.project, {"split.py": "by hand\n"})
        await user.press("w")
        await user.see("w Overwrite and only rewind")
        await user.press("w")
        await user.see("Your text waits: i opens it.", "Moved 2 files")
        assert (world.project / "split.py").read_text() == "floor\n"
        assert (len(world.requests), world.drafts()) == (3, ["two"])

        await user.press_alone("P")
        await user.see("Took the last move back.")
        await user.press("i", "ctrl+s")
        await user.see("not safe to move", "split.py  conflict")
        await user.press("l")
        await user.until(lambda: world.has_answered(session, "two"))
    assert (world.project / "split.py").read_text() == "by hand\n"
    assert "rely on them" in str(world.requests[-1].messages)
    assert world.drafts() == []


async def test_a_turn_that_cannot_be_recorded_says_why(world, monkeypatch):
    monkeypatch.setenv("HOME", str(world.root))
    monkeypatch.chdir(world.root)
    async with visit(world.open_home(), size=(400, 24)) as user:
        await user.press("i")
        await user.see("New session in")
        await user.press(*"one", "ctrl+s")
        await user.see("Re: one", "it is a home directory")


@pytest.mark.parametrize("named", [["a"], []])
def test_a_move_that_was_cut_short_is_told_of_on_the_screen(world, named):
    played = Played(world.open_home(), world.project)
    played.turn(played.start("a"), {"a.txt": "one"})
    world.cli("checkout", "a", "--before")
    (played.store.moves / "1").rename(played.store.pending)
    with at_a_terminal(world, *named) as (_, expect):
        seen = expect("Help")
        if "short" not in seen.partition("\x1b[?1049h")[2]:
            expect("short")
    assert (world.project / "a.txt").exists()
