"""Moving files from the screen, as far as that goes without DSH."""

import asyncio
import os
import shutil
import threading

import pytest

from dsh_tui.actions.home import Home
from dsh_tui.checkpoints import moves, signs
from dsh_tui.userdata.places import Places
from tests.support.logs import Log
from tests.support.projects import Played, commit_all, files_in, put
from tests.support.visit import visit


@pytest.fixture
def played(home, tmp_path, monkeypatch):
    """Turn 1 writes a.txt, turn 2 changes it and adds b.txt, and turn 3 changes nothing."""
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    played = Played(Home(Places.find(), {**os.environ, "DSH_TURNS_DSH": "no-such-dsh"}), project)
    played.log = played.start("a")
    for work in ({"a.txt": "one\n"}, {"a.txt": "two\n", "b.txt": "new\n"}, {}):
        played.turn(played.log, work)
    return played


def texts(played):
    return {path: data.decode() for path, (_, data) in files_in(played.project).items()}


async def told(user, text):
    """The notice may be wrapped anywhere."""
    await user.until(lambda: text in " ".join(user.text.split()))


async def test_the_border_names_the_files_and_follows_the_disk(played):
    async with visit(played.home, "a") as user:
        await user.press("k", "e")
        await user.see("Moves a.txt, b.txt · 1 turn kept · 2 dropped")
        put(played.project, {"a.txt": "mine\n"})
        await user.see("Conflict in a.txt · asks first · 1 turn kept")
        await user.press("ctrl+o")
        await user.choose("Leave the files")
        await user.see("Does not move a.txt, b.txt")
    assert texts(played) == {"a.txt": "mine\n", "b.txt": "new\n"}


async def test_a_new_prompt_names_the_files_of_its_branch_but_a_command_moves_none(played, call):
    await asyncio.to_thread(call, "checkout", "a@1")
    async with visit(played.home, "a") as user:
        await user.press("i")
        await user.see("Moves a.txt, b.txt · Enter adds a line")
        await user.press(*"/compact")
        await user.see("Runs DSH's /compact")
        assert "Moves" not in user.text


@pytest.mark.parametrize(
    ("size", "said"),
    [((80, 24), "Moves [b]␛.py, module_00.py and 29 more · 3 turns kept · 1 dropped"),
     ((100, 24), "Moves [b]␛.py and 30 more · 3 turns kept · 1 dropped")],
)  # fmt: skip
async def test_the_border_has_as_many_names_as_fit_and_they_stay_text(played, size, said):
    many = {f"some/deep/place/module_{n:02}.py": "x" for n in range(30)}
    played.turn(played.log, {"[b]\x1b.py": "x", **many})
    async with visit(played.home, "a", size) as user:
        await user.press("e")
        await user.see(said)


async def test_with_files_kept_by_the_config_nothing_is_promised_or_asked(played):
    played.home.config = played.home.config._replace(files="keep")
    async with visit(played.home, "a") as user:
        await user.press("k", "e")
        await user.see("Does not move a.txt, b.txt · 1 turn kept")
        await user.press("escape")
        await user.press_alone("r")
        await user.see("no-such-dsh")


async def test_a_retry_asks_only_if_files_would_move(played):
    async with visit(played.home, "a") as user:
        await user.press("R")
        await user.see("no-such-dsh")
        await user.press("k", "r")
        await user.see("Move the files first?", "change  a.txt", "delete  b.txt", "y Move and run")
        await user.press("n")
        await user.see("e Edit")
    assert texts(played) == {"a.txt": "two\n", "b.txt": "new\n"}


async def test_long_names_leave_the_mark_and_the_undo_in_view(played):
    names = [f"{'deep/' * 20}模块_{n}.py" for n in range(9)]
    played.turn(played.log, dict.fromkeys(names, "new"))
    put(played.project, {names[5]: "mine"})
    async with visit(played.home, "a") as user:
        await user.press("k", "p")
        await user.see("delete  …", "/模块_5.py  conflict")
        await user.press("o")
        await told(user, "and 8 more. P takes the move back.")


async def test_an_unsafe_retry_has_the_causes_and_under_a_run_no_overwrite(played):
    commit_all(played.project)
    async with visit(played.home, "a") as user:
        await user.press("k", "r")
        await user.see("Committed since: a.txt, b.txt.", "o Overwrite and run", "l Leave the files")
        assert "--files" not in user.text
        await user.press("escape")
        with signs.show(played.store, "other", "turn"):
            await user.press_alone("r")
            await user.see("Another run is at work", "l Leave the files and run")
            assert "verwrite" not in user.text


async def test_an_unsafe_truncation_is_one_question_and_going_back_keeps_the_text(played):
    put(played.project, {"a.txt": "mine\n"})
    async with visit(played.home, "a") as user:
        await user.press("k", "e", "!", "ctrl+t")
        await user.see("forget turns 2–3", "change  a.txt  conflict", "o Overwrite and rerun")
        await user.see("w Overwrite and only rewind", "l Leave the files and rerun")
        await user.press("n")
        await user.see("Keep draft", "Turn 2!")
    assert [draft.text for draft in played.home.drafts.all()] == ["Turn 2!"]


