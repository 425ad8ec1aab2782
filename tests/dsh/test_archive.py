"""The ZIP that DSH's web page exports is read like a log."""

import zipfile

import pytest

from dsh_tui.sources.jsonl import archive
from tests.support.logs import Log
from tests.support.old_logs import OldLog
from tests.support.visit import visit


def packed(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as file:
        for name, content in members.items():
            file.writestr(
                name, content if isinstance(content, bytes) else b"".join(content.lines())
            )
    return path


def exported(cwd="/p", top=""):
    child = Log("session-kid", cwd, origin="subagent", parentSession="session-a").turns("dig")
    members = {
        "session.v4.jsonl": Log(cwd=cwd).turns("one", "two"),
        "subagents/session-kid/session.v4.jsonl": child,
        "media/sha256:ab.png": b"\x89PNG",
        "files/ab/abcd/session.jsonl": b"an attached file",
    }
    return {top + name: content for name, content in members.items()}


def prompts(shown):
    return [turn["prompts"][0]["text"] for turn in shown["turns"]]


@pytest.mark.parametrize(("name", "top"), [("a.zip", ""), ("A.ZIP", "again/"), ("download", "")])
def test_each_reading_command_takes_it(tmp_path, call, name, top):
    path = packed(tmp_path / name, exported(top=top))
    assert prompts(call("show", path)) == ["one", "two"]
    tree = call("tree", path)
    assert [node["prompt"] for node in tree["nodes"]] == ["one", "two"]
    assert tree["subagents"] == [{"id": "session-kid", "parent": "session-a"}]
    assert prompts(call("show", path / "subagents/session-kid/session.v4.jsonl")) == ["dig"]
    assert call("context", path)["messages"][-1]["text"] == "Re: two"
    assert "Re: two" in call("export", path, plain=True)
    assert '"turn/end"' in call("events", path, plain=True)
    assert call("doctor", path)["problems"] == []
    assert call("branch", path, "--turn", 1, status=1)["error"]["code"] == "not-in-home"


def test_what_dsh_itself_exports_reads_as_its_log_does(cart):
    with cart.stock() as dsh:
        address = f"{dsh.base}/api/session.export?sessionId={cart.id}&includeDescendants=true"
        with dsh.http.open(address) as response:
            (path := cart.root / "export.zip").write_bytes(response.read())
    assert prompts(cart.cli("show", path)) == ["one", "write cart.py", "three"]
    assert cart.cli("show", path)["turns"] == cart.cli("show", cart.id)["turns"]


def test_its_subagents_are_found_once_it_is_unpacked_too(tmp_path, call):
    with zipfile.ZipFile(packed(tmp_path / "a.zip", exported())) as file:
        file.extractall(tmp_path / "a")
    assert [each["id"] for each in call("tree", tmp_path / "a")["subagents"]] == ["session-kid"]


async def test_the_screen_opens_it_and_can_find_its_subagents(tmp_path, opened_home):
    async with visit(opened_home, str(packed(tmp_path / "a.zip", exported())), (100, 30)) as user:
        await user.see("Re: two")
    conversation = opened_home.conversation(str(tmp_path / "a.zip"))
    conversation.look_nearby()
    assert opened_home.named("session-kid")[1].turns[0].preview == "dig"


def test_an_old_log_in_it_is_diagnosed_and_rescued(world):
    log = OldLog("a", world.project, 0, lambda log: log.note({"kind": "garden"}))
    path = packed(world.root / "a.zip", {"session.jsonl": log})
    assert '"garden"' in world.run_json("doctor", path)["problems"][0]["message"]
    request = world.resume(world.cli("rescue", path)["session"])
    assert request.prompts == ["one", "two", "A note.", "again"]


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({}, "not one that DSH exported"),
        ({"notes.txt": b"x"}, "not one that DSH exported"),
        ({"../../session.jsonl": b"x"}, "not one that DSH exported"),
        ({"a/session.jsonl": b"x", "b/session.jsonl": b"x"}, "several sessions"),
    ],
)
def test_another_zip_is_refused_with_the_reason(tmp_path, call, members, words):
    error = call("show", packed(tmp_path / "a.zip", members), status=1)["error"]
    assert (error["code"], words in error["message"]) == ("bad-archive", True)


@pytest.mark.parametrize(
    "spoil", [lambda data: data[:-40], lambda data: data.replace(b"two", b"owt")]
)
def test_a_damaged_one_is_refused(tmp_path, call, spoil):
    path = packed(tmp_path / "a.zip", exported(), zipfile.ZIP_STORED)
    path.write_bytes(spoil(path.read_bytes()))
    assert "damaged or incomplete" in call("show", path, status=1)["error"]["message"]


def test_logs_past_the_limit_are_refused(tmp_path, call):
    file = zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with file, file.open("session.jsonl", "w") as member:
        member.writelines([bytes(1 << 20)] * ((archive.LIMIT >> 20) + 1))
    error = call("show", tmp_path / "a.zip", status=1)["error"]
    assert (error["code"], "256 MB" in error["message"]) == ("too-large", True)


def test_a_rescue_runs_without_an_image_that_this_home_lacks(world):
    image = {"attachmentId": "sha256:" + "a" * 64, "mediaType": "image/png", "bytes": 1}
    block = {"type": "image", "attachment": image | {"width": 1, "height": 1}}
    log = OldLog("a", world.project, 3, lambda log: log.note({"kind": "user"}, [block]))
    path = packed(world.root / "a.zip", {"session.v3.jsonl": log})
    assert "[image]" in world.resume(world.cli("rescue", path)["session"]).prompts
