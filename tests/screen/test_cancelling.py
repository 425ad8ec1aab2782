"""Every wait for DSH ends on a key, and the screen says what became of the text."""

import asyncio

import pytest

from dsh_tui.host.client import Host
from tests.support.logs import Log
from tests.support.terminal import at_a_terminal
from tests.support.visit import visit

CANCELLED = "Cancelled. Nothing was sent to DSH."


@pytest.fixture
def stuck(world):
    """A world whose DSH never comes up. It ends when its file is gone."""
    script = world.root / "stuck"
    script.write_text('#!/bin/sh\nwhile [ -e "$0" ]; do sleep 0.1; done\n')
    script.chmod(0o755)
    world.environ["DSH_TURNS_DSH"] = str(script)
    Log("a", world.project).turns("one").write(world.home)
    yield world
    script.unlink()


@pytest.mark.parametrize(
    ("session", "keys", "text"),
    [("a", ["i"], "two"), ("a", ["e"], "onetwo"), (None, ["i"], "two")],
)
async def test_esc_gives_the_editor_back_with_its_text(stuck, session, keys, text):
    async with visit(stuck.open_home(), session) as user:
        await user.see("one")
        await user.press(*keys, *"two", "ctrl+s")
        await user.see("Handing it to DSH… · esc cancels")
        await user.press("escape")
        await user.see(CANCELLED, "Keep draft")
        await user.press("q")
        await user.see(f"{text}q")
    assert stuck.drafts() == [f"{text}q"]


@pytest.mark.parametrize("key", ["r", "R"])
async def test_esc_cancels_a_retry_which_can_then_be_asked_for_again(stuck, key):
    async with visit(stuck.open_home(), "a") as user:
        for _ in range(2):
            await user.press(key)
            await user.see("Retrying turn 1 on a new branch… · esc cancels")
            await user.press("escape")
            await user.see(CANCELLED, "e Edit")


async def test_esc_cancels_the_list_of_models_and_a_new_title(stuck):
    async with visit(stuck.open_home(), "a") as user:
        await user.press("i", *"two", "ctrl+o")
        await user.choose("Model")
        await user.see("Asking DSH for its models… · esc cancels")
        await user.press("escape")
        await user.see(CANCELLED, "Keep draft", "two")
        await user.press("escape")
        await user.press_alone("f2")
        await user.see("Rename this session")
        await user.press(*"name", "enter")
        await user.see("Waiting for DSH…")
        await user.press("escape")
        await user.lose("Waiting for DSH…")
        await user.press("s")
        await user.see("Rename this session", "names")


@pytest.mark.parametrize("key", ["q", "\x03", "\x11"])
@pytest.mark.parametrize(
    ("keys", "then", "waiting", "left"),
    [
        ("i", "two\x13", "Handing it", ["two"]),
        ("=", "name\r", "Waiting for", []),
        ("r", "", "Retrying", []),
    ],
)
def test_the_keys_that_quit_do_not_wait_for_dsh(stuck, keys, then, waiting, left, key):
    with at_a_terminal(stuck, "a") as (process, expect):
        expect("Rewrite", keys)
        if then:
            expect("Keep draft" if left else "Rename this", then)
        expect(waiting, key)
        stuck.until(lambda: expect.drain() or process.poll() is not None)
    assert (process.returncode, stuck.drafts()) == (0, left)


async def test_esc_cancels_reviving_and_rescuing(stuck):
    log = Log("b", stuck.project).turns("uno", "dos").turn("tres", cutting="dos")
    log.write(stuck.home)
    async with visit(stuck.open_home(), "b") as user:
        await user.press("u")
        await user.see("U Revive")
        await user.press("U")
        await user.see("Reviving… · esc cancels")
        await user.press("escape")
        await user.see(CANCELLED)
    log.path(stuck.home).write_bytes(b"".join([*log.frames(), b"junk" * 40]))
    async with visit(stuck.open_home(), "b") as user:
        await user.see("F Rescue")
        await user.press("F")
        await user.see("Rescue this session?")
        await user.press("y")
        await user.see("Rescuing… · esc cancels")
        await user.press("escape")
        await user.see(CANCELLED)
        await user.press("i")
        await user.see("New prompt to")


async def test_a_cancel_that_comes_too_late_says_so_and_the_text_runs_once(cart, monkeypatch):
    answering, call = asyncio.Event(), Host.call

    async def slow_to_answer(host, op, **arguments):
        answer = await call(host, op, **arguments)
        if op == "run":
            await answering.wait()
        return answer

    monkeypatch.setattr(Host, "call", slow_to_answer)
    async with visit(cart.open_home(), cart.id) as user:
        await user.press("e", "!", "ctrl+s")
        await user.until(lambda: cart.requests)
        await user.press("escape")
        await user.see("Too late to cancel", "e Edit")
        await user.press("e")
        await user.see("Editing turn 3")
        await user.press("?")
        answering.set()
        await user.see("Branched from turn 3", "three?")
    assert [request.prompts[-1] for request in cart.requests] == ["three!"]
    assert cart.drafts() == ["three?"]
