"""The history of rewrites, their settings, and those of the plugin dsh-message-edit."""

import json

import pytest

from tests.support.logs import Log
from tests.support.visit import visit

# Like the plugin, it sends a changed copy of the request, and knows its own copies.
PLUGIN = """
import fs from 'node:fs';
export const inject = ['llm'];
export function apply(ctx, { file, prepend }) {
  const seen = new WeakSet();
  const hook = (request, next) => {
    const edits = JSON.parse(fs.readFileSync(file, 'utf8')).sessions[request.sessionId] ?? {};
    if (seen.has(request) || !request.messages.some(({ id }) => edits[id])) return next();
    const block = (m) => (b) => (b.type === 'text' ? { ...b, text: edits[m.id].text } : b);
    const change = (m) => (edits[m.id] ? { ...m, content: m.content.map(block(m)) } : m);
    const copy = { ...request, messages: request.messages.map(change) };
    seen.add(copy);
    return ctx.llm.stream(copy);
  };
  ctx.get('loader').await().then(() => ctx.on('llm/stream', hook, { global: true, prepend }));
}
"""


def write_edits(home, session, texts, when=1_700_000_000_000, directory="message-edit"):
    records = {
        key: {"messageId": key, "text": text, "version": "v", "createdAt": 1, "updatedAt": when}
        for key, text in texts.items()
    }
    (path := home / directory / "edits.json").parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"version": 1, "sessions": {session: records | {"bad": 5}}}))
    return path


def last_replies(shown):
    return [turn["replies"][-1]["id"] for turn in shown["turns"]]


@pytest.mark.parametrize("plugin", [None, "before ours", "after ours"])
def test_the_plugins_rewrites_apply_with_ours_on_top_and_its_file_is_never_written(cart, plugin):
    ids = last_replies(cart.cli("show", cart.id))
    edits = write_edits(cart.home, cart.id, dict(zip(ids, "ABC", strict=True)))
    before = edits.read_bytes()
    if plugin:
        (module := cart.root / "plugin.mjs").write_text(PLUGIN)
        config = {"file": str(edits), "prepend": plugin == "before ours"}
        rows = [{"insert": [{"id": "theirs", "name": str(module), "config": config}]}]
        (cart.home / "cordis.patch.yml").write_text(json.dumps(rows))
    cart.cli("rewrite", cart.id, "--turn", 2, "--text", "ours")
    cart.cli("rewrite", cart.id, "--turn", 3, "--restore")

    cart.cli("send", cart.id, "--text", "four")
    cart.cli("branch", cart.id, "--turn", 4)
    wanted = ["A", "Writing it.", "ours", "Re: three"]
    assert [request.texts("assistant") for request in cart.requests] == [wanted, wanted]
    context = cart.cli("context", cart.id)["messages"]
    assert [m["text"] for m in context if m["role"] == "assistant"][:4] == wanted
    assert edits.read_bytes() == before


def test_settings_decide_what_the_model_is_sent(cart):
    def sent():
        cart.cli("send", cart.id, "--text", f"next {len(cart.requests)}")
        return cart.requests[-1].texts("assistant")[0]

    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "A")
    cart.cli("settings", "rewrites.directory", "elsewhere")
    assert (sent(), list((cart.home / "dsh-turns/rewrites").iterdir())) == ("A", [])
    cart.cli("settings", "rewrites.apply", "off")
    assert (sent(), cart.cli("rewrites")[0]["effect"]) == ("Re: one", "annotation")
    assert cart.cli("show", cart.id)["turns"][0]["replies"][0]["rewrite"] == "A"
    assert "A" not in [message["text"] for message in cart.cli("context", cart.id)["messages"]]
    cart.cli("settings", "rewrites.apply", "default")
    cart.cli("settings", "rewrites.enabled", "off")
    cart.fails("disabled", "rewrite", cart.id, "--turn", 1, "--text", "B")
    assert sent() == "Re: one"
    cart.cli("settings", "rewrites.enabled", "on")
    assert sent() == "A"


