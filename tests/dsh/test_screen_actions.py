"""The three actions through the screen, on real DSH."""

import asyncio

import pytest

from tests.support.visit import visit

sizes = pytest.mark.parametrize("size", [(80, 24), (160, 50)])


@sizes
async def test_find_a_conversation_edit_a_prompt_and_watch_the_branch(cart, size):
    before = cart.log(cart.id)
    async with visit(cart.open_home(), size=size) as user:
        await user.see("Cart", "3 turns", "Re: three")
        await user.press("enter")
        await user.at("3 three")
        await user.press("k", "e")
        await user.see("Editing turn 2", "Moves cart.py · 1 turn kept · 2 dropped")
        await user.retype("slow two")
        await user.until(lambda: user.app.screen.editor.outlook.seen)
        await user.press("ctrl+s")
        await user.see("Assistant · writing", "Re: slow two", "Cart (1) · 2 branches", "x Stop")
        await user.at("→ Re: slow two")
        await user.at("live")
        cart.gate.set()
        await user.lose("live")
        await user.see("‹ 2/2 ›", "Re: slow two")

    assert [request.prompts for request in cart.requests] == [["one", "slow two"]]
    assert (cart.log(cart.id), cart.drafts()) == (before, [])
    assert cart.resume(cart.cli("list")[1]["id"]).prompts == ["one", "slow two", "again"]


@sizes
async def test_truncate_after_a_confirmation(cart, size):
    async with visit(cart.open_home(), cart.id, size) as user:
        await user.press("k", "e")
        await user.retype("two")
        await user.press("ctrl+t")
        await user.see("forget turns 2–3", "delete  cart.py", "web page")
        await user.press("enter", "n")
        await user.see("2 dropped")
        assert cart.requests == []
        await user.press("ctrl+t")
        await user.see("forget turns")
        await user.press("y")
        await user.at("5 two")
        await user.see("Re: two", "├─○ 2 write cart.py", "│ ○ 3 three")

    assert [request.prompts for request in cart.requests] == [["one", "two"]]
    assert cart.resume(cart.id).prompts == ["one", "two", "again"]


@sizes
async def test_rewrite_a_reply_send_on_and_restore(cart, size):
    async with visit(cart.open_home(), cart.id, size) as user:
        await user.press("w")
        await user.retype("蓝色")
        await user.see("Original reply", "Re: three", "蓝色")
        await user.press("ctrl+s")
        await user.at("rewritten")
        await user.see("Assistant · rewritten", "┃ 蓝色")
        await user.press("i", *"four", "enter", *"more", "ctrl+s")
        await user.see("Re: four")
        await user.lose("live")
        await user.press("k", "W")
        await user.lose("rewritten")
        await user.press("i", *"five", "ctrl+s")
        await user.see("Re: five")
        await user.lose("live")

    assert cart.requests[0].prompts[-1] == "four\nmore"
    assert [request.texts("assistant")[3] for request in cart.requests] == ["蓝色", "Re: three"]
    assert cart.resume(cart.id).prompts[-3:] == ["four\nmore", "five", "again"]


async def test_x_stops_a_run_and_r_retries_it(cart):
    async with visit(cart.open_home(), cart.id) as user:
        await user.press("i", *"slow", "ctrl+s")
        await user.see("Re: slow")
        await user.press("x")
        await user.at("stopped")
        cart.gate.set()
        await user.press("r")
        await user.at("Cart (1)")
        await user.see("‹ 2/2 ›", "Re: slow")
    assert [request.prompts[-2:] for request in cart.requests] == [["three", "slow"]] * 2


async def test_approvals_and_questions_are_asked_on_the_screen(cart):
    cart.cli("send", cart.id, "--text", "escalate yes", "--no-wait")
    async with visit(cart.open_home()) as user:
        await user.see("Allow bash?", "touch yes", "It needs the")
        await user.press("escape")
        await user.see("waiting", "a Answer")
        assert not (cart.project / "yes").exists()
        await user.press("enter", "a")
        await user.see("Allow bash?")
        await user.press("y")
        await user.see("Re: escalate yes")
        await user.lose("live")
        await user.press("i", *"escalate no", "ctrl+s")
        await user.see("touch no", "Allow once")
        await user.press(*"ity")
        assert "Allow once" in user.text
        await user.press_alone("n")
        await user.see("Re: escalate no")
        await user.lose("live")
        await user.press("i", *"ask", "ctrl+s")
        await user.see("Which colour?")
        await user.press(*"绿色", "enter")
        await user.see("Re: ask")

    assert [(cart.project / name).exists() for name in ("yes", "no")] == [True, False]
    assert "绿色" in str(cart.requests[-1].messages[-1])


async def test_a_failure_says_what_to_do_and_keeps_the_text(cart):
    home = cart.open_home()
    del home.environ["DEEPSEEK_API_KEY"]
    async with visit(home, cart.id) as user:
        await user.press("e", "!", "ctrl+s")
        await user.see("no API key", "Editing turn 3", "three!")
        await user.press("!")
        await user.see("three!!")

    cart.refuse = 400
    async with visit(cart.open_home(), cart.id) as user:
        await user.press("e", "ctrl+t")
        await user.see("forget turn 3")
        await user.press("y")
        await user.see("History was cut", "Not today")
        await user.at("failed")
        await user.press("i")
        await user.see("New prompt to Cart · 1 attachment")
    assert cart.drafts() == ["three!!"]


async def test_another_dshs_work_appears_marked_in_words_and_is_not_hindered(cart):
    async with visit(cart.open_home(), cart.id, (120, 30)) as user:
        await user.press("k")
        with await asyncio.to_thread(cart.stock) as dsh:
            await asyncio.to_thread(dsh.submit, cart.id, "slow four")
            await user.see("4 slow four", "live")
            assert "2 write cart.py" in user.cursor
            await user.press("escape")
            await user.see("running")
            cart.gate.set()
            await user.see("held", "Re: slow four")
            await asyncio.to_thread(lambda: dsh.say(dsh.create(), "brand new"))
            await user.see("2 conversations")
        await user.lose("held")
