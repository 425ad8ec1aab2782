"""Steering, slash commands, new sessions, titles and the choices for one run, on real DSH."""

import base64
import json
import subprocess

from tests.conftest import PIXEL
from tests.dsh.test_running import runs
from tests.support.terminal import at_a_terminal


def images(request):
    return sum(block["type"] == "image" for m in request.messages for block in m["content"])


def route(request):
    return request.body["model"], request.body.get("output_config", {}).get("effort")


def test_steering_joins_the_running_turn_and_is_a_prompt_otherwise(cart):
    cart.cli("send", cart.id, "--text", "slow four", "--no-wait")
    cart.until(lambda: cart.requests)
    command = cart.command("send", cart.id, "--text", "左边", "--steer", "--json")
    with subprocess.Popen(command, env=cart.environ, stdout=subprocess.PIPE) as process:
        cart.until(lambda: cart.session(cart.id).queued)
        assert cart.cli("rename", cart.id, " 跑着\r\n改名 ")["title"] == "跑着 改名"
        cart.gate.set()
        assert json.load(process.stdout)["reply"] == "Re: 左边"
    assert cart.cli("send", cart.id, "--text", "five", "--steer")["reply"] == "Re: five"

    shown = cart.cli("show", cart.id)
    prompts = [[prompt["text"] for prompt in turn["prompts"]] for turn in shown["turns"][3:]]
    assert (shown["title"], prompts) == ("跑着 改名", [["slow four", "左边"], ["five"]])
    assert cart.drafts() == []
    assert cart.resume(cart.id).prompts[-4:] == ["slow four", "左边", "five", "again"]


def test_steering_that_a_stop_overtakes_becomes_the_draft_and_runs_once(cart):
    cart.cli("send", cart.id, "--text", "slow four", "--no-wait")
    cart.until(lambda: cart.requests)
    cart.cli("send", cart.id, "--text", "later", "--steer", "--no-wait")
    assert b"Moved 1 prompt" in cart.run("stop", cart.id).stderr
    assert (cart.drafts(), cart.session(cart.id).queued) == (["later"], ())
    cart.cli("send", cart.id)
    assert cart.resume(cart.id).prompts[-3:] == ["slow four", "later", "again"]


def test_slash_commands_run_in_dsh_and_other_text_is_a_prompt(cart):
    def send(text, *more):
        return cart.cli("send", cart.id, "--text", text, *more)["reply"]

    assert send(" ／Permission read-only\r\n") == "preset read-only"
    error = cart.fails("command-failed", "send", cart.id, "--text", "/permission nonsense")["error"]
    assert ("unknown preset" in error["message"], cart.drafts()) == (True, ["/permission nonsense"])
    error = cart.fails("unknown-command", "send", cart.id, "--text", "/permision read-only")[
        "error"
    ]
    assert ("Did you mean /permission?" in error["message"], cart.requests) == (True, [])
    done = cart.run("send", cart.id, "--text", "/etc is full")
    assert b"Sent as a prompt: DSH has no /etc" in done.stderr
    assert b"/compact" in done.stderr
    assert send("/compact", "--literal") == "Re: /compact"
    assert send("/compact").startswith("Compacted")

    request = cart.resume(cart.id)
    assert "one" not in request.prompts
    assert "SUMMARY" in str(request.messages)
    assert "read-only" in str(request.messages)


def test_a_new_session_starts_here_and_its_text_survives_a_failure(world):
    world.fails("no-directory", "new", "--text", "one", "--cwd", "nowhere")
    world.fails("no-api-key", "new", "--text", "你好", DEEPSEEK_API_KEY=None)
    result = world.cli("new")
    assert (result["reply"], world.drafts()) == ("Re: 你好", [])
    assert [(s["id"], s["cwd"]) for s in world.cli("list")] == [
        (result["session"], str(world.project))
    ]
    assert "pirate" in str(world.requests[0].messages)
    assert world.resume(result["session"]).prompts == ["你好", "again"]


