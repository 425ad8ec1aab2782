"""Versions, reviving cut turns, and hiding branches."""

from tests.support.logs import Log
from tests.support.visit import visit


def test_versions_say_where_they_came_from_and_cut_turns_can_be_revived(cart):
    cart.fails("not-found", "revive", cart.id)
    cart.cli("rewrite", cart.id, "--turn", 3, "--text", "Rewritten")
    child = cart.cli("branch", cart.id, "--turn", 3, "--text", "3")["session"]
    cart.cli("truncate", cart.id, "--turn", 2, "--text", "2", "--yes")
    cart.fails("not-found", "revive", cart.id, "--turn", 1)
    revived = cart.cli("revive", cart.id, "--turn", 3)
    assert (revived["turns"], len(cart.requests)) == ([2, 3], 2)

    assert [tuple(each.values()) for each in cart.cli("versions", child)["versions"]] == [
        (cart.id, 1, "original", None, False),
        (child, 3, "edit", {"session": cart.id, "turn": 3}, True),
        (cart.id, 5, "cut", {"session": cart.id, "turn": 2}, False),
        (revived["session"], None, "revive", {"session": cart.id, "turn": 5}, False),
    ]
    cart.cli("send", revived["session"], "--text", "four")
    assert cart.requests[-1].texts("assistant")[-1] == "Rewritten"
    assert [request.prompts for request in cart.resume(revived["session"], cart.id)] == [
        ["one", "write cart.py", "three", "four", "again"],
        ["one", "2", "again"],
    ]


def test_turns_that_another_plugin_cut_can_be_revived(world):
    Log(cwd=world.project).turns("one", "two").turn("deux", cutting="two").write(world.home)
    assert world.resume(world.cli("revive", "a")["session"]).prompts == ["one", "two", "again"]


def write_versions(home):
    first = Log("a").turns("one", "two").title("A")
    second = first.fork("b", 2).turns("deux", "trois").title("B")
    third = second.fork("c", 3).turns("drei").title("C")
    return [log.write(home) for log in (first, second, third)]


def test_a_hidden_branch_keeps_its_children_and_its_log(home, call):
    logs = {path: path.read_bytes() for path in write_versions(home)}
    assert call("hide", "b") == {"session": "b", "hidden": True}
    assert [each["id"] for each in call("list")] == ["a", "c"]
    assert [each["hidden"] for each in call("list", "--all")] == [False, True, False]
    assert [node["prompt"] for node in call("tree", "a")["nodes"]] == ["one", "two", "deux", "drei"]
    assert len(call("tree", "a", "--all")["nodes"]) == len(call("tree", "b")["nodes"]) == 5
    call("unhide", "b")
    assert (len(call("list")), {path: path.read_bytes() for path in logs}) == (3, logs)


async def test_u_and_ctrl_r_step_through_forks_that_name_no_source(home, opened_home):
    write_versions(home)
    async with visit(opened_home, "c") as user:
        await user.at("@ C")
        await user.press("u")
        await user.see("Version 2 of 3", "@ B")
        await user.at("3 trois")
        await user.press("u")
        await user.at("2 two")
        await user.press("u")
        await user.see("first version", "@ A")
        await user.press("ctrl+r")
        await user.at("2 deux")
        await user.press("ctrl+r")
        await user.at("3 drei")
        await user.press("ctrl+r")
        await user.see("No version was made from this one")


async def test_hiding_on_the_screen_and_bringing_back(home, opened_home):
    write_versions(home)
    async with visit(opened_home, "b") as user:
        await user.press("X")
        await user.see("Hid “B”", "2 branches · 1 hidden", "drei")
        await user.lose("trois")
        await user.press(".")
        await user.see("trois", "hidden · B")
        await user.press("u", "X")
        await user.see("“B” is no longer hidden")
    assert opened_home.hidden.all() == set()

    for session in "abc":
        opened_home.hidden.put(session, True)
    async with visit(opened_home) as user:
        await user.see("Press . to show them")
        await user.press(".", "enter")
        await user.see("3 branches", "hidden · @ C")
