"""The trial before the first truncation on a DSH that the tests have not run."""

import contextlib
import json

import pytest

from dsh_tui.actions.run import rerun, trial
from dsh_tui.actions.run.prompts import edit_of, read_prompt
from dsh_tui.errors import UserError
from dsh_tui.model.lookup import find_target
from dsh_tui.model.plan import plan_from

# It has DSH take a cut, and refuse the log once it is opened again.
SPOILER = """
export function apply(ctx) {
  ctx.on('session/event', (session, event) => {
    if (event.type === 'developer/message') setTimeout(() => session.append('unheard/of', {}));
  }, { global: true });
}
"""


async def truncate(home, session_id, text):
    conversation = home.conversation(session_id)
    session = conversation.session(session_id)
    plan = plan_from(session, find_target(session, "prompt", "last", None))
    draft = edit_of(read_prompt(conversation, session, plan.target), text)
    return await (await rerun.truncate(home, conversation, plan, draft)).finish()


@pytest.fixture
def untested(cart, monkeypatch):
    monkeypatch.setattr(trial, "TESTED", frozenset())
    home = cart.open_home()
    home.said = []
    home.announce = home.said.append
    return home


def test_the_runtime_of_these_tests_is_the_one_that_counts_as_tested(cart):
    cart.cli("send", cart.id, "--text", "slow", "--no-wait")
    assert {cart.cli("host", "status")["hosts"][0]["version"]} == trial.TESTED


async def test_a_new_version_is_tried_once_and_no_model_is_called(cart, untested):
    with contextlib.closing(untested.hosts):
        assert [await truncate(untested, cart.id, text) for text in "ab"] == ["Re: a", "Re: b"]
    assert (len(untested.said), len(cart.requests), len(cart.cli("list"))) == (1, 2, 1)


async def test_a_version_that_fails_is_refused_and_a_branch_offered(cart, untested, monkeypatch):
    (spoiler := cart.root / "spoiler.mjs").write_text(SPOILER)
    write = trial.files.write

    def spoiled(path, value):
        row = {"insert": [{"id": "spoiler", "name": str(spoiler)}]}
        write(path, [*value, row] if path.name == "cordis.patch.yml" else value)

    monkeypatch.setattr(trial.files, "write", spoiled)
    before = cart.log(cart.id)
    with contextlib.closing(untested.hosts):
        for _ in range(2):
            with pytest.raises(
                UserError, match=r"trial truncation failed.*Branch instead"
            ) as error:
                await truncate(untested, cart.id, "3")
    assert (error.value.code, len(untested.said)) == ("unproven", 1)
    assert (cart.log(cart.id), cart.drafts(), cart.requests) == (before, ["3"], [])
    assert "unheard/of" in json.dumps(error.value.message)
