"""The rest of the actions through the screen, on real DSH."""

import asyncio
import base64
from pathlib import Path

from tests.conftest import PIXEL
from tests.dsh.test_carry_on import images, route
from tests.support.visit import visit


def count_bells(user):
    rung = []
    user.app.bell = lambda: rung.append(1)
    return rung


async def test_the_menu_chooses_model_effort_and_attachments(cart):
    (picture := cart.root / "图.png").write_bytes(base64.b64decode(PIXEL["data"]))
    async with visit(cart.open_home(), cart.id) as user:
        await user.press("e", "ctrl+o")
        await user.choose("Model", "deepseek-v4-pro")
        await user.see("Editing turn 3 · deepseek-v4-pro · 1 attachment")
        await user.press("ctrl+o")
        await user.choose("Reasoning effort", "max")
        await user.see("pro · max")
        await user.press("ctrl+o")
        await user.choose("Drop  ")
        await user.lose("attachment")
        await user.press("escape", "e")
        await user.see("Editing turn 3 · your draft · deepseek-v4-pro · max ─")
        await user.press("ctrl+o")
        await user.choose("Attach an image")
        await user.see("The path of")
        await user.press("x", "enter")
        await user.see("There is no file")
        await user.paste(str(picture), replacing=True)
        await user.press("enter")
        await user.see("1 attachment")
        await user.press("ctrl+o")
        await user.choose("Model", "deepseek-flash")
        await user.see("deepseek-flash · max")
        await user.press("ctrl+s")
        await user.see("Cart (1)", "+ image 图.png", "Re: three")
    assert (images(cart.requests[0]), route(cart.requests[0])) == (1, ("deepseek-flash", "max"))


async def test_a_branch_without_sending_waits_and_a_replay_shows_its_progress(cart):
    cart.gate.set()
    cart.cli("send", cart.id, "--text", "slow four")
    cart.gate.clear()
    async with visit(cart.open_home(), cart.id, (120, 30)) as user:
        rung = count_bells(user)
        await user.press("k", "k", "e")
        await user.retype("two")
        await user.press("ctrl+n")
        await user.at("draft · @ Cart (1)")
        assert (cart.drafts(), len(cart.requests), rung) == (["two"], 1, [])
        await user.press("u", "e", "ctrl+r")
        await user.see("Moves cart.py", "2 prompts replayed")
        await user.until(lambda: user.app.screen.editor.outlook.seen)
        await user.press("ctrl+s")
        await user.at("replay 2/2")
        await user.press("e")
        await user.see("has 1 other run going")
        cart.gate.set()
        await user.until(lambda: rung)
    assert cart.requests[-1].prompts == ["one", "write cart.py", "three", "slow four"]


async def test_going_back_from_a_truncation_lands_on_the_cut_turns_and_revives_them(cart):
    cart.cli("truncate", cart.id, "--turn", 2, "--text", "two", "--yes")
    async with visit(cart.open_home(), cart.id) as user:
        await user.press("u")
        await user.at("○ 2 write cart.py")
        await user.see("U revives its", "U Revive")
        await user.press("ctrl+r")
        await user.at("5 two")
        await user.press("u", "U")
        await user.at("@ Cart (1)")
        await user.press("=")
        await user.see("Rename this session")
        await user.press(*"旧的", "enter")
        await user.at("@ 旧的")
        await user.press("i", *"four", "ctrl+s")
        await user.see("Re: four")
    assert cart.requests[-1].prompts == ["one", "write cart.py", "three", "four"]


async def test_the_new_prompt_editor_steers_runs_commands_and_starts_sessions(cart, monkeypatch):
    monkeypatch.chdir(cart.project)
    async with visit(cart.open_home(), cart.id) as user:
        await user.press("i", *"slow", "ctrl+s")
        await user.see("Re: slow")
        await user.press("i", *"left")
        await user.see("^s Steer")
        await user.press("ctrl+s")
        await user.see("You · waiting for DSH")
        cart.gate.set()
        await user.see("You · steering", "Re: left")
        await user.lose("live")
        await user.press("i", *"/permission read-only")
        await user.see("Runs DSH's /permission")
        await user.press("ctrl+s")
        await user.see("/permission: preset read-only")
        await user.press("i", *"/compacts", "ctrl+s")
        await user.see("Did you mean /compact?")
        await user.press("y")
        await user.see("Re: /compacts")
        await user.lose("live")
        await user.press("i", *"apart", "ctrl+n")
        await user.at("1 apart")
        await user.see("Re: apart")
        await user.press("escape", "escape")
        await user.see("2 conversations")
        await user.press("i", *"third", "escape", "i")
        await user.see("New session in", "third")
        await user.press("ctrl+s")
        await user.at("1 third")
        await user.see("Re: third")
    assert [request.prompts[-2:] for request in cart.requests[1:]] == [
        ["slow", "left"],
        ["left", "/compacts"],
        ["apart"],
        ["third"],
    ]
    assert cart.drafts() == []
    assert {each["cwd"] for each in cart.cli("list")} == {str(Path.cwd())}


async def test_a_held_session_offers_to_branch_or_to_connect(cart):
    with cart.stock() as dsh:
        dsh.say(cart.id, "four")
        async with visit(cart.open_home(), cart.id) as user:
            await user.press("e", "!", "ctrl+t")
            await user.see("Another DSH has this session open", "b Branch instead", "c Connect")
            await user.press("b")
            await user.see("Re: four!", "@ Cart (1)")
            await user.lose("live")
            await user.press("u", "e", "?", "ctrl+t")
            await user.see("c Connect")
            await user.press("c")
            await user.see("forget turn 4")
            await user.press("y")
            await user.see("Re: four?")
            await user.lose("live")

            rung = count_bells(user)
            await asyncio.to_thread(dsh.submit, cart.id, "escalate web")
            await user.see("Allow bash?")
            assert rung
            await user.press("y")
            await user.until(lambda: cart.has_answered(cart.id, "escalate web"))
            await user.press("C")
            await user.choose("Disconnect")
            await user.see("Disconnected")
    assert (cart.project / "web").exists()
    assert not (cart.home / "cordis.patch.yml").exists()
    assert cart.resume(cart.id).prompts[-3:] == ["four?", "escalate web", "again"]


async def test_a_commands_lines_get_room_and_its_turn_gets_the_cursor(cart):
    async with visit(cart.open_home(), cart.id) as user:
        await user.press("i", *"/help", "ctrl+s")
        await user.see("/compact", "/permission", "/plan", "Close")
        await user.press("escape")
        await user.lose("Close")
        await user.press_alone("i")
        await user.press(*"/plan slow drawing", "ctrl+s")
        await user.at("slow drawing")
