"""What doctor and rescue make of a later DSH's logs, and of a store that is reached by a link."""

import json

import pytest

from dsh_tui.actions.doctor.logs import problems
from dsh_tui.model.salvage import salvage, sort_out, workspace_of
from tests.support.logs import Log, text
from tests.support.world import DSH_VERSION


def unfamiliar(home):
    Log("event").turns("one").add("garden/note", {}).write(home)
    Log("envelope").turns("one").add("plan/mode", {"active": False}, colour="red").write(home)
    Log("key", colour="red").turns("one").write(home)
    Log("origin", origin="garden").turns("one").write(home)
    Log("later").turns("one").add("team/mode", {"enabled": True}).write(home)


def test_the_real_dsh_says_the_version_that_its_stand_in_does(world):
    Log("a").turns("one").write(world.home)
    assert world.cli("doctor", "a")["runtime"]["version"] == DSH_VERSION


@pytest.mark.parametrize("version", ["0.2.2-rc.1", "0.2.10", "dsh 0.3.0", "1.0.0", "dev", None])
def test_what_a_later_dsh_may_know_is_no_problem(home, opened_home, version):
    unfamiliar(home)
    assert problems(opened_home, None, version) == []


@pytest.mark.parametrize("version", ["0.2.1-rc.2", "v0.2.1", "0.2.0"])
def test_an_earlier_dsh_refuses_it(home, opened_home, version):
    unfamiliar(home)
    assert {
        each.session: (each.code, each.refuses) for each in problems(opened_home, None, version)
    } == {
        "event": ("unknown-event", "log"),
        "envelope": ("unknown-key", "log"),
        "key": ("bad-header", "log"),
        "origin": ("bad-header", "log"),
        "later": ("later-dsh", "log"),
    }


def test_a_log_is_in_its_place_if_its_real_path_is(world):
    project = Log("a", "/Shop").turns("one").write(world.home).parent.parent
    project.rename(project.with_name("--shop--"))
    assert [each.code for each in problems(world.open_home(), None, None)] == ["misplaced-file"]
    # A link stands in for a file system that ignores case, on which a folder is listed once.
    project.symlink_to("--shop--")
    assert "misplaced-file" not in [each.code for each in problems(world.open_home(), None, None)]


def test_a_rescue_of_a_later_log_goes_on_in_its_worktree(world):
    (worktree := world.root / "worktree").mkdir()
    log = Log("a", world.project).turns("one").add("team/mode", {"enabled": True})
    log.add("workspace-root/change", {"cwd": str(worktree)}).add("action-cards/decision", {})
    log.number, log.step = 2, 0
    log.add("turn/start", {"turn": 2}).next_step().say(
        "user/message", "user", [], {"kind": "retry"}
    )
    log.reply(text("At last.")).add("step/end", {"turn": 2, "step": 1})
    log.add("turn/end", {"turn": 2, "reason": {"kind": "completed"}}).write(world.home)

    child = world.cli("rescue", "a")["session"]
    world.cli("host", "stop")
    with world.stock() as dsh:
        request = dsh.say(child, "write cart.py")
    assert (worktree / "cart.py").exists()
    assert world.session(child).header.cwd == str(worktree)
    assert "At last." in json.dumps(request.body["messages"])
    messages = [
        line for line in world.run("events", child).stdout.splitlines() if b"user/m" in line
    ]
    assert all(json.loads(line)["data"]["content"] for line in messages)


def seed_of(home, name, **options):
    conversation, session = home.named(name)
    return salvage(conversation.items(name, session.spans), sort_out(session)[0], **options)


def test_a_rescue_belongs_where_later_dsh_moved_it_but_not_where_the_model_went(home, opened_home):
    log = Log("a").turns("one").add("workspace-root/change", {"cwd": "/tree"})
    log.add("working-directory/change", {"cwd": "/etc"}).write(home)
    conversation, session = opened_home.named("a")
    items = [item for _, items in conversation.items("a", session.spans) for item in items]
    assert workspace_of(session, items) == "/tree"
    assert seed_of(opened_home, "a")[0]["data"] == {"cwd": "/etc"}
    assert seed_of(opened_home, "a", moves=False)[0]["type"] == "turn/start"


@pytest.mark.parametrize(
    ("mode", "rescued"),
    [("read-only",) * 2, ("danger-full-access", "workspace-write"), ("no-network", "read-only")],
)
def test_a_rescue_never_leaves_its_sandbox_to_the_default(home, opened_home, mode, rescued):
    Log("a").add("sandbox/mode", {"mode": mode}).turns("one").write(home)
    assert seed_of(opened_home, "a")[0]["data"] == {"mode": rescued}


def test_a_rescue_of_a_session_that_may_not_ask_may_not_either(world):
    log = Log("a", world.project).add("sandbox/mode", {"mode": "read-only"})
    log.add("approval/policy", {"policy": "never"}).turns("one").write(world.home)
    request = world.resume(world.cli("rescue", "a")["session"])
    assert "Approval prompts are disabled" in json.dumps(request.body)
