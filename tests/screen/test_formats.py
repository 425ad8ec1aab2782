"""Old and new formats, stores kept elsewhere, other plugins' events, and subagents."""

import hashlib
import itertools
import json

import pytest

from tests.support.logs import Log, text
from tests.support.visit import visit


def early(cwd="/p"):
    """Return a log as the first DSH wrote them: no ids, pieces as events, and bare results."""
    log = Log("old", cwd, version=0)
    del log.header["isSeeded"]
    at, append = {"turn": 1, "step": 1}, {"surfaceOp": "append"}
    call = {"type": "tool-call", "id": "c", "name": "read", "arguments": "{}"}
    source = {"provider": "deepseek-official", "model": "deepseek-flash"}
    log.add("turn/start", {"turn": 1}).add("step/start", at)
    log.add("user/message", {"content": text("one"), "source": {"kind": "user"}}, **append)
    log.add("request/header", {"header": {"config": source, "system": "Be good."}})
    log.add("assistant/message", {**at, "content": [call], "provenance": source}, **append)
    log.add("tool/result", {**at, "callId": "c", "content": text("ok"), "isError": False}, **append)
    steer = {"turn": 1, "content": text("left"), "source": {"kind": "user"}}
    log.add("steering/message", steer, **append)
    log.add("assistant/chunk", {**at, "chunk": {"type": "text-delta", "text": "Half "}})
    log.events.append({"type": "text-chunks", "seq0": 8, "data": {**at, "texts": ["a ", "reply"]}})
    return log


def as_v3(log):
    log.header["version"] = 3
    for event in log.events:
        message = event["data"].get("message", {})
        if event["type"] == "system/message":
            message["source"] = {"kind": "plugin", "plugin": "@deepseek-ai/dsh-system-prompt"}
        elif event["type"] == "tool/result":
            inner = {key: message.pop(key) for key in ("toolCallId", "isError", "content")}
            message |= {"role": "user", "content": [{"type": "tool-result", **inner}]}
    return log


def test_the_earliest_logs_are_read(home, call):
    early().write(home)
    shown = call("show", "old")
    (turn,) = shown["turns"]

    assert shown["problems"] == []
    assert [(p["id"], p["text"]) for p in turn["prompts"]] == [
        ("legacy-message:old:2", "one"),
        ("legacy-message:old:6", "left"),
    ]
    assert turn["tools"][0]["result"] == "ok"
    assert "An unfinished reply Half a reply" in call("show", "old", plain=True)
    context = call("context", "old")
    assert [message["role"] for message in context["messages"]] == [
        "user",
        "assistant",
        "tool",
        "user",
    ]
    assert context["system"] == "Be good."


def test_the_highest_generation_wins_by_number(home, call):
    as_v3(Log().turns("stale")).write(home)
    path = Log().turns("current").write(home)
    path.with_name("session.v4.jsonl.zstd.tmp").write_bytes(b"junk")
    assert call("show", "a")["turns"][0]["prompts"][0]["text"] == "current"

    Log(version=10).write(home)
    assert "format v10" in call("show", "a", status=1)["error"]["message"]


def test_an_old_log_is_not_continued_but_is_branched_and_rescued(world):
    log = as_v3(Log("v3", world.project).turn("one", calls=[("read", {})]).turns("two"))
    path = log.write(world.home)
    before = path.read_bytes()
    for command in (["send", "--text", "x"], ["truncate", "--turn", 2, "--yes"]):
        assert "Branch" in world.fails("old-format", *command, "v3")["error"]["message"]

    child = world.cli("branch", "v3", "--turn", 2, "--text", "deux")["session"]
    rescued = world.cli("rescue", "v3")["session"]
    assert (path.read_bytes(), list(path.parent.glob("*v4*"))) == (before, [])
    assert world.cli("tree", "v3")["nodes"][0]["sessions"] == ["v3", child, rescued]
    assert [request.prompts for request in world.resume(child, rescued)] == [
        ["one", "deux", "again"],
        ["one", "two", "again"],
    ]


