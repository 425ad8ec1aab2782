"""Old logs that DSH will not convert: doctor names the cause, and rescue carries them on."""

import random

import pytest

from dsh_tui.actions.doctor.logs import conversion_flaw, problems
from dsh_tui.actions.run.rescue import plan_rescue, rescue
from tests.support.conversion_cases import CHILD, ONE_SHOT, logs_of_cases
from tests.support.logs import Log
from tests.support.old_logs import OldLog, mutate
from tests.support.stock import RefusedError


def refusal(dsh, session):
    """A fork at no event has DSH convert the log, and make nothing."""
    with pytest.raises(RefusedError) as refused:
        dsh.call("session/fork", request={"sessionId": session, "atSeq": 10**6})
    error = refused.value.args[0]
    return None if error["code"] == "session/fork-unavailable" else error["message"]


def refused_by_doctor(home):
    found = problems(home, None, "0.2.1-rc.2")
    return {each.session: each.message for each in found if each.refuses == "log"}


def test_doctor_names_the_cause_of_each_refusal(home, opened_home):
    logs = list(logs_of_cases("/p"))
    for log in logs:
        log.write(home)
    assert refused_by_doctor(opened_home).keys() == {log.header["id"] for log in logs if log.cause}
    for log in logs:
        flaw = conversion_flaw(*opened_home.named(log.header["id"]))
        assert log.cause in flaw if log.cause else flaw is None, (log.header["id"], flaw)


def parent_and_child(name, cwd, **listed):
    entry = CHILD | {"childId": f"{name}-kid"} | listed
    parent = OldLog(name, cwd, 3, lambda log: log.add("subagent/catalog", entry))
    header = {"origin": "subagent", "parentSession": name, "createdAt": 5, "delegationDepth": 1}
    describe = lambda log: log.add("subagent/descriptor", ONE_SHOT)  # noqa: E731
    return parent, OldLog(f"{name}-kid", cwd, 3, describe, **header)


def test_doctor_calls_a_log_refused_if_and_only_if_dsh_refuses_it(world):
    logs = list(logs_of_cases(world.project))
    logs += parent_and_child("agreed", world.project)
    logs += parent_and_child("older", world.project, childCreatedAt=4)
    logs += parent_and_child("labelled", world.project, label="Other")
    chance, changes = random.Random(1), {}
    for number in range(60):
        logs.append(log := OldLog(f"mutant-{number}", world.project, number % 3, OldLog.busy))
        changes[log.header["id"]] = mutate(log, chance)
    paths = {log.header["id"]: log.write(world.home) for log in logs}
    ours = refused_by_doctor(world.open_home())

    # DSH reads the whole store for each log that it converts, so it is shown a few at a time.
    store, waiting = paths["agreed"].parent.parent, world.root / "waiting"
    store.rename(waiting)
    store.mkdir()
    theirs = {}
    with world.stock() as dsh:
        for name in paths:
            shown = [each for each in (name, f"{name}-kid") if each in paths]
            for each in shown:
                (waiting / each).rename(store / each)
            theirs[name] = refusal(dsh, name)
            for each in shown:
                (store / each).rename(waiting / each)

    differing = [name for name in paths if (name in ours) != bool(theirs[name])]
    assert [(name, changes.get(name), ours.get(name), theirs[name]) for name in differing] == []
    assert {bool(theirs[name]) for name in changes} == {True, False}
    assert "older-kid" in ours["older"]


async def test_each_refused_log_is_rescued_into_one_that_dsh_resumes(world):
    logs = {log.header["id"].partition(".")[0]: log for log in logs_of_cases(world.project)}
    logs = {name: log for name, log in logs.items() if log.cause}
    logs["old_subagent"].header.update(origin="subagent", parentSession="gone", delegationDepth=1)
    home, children = world.open_home(), {}
    for name, log in logs.items():
        path = log.write(world.root / name)
        conversation, session = home.named(str(path))
        children[name] = await rescue(home, conversation, plan_rescue(conversation, session))
    home.hosts.close()

    requests = world.resume(*children.values())
    said = [
        [each for each in request.prompts if each in ("one", "two", "again")]
        for request in requests
    ]
    wrong = {
        name: each for name, each in zip(logs, said, strict=True) if each != ["one", "two", "again"]
    }
    assert wrong == {}


def test_the_command_gives_the_cause_and_points_to_rescue(home, call):
    OldLog("a", "/p", 0, lambda log: log.note({"kind": "garden\x1b[31m"})).write(home)
    (problem,) = call("doctor", status=1)["problems"]
    assert (problem["code"], problem["refuses"]) == ("unconvertible", "log")
    shown = call("doctor", "a", status=1, plain=True)
    assert "from format 0. Event 20 (user/message) has a message from the source" in shown
    assert "dsh-tui rescue a" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(("version", "refused"), [("0.1.2-rc.1", 0), ("0.1.5", 1), ("0.3.0", 1)])
def test_a_dsh_that_writes_the_old_format_has_nothing_to_convert(
    home, opened_home, version, refused
):
    OldLog("a", "/p", 0, lambda log: log.note({"kind": "garden"})).write(home)
    assert len(problems(opened_home, None, version)) == refused


def test_the_newest_format_needs_no_conversion(home, opened_home):
    Log("a").turns("one").write(home)
    assert conversion_flaw(*opened_home.named("a")) is None
