"""A lock that another process holds stops one change, and nothing else."""

import asyncio

import pytest

from dsh_tui.errors import UserError
from dsh_tui.userdata import files
from tests.support.logs import Log
from tests.support.visit import visit


@pytest.mark.parametrize(
    ("lock", "keys"),
    [
        (lambda home: home.places.ours / "labels.lock", "*"),
        (lambda home: home.places.ours / "hidden.lock", "X"),
        (lambda home: home.rewrites._lock, "W"),
    ],
)
async def test_keys_work_while_a_change_waits_for_a_lock(opened_home, home, call, lock, keys):
    Log("a").turns("one", "two").write(home)
    call("rewrite", "a", "--turn", 2, "--text", "new")
    async with visit(opened_home, "a", (240, 24)) as user:
        with files.locked(lock(opened_home)):
            await user.press(keys, "k")
            await user.at("1 one")
            # Had the wait held the key up, moving would have cleared this.
            await user.see("Another dsh-tui has held", lock(opened_home).name)


async def test_a_rewrite_that_meets_a_lock_keeps_its_text(opened_home, home):
    Log("a").turns("one").write(home)
    async with visit(opened_home, "a") as user:
        with files.locked(opened_home.rewrites._lock):
            await user.press("w", "!", "ctrl+s")
            await user.see("Saving…")
            await user.see("Another dsh-tui has held", "Re: one!")
        await user.press("ctrl+s")
        await user.see("Rewritten.")
    assert (list(opened_home.rewrites.texts("a").values()), opened_home.drafts.all()) == (
        ["Re: one!"],
        [],
    )


async def test_a_wait_for_a_lock_can_be_cancelled_and_has_an_end(tmp_path):
    path = tmp_path / "some.lock"

    async def take(seconds):
        async with files.locked_async(path, seconds):
            return True

    async with files.locked_async(path):
        cancelled, patient = asyncio.create_task(take(60)), asyncio.create_task(take(60))
        with pytest.raises(UserError, match=r"some\.lock"):
            await take(0.05)
        cancelled.cancel()
    assert await patient
    assert (cancelled.cancelled(), await take(0)) == (True, True)


async def test_a_running_branch_is_hidden_neither_by_command_nor_by_key(cart):
    cart.cli("send", cart.id, "--text", "slow", "--no-wait")
    cart.fails("busy", "hide", cart.id)
    async with visit(cart.open_home(), cart.id) as user:
        await user.press("X")
        await user.see("This branch is running.")
        cart.gate.set()
        await user.lose("live")
    assert cart.open_home().hidden.all() == set()
    assert cart.cli("hide", cart.id)["hidden"]
