"""The model's questions and its plans: what is shown, and what DSH is told."""

import json

import pytest
from textual.events import Key

from dsh_tui.demo.model import Answer as Says
from dsh_tui.host.questions import Option, Question, answer_to, asks_to_write
from dsh_tui.ui.dialogs.answer import Answer, Reply
from tests.support.logs import Log
from tests.support.terminal import at_a_terminal
from tests.support.visit import visit

PLAN = "# Paint the fence\n\n```lua\npaint()\n```\n\n"
PLAN += "\n".join(f"{n}. Paint **board {n}**" for n in range(1, 61))
FRUIT = [Option("苹果"), Option("Pear", "Soft"), Option("Plum")]
REVIEW = Question(
    "plan",
    "Go?",
    PLAN,
    [Option("Do it"), Option("Wait")],
    intent={"kind": "plan-review", "approve": "Do it"},
)
ONE, MANY = Question("q", "Which?", "", FRUIT), Question("q", "Which?", "", FRUIT, True)
CLOSED = Question("q", "Sure?", "", FRUIT[:2], intent={"kind": "approval", "approve": "Pear"})


def calling(world, name, arguments, times=1):
    """Have the model make a call in each of its first steps."""
    usual = world.model.script

    def script(request):
        said = usual(request)
        return Says(calls=[(name, arguments)]) if request.step < times and said.reasoning else said

    world.model.script = script


def results(world):
    blocks = (block for message in world.requests[-1].messages for block in message["content"])
    found = [block["content"] for block in blocks if block["type"] == "tool_result"]
    return [each if isinstance(each, str) else each[0]["text"] for each in found][1:]


@pytest.mark.parametrize(
    ("question", "typed", "wanted"),
    [
        *((REVIEW, word, ["Do it"]) for word in ("yes", " Y\r", "１", "OK!", "好的。", "approve")),
        *((REVIEW, word, ["Wait"]) for word in ("no", "2", "不", "keep planning", "wait")),
        *((REVIEW, word, None) for word in ("", "looks good", "yes, but later", "4", "1 2")),
        (ONE, "pear ", ["Pear"]),
        (ONE, "1 2", None),
        (ONE, "2 of each", "2 of each"),
        (ONE, "yes", "yes"),
        (MANY, "３，1、3", ["Plum", "苹果"]),
        (CLOSED, "yes", ["Pear"]),
        (CLOSED, "3", None),
        (Question("q", "How many?"), "1", "1"),
    ],
)
def test_what_a_typed_line_means(question, typed, wanted):
    answer = answer_to(question, typed)
    assert (answer and (answer.get("custom") or answer["selected"])) == wanted


def test_words_are_a_choice_of_their_own():
    assert (asks_to_write(REVIEW, "3"), asks_to_write(MANY, "2 4")) == ([], [1])
    assert (asks_to_write(REVIEW, "1 3"), asks_to_write(CLOSED, "3")) == (None, None)


def test_a_plan_is_reviewed_by_command(cart):
    calling(cart, "exit_plan_mode", {"plan": PLAN}, times=2)
    cart.cli("send", cart.id, "--text", "/plan")
    with at_a_terminal(cart, "send", cart.id, "--text", "paint") as (process, expect):
        assert "3. Give feedback" in expect("\n> ", "looks good\n")
        expect("Nothing was sent", "3\n")
        expect("Your feedback: ", "用绿色\n")
        expect("\n> ", "yes\n")
        expect("Re: ")
        assert process.wait() == 0
    rejected, approved = results(cart)
    assert rejected.endswith("feedback: 用绿色")
    assert approved.startswith("Plan approved")


async def test_a_plan_is_reviewed_on_the_screen(cart):
    calling(cart, "exit_plan_mode", {"plan": PLAN}, times=2)
    choices = ("Approve this plan?", "1. Approve", "2. Keep planning", "3. Give feedback")
    async with visit(cart.open_home(), cart.id) as user:
        await user.press("i", *"/plan paint", "ctrl+s")
        await user.see("1. Paint board 1", *choices)
        assert "# Paint" not in user.text
        await user.press("end")
        await user.see("60. Paint board 60", *choices)
        await user.press("y", "enter")
        await user.see("first choose 3")
        await user.press("3", *"用绿色 ")
        await user.paste("twice\nover")
        await user.press("escape", "a")
        await user.see("用绿色 twice")
        await user.press("enter")
        await user.lose("用绿色 twice")
        await user.see("1. Paint board 1", *choices)
        await user.press("1", "enter")
        await user.until(lambda: len(cart.requests) == 3)
    rejected, approved = results(cart)
    assert rejected.endswith("feedback: 用绿色 twice\nover")
    assert approved.startswith("Plan approved")


async def test_several_questions_and_several_options(cart):
    options = [{"label": each.label} for each in FRUIT]
    questions = [
        {"id": "a", "question": "Which ones?", "options": options, "multi_select": True},
        {"id": "b", "question": "Which first?", "options": options},
        {"id": "c", "question": "How many?"},
    ]
    calling(cart, "ask_user_question", {"questions": questions})
    async with visit(cart.open_home(), cart.id) as user:
        await user.press("i", "x", "ctrl+s")
        await user.see("Which ones?", "1/3")
        await user.press("1", "2", "space", "down", "space", "down", *"fig", "enter")
        await user.see("Which first?")
        await user.press("enter", "up", "up", "enter")
        await user.see("How many?")
        await user.press("1", "enter")
        await user.see("Re: x")
    assert json.loads(results(cart)[0])["answers"] == [
        {"id": "a", "selected": ["苹果", "Plum"], "custom": "fig"},
        {"id": "b", "selected": ["Plum"]},
        {"id": "c", "selected": [], "custom": "1"},
    ]


@pytest.mark.parametrize(("typed", "wanted"), [("２", ["Pear"]), ("2kg", "2kg"), ("12", "12")])
async def test_a_number_that_more_follows_begins_an_answer(opened_home, home, typed, wanted):
    Log("a").turns("one").write(home)
    answers = []
    async with visit(opened_home, "a") as user:
        await user.app.push_screen(Answer("Cart asks", ONE, Reply()), answers.append)
        await user.until(lambda: user.app.screen.ready)
        for key in [*(Key(each, each) for each in typed), Key("enter", "\r")]:
            user.app.post_message(key)
        await user.until(lambda: answers)
    assert (answers[0].get("custom") or answers[0]["selected"]) == wanted


async def test_each_of_many_long_options_can_be_read_below_a_long_question(opened_home, home):
    Log("a").turns("one").write(home)
    options = [Option(f"[b]Way {n}.", "很长的说明 " * 20 + f"end {n}.") for n in range(14)]
    async with visit(opened_home, "a") as user:
        await user.app.push_screen(
            Answer("Cart asks", Question("q", "Why? " * 900, "", options), Reply())
        )
        for n in range(14):
            await user.press("down")
            await user.see(f"[b]Way {n}.", f"end {n}.", "Why? Why?", "esc Later")
