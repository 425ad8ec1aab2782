"""Text as terminals really deliver it, through a pseudo-terminal."""

import os
import signal

import pytest

from dsh_tui.host.launch import sockets_of
from tests.support.logs import Log
from tests.support.terminal import at_a_terminal
from tests.support.visit import visit

LINES = [f"retry {n}\t第 {n} 行, yes" for n in range(200)]
IME = "请把购物车的总价改成用十进制计算并且四舍五入到分"


@pytest.mark.parametrize("end", ["\r", "\r\n"])
@pytest.mark.parametrize("brackets", [("", ""), ("\x1b[200~", "\x1b[201~")])
def test_a_paste_sends_nothing_in_the_editor_or_outside_it(cart, end, brackets):
    paste = brackets[0] + end.join(LINES) + end + brackets[1]
    with at_a_terminal(cart, cart.id) as (process, expect):
        expect("Rewrite", paste)
        expect.pause()
        expect("", "i")
        expect("Keep draft", paste)
        cart.until(lambda: expect.drain() or cart.drafts() == ["\n".join(LINES) + "\n"])
        cart.until(lambda: expect.drain() or sockets_of(cart.places))
    assert (process.returncode, cart.requests, len(cart.cli("list"))) == (129, [], 1)


def test_an_input_methods_commit_arrives_whole_and_its_enter_adds_a_line(cart):
    with at_a_terminal(cart, cart.id) as (process, expect):
        # This sequence would ask the terminal for the kitty protocol, in which commits garble.
        assert "\x1b[>" not in expect("Rewrite", "i")
        expect("Keep draft", f"{IME}\r")
        cart.until(lambda: expect.drain() or cart.drafts() == [f"{IME}\n"])
        assert cart.requests == []
        process.send_signal(signal.SIGKILL)
    with at_a_terminal(cart, cart.id) as (process, expect):
        expect("Rewrite", "i")
        expect(IME, "\x13")
        cart.until(lambda: expect.drain() or cart.requests)
    assert cart.requests[0].prompts[-1] == IME


def test_the_users_editor_takes_the_text_and_gives_it_back(cart):
    script = cart.root / "my editor"
    script.write_text(
        '#!/bin/sh\nprintf \'\\357\\273\\277%s, edited\\r\\n\' "$(cat "$1")" > "$1"\n'
    )
    script.chmod(0o755)
    cart.environ |= {"VISUAL": f"'{script}'", "EDITOR": os.devnull}
    with at_a_terminal(cart, cart.id) as (_, expect):
        expect("Rewrite", "e")
        expect("Keep draft", "\x07")
        expect("three, edited", "\x13")
        cart.until(lambda: expect.drain() or cart.requests)
    assert cart.requests[0].prompts[-1] == "three, edited"


def test_a_draft_that_the_disk_refuses_is_kept_and_printed_at_the_end(world):
    Log("a", world.project).turns("one").write(world.home)
    (world.root / "state").write_text("not a directory")
    world.environ["DSH_TURNS_DSH"] = "no-such-dsh"
    with at_a_terminal(world, "a") as (process, expect):
        expect("Rewrite", "i")
        expect("Keep draft", "宝贵的")
        expect("Cannot save the draft", "\x1b")
        expect("Rewrite", "i")
        expect("宝贵的", "\x1b")
        expect("Rewrite", "q")
        expect("This draft could not be saved:\r\n\r\n宝贵的")
        assert process.wait() == 0


async def test_a_letter_that_begins_a_new_row_of_a_full_editor_is_in_view(home, opened_home):
    Log("s").turn("line\n" * 30 + "x" * 71, "ok").write(home)
    async with visit(opened_home, "s") as user:
        await user.press("e")
        await user.see("xxx")
        for letter in "αβγδεζ":
            await user.press(letter)
            await user.settle()
            assert letter in user.text
