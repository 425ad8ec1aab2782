"""Undoing and redoing the calls of DSH's file tools, from what DSH really logs of them."""

import random

from tests.support.acting import read
from tests.support.projects import commit_all, files_in, git, put

KINDS = {
    "lf": b"%b\n",
    "open": b"%b",
    "crlf": b"%b\n",
    "bom": b"\xef\xbb\xbf%b\n",
}


def lines(count, name):
    text = "\n".join(f"{name} {n}" if n % 3 else "}" for n in range(count))
    data = KINDS[name] % text.encode()
    return data.replace(b"\n", b"\r\n") if name == "crlf" else data


def edit(name, old, new, **more):
    return "edit", {"file_path": name, "old_string": old, "new_string": new, **more}


def unrecorded(agent, *turns):
    """Run some turns, and return the session and the files before each and after the last."""
    states = [files_in(agent.project)]
    session = agent.new(*turns[0])
    for calls in turns[1:]:
        states.append(files_in(agent.project))
        agent.send(session, *calls)
    agent.cli("forget", "--files", agent.project, "--yes")
    assert not any(turn.failed_tools for turn in agent.world.session(session).turns)
    return session, [*states, files_in(agent.project)]


def test_every_point_comes_back_exactly_and_its_patch_applies(agent):
    put(agent.project, {name: lines(40, name) for name in KINDS})
    commit_all(agent.project)
    chance, turns = random.Random(3), [[read(name) for name in KINDS]]
    places = {name: chance.sample([n for n in range(10, 39) if n % 3], 4) for name in KINDS}
    for _ in range(2):
        turns.append([])
        for name in KINDS:
            for new in chance.sample(["}", "", "one\n}\ntwo", "中文"], 2):
                turns[-1].append(edit(name, f"{name} {places[name].pop()}\n", new))
    turns.append([edit("lf", "lf 1\n", "x\n"), edit("open", "open 3", "z", replace_all=True)])
    turns.append(
        [("write", {"file_path": name, "content": "all\nnew"}) for name in ("lf", "d/new")]
    )
    session, states = unrecorded(agent, *turns)

    assert agent.rewind(session)["moved"] == sorted([*KINDS, "d/new"])
    assert files_in(agent.project) == states[0]
    for turn in (3, 5, 2):
        agent.cli("checkout", f"{session}@{turn}")
        assert files_in(agent.project) == states[turn]
    patch = agent.cli("changes", f"{session}@4", "--against", f"{session}@2", "--patch")
    assert patch["complete"]
    git(agent.project, "apply", given=patch["patch"].encode())
    assert files_in(agent.project) == states[4]


def test_an_edit_elsewhere_stays_and_one_in_the_way_is_a_conflict(agent):
    put(agent.project, {"a": lines(40, "lf"), "b": lines(40, "lf")})
    calls = [each for name in "ab" for each in (read(name), edit(name, "lf 20", "theirs"))]
    session, states = unrecorded(agent, calls)
    put(agent.project, {"a": agent.text("a") + "mine\n"})
    put(agent.project, {"b": agent.text("b").replace("theirs", "mine")})
    assert "conflicts: b." in agent.refusal("files-unsafe", "checkout", session, "--before")
    # Once the user has put it back themselves, there is nothing in the way.
    put(agent.project, {"b": states[0]["b"][1]})
    assert agent.rewind(session)["moved"] == ["a"]
    assert agent.text("a") == lines(40, "lf").decode() + "mine\n"


def test_a_commit_since_the_turn_is_asked_about_and_a_secret_stays(agent):
    commit_all(agent.project)
    writes = [("write", {"file_path": name, "content": "x\n"}) for name in ("a", ".env")]
    session, _ = unrecorded(agent, writes)
    commit_all(agent.project)
    assert "Committed since: a." in agent.refusal("files-unsafe", "checkout", session, "--before")
    result = agent.cli("checkout", session, "--before", "--files", "overwrite")
    assert (result["moved"], agent.text(".env")) == (["a"], "x\n")
    assert result["notes"][-1].endswith(": .env.")
