"""What running again from a prompt keeps, drops and sends again."""

import pytest

from dsh_tui.model.lookup import Target
from dsh_tui.model.plan import plan_from
from tests.support.logs import Log


@pytest.mark.parametrize(
    ("turn", "prompt", "kept", "dropped", "later", "fork"),
    [
        (1, 0, (), (1, 2, 3), 3, "before-turn"),
        (2, 0, (1,), (2, 3), 2, "before-turn"),
        (2, 1, (1, 2), (3,), 1, "before-step"),
        (3, 0, (1, 2), (3,), 0, "before-turn"),
    ],
)
def test_a_turn_is_dropped_from_its_first_prompt_and_kept_from_a_steer(
    home, turn, prompt, kept, dropped, later, fork
):
    log = Log().turns("one").turn("two", calls=[("read", {})], steer="and this").turns("three")
    session = log.read(home)
    plan = plan_from(session, Target(turn - 1, session.turns[turn - 1].prompts[prompt]))
    assert (plan.kept, plan.dropped, len(plan.later), plan.anchor.at) == (
        kept,
        dropped,
        later,
        fork,
    )