def test_settings_have_the_plugins_defaults_and_take_text_as_it_is_typed(home, call):
    Log().turns("one").write(home)
    assert list(call("settings").values()) == [
        True,
        True,
        True,
        20000,
        f"{home}/dsh-turns/rewrites",
    ]
    assert call("settings", " Rewrites.Card", "OFF\r\n") == {"rewrites.card": False}
    assert call("settings", "rewrites.limit", "５") == {"rewrites.limit": 5}
    error = call("rewrite", "a", "--turn", 1, "--text", "sixsix", status=1)["error"]
    assert error["message"] == "A rewrite can have 5 characters, and this has 6."
    for name, value in (
        ("rewrites.limit", "0"),
        ("rewrites.limit", "²x"),
        ("rewrites.card", "maybe"),
    ):
        assert call("settings", name, value, status=1)["error"]["code"] == "bad-setting"
    assert call("settings", "colour", status=1)["error"]["code"] == "not-found"

    call("rewrite", "a", "--turn", 1, "--text", "A")
    (home / "file").touch()
    assert (
        call("settings", "rewrites.directory", home / "file/x", status=1)["error"]["code"]
        == "write-failed"
    )
    assert call("rewrites")[0]["rewrite"] == "A"


def test_history_lists_every_revision_and_any_can_be_restored(home, call):
    Log().turns("one", "two").turn("deux", cutting="two").summarise("one").write(home)
    ids = last_replies(call("show", "a"))
    write_edits(home, "session-a", {ids[2]: "theirs"})
    for turn, text in ((1, "x"), (2, "y"), (3, "first"), (3, "second")):
        call("rewrite", "a", "--turn", turn, "--text", text)
    assert [each["effect"] for each in call("rewrites")] == ["compacted", "cut", "not-connected"]

    assert call("rewrite", "a", "--turn", 3, "--revision", 1)["rewrite"] == "theirs"
    assert call("rewrite", "a", "--turn", 3, "--revision", 0)["rewrite"] is None
    assert (
        call("rewrite", "a", "--turn", 3, "--revision", 6, status=1)["error"]["code"] == "not-found"
    )
    last = call("rewrites", "a")[-1]
    assert [(each["text"], each["by"]) for each in last["history"]] == [
        ("theirs", "dsh-message-edit"),
        *((text, None) for text in ("first", "second", "theirs", None)),
    ]
    write_edits(home, "session-a", {ids[2]: "later"}, when=last["history"][-1]["time"] + 1)
    assert call("rewrites", "a")[-1]["rewrite"] == "later"


def test_the_plugins_own_settings_are_followed_and_a_damaged_file_is_reported(home, call):
    Log().turns("one").write(home)
    edits = write_edits(home, "session-a", {last_replies(call("show", "a"))[0]: "A"}, directory="x")
    config = {"dataDir": str(edits.parent), "rewriteInContext": False}
    (home / "cordis.patch.yml").write_text(json.dumps([{"id": "message-edit", "config": config}]))
    assert [(each["rewrite"], each["effect"]) for each in call("rewrites")] == [("A", "annotation")]

    edits.write_text("{")
    assert call("show", "a")["turns"][0]["replies"][0]["rewrite"] is None
    assert call("doctor", status=1)["problems"][0]["path"] == str(edits)


async def test_the_screen_lists_restores_and_says_what_has_no_effect(home, opened_home, call):
    Log().turns("one", "two").turn("deux", cutting="two").write(home)
    write_edits(home, "session-a", {last_replies(call("show", "a"))[2]: "theirs"})
    for text in ("first", "second"):
        call("rewrite", "a", "--turn", 2, "--text", text)
    async with visit(opened_home, "a", (120, 30)) as user:
        await user.see("rewritten by dsh-message-edit", "not in your own DSH", "C connects it")
        await user.press("k", "H")
        await user.see("Rewrites", "since the reply was cut")
        await user.press("enter")
        await user.see("* second", "original")
        await user.press("k", "enter")
        await user.see("┃ first", "since the reply was cut")
        await user.press(",")
        await user.see("rewrites.card")
        await user.press("j", "j", "enter")
        await user.until(lambda: not opened_home.settings.rewrites.card)
        await user.see("rewrites.card")
        await user.press("escape")
        await user.lose("┃ first")
        await user.see("Assistant · rewritten", "first")
