"""Damaged logs: what stays readable, what doctor says, and rescue. Real DSH is the judge."""

import random
import resource
import shutil
import subprocess

import pytest
import zstandard

from tests.support.conversion_cases import turn_left_open_by_a_restart
from tests.support.logs import Log, text
from tests.support.old_logs import OldLog
from tests.support.stock import RefusedError
from tests.support.visit import visit
from tests.support.world import AGENTS


def three(name, cwd):
    return Log(name, cwd).turns("one").turn("two", calls=[("read", {"file_path": "a"})])


def checksum(log):
    frames = log.turns("three").frames(size=1)
    index = log.index_of("Re: two")
    frames[index] = frames[index][:-1] + bytes([frames[index][-1] ^ 1])
    return frames


def lost_start(log):
    frames = log.turns("three").frames(size=1)
    frames[log.index_of('"turn/start","seq":10')] = b"\x28\xb5\x2f\xfd\xff\xff\xff\xff\xff\xff"
    return frames


def backwards(log):
    """Two processes wrote to one log."""
    twin = log.fork("twin", before=2)
    twin.events.pop()
    start = len(twin.events)
    twin.events.pop()
    log.events += twin.turns("other").events[start - 1 :]
    return log.frames()


def repeated(log):
    log.events += log.events[9:]
    return log.frames()


def repeated_end(log):
    log.events += log.events[-3:]
    return log.frames()


def noise(log):
    return [*log.frames(), b"\x00junk" * 40]


def marker_between_turns(log):
    return log.cut("two").turns("three").frames()


def unknown_event(log):
    return log.add("message-edit/other", {}).turns("three").frames()


def unknown_key(log):
    log.events[3]["colour"] = "red"
    return log.frames()


def unanswered(log):
    index = log.index_of("toolCallId") - 1
    log.events[index] = {**log.events[index - 1], "seq": index, "type": "todo/write"}
    return log.turns("three").frames()


def after_a_summary(log):
    return log.summarise(through="one").add("x/y", {}).turns("three").frames()


def summary_of_the_lost(log):
    frames = log.summarise(through="one").frames(size=1)
    frames[log.index_of("Re: one")] = b"junk" * 4
    return frames


# How the log is damaged, the code of its fault, and the prompts that a rescue keeps.
DAMAGE = [
    (checksum, "bad-frame", ["one", "three"]),
    (lost_start, "bad-frame", ["one", "three"]),
    (backwards, "bad-seq", ["one", "two", "other"]),
    (repeated, "bad-seq", ["one", "two"]),
    (repeated_end, "bad-seq", ["one", "two"]),
    (noise, "bad-frame", ["one", "two"]),
    (marker_between_turns, "outside-step", ["one", "three"]),
    (unknown_event, "unknown-event", ["one", "two", "three"]),
    (unknown_key, "unknown-key", ["one", "two"]),
    (unanswered, "unanswered-call", ["one", "three"]),
    (after_a_summary, "unknown-event", ["SUMMARY", "two", "three"]),
    (summary_of_the_lost, "bad-frame", ["SUMMARY", "two"]),
]


def damaged(how, home, cwd="/p"):
    log = three(how.__name__, cwd)
    data = b"".join(how(log))
    (path := log.path(home)).write_bytes(data)
    return path


@pytest.mark.parametrize(("how", "code", "kept"), DAMAGE)
def test_sound_turns_stay_readable_and_the_fault_is_named(home, call, how, code, kept):
    path = damaged(how, home)
    shown = call("show", path)
    prompts = [turn["prompts"][0]["text"] for turn in shown["turns"]]

    assert {*kept, "one", "two"} - {"SUMMARY"} == set(prompts)
    assert len(prompts) == len(set(prompts))
    assert [problem["code"] for problem in shown["problems"]] == [code]
    marked = f"✗ {shown['problems'][0]['message']}" in call("tree", path, plain=True)
    assert marked == (code != "unknown-event")
    (problem,) = call("doctor", status=1)["problems"]
    assert (problem["session"], problem["code"], problem["refuses"]) == (how.__name__, code, "log")
    # An unknown event is left for DSH to judge, so the next check is reached.
    refusal = "no-directory" if code == "unknown-event" else "damaged"
    assert call("branch", path, "--turn", 1, status=1)["error"]["code"] == refusal


def test_dsh_refuses_each_of_them_and_resumes_each_rescue(world):
    paths = {how.__name__: damaged(how, world.home, world.project) for how, *_ in DAMAGE}
    before = {name: path.read_bytes() for name, path in paths.items()}
    three("sound", world.project).write(world.home)
    with world.stock() as dsh:
        assert dsh.say("sound", "on").prompts == ["one", "two", "on"]
        for name in paths:
            with pytest.raises(RefusedError):
                dsh.submit(name, "on")

    results = [world.cli("rescue", name) for name in paths]
    assert results[0]["left_out"] == [{"turn": 2, "why": "damaged"}]
    assert {name: path.read_bytes() for name, path in paths.items()} == before
    children = [result["session"] for result in results]
    requests = world.resume(*children)
    assert [request.prompts for request in requests] == [[*kept, "again"] for *_, kept in DAMAGE]
    assert {problem.session for problem in world.problems()} == paths.keys()
    groups = {row["id"]: row["conversation"] for row in world.cli("list")}
    assert [groups[child] for child in children] == list(paths)