def test_a_store_elsewhere_is_found_by_option_or_in_dshs_configuration(home, call):
    Log().turns("one").write(home.parent / "别处")
    root = home.parent / "别处" / "sessions"
    assert call("list") == []
    assert len(call("--sessions", root, "list")) == 1

    home.mkdir()
    row = "\ufeff# Mine\r\n- id: session-persistence-jsonl\r\n  config:\r\n    root: {}\r\n"
    (home / "cordis.patch.yml").write_text(row.format("~/别处/sessions  "))
    assert len(call("list")) == 1
    (home / "cordis.patch.yml").write_text(row.format("!!js process.env.ROOT"))
    assert [each["code"] for each in call("doctor", status=1)["problems"]] == ["unknown-root"]
    assert "--sessions" in call("show", "a", status=1)["error"]["message"]


def test_a_plain_store_elsewhere_is_run_in_where_it_is(world):
    log = Log("a", world.project).turns("one", "two")
    log.path(world.root / "other").with_suffix("").write_bytes(b"".join(log.lines()))
    root = world.root / "other" / "sessions"

    child = world.cli("branch", "a", "--turn", 2, "--sessions", root)["session"]
    assert world.requests[0].prompts == ["one", "two"]
    assert [path.name for path in root.glob(f"*/{child}/*.jsonl*")] == ["session.v4.jsonl"]


def test_a_session_that_moved_to_sqlite_is_not_shown_from_its_stale_file(home, call):
    path = Log("moved").turns("stale").title("Stale").write(home)
    Log("stays").turns("one").write(home)
    assert len(call("list")) == 2
    (segments := home / "sessions" / ".segments").mkdir()
    (segments / "sessions.sqlite").touch()
    (segments / f"{hashlib.sha256(b'moved').hexdigest()}.json").touch()

    rows = {row["id"]: (row["title"], [p["code"] for p in row["problems"]]) for row in call("list")}
    assert rows == {"moved": (None, ["sqlite-store"]), "stays": (None, [])}
    for command in (["show", path], ["context", "moved"], ["send", "moved", "--text", "x"]):
        assert call(*command, status=1)["error"]["code"] == "sqlite-store"
    assert {each["session"] for each in call("doctor", status=1)["problems"]} == {"moved", None}


def test_what_later_dsh_added_is_read(home, call):
    first = Log("a").turns("one")
    side = first.fork("side", before=2)
    side.header["origin"] = "side"
    side.turns("aside").write(home)
    first.number, first.step = 2, 0
    first.add("turn/start", {"turn": 2}).next_step()
    first.add("agent/retry", {"turn": 2, "step": 1, "inputId": "m"}).reply(text("At last."))
    first.write(home)

    assert [(row["subagent"], row["problems"]) for row in call("list")] == [(False, [])] * 2
    assert "DSH tried a failed turn again.\nAssistant: At last." in call("show", "a", plain=True)
    assert "2 aside  [side]" in call("tree", "a", plain=True)
    assert [each["code"] for each in call("doctor", status=1)["problems"]] == ["later-dsh"]


async def test_unknown_events_and_blocks_are_visible_and_any_event_can_be_seen_raw(
    home, call, opened_home
):
    log = Log().turns("one").add("plugin:x/y", {"secret": [41, 42]}, ignorable=True)
    log.events[5]["data"]["content"] = [*text("one"), {"type": "audio", "text": {"hz": 440}}]
    log.write(home)

    assert call("events", "a") == [log.header, *log.events]
    assert call("events", "a", "--turn", 0) == [log.header, log.events[0]]
    async with visit(opened_home, "a", (120, 40)) as user:
        await user.press("r")
        await user.see(
            "A block of type audio", "Event 9 of type plugin:x/y", "cannot be sent again"
        )
        await user.press("E", "tab", "G", "space")
        await user.see("raw events", "1 turn/start", '"secret": [', "42")


EDIT = {"operation": "edit", "targetTurn": 2, "before": "two", "after": "deux"}
INVERSE = {"kind": "restore-version", "sessionId": "a"}


