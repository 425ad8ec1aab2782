"""Providers other than DeepSeek's: rewrites, Desktop's settings, and refusing before a cut."""

import json

import pytest

from tests.support.providers import APIS, SAID, SEAL, THOUGHT, Providers


@pytest.fixture
def providers():
    with Providers() as made:
        yield made


def begin(world, api="openai-completions"):
    return world.cli("new", "--text", "one", "--model", f"{api}/m")["session"]


def test_a_rewritten_reply_keeps_the_reasoning_of_its_calls(world, providers):
    world.patch(providers.row())
    sent = {}
    for api in APIS:
        session = begin(world, api)
        calling, last = world.session(session).turns[0].replies
        world.cli("rewrite", session, "--message", calling.id, "--text", "First.")
        world.cli("rewrite", session, "--message", last.id, "--text", "Last.")
        world.cli("send", session, "--text", "two")
        sent[api] = providers.histories[-1]
        assert SAID not in json.dumps(sent[api])

    calling, last = (m for m in sent["openai-completions"] if m["role"] == "assistant")
    assert (calling["content"], len(calling["tool_calls"]), last["content"]) == (
        "First.",
        1,
        "Last.",
    )
    assert calling["reasoning_content"] == last["reasoning_content"] == "I will answer directly."

    # Sealed reasoning goes back as it came, and only where a call needs it.
    calling, last = (m["content"] for m in sent["anthropic-messages"] if m["role"] == "assistant")
    assert calling[:2] == [
        {"type": "thinking", "thinking": THOUGHT, "signature": SEAL},
        {"type": "text", "text": "First."},
    ]
    assert (calling[2]["type"], [block["text"] for block in last]) == ("tool_use", ["Last."])

    items = [item for item in sent["openai-responses"] if "type" in item]
    kinds = ["reasoning", "message", "function_call", "function_call_output", "message"]
    assert [item["type"] for item in items if item.get("role", "assistant") == "assistant"] == kinds
    reasoning = next(item for item in items if item["type"] == "reasoning")
    assert reasoning["encrypted_content"] == SEAL


@pytest.mark.parametrize(
    ("now", "code", "words"),
    [
        (lambda _: [], "no-provider", "no provider “openai-completions”"),
        (lambda providers: [providers.row(key="UNSET_KEY")], "no-api-key", "no API key"),
        (
            lambda providers: [json.loads(json.dumps(providers.row()).replace('"m"', '"n"'))],
            "no-provider",
            "cannot use the model",
        ),
    ],
)
def test_a_model_that_cannot_run_is_refused_before_anything_is_written(
    world, providers, now, code, words
):
    world.patch(providers.row())
    session = begin(world)
    world.cli("host", "stop")
    (world.home / "cordis.patch.yml").unlink()
    if rows := now(providers):
        world.patch(*rows)
    before = world.log(session)
    for action in (["truncate", "--turn", 1, "--yes"], ["branch", "--turn", 1], ["send"]):
        result = world.fails(code, action[0], session, *action[1:], "--text", "new")
        assert words in result["error"]["message"]
        assert "history_changed" not in result
    assert (world.log(session), len(world.cli("list")), set(world.drafts())) == (before, 1, {"new"})


@pytest.mark.parametrize("profile", ["web", "desktop"])
def test_a_private_host_has_desktops_providers(world, providers, profile):
    default = {"provider": "openai-completions", "model": "m"}
    world.patch(
        providers.row(), {"id": "agent-default-model", "config": default}, profile="desktop"
    )
    (file := world.root / ".config/dsh-turns/config.toml").parent.mkdir(parents=True)
    file.write_text(f'profile = "{profile}"')
    session = world.cli("new", "--text", "one")["session"]
    assert world.cli("truncate", session, "--turn", 1, "--text", "new", "--yes")["reply"] == SAID
    assert world.requests == []