def test_a_title_is_checked_and_kept_by_dsh(cart):
    cart.fails("empty-text", "rename", cart.id, " ")
    cart.fails("text-too-large", "rename", cart.id, "长" * 27)
    assert cart.cli("rename", cart.id, "购物车 [b]")["title"] == "购物车 [b]"
    assert cart.resume(cart.id).prompts == ["one", "write cart.py", "three", "again"]
    assert cart.cli("list")[0]["title"] == "购物车 [b]"


def test_model_and_effort_are_for_that_session_and_leave_the_default(cart):
    models = cart.cli("models")
    usual = next(each for each in models if each["default"])
    other = next(each for each in models if not each["default"] and "max" in each["efforts"])
    error = cart.fails("not-found", "branch", cart.id, "--turn", 1, "--effort", "vast")["error"]
    assert ", ".join(usual["efforts"]) in error["message"]

    child = cart.cli("branch", cart.id, "--turn", 1, "--effort", " MAX ")["session"]
    cart.cli("truncate", child, "--turn", 1, "--model", other["model"].upper(), "--yes")
    fresh = cart.cli("new", "--text", "fresh")["session"]
    assert [route(each) for each in cart.requests[:2]] == [
        (usual["model"], "max"),
        (other["model"], "max"),
    ]
    resumed = cart.resume(cart.id, fresh, child)
    assert (
        route(cart.requests[2]) == route(resumed[0]) == route(resumed[1]) != (usual["model"], "max")
    )
    assert (route(resumed[0])[0], route(resumed[2])) == (usual["model"], (other["model"], "max"))


def test_attachments_are_dropped_and_added_and_a_bad_one_costs_nothing(cart):
    (cart.project / "图 1.PNG").write_bytes(base64.b64decode(PIXEL["data"]))
    (cart.project / "fake.png").write_text("not an image")
    turn = ("branch", cart.id, "--turn", 3, "--text", "see")
    cart.fails("not-found", *turn, "--drop", 2)
    cart.fails("not-found", *turn, "--image", "none.png")
    cart.fails("bad-image", *turn, "--image", "AGENTS.md")
    assert "fake.png" in cart.fails("bad-image", *turn, "--image", "fake.png")["error"]["message"]
    assert (cart.drafts(), len(cart.cli("list"))) == (["see"], 1)

    assert cart.cli(*turn, "--drop", 1, "--dry-run")["attachments"] == 0
    bare = cart.cli(*turn, "--drop", 1)["session"]
    both = cart.cli(*turn, "--image", "'图 1.PNG' ")["session"]
    assert [images(request) for request in cart.requests] == [0, 2]
    assert [images(request) for request in cart.resume(bare, both)] == [0, 2]


def test_branches_run_at_once_warn_of_their_files_and_stop_alone(cart):
    first = cart.cli("branch", cart.id, "--turn", 2, "--text", "slow a", "--no-wait")["session"]
    assert "on the same files" in cart.cli("branch", cart.id, "--turn", 2, "--dry-run")["notes"][-1]
    done = cart.run("branch", cart.id, "--turn", 2, "--text", "slow b", "--no-wait", "--json")
    assert b"has 1 other run going" in done.stderr
    second = json.loads(done.stdout)["session"]
    assert {run["id"] for run in runs(cart)} == {first, second}
    cart.cli("stop", first)
    cart.gate.set()
    cart.until(lambda: cart.has_answered(second, "slow b"))
    assert [cart.session(each).turns[-1].outcome for each in (first, second)] == [
        "aborted",
        "completed",
    ]


def test_a_replay_shows_its_count_and_progress_says_what_is_left_and_rings(cart):
    for text in ("slow four", "five"):
        cart.gate.set()
        cart.cli("send", cart.id, "--text", text)
    cart.gate.clear()
    with at_a_terminal(cart, "branch", cart.id, "--turn", 2, "--replay") as (process, expect):
        seen = expect("Re: slow four")
        cart.cli("stop", runs(cart)[0]["id"])
        seen += expect("left: “five”")
        assert process.wait() == 1
    places = [
        seen.index(each) for each in ("3 prompts replayed", "replay 1/3: three", "replay 2/3", "\a")
    ]
    assert places == sorted(places)
