"""Joining sessions into a tree, drawing it, and planning on it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.model.lanes import lay_out
from dsh_tui.model.listing import conversations, summarise
from dsh_tui.model.lookup import find_target
from dsh_tui.model.plan import next_title, plan_from
from dsh_tui.model.tree import Tree
from dsh_tui.views.plan_wording import loss
from tests.support.logs import Log


def drawing(call, session):
    return [
        re.split(r"  [←\[]", line)[0] for line in call("tree", session, plain=True).splitlines()
    ]


def test_forks_are_lanes_and_cut_turns_are_side_branches(home, call):
    first = Log("a").turns("one", "two", "three")
    second = first.fork("b", before=3).turns("cents").turn("decimal", cutting="cents").turns("test")
    for log in (first, second, first.fork("c", before=2)):
        log.write(home)

    assert drawing(call, "b") == [
        "● 1 one",
        "├─● 2 two",
        "│ ├─● 3 three",
        "│ ├─○ 3 cents (cut)",
        "│ ● 4 decimal",
        "│ ● 5 test",
        "◌ no turn of its own",
    ]


def test_relatives_are_joined_without_headers_or_their_ancestor(home, call):
    gone = Log("gone").turns("one", "two")
    gone.fork("a", before=2).turns("left").write(home)
    gone.fork("b", before=2).turns("right").write(home)
    gone.fork("c", before=1).turns("uno").write(home)
    elsewhere = gone.fork("d", before=3)
    elsewhere.header["cwd"] = "/worktree"
    elsewhere.write(home)
    Log("stranger").turns("one").write(home)

    assert drawing(call, "c") == [
        "╭─● 1 one",
        "│ ├─● 2 two",
        "│ ├─● 2 left",
        "│ ● 2 right",
        "● 1 uno",
    ]
    groups = {row["id"]: row["conversation"] for row in call("list")}
    assert groups == {"a": "a", "b": "a", "c": "a", "d": "a", "stranger": "stranger"}


@pytest.mark.parametrize("newest_goes_deeper", [True, False])
def test_eighty_nested_forks_take_few_lanes(home, newest_goes_deeper):
    logs = [Log("s0").turns("start", "on")]
    for depth in range(1, 81):
        logs.append(logs[-1].fork(f"s{depth}", before=depth + 1).turns("again", "on"))
        if not newest_goes_deeper:
            logs.insert(-1, logs[-2].fork(f"t{depth}", before=depth + 1).turns("aside"))
    rows = lay_out(Tree(log.read(home) for log in logs))

    assert len(rows) == (162 if newest_goes_deeper else 242)
    assert max(row.lane for row in rows) <= 3


def test_the_current_session_changes_only_when_the_cursor_leaves_its_path(home):
    first = Log("a").turns("one", "two")
    tree = Tree([first.read(home), first.fork("b", before=2).turns("deux").read(home)])
    one, two, deux = tree.nodes.values()

    assert [tree.session_at(node, "b").id for node in (one, two, deux)] == ["b", "a", "b"]
    assert [tree.session_at(node, "a").id for node in (one, two, deux)] == ["a", "a", "b"]


def test_a_plan_counts_only_what_is_still_in_the_conversation(home):
    calls = [
        ("edit", {"file_path": "kept.py"}),
        ("write", {"file_path": "refused.py"}, "no", True),
        ("bash", {"command": "make"}),
    ]
    log = Log().turns("one").turn("two", calls=calls).turns("three", "four")
    session = log.turn("trois", cutting="three").turns("quatre").read(home)

    def plan(turn):
        return plan_from(session, find_target(session, "prompt", turn, None))

    assert (plan(2).kept, plan(2).dropped, loss(plan(2))) == ((1,), (2, 5, 6), "turns 2, 5–6")
    assert (plan(2).files, plan(2).commands) == (("kept.py",), 1)
    assert [session.turns[index].preview for index, _ in plan(2).later] == ["trois", "quatre"]
    assert [session.turns[index].preview for index, _ in plan(3).later] == ["four"]
    assert plan(5).kept == (1, 2)


@pytest.mark.parametrize(
    ("title", "taken", "expected"),
    [
        ("Cart", [], "Cart (1)"),
        ("Cart", ["Cart (1)", "Other (7)"], "Cart (2)"),
        ("Cart (1)", ["Cart", "Cart (2)"], "Cart (3)"),
        ("购物车（2）", [], "购物车 (3)"),
        ("Python 3", [], "Python 3 (1)"),
        ("Budget (2027)", [], "Budget (2027) (1)"),
        ("长" * 26, ["长" * 24 + " (1)"], "长" * 24 + " (2)"),
    ],
)
def test_a_branch_gets_the_next_free_number(title, taken, expected):
    assert next_title(title, taken) == expected


def test_a_cut_prompt_is_followed_only_by_what_the_same_cut_took(home):
    log = Log().turns("one", "two", "three").turn("3b", cutting="three").turn("2b", cutting="two")
    session = log.read(home)
    plan = plan_from(session, find_target(session, "prompt", 2, None))
    assert [session.turns[index].preview for index, _ in plan.later] == ["3b"]


def test_a_turn_that_ended_before_its_prompt_goes_with_the_cut(home, call):
    log = Log().turns("one", "two").add("turn/start", {"turn": 3})
    log.add("turn/end", {"turn": 3, "reason": {"kind": "aborted"}}).number = 3
    log.turn("deux", cutting="two").write(home)
    assert drawing(call, "a") == ["● 1 one", "├─○ 2 two (cut)", "│ ○ 3  (cut)", "● 4 deux"]


@given(st.lists(st.tuples(st.integers(0), st.integers(0), st.booleans()), max_size=7), st.randoms())
def test_the_tree_does_not_depend_on_the_order_of_reading(tmp_path_factory, forks, chance):
    home, logs = tmp_path_factory.mktemp("home"), [Log("s").turns("a", "b")]
    for number, (source, turn, goes_on) in enumerate(forks):
        parent = logs[source % len(logs)]
        logs.append(parent.fork(f"s{number}", before=1 + turn % (parent.number + 1)))
        logs[-1].turns(*["x", "y"] * goes_on).header["createdAt"] = chance.randrange(1, 4)
    sessions = [log.read(home) for log in logs]

    def shape():
        rows = lay_out(Tree(sessions))
        groups = conversations(map(summarise, sessions))
        drawn = [(row.node.id, row.lane, list(row.node.copies)) for row in rows]
        return drawn, [[each.id for each in group.sessions] for group in groups]

    first = shape()
    chance.shuffle(sessions)
    assert shape() == first
    assert len(first[1]) == 1
    assert sum(bool(copies) for *_, copies in first[0]) == 2 + 2 * sum(f[2] for f in forks)
