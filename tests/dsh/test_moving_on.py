"""A session can be carried on though its preset or its directory is gone."""

import json

import pytest

from tests.support.acting import bash, do

OWN_PRESET = {"id": "garden", "order": 9, "plugins": []}


def test_a_preset_that_is_gone_gives_way_to_the_default(world):
    row = {"id": "preset-garden", "name": "@deepseek-ai/dsh-agent-preset", "config": OWN_PRESET}
    world.patch({"insert": [row]})
    world.model.script = lambda request, script=world.model.script: script(
        type(request)({"tools": [], **request.body})
    )
    with world.stock() as dsh:
        request = {"cwd": str(world.project), "agentPreset": "garden"}
        session = dsh.call("session/create", request=request)["sessionId"]
        dsh.command(session, "/permission read-only")
        dsh.say(session, "one")
        dsh.say(session, "two")
    (world.home / "cordis.patch.yml").unlink()

    error = world.fails("damaged", "send", session, "--text", "three")["error"]
    assert ("“garden”" in error["message"], "rescue" in error["message"]) == (True, True)
    children = []
    for action in (["branch", session, "--turn", 2], ["rescue", session]):
        done = world.run(*action, "--json")
        assert "the preset “garden”, so the new session has “standard”" in done.stderr.decode()
        children.append(json.loads(done.stdout)["session"])
        assert (
            "preset read-only" in world.cli("send", children[-1], "--text", "/permission")["reply"]
        )
    assert [each.prompts for each in world.resume(*children)] == [["one", "two", "again"]] * 2


@pytest.mark.parametrize("action", [["branch", "--turn", 5, "--text", "five"], ["rescue"]])
def test_a_project_that_was_moved_is_carried_on_where_it_is_now(cart, action):
    (cart.project / "shed").mkdir()
    cart.send(cart.id, do(("working_directory", {"cd": "shed"})))
    cart.send(cart.id, "five")
    cart.cli("host", "stop")
    moved = cart.project = cart.project.rename(cart.root / "项目 moved")

    error = cart.fails("no-directory", "branch", cart.id, "--turn", 5)["error"]
    assert "--cwd DIR" in error["message"]
    for bad in ("nowhere", "AGENTS.md", " "):
        cart.fails("no-directory", action[0], cart.id, *action[1:], "--cwd", bad)
    child = cart.cli(action[0], cart.id, *action[1:], "--cwd", " . ")["session"]
    here = cart.send(child, do(bash("touch made; pwd")))[-1].strip()
    assert here == str(moved / "shed" if action[0] == "branch" else moved)
    assert len(list(moved.rglob("made"))) == 1
    assert cart.resume(child).prompts[0] == "one"
    assert child in json.dumps(cart.cli("tree", cart.id))


def test_cut_turns_are_revived_in_another_directory(cart):
    cart.cli("truncate", cart.id, "--turn", 2, "--text", "2", "--yes")
    cart.cli("host", "stop")
    cart.project = cart.project.rename(cart.root / "moved")
    cart.fails("no-directory", "revive", cart.id)
    child = cart.cli("revive", cart.id, "--cwd", ".")["session"]
    assert cart.resume(child).prompts == ["one", "write cart.py", "three", "again"]