async def test_a_real_log_is_rescued_from_the_screen_with_its_image_and_rewrite(cart):
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "A")
    path = next(cart.home.glob("sessions/*/*/*.zstd"))
    path.write_bytes(path.read_bytes() + b"junk" * 9)
    async with visit(cart.open_home(), cart.id) as user:
        await user.press("j")
        await user.at("✗ After turn 3: the data at byte")
        await user.see("DSH will refuse this log", "F Rescue")
        await user.press("F")
        await user.see("Keeps turns 1–3.")
        await user.press("y")
        await user.at("Cart (1)")
        await user.press("i", *"four", "ctrl+s")
        await user.see("Re: four")
        await user.lose("live")

    assert cart.requests[0].texts("assistant")[0] == "A"
    request = cart.resume(cart.cli("list")[1]["id"])
    assert "".join(request.texts("user")).count(AGENTS) == 1
    assert request.prompts == ["one", "write cart.py", "three", "four", "again"]
    kinds = [block["type"] for message in request.messages for block in message["content"]]
    assert {"image", "tool_use", "tool_result"} <= set(kinds)


def test_a_half_written_last_frame_is_no_problem(home, call):
    log = Log().turns("one", "two")
    log.path(home).write_bytes(b"".join(log.frames())[:-20])
    report = call("doctor")
    assert (report["problems"], report["home"]) == ([], str(home))
    assert report["runtime"]["version"] == "0.2.1-rc.2"


def test_turns_are_read_past_a_damaged_header(home, call):
    log = Log().turns("one")
    log.path(home).write_bytes(b"junk" + b"".join(log.frames()[1:]))
    assert call("show", "a")["turns"][0]["replies"][0]["text"] == "Re: one"
    assert call("rescue", "a", status=1)["error"]["code"] == "no-directory"
    Log("neighbour").write(home)
    assert "directory /p must exist" in call("rescue", "a", "--dry-run", plain=True)


def test_an_unreadable_file_is_listed_and_hides_no_other(home, call):
    Log("good").turns("one").write(home)
    # Permissions would not stop root.
    Log("bad").path(home).mkdir()
    assert [problem["code"] for problem in call("doctor", status=1)["problems"]] == ["unreadable"]
    assert {row["id"] for row in call("list")} == {"good", "bad"}


def stray_file(home, path):
    shutil.copy(path, path.parent.with_name("copy.jsonl.zstd"))


def plain_beside(home, path):
    log = Log("plain", "/p")
    log.path(home).with_suffix("").write_bytes(b"".join(log.lines()))


def renamed(home, path):
    path.parent.rename(path.parent.with_name("renamed"))


def twice(home, path):
    Log(path.parent.name, "/elsewhere").write(home)


@pytest.mark.parametrize(
    ("how", "code"),
    [
        (stray_file, "misplaced-file"),
        (plain_beside, "mixed-compression"),
        (renamed, "misplaced-file"),
        (twice, "duplicate-id"),
    ],
)
def test_doctor_names_what_costs_dsh_its_whole_list(world, call, how, code):
    how(world.home, Log("a", world.project).turns("one").write(world.home))
    found = call("doctor", "--home", world.home, status=1)["problems"]
    assert {(problem["code"], problem["refuses"]) for problem in found} == {(code, "store")}
    with world.stock() as dsh, pytest.raises(RefusedError):
        dsh.call("session/list", _request={})


def test_doctor_names_what_dsh_leaves_out_of_its_list(home, call):
    Log("key", colour="red").write(home)
    crowded = Log("crowded").turns("one")
    crowded.path(home).write_bytes(zstandard.compress(b"".join(crowded.lines())))
    found = {each["session"]: each["message"] for each in call("doctor", status=1)["problems"]}
    assert ("'colour'" in found["key"], "first frame" in found["crowded"]) == (True, True)


def bomb(fill):
    packer = zstandard.ZstdCompressor().compressobj()
    return b"".join(packer.compress(fill * (1 << 20)) for _ in range(1024)) + packer.flush()


@pytest.mark.parametrize(
    ("tail", "code"),
    [
        (lambda: bomb(b"aa"), "too-large"),
        (lambda: bomb(b"a\n"), "too-damaged"),
        (
            lambda: zstandard.compress(b'{"type":"x","data":{"z":' + b"[" * 10**6 + b"\n"),
            "too-deep",
        ),
    ],
)
def test_past_the_limits_a_log_is_refused_within_a_memory_cap(world, tail, code):
    log = Log().turns("one")
    log.path(world.home).write_bytes(b"".join(log.frames()) + tail())
    done = subprocess.run(
        world.command("show", "a", "--json"),
        env=world.environ,
        capture_output=True,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20)),
    )
    assert b"Re: one" in done.stdout
    assert f'"code": "{code}"'.encode() in done.stdout