async def test_with_damaged_checkpoints_a_run_can_still_leave_the_files(played):
    shutil.rmtree(played.store.path / "git/objects")
    async with visit(played.home, "a") as user:
        await user.press("k", "r")
        await user.see("The files cannot be moved", "l Leave the files and run")
        await user.press("l")
        await user.see("no-such-dsh")
        await user.press_alone("e")
        await user.see("The files cannot be moved · 1 turn kept")


async def test_p_puts_a_turns_files_on_disk_and_capital_p_takes_it_back(played):
    async with visit(played.home, "a") as user:
        await user.press("P")
        await user.see("There is no move to undo")
        await user.press("p")
        await user.see("No file needs to move.")
        await user.press("g", "p")
        await user.see("Moved 2 files: a.txt, b.txt. P takes the move back.")
        assert texts(played) == {"a.txt": "one\n"}
        await user.press("P")
        await user.see("Took the last move back. Moved 2 files: a.txt, b.txt.")
        assert texts(played) == {"a.txt": "two\n", "b.txt": "new\n"}


async def test_a_held_key_takes_back_one_move_though_a_command_made_it(played, call, monkeypatch):
    monkeypatch.setattr("dsh_tui.readiness.PAUSE_SECONDS", 600)
    await asyncio.to_thread(call, "checkout", "a@1")
    await asyncio.to_thread(call, "checkout", "a@1", "--before")
    async with visit(played.home, "a") as user:
        await user.press("P")
        await user.see("Took the last move back.")
        await user.press("P", "P", "e")
        await user.see("Moves a.txt, b.txt")
    assert texts(played) == {"a.txt": "one\n"}


async def test_p_asks_before_it_overwrites_and_the_undo_has_the_users_side(played):
    put(played.project, {"a.txt": "mine\n"})
    before = texts(played)
    async with visit(played.home, "a") as user:
        await user.press("g", "p")
        await user.see("not safe to move", "change  a.txt  conflict")
        await user.press("n")
        await user.see("No file was moved.")
        with signs.show(played.store, "other", "turn"):
            await user.press_alone("p")
            await told(user, "Another run is at work in this project.")
            assert "--files" not in user.text
        assert texts(played) == before
        await user.press("p")
        await user.see("o Overwrite")
        await user.press("o")
        await user.see("Moved 2 files")
        put(played.project, {"a.txt": "later\n"})
        await user.press_alone("P")
        await user.see("o Overwrite")
        await user.press("o")
        await told(user, "P brings back what was overwritten.")
        assert texts(played) == before
        await user.press_alone("P")
        await told(user, "P goes one move further back")
    assert texts(played) == {"a.txt": "later\n"}


async def test_p_offers_to_restore_what_was_taken_back_by_hand(played):
    then = texts(played)
    put(played.project, dict.fromkeys(then))
    async with visit(played.home, "a") as user:
        await user.press("p")
        await user.see("Restore the turns' changes?")
        await user.press("y")
        await user.see("P takes the move back")
    assert texts(played) == then


async def test_a_slow_plan_holds_no_key_up_and_a_slow_move_says_so(played, monkeypatch):
    go_on, work_out = threading.Semaphore(0), moves.work_out

    def slow(*arguments):
        assert go_on.acquire(timeout=60)
        return work_out(*arguments)

    monkeypatch.setattr(moves, "work_out", slow)
    async with visit(played.home, "a") as user:
        await user.press("g", "p")
        await user.see("Comparing… · esc cancels")
        go_on.release()
        await user.see("Moving 2 files…")
        go_on.release()
        await user.see("Moved 2 files")
        await user.press("e", *"abc")
        await user.see("Turn 1abc")
        assert "Moves" not in user.text
        go_on.release(100)
        await user.see("Moves a.txt")


async def test_a_partial_move_says_so_and_offers_to_connect_once(played):
    log = Log("b", played.project).turns("one")
    log.turn("two", calls=[("bash", {"command": "make"})]).write(played.home.places.home)
    async with visit(played.home, "b") as user:
        await user.press("e")
        await user.see("Partial: shell changes stay")
        await user.press("escape")
        await user.press_alone("g")
        await user.press("p")
        await told(user, "in turn 2 was not recorded. C connects your own DSH")
        await user.press("G")
        await user.lose("C connects")
        await user.press("p")
        await told(user, "in turn 2 was not recorded.")
        assert "connects" not in user.text


async def test_going_back_a_version_says_that_no_file_moved(played):
    played.log.turn("again", cutting="Turn 2").write(played.home.places.home)
    async with visit(played.home, "a") as user:
        await user.press("u")
        await told(user, "No file was moved: p puts a turn's files on disk.")
    assert texts(played) == {"a.txt": "two\n", "b.txt": "new\n"}
