"""Random sends, forks, cuts and compactions on real DSH, with our context held against its own."""

import random

import pytest


def ours(world, session):
    """Return the conversation's text by our `context`, as the provider would be sent it."""
    messages = world.cli("context", session)["messages"]
    return [(m["role"], m["text"]) for m in messages if m["role"] != "system" and m["text"]]


def flattened(pairs):
    """DSH merges neighbouring messages of one role, and sends tool results as the user's."""
    merged = []
    for role, text in pairs:
        role = "user" if role == "tool" else role
        if merged and merged[-1][0] == role:
            merged[-1][1] += text
        else:
            merged.append([role, text])
    return merged


def theirs(request):
    def texts(blocks):
        for block in blocks:
            yield from texts(block["content"]) if block["type"] == "tool_result" else ()
            yield block.get("text", "")

    sent = (m for m in request.messages if m["role"] != "system")
    return [(message["role"], "".join(texts(message["content"]))) for message in sent]


@pytest.mark.parametrize("seed", [1, 2])
def test_our_context_is_what_dsh_sends_after_each_step(world, seed):
    chance = random.Random(seed)
    with world.stock() as dsh:
        sessions = [dsh.create()]
        dsh.say(sessions[0], "start " + "long " * 1500)
    steps = ["send", "send", *chance.sample(["send", "fork", "cut", "compact", "native"] * 2, 10)]
    compacted = False

    for number, step in enumerate(steps):
        session = chance.choice(sessions)
        text = chance.choice([f"write f{number}.txt", f"p{number} " + "long " * 1500])
        turns = [turn for turn in world.session(session).turns if turn.prompts]
        if step == "send":
            world.cli("send", session, "--text", text)
        elif step == "fork":
            turn = chance.choice(turns).number
            session = world.cli("branch", session, "--turn", turn, "--text", text)["session"]
            sessions.append(session)
        elif step == "cut":
            turn = chance.choice([turn for turn in turns if turn.state == "active"]).number
            world.cli("truncate", session, "--turn", turn, "--text", text, "--yes")
        else:
            with world.stock() as dsh:
                if step == "compact":
                    dsh.command(session, "/compact")
                else:
                    at = chance.randrange(turns[0].seq, turns[-1].seq + 6)
                    request = {"sessionId": session, "atSeq": at}
                    session = dsh.call("session/fork", request=request)["sessionId"]
                    sessions.append(session)
                dsh.say(session, text)

        # The last request, and then its reply, are what the model will be sent next.
        request = world.requests[-1]
        expected = [*theirs(request), ("assistant", f"Re: {request.prompts[-1]}")]
        assert flattened(ours(world, session)) == flattened(expected), (number, step)
        compacted |= "SUMMARY" in str(expected)
    assert compacted
    assert world.problems() == []