async def test_odd_tool_calls_and_a_huge_line_are_all_shown(home, call, opened_home):
    log = Log().turns("one")
    log.events[-2:] = []
    calls = [
        {"type": "tool-call", "id": i, "name": f"t{n}", "arguments": "{"}
        for n, i in enumerate(["", "c", "c"])
    ]
    log.next_step().reply([*calls, *text("word " * 1_000_000 + "END")])
    for result in ("first", "second"):
        log.say("tool/result", "tool", text(result), {"kind": "tool"}, {"toolCallId": "c"})
    log.write(home)

    (turn,) = call("show", "a")["turns"]
    assert [(each["name"], each["result"]) for each in turn["tools"]] == [
        ("t0", None),
        ("t1", "first"),
        ("t2", "second"),
    ]
    assert len(turn["replies"][1]["text"]) == 5_000_003
    async with visit(opened_home, "a", (120, 40)) as user:
        await user.see("t0 no result", "t2")
        await user.press("tab", "G")
        await user.see("END")


def test_no_turn_of_a_large_frame_that_fails_its_checksum_counts_as_sound(home, call):
    log, chance = Log().turns("before"), random.Random(1)
    start = len(log.lines())
    for number in range(40):
        log.turn(str(number), chance.randbytes(8000).hex())
    end, lines = len(log.lines()), log.turns("after").lines()
    pack = zstandard.ZstdCompressor(write_checksum=True).compress
    frames = [
        pack(b"".join(part)) for part in (lines[:1], lines[1:start], lines[start:end], lines[end:])
    ]
    frames[2] = frames[2][:-1] + bytes([frames[2][-1] ^ 1])
    log.path(home).write_bytes(b"".join(frames))

    assert call("rescue", "a", "--dry-run")["kept"] == [1, 42]
    assert call("show", "a")["turns"][5]["prompts"][0]["text"] == "4"


@pytest.mark.parametrize("lost", [(1, 8), (6, 7), (10, 18)])
def test_a_damaged_source_does_not_bend_the_tree_of_its_sound_fork(home, call, lost):
    source = Log("a").turns("one", "two", "three")
    fork = source.fork("b", before=4)
    fork.header["parentSession"] = "a"
    fork.write(home)
    frames = source.frames(size=1)
    frames[slice(*lost)] = [b"junk" * 4]
    source.path(home).write_bytes(b"".join(frames))

    nodes = [node for node in call("tree", "a")["nodes"] if "b" in node["sessions"]]
    assert [node["parent"] for node in nodes] == [None, nodes[0]["id"], nodes[1]["id"]]
    assert len(call("tree", "a")["nodes"]) == 3
    (left_out,) = call("rescue", "a", "--dry-run")["left_out"]
    assert left_out["turn"] == (2 if lost[0] == 10 else 1)


def test_what_dsh_accepts_is_not_called_damage(home, call):
    old = OldLog("old", "/p", 3)
    turn_left_open_by_a_restart(old)
    old.write(home)
    span = {"op": "replace", "startSeq": 5, "endSeq": 6}
    busy = Log("busy").turns("one")
    busy.add("plugin:a", {"content": ["word"] * 25}, ignorable=True, surfaceOp=span)
    busy.add("plugin:b", {"id": "x"}, ignorable=True, surfaceOp=7).write(home)

    assert call("doctor")["problems"] == []
    assert call("rescue", "old", "--dry-run")["kept"] == [1, 2]
    assert [each["text"] for each in call("context", "busy")["messages"]][1:] == ["one", "Re: one"]


def test_an_impossible_time_or_a_fork_without_its_marker_is_a_fault(home, call):
    late = Log("late").turns("one")
    late.events[-1]["time"] = 1e300
    late.write(home)
    Log("unmarked", isSeeded=True).turns("one").write(home)

    assert "[damaged]" in call("list", plain=True)
    found = {each["session"]: each["code"] for each in call("doctor", status=1)["problems"]}
    assert found == {"late": "bad-event", "unmarked": "bad-header"}


def test_a_backup_beside_a_session_does_not_take_its_place(home, opened_home):
    log = Log("a").turns("one")
    directory = log.write(home).parent
    shutil.copytree(directory, directory.with_name("a.bak"))
    log.turns("two").write(home)
    conversation = opened_home.conversation("a")
    for _ in range(3):
        conversation.look_nearby()
        assert [len(session.turns) for session in conversation.sessions()] == [2]


def test_an_older_copy_beside_an_empty_log_is_pointed_out(home, call):
    older = Log(version=3).turns("one").write(home)
    Log().path(home).touch()
    assert str(older) in call("doctor", status=1)["problems"][0]["message"]
    assert str(older) in call("rescue", "a", status=1)["error"]["message"]
    assert call("rescue", older, "--dry-run")["kept"] == [1]
    assert [node["prompt"] for node in call("tree", older)["nodes"]] == ["one"]
