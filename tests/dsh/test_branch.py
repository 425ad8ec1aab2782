"""Branching from the command line, judged by what real DSH sends the model."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.world import AGENTS


def last_prompt(request):
    return [message for message in request.messages if message["role"] == "user"][-1]["content"]


def test_a_branch_gets_the_earlier_turns_and_only_the_new_prompt(cart):
    before = cart.log(cart.id)
    result = cart.cli("branch", cart.id, "--turn", 2, "--text", "two")
    child = result["session"]

    assert result == {"session": child, "source": cart.id, "reply": "Re: two", "moved": ["cart.py"]}
    assert [request.prompts for request in cart.requests] == [["one", "two"]]
    assert cart.log(cart.id) == before
    assert cart.drafts() == []
    assert cart.cli("show", child)["title"] == "Cart (1)"
    nodes = cart.cli("tree", cart.id)["nodes"]
    one = nodes[0]
    assert (one["prompt"], one["sessions"]) == ("one", [cart.id, child])
    assert [n["prompt"] for n in nodes if n["parent"] == one["id"]] == ["write cart.py", "two"]
    assert cart.resume(child).prompts == ["one", "two", "again"]


def test_edits_of_edits_of_the_first_prompt_run_alone_and_join_the_tree(cart):
    session = cart.id
    for text in ("uno", "eins", "一"):
        session = cart.cli("branch", session, "--turn", 1, "--text", text)["session"]

    assert [request.prompts for request in cart.requests] == [["uno"], ["eins"], ["一"]]
    assert AGENTS in "".join(cart.requests[-1].texts("user"))
    assert [row["title"] for row in cart.cli("list")] == [
        "Cart",
        "Cart (1)",
        "Cart (2)",
        "Cart (3)",
    ]
    roots = [n["prompt"] for n in cart.cli("tree", cart.id)["nodes"] if n["parent"] is None]
    assert roots == ["one", "uno", "eins", "一"]
    assert cart.resume(session).prompts == ["一", "again"]


def test_a_retry_resends_the_attachments(cart):
    child = cart.cli("branch", cart.id, "--turn", "LAST")["session"]

    blocks = last_prompt(cart.requests[0])
    assert blocks[0]["text"] == "three"
    assert [block["type"] for block in blocks].count("image") == 1
    old, new = (cart.cli("show", each)["turns"][2]["prompts"][0] for each in (cart.id, child))
    assert new["attachments"] == old["attachments"] != []
    assert new["id"] != old["id"]


def test_a_running_turn_and_a_queued_prompt_are_branched_beside_the_users_dsh(cart):
    with cart.stock() as dsh:
        dsh.submit(cart.id, "slow four")
        cart.until(lambda: cart.requests)
        dsh.submit(cart.id, "five")
        dsh.submit(cart.id, "six")
        cart.until(lambda: len(cart.session(cart.id).queued) == 2)
        running = cart.cli("branch", cart.id, "--turn", 4, "--text", "4")["session"]
        assert cart.requests[-1].prompts[-2:] == ["three", "4"]
        cart.gate.set()
        cart.until(lambda: cart.has_answered(cart.id, "six"))

        cart.requests.clear()
        queued = cart.cli("branch", cart.id, "--turn", 5, "--text", "5")["session"]
        assert [request.prompts[-2:] for request in cart.requests] == [["slow four", "5"]]
        # The child is let go as soon as it is done.
        assert dsh.say(queued, "mine").prompts[-3:] == ["slow four", "5", "mine"]
    assert cart.resume(running).prompts[-3:] == ["three", "4", "again"]


def test_a_compacted_prompt_is_branched_with_the_history_that_it_had(cart):
    with cart.stock() as dsh:
        dsh.say(cart.id, "four " + "long " * 2000)
        dsh.say(cart.id, "five")
        dsh.command(cart.id, "/compact")
    assert cart.cli("show", cart.id)["turns"][1]["state"] == "compacted"
    cart.fails("not-in-context", "truncate", cart.id, "--turn", 2, "--yes")

    child = cart.cli("branch", cart.id, "--turn", 2, "--text", "two")["session"]
    assert cart.requests[-1].prompts == ["one", "two"]
    assert cart.resume(child).prompts == ["one", "two", "again"]


def test_a_steering_prompt_is_branched_with_the_work_before_it(cart):
    with cart.stock() as dsh:
        dsh.submit(cart.id, "slow four")
        cart.until(lambda: cart.requests)
        dsh.submit(cart.id, "left", mode="steer")
        dsh.submit(cart.id, "right", mode="steer")
        cart.gate.set()
        cart.until(lambda: cart.has_answered(cart.id, "slow four"))
    prompts = cart.cli("show", cart.id)["turns"][3]["prompts"]
    assert [prompt["text"] for prompt in prompts] == ["slow four", "left", "right"]

    first, second = (
        cart.cli("branch", cart.id, "--message", prompt["id"], "--text", "up")["session"]
        for prompt in prompts[1:]
    )
    assert cart.requests[-2].prompts[-2:] == ["slow four", "up"]
    assert cart.requests[-1].prompts[-3:] == ["slow four", "left", "up"]
    waiting = ("--message", prompts[2]["id"], "--text", "up", "--no-send")
    cart.cli("branch", cart.id, *waiting)
    assert cart.drafts() == ["left\n\nup"]
    for request in cart.resume(first, second):
        assert "Re: slow four" in request.texts("assistant")
        assert "right" not in request.prompts


def test_permissions_are_never_wider_than_the_sources_are_now(cart):
    with cart.stock() as dsh:
        dsh.command(cart.id, "/permission danger-full-access")
        dsh.say(cart.id, "four")
        widened = cart.cli("branch", cart.id, "--turn", 2, "--text", "two")["session"]
        dsh.command(cart.id, "/permission read-only")
        dsh.say(cart.id, "five")
    narrowed = cart.cli("branch", cart.id, "--turn", 4, "--text", "write no.txt")["session"]

    assert not (cart.project / "no.txt").exists()
    kept, narrow = (policy(request) for request in cart.resume(widened, narrowed))
    assert "policy: workspace-write" in kept
    assert "policy: read-only" in narrow
    assert "Approval policy: ask" in narrow


def policy(request):
    return [text for text in request.texts("user") if text.startswith("Current runtime")][-1]


def test_a_branch_keeps_the_model_of_its_turn_and_leaves_the_default(cart):
    pro = cart.cli("branch", cart.id, "--turn", 1, "--model", " DeepSeek-V4-Pro")["session"]
    cart.cli("branch", pro, "--turn", 1)
    cart.cli("branch", cart.id, "--turn", 1)

    models = [request.body["model"] for request in cart.requests]
    assert models == ["deepseek-v4-pro", "deepseek-v4-pro", "deepseek-flash"]
    error = cart.fails("not-found", "branch", cart.id, "--turn", 1, "--model", "gpt")["error"]
    assert "deepseek-flash, deepseek-v4-pro" in error["message"]
    with cart.stock() as dsh:
        assert dsh.say(dsh.create(), "new").body["model"] == "deepseek-flash"


def test_a_branch_without_sending_waits_with_its_draft_and_runs_nothing_old(cart):
    first, second = (
        cart.cli("branch", cart.id, "--turn", 3, "--text", text, "--no-send")["session"]
        for text in ("3", "iii")
    )
    assert cart.requests == []
    assert cart.cli("send", first) == {"session": first, "reply": "Re: 3", "moved": []}
    assert "image" in [block["type"] for block in last_prompt(cart.requests[0])]
    assert cart.drafts() == ["iii"]
    assert cart.resume(second).prompts == ["one", "write cart.py", "again"]


def test_a_replay_sends_the_later_prompts_one_at_a_time_until_one_fails(cart):
    plan = cart.cli("branch", cart.id, "--turn", 1, "--replay", "--dry-run")
    assert (plan["dropped"], len(plan["replayed"]), plan["files"]) == ([1, 2, 3], 2, ["cart.py"])
    assert len(cart.cli("list")) == 1

    result = cart.cli("branch", cart.id, "--turn", 1, "--text", "uno", "--replay")
    assert result["reply"] == "Re: three"
    assert [r.prompts[-1] for r in cart.requests if r.step == 0] == [
        "uno",
        "write cart.py",
        "three",
    ]

    failed = cart.fails("run-failed", "branch", cart.id, "--turn", 1, "--text", "fail", "--replay")
    assert failed["left"] == 2
    assert cart.resume(failed["session"]).prompts == ["fail", "again"]


def test_a_replay_that_fails_later_leaves_no_draft_of_what_has_run(cart):
    cart.fails("run-failed", "send", cart.id, "--text", "fail four")
    before = cart.drafts()
    failed = cart.fails("run-failed", "branch", cart.id, "--turn", 3, "--text", "3", "--replay")
    assert failed["error"]["message"].startswith("Replayed prompt 1 did not finish.")
    assert cart.drafts() == before


def test_branches_made_at_once_get_different_numbers(cart):
    with ThreadPoolExecutor() as pool:
        branch = ("branch", cart.id, "--files", "keep", "--turn")
        list(pool.map(lambda turn: cart.cli(*branch, turn), (1, 1, 3)))
    assert sorted(row["title"] for row in cart.cli("list")[1:]) == [f"Cart ({n})" for n in "123"]


def test_mending_a_failed_prompt_drops_its_waiting_draft(cart):
    cart.fails("run-failed", "send", cart.id, "--text", "fail four")
    assert cart.drafts() == ["fail four"]
    cart.cli("branch", cart.id, "--turn", "last", "--text", "four")
    assert cart.drafts() == []
