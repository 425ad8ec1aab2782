"""A goal's objective is what a person said, if a person set it."""

import contextlib

import pytest

from dsh_tui.actions.run.prompts import read_prompt
from dsh_tui.demo.model import Answer
from dsh_tui.model.lookup import find_target
from dsh_tui.model.plan import Anchor, plan_from
from dsh_tui.views.wording import preview
from tests.support.world import World

pytestmark = pytest.mark.slow

SAID = '/goal paint the "old" fence\n刷两遍'


class Goals(World):
    """The model holds each goal's second round open, and sets a goal itself when told to."""

    def _script(self, request):
        if "tools" not in request.body:
            return Answer("Garden")
        self.requests.append(request)
        if request.prompts[-1] == "keep at it" and request.step == 0:
            return Answer(calls=[("create_goal", {"objective": "weed the beds"})])
        return Answer("On it.", gate=self.gate if "Round: 2/" in request.prompts[-1] else None)

    def end_in_round_two(self, dsh, session, objective):
        self.until(
            lambda: self.requests and f'{objective}"\nRound: 2/' in self.requests[-1].prompts[-1]
        )
        dsh.command(session, "/goal pause")
        self.until(lambda: self.session(session).turns[-1].outcome == "aborted")


@pytest.fixture(scope="module")
def garden(tmp_path_factory):
    with contextlib.closing(Goals(tmp_path_factory.mktemp("garden"))) as world:
        with world.stock() as dsh:
            world.id, world.models = dsh.create(), dsh.create()
            dsh.command(world.id, SAID)
            world.end_in_round_two(dsh, world.id, "刷两遍")
            dsh.command(world.id, "/goal edit mow")
            dsh.command(world.id, "/goal resume")
            world.until(lambda: [t for t in world.session(world.id).turns[2:] if t.replies])
            dsh.command(world.id, "/goal clear")
            world.until(lambda: not world.session(world.id).is_open)
            dsh.submit(world.models, "keep at it")
            world.end_in_round_two(dsh, world.models, "weed the beds")
        yield world


def test_the_objective_stands_for_the_first_round_everywhere(garden):
    session = garden.session(garden.id)
    listed = garden.cli("prompts", garden.id)["prompts"]

    assert session.label == '/goal paint the "old" fence 刷两遍'
    assert preview(session.turns[1]) == 'Goal, round 2: paint the "old" fence 刷两遍'
    assert [(each["turn"], each["text"]) for each in listed] == [(3, "/goal mow"), (1, SAID)]
    for _ in ("cold", "cached"):
        assert [hit["turn"] for hit in garden.cli("search", 'the "OLD" fence')] == [1]
    for command in ("show", "export", "tree"):
        output = garden.run(command, garden.id).stdout.decode()
        assert '/goal paint the "old" fence' in output
        assert "goal_round" not in output


def test_a_plan_starts_from_the_first_round_and_reads_the_command(garden):
    conversation = garden.open_home().conversation(garden.id)
    session = conversation.session(garden.id)
    plan = plan_from(session, find_target(session, "prompt", 1, None))

    assert (plan.kept, plan.dropped[:3]) == ((), (1, 2, 3))
    assert plan.anchor == Anchor(plan.target.said.id, "before-turn")
    assert read_prompt(conversation, session, plan.target).text == plan.target.said.command == SAID


def test_a_goal_that_the_model_set_is_no_prompt(garden):
    assert [each["text"] for each in garden.cli("prompts", garden.models)["prompts"]] == [
        "keep at it"
    ]
    assert preview(garden.session(garden.models).turns[1]) == "Goal, round 1: weed the beds"
