import random
import re
import sys
from difflib import SequenceMatcher

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from dsh_tui.model.diff import align
from dsh_tui.model.diff.words import differences
from tests.support.logs import Log


def edit(old, new, path="cart.py"):
    return "edit", {"file_path": path, "old_string": old, "new_string": new}


def prompts(turns):
    return [turn["prompts"][0]["text"] for turn in turns]


def changes(left, right):
    hunks = differences(left, right)
    sides = ([line for hunk in hunks for line in hunk[side]] for side in (1, 2))
    return [[words.text for line in side for words in line if words.changed] for side in sides]


@pytest.fixture
def fork(home):
    """Sessions a and b, which share two turns. Each reply cost 100 tokens."""
    a = Log().turns("one", "two")
    failing = ("bash", {"command": "pytest"}, "no\n[exit code: 1]")
    a.turn("Use float.", "总价是浮点数，已经改好。", [edit("int(x)", "float(x)"), failing])
    b = a.turns("four").fork("session-b", 3)
    calls = [edit("a", "b", "docs/notes.md"), (*edit("gone", "x"), "No match.", True)]
    calls += [edit("import os", ""), edit("int(x)", "Decimal(x)", "/p/cart.py")]
    b.turn("Use Decimal.", "总价是定点数，已经改好。", calls)
    for log in (a, b):
        for event in log.events:
            if event["type"] == "assistant/message":
                event["data"]["usage"] = {"inputTokens": 90, "outputTokens": 10}
        log.write(home)
    return a, b


@pytest.fixture
def terminal(call, monkeypatch):
    def run(width, *arguments, colour=False):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setenv("NO_COLOR", "" if colour else "1")
        return call("diff", *arguments, plain=True)

    return run


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("Round half up.", "Round half even.", [["up"], ["even"]]),
        ("请把总价改成整数", "请把单价改成整数", [["总"], ["单"]]),
        ("用float计算总价", "用Decimal计算总价", [["float"], ["Decimal"]]),
        ("keep the old red one here", "keep the new blue one here", [["old red"], ["new blue"]]),
        ("Nothing is alike.", "Every word differs.", [[], []]),
    ],
)
def test_changed_words(left, right, expected):
    assert changes(left, right) == expected


_TEXTS = st.lists(st.sampled_from(["a", "bb", " ", "\n", "\n", "价", "。"]), max_size=300)


@given(_TEXTS.map("".join), _TEXTS.map("".join), st.integers(1, 4))
def test_hunks_hold_both_texts_whole(left, right, times):
    texts = left * times, (right + left) * times
    hunks = differences(*texts)
    for side, text in enumerate(texts, 1):
        lines = ("".join(words.text for words in line) for hunk in hunks for line in hunk[side])
        assert "\n".join(lines) == text
    assert all(hunk.same == (hunk.left == hunk.right) for hunk in hunks)


@pytest.mark.parametrize("alphabet", [2, 30, 3000])
def test_a_long_text_keeps_its_few_changes_and_difflib_gets_little(alphabet, monkeypatch):
    work = []

    def counted(junk, a, b, autojunk):
        work.append(len(a) * len(b))
        return SequenceMatcher(junk, a, b, autojunk)

    monkeypatch.setattr(align, "SequenceMatcher", counted)
    chosen = random.Random(1).choices(range(alphabet), k=20_000)
    text, other = ("".join(chr(0x4E00 + n) for n in side) for side in (chosen, chosen[::-1]))
    changed = "!".join(text[start : start + 1000] for start in range(0, len(text), 1000))
    assert changes(text, changed) == [[], ["!"] * 19]
    differences(text, other)
    assert sum(work) < 100 * len(text)


def test_each_side_has_its_own_turns_and_figures(fork, call):
    found = call("diff", "a", "--json", "b")
    assert found["shared"] == 2
    assert found["left"] == call("show", "a")["turns"][2:]
    assert found["right"] == call("show", "b")["turns"][2:]
    left, right = found["figures"].values()
    assert left.pop("time") > 0
    assert (left.pop("files_complete"), right["files_complete"]) == (False, True)
    assert left == {"turns": 2, "tools": 2, "failures": 1, "tokens": 400, "files": ["cart.py"]}
    assert (right["tokens"], right["files"]) == (500, ["cart.py", "docs/notes.md"])


def test_turns_cut_turns_and_strangers(home, call):
    Log().turns("one", "two", "three").turn("again", cutting="two").write(home)
    Log("odd@1").turns("one").write(home)
    Log("blank").write(home)

    def compared(*names):
        found = call("diff", *names)
        return found["shared"], prompts(found["left"]), prompts(found["right"])

    assert compared("a", "a") == (2, [], [])
    assert compared("a@3", "a") == (1, ["two", "three"], ["again"])
    assert compared("a@3", "a@last") == (1, ["three"], ["again"])
    assert compared("a@1", "a@3") == (0, ["one"], ["three"])
    assert compared("a@2", "a@2") == (2, [], [])
    assert compared("odd@1", "a") == (0, ["one"], ["one", "again"])
    assert compared("blank@last", "odd@1@1") == (0, [], ["one"])


