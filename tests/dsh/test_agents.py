"""What agents get: pages of prompts, and DSH's /message-edit command and edit_sent_message tool."""

import json

from dsh_tui.host import install
from tests.support.logs import Log
from tests.support.terminal import at_a_terminal

PENCIL = """
export const inject = ['commands', 'tools'];
export function apply(ctx) {
  ctx.commands.register({ name: 'message-edit', description: 'Pencil',
    handler: () => ({ kind: 'success', text: 'pencil' }) });
  ctx.tools.register({ name: 'edit_sent_message', description: 'Pencil',
    parameters: { type: 'object', properties: {} }, execute: async () => ({}),
    output: { schema: { type: 'object', additionalProperties: true }, render: () => [] } });
}
"""


def test_prompts_come_in_pages_newest_first_without_those_that_left_the_context(home, call):
    log = Log().turns(*(f"p{n}" for n in range(1, 25)), "长" * 4001, "dropped")
    log.turn("last", cutting="dropped").summarise("p2").write(home)

    first = call("prompts", "a")
    second = call("prompts", "a", "--before", first["next"])
    assert [(p["text"], p["truncated"]) for p in first["prompts"][:2]] == [
        ("last", False),
        ("长" * 4000, True),
    ]
    assert (len(first["prompts"]), second["next"]) == (20, None)
    assert [prompt["text"] for prompt in second["prompts"]] == ["p6", "p5", "p4", "p3"]
    assert "… [truncated]" in call("prompts", "a", plain=True)


def test_the_tool_lists_freely_and_edits_another_idle_session_only_if_approved(cart):
    def use(answer=None, **arguments):
        command = ("send", caller, "--text", f"edit_sent_message {json.dumps(arguments)}")
        with at_a_terminal(cart, *command) as (process, expect):
            asked = expect("[y/N]", answer) if answer else ""
            assert process.wait() == 0
        return cart.cli("show", caller)["turns"][-1]["tools"][0]["result"], asked

    install.install(cart.places, agent_tool=True)
    # The agent can write here, and what it writes must not run outside its sandbox.
    (cart.project / "msgspec.py").write_text("raise SystemExit('planted')")
    cart.project, project = cart.root, cart.project
    with cart.stock(cwd=project):
        cart.until(lambda: cart.cli("host", "status")["hosts"])
        caller = cart.cli("new", "--text", "hello", "--cwd", project)["session"]
        listed = json.loads(use(action="list", sessionId=cart.id)[0])
        assert listed == cart.cli("prompts", cart.id)
        edit = {"action": "edit", "sessionId": cart.id, "seq": listed["prompts"][1]["seq"]}
        edit |= {"originalText": "write cart.py", "text": "two", "requestId": "r1"}

        before = cart.log(cart.id)
        assert '"stale"' in use(**edit | {"originalText": "write"})[0]
        assert "own session" in use(**edit | {"sessionId": caller})[0]
        result, asked = use("n\n", **edit)
        assert ("did not approve" in result, cart.log(cart.id)) == (True, before)
        assert "Drop turns 2–3 of “Cart”" in asked

        result = json.loads(use("y\n", **edit)[0])
        assert (result["cut"], result["reply"]) == ([2, 3], "Re: two")
        repeat = cart.cli("truncate", cart.id, "--turn", 2, "--request-id", "r1")
        assert repeat == result | {"repeated": True}
    one, note, *rest = cart.resume(cart.id).prompts
    assert (one, rest, (project / "cart.py").exists()) == ("one", ["two", "again"], True)
    assert note.endswith("\n- cart.py")


def test_the_command_edits_and_both_give_way_to_pencil(cart):
    def command(line):
        return dsh.command(cart.id, line)["result"]["text"]

    def tools():
        sent = dsh.say(cart.id, f"tools {len(cart.requests)}").body["tools"]
        return [each["description"] for each in sent if each["name"] == "edit_sent_message"]

    patch, pencil = cart.home / "cordis.patch.yml", cart.root / "dsh-message-pencil.mjs"
    pencil.write_text(PENCIL)
    with cart.stock() as dsh:
        cart.cli("connect")
        assert (dsh.command(cart.id, "/message-edit"), tools()) == (None, [])
        assert cart.cli("connect", "--agent-tool")["agent_tool"]
        seq = json.loads(command("/message-edit"))["prompts"][1]["seq"]
        edit = {"action": "edit", "seq": seq, "originalText": "three", "text": "3"}
        assert json.loads(command(f"/message-edit {json.dumps(edit)}"))["reply"] == "Re: 3"
        assert "not understood" in command("/message-edit nonsense")

        with patch.open("a") as file:
            print(f"- insert: [{{id: pencil, name: {pencil}}}]", file=file)
        cart.until(
            lambda: (
                (dsh.command(cart.id, "/message-edit") or {}).get("result", {}).get("text")
                == "pencil"
            )
        )
        assert tools() == ["Pencil"]
    with cart.stock() as dsh:
        cart.until(lambda: cart.cli("host", "status")["hosts"])
        assert (command("/message-edit"), tools()) == ("pencil", ["Pencil"])
        assert cart.cli("doctor")["problems"] == []