@pytest.mark.parametrize(
    ("kind", "data", "origin"),
    [
        ("turn-fork/version", {"effect": EDIT}, ("edit", "dsh-turn-fork", "two")),
        (
            "plugin:message-edit/version",
            {"effect": EDIT | {"cascade": "preserve"}},
            ("replay", "dsh-message-edit", "two"),
        ),
        (
            "message-edit/version",
            {"effect": {"operation": "edit", "changes": [EDIT | {"blockKind": "assistant.x"}]}},
            ("reply-edit", "dsh-message-edit", "two"),
        ),
        (
            "message-edit/version",
            {"sourceSessionId": "a", "operation": "reroll"},
            ("regenerate", "dsh-message-edit", None),
        ),
        (
            "message-tree/version",
            {"sessionId": "b", "effect": {"operation": "retry", "before": "two"}},
            ("retry", "dsh-plugin-message-edit", "two"),
        ),
    ],
)
def test_a_branch_says_which_plugin_made_it_and_its_forks_do_not(home, call, kind, data, origin):
    first = Log("a").turns("one", "two")
    child = first.fork("b", before=2).add(kind, {"inverse": INVERSE, **data}, ignorable=True)
    grandchild = child.turns("deux").fork("c", before=3).turns("trois")
    for log in (first, child, grandchild):
        log.write(home)

    origins = {node["prompt"]: node["origin"] for node in call("tree", "a")["nodes"]}
    assert tuple(origins["deux"].values()) == (*origin, "deux")
    assert (origins["trois"]["kind"], origins["one"], origins["two"]) == ("fork", None, None)


def test_a_version_event_joins_a_branch_that_shares_nothing(home, call):
    Log("a").turns("one").write(home)
    version = {"effect": EDIT, "inverse": INVERSE}
    Log("b").add("turn-fork/version", version, ignorable=True).turns("uno").write(home)
    assert {row["conversation"] for row in call("list")} == {"a"}


def test_a_copied_prompt_with_another_reply_is_another_turn(home, call):
    first = Log("a").turns("one", "two")
    second = first.fork("b", before=3)
    second.events = json.loads(json.dumps(second.events))
    second.events[second.index_of("Re: two") - 1]["data"]["message"]["id"] = "hand-made"
    for log in (first, second):
        log.write(home)
    assert [node["sessions"] for node in call("tree", "a")["nodes"]] == [["a", "b"], ["a"], ["b"]]


async def test_our_own_branches_and_cuts_show_the_old_and_new_text(cart):
    for arguments in ([2, "--text", "two"], [1], [3], [1, "--text", "uno", "--replay"]):
        cart.cli("branch", cart.id, "--turn", *arguments)
    cart.cli("truncate", cart.id, "--turn", 3, "--text", "3", "--yes")

    origins = [node["origin"] for node in cart.cli("tree", cart.id)["nodes"] if node["origin"]]
    assert {(each["kind"], each["before"], each["after"]) for each in origins} == {
        ("edit", "write cart.py", "two"),
        ("retry", "one", "one"),
        ("regenerate", "three", "three"),
        ("replay", "one", "uno"),
        ("cut", "three", "3"),
    }
    async with visit(cart.open_home(), cart.id, (160, 50)) as user:
        await user.at("in place")
        await user.see("Rerun in place, was: three")
        await user.press("tab", "space")
        await user.see("│ -three", "│ +3")


@pytest.mark.parametrize("catalogued", [True, False])
async def test_a_subagent_hangs_under_its_call_and_opens_with_one_key(
    home, opened_home, catalogued
):
    parent = Log("a").turn("one", calls=[("subagent", {"description": "Count"})])
    child = Log("helper", origin="subagent", parentSession="a").turns("count the lines")
    call = parent.index_of("tool/call") - 1
    child.header["createdAt"] = 1 if catalogued else parent.events[call]["time"] + 1
    if catalogued:
        entry = {"type": "subagent/catalog", "time": 1, "data": {"childId": "helper"}}
        parent.events.insert(call + 1, entry)
        for seq, event in zip(itertools.count(), parent.events):
            event["seq"] = seq
    parent.write(home)
    child.write(home)

    async with visit(opened_home, "a") as user:
        await user.see("1 subagent", "↳ subagent helper", "o Subagent")
        assert "branches" not in user.text
        await user.press("o")
        await user.see("Re: count the lines")
        await user.press("escape", "escape")
        await user.see("1 conversation · 1 hidden")