def test_a_pipe_gets_a_unified_view_with_marked_words(fork, call):
    text = call("diff", "a", "b", plain=True)
    assert "2 shared turns" in text
    assert "Re: one" not in text
    assert "- Use [-float-].\n+ Use {+Decimal+}.\n" in text
    assert "- 总价是[-浮-]点数，已经改好。\n+ 总价是{+定+}点数，已经改好。\n" in text
    assert "+ session-b changed cart.py, docs/notes.md" in text


def test_a_terminal_gets_columns_if_wide(fork, terminal):
    assert re.search(r"\[-浮-\].* │ \+ .*\{\+定\+\}", terminal(120, "a", "b"))
    assert "│" not in terminal(80, "a", "b")
    assert re.search(r"\x1b\[7;32m定", terminal(120, "a", "b", colour=True))


@pytest.mark.parametrize("width", [80, 100, 131])
def test_rows_fit_and_nothing_raw_is_printed(home, terminal, width):
    long = "很长的句子，\tand [bold]words \x1b[2J\x9b " * 30
    Log().turn(long, "x" * 300 + "\n" * 20).title("\x1b]0;t\x07").write(home)
    Log("session-b").turn(long + "more", "y" + "\n" * 20 + "z").write(home)
    rows = terminal(width, "a", "b").split("\n")
    assert max(map(cell_len, rows)) <= width
    assert len({cell_len(row.partition("│")[0]) for row in rows if "│" in row}) <= 1
    assert not re.search("[\x1b\x9b\x07]", "".join(rows))


def test_a_shared_turn_is_unfolded_if_only_one_side_rewrote_it(fork, call):
    call("rewrite", "b", "--turn", 2, "--text", "Re: deux")
    text = call("diff", "a", "b", plain=True)
    assert "2 shared turns, 1 with different rewrites" in text
    assert "+ Turn 2 · rewritten" in text
    assert "+ Re: {+deux+}" in text


def test_a_file_that_is_gone_is_compared_by_its_logged_edits(fork, call):
    found = call("diff", "a", "b", "--file", "./cart.py")
    changes = found.pop("changes")
    assert changes["files"] == [{"path": "cart.py", "status": "modified", "added": 1, "removed": 2}]
    assert not changes["complete"]
    assert found == {
        "file": "cart.py",
        "left": [{"turn": 3, "old": "int(x)", "new": "float(x)"}],
        "right": [
            {"turn": 3, "old": "import os", "new": ""},
            {"turn": 3, "old": "int(x)", "new": "Decimal(x)"},
        ],
    }
    text = call("diff", "a", "b", "--file", "cart.py", plain=True)
    assert "- [-float-](x)\n+ {+Decimal+}(x)" in text
    assert "in turn 3 was not recorded" in text
    assert call("diff", "a", "b", "--file", "notes.md")["file"] == "docs/notes.md"


def test_alternatives_are_ranked(fork, home, call):
    fork[0].fork("session-c", 3).turns("x", "y").turn("z", cutting="x").write(home)
    fork[0].fork("session-empty", 3).write(home)

    def ranked(name, by):
        rows = call("diff", name, "--rank", by)
        return [(row["session"][-1], row["turn"], row["figures"][by]) for row in rows]

    assert ranked("a", "tokens") == [("c", 5, 0), ("c", 3, 0), ("a", 3, 400), ("b", 3, 500)]
    assert ranked("b@3", "turns") == [("c", 5, 1), ("b", 3, 1), ("c", 3, 2), ("a", 3, 2)]
    assert "(cut) x" in call("diff", "empty", "--rank", "files", plain=True)


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["a"], "usage", "two sessions"),
        (["a", "b", "--rank", "time"], "usage", "two sessions"),
        (["a", "--rank", "beauty"], "usage", "beauty"),
        (["a", "nobody@2"], "not-found", "nobody"),
        (["a@9", "b"], "not-found", "no turn 9; its last is 4"),
        (["a@2", "--rank", "time"], "not-found", "alternative"),
        (["a", "b", "--file", "x.py"], "not-found", "cart.py, docs/notes.md"),
        (["a", "void"], "empty", "empty"),
    ],
)
def test_bad_input_names_its_cause(fork, home, call, arguments, code, cause):
    Log("void").path(home).touch()
    error = call("diff", *arguments, status=2 if code == "usage" else 1)["error"]
    assert error["code"] == code
    assert cause in error["message"]
