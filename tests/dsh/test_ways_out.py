"""On the screen, a project that has moved and a log that DSH refuses lead on, with the text."""

import pytest

from tests.support.logs import Log
from tests.support.visit import visit


@pytest.fixture
def moved(cart, monkeypatch):
    """The project's new place, in which the screen is started."""
    monkeypatch.chdir(place := cart.project.rename(cart.root / "moved"))
    cart.project = place
    return place


def newest(cart):
    return cart.session(next(row["id"] for row in cart.cli("list") if row["id"] != cart.id))


@pytest.mark.parametrize(
    ("keys", "prompt"),
    [(["e", "!", "ctrl+s"], "three!"), (["e", "!", "ctrl+t"], "three!"), (["r"], "three")],
)
async def test_a_rerun_in_a_moved_project_asks_where_and_branches(cart, moved, keys, prompt):
    before = cart.log(cart.id)
    async with visit(cart.open_home(), cart.id, (160, 24)) as user:
        await user.press(*keys)
        await user.see("Branch in which directory?", "The project directory", str(moved))
        await user.press("enter")
        await user.see("Branched from turn 3")
        await user.until(lambda: cart.requests)
    assert [request.prompts for request in cart.requests] == [["one", "write cart.py", prompt]]
    assert (newest(cart).cwd, cart.log(cart.id), cart.drafts()) == (str(moved), before, [])


async def test_a_new_prompt_in_a_moved_project_goes_to_a_new_session_there(cart, moved):
    async with visit(cart.open_home(), cart.id, (160, 24)) as user:
        await user.press("i", *"four", "ctrl+s")
        await user.see("in which directory?")
        await user.press("end", *"/nowhere", "enter")
        await user.see("There is no directory")
        await user.press("escape")
        await user.see("Keep draft", "four")
        await user.press("ctrl+s")
        await user.see("in which directory?")
        await user.press("enter")
        await user.see("Keeps turns 1–3.")
        await user.press("y")
        await user.see("Re: four")
    assert [each.prompts for each in cart.requests] == [["one", "write cart.py", "three", "four"]]
    assert (newest(cart).cwd, cart.drafts()) == (str(moved), [])


@pytest.mark.parametrize(("key", "text"), [("i", "more"), ("e", "twomore")])
async def test_a_refused_log_is_rescued_there_and_then_and_the_text_goes_along(world, key, text):
    log = Log("a", world.project).turns("one", "two")
    log.path(world.home).write_bytes(b"".join([*log.frames(), b"junk" * 40]))
    async with visit(world.open_home(), "a") as user:
        await user.press(key, *"more", "ctrl+s")
        await user.see("Rescue this session?", "DSH will not open this log.")
        await user.press("escape")
        await user.see("Keep draft", text)
        await user.press("ctrl+s")
        await user.see("Rescue this session?")
        await user.press("y")
        await user.see(f"Your text waits: {key} opens it.")
        await user.press(key)
        await user.see("Keep draft", text)
        await user.press("ctrl+s")
        await user.see(f"Re: {text}")
    assert [request.prompts[-1] for request in world.requests] == [text]
    assert world.drafts() == []


async def test_an_enter_typed_ahead_does_not_choose_a_directory(opened_home, home, monkeypatch):
    monkeypatch.setattr("dsh_tui.ui.dialogs.base.GLANCE_SECONDS", 600)
    Log("a", home / "gone").turns("one").write(home)
    async with visit(opened_home, "a") as user:
        await user.press("e", "!", "ctrl+s")
        await user.see("in which directory?")
        await user.pilot.press("enter")
        await user.see("came too soon", "in which directory?")
