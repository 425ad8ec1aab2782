"""`list`, `show` and `context` against DSH's own answers, where the corpus is at hand."""

import json
import os
from pathlib import Path

import pytest

CORPUS = Path(os.environ.get("DSH_TURNS_CORPUS") or Path(__file__).parents[3] / "shared/corpus")

pytestmark = [
    pytest.mark.skipif(not CORPUS.is_dir(), reason="set DSH_TURNS_CORPUS to a corpus of homes"),
    pytest.mark.parametrize("name", ["v4", "v3", "v0", "mixed"]),
]


@pytest.fixture
def expected(name):
    return json.loads((CORPUS / name / "expected.json").read_text())["sessions"]


@pytest.fixture
def ask(name, call):
    return lambda *arguments: call(*arguments, "--home", CORPUS / name / "home")


def test_list(expected, ask):
    rows = {row["id"]: row for row in ask("list", "--all")}
    assert rows.keys() == expected.keys()
    for key, want in expected.items():
        row = rows[key]
        assert [row[k] for k in ("title", "cwd", "format", "archived", "pinned", "subagent")] == [
            want[k] for k in ("title", "cwd", "formatVersion", "archived", "pinned", "isSubagent")
        ]
        assert row["problems"] == []
        if want["parent"]:
            related = row["conversation"] == rows[want["parent"]]["conversation"]
            assert related != want["isSubagent"]
    roots = [key for key, want in expected.items() if want["isSubagent"] or not want["parent"]]
    assert {row["conversation"] for row in rows.values()} == set(roots)
    assert {row["id"] for row in ask("list")} == {
        key for key, w in expected.items() if w["turns"] and not (w["archived"] or w["isSubagent"])
    }


def test_show(expected, ask):
    for key, want in expected.items():
        turns = ask("show", key)["turns"]
        assert [{"turn": t["turn"], **p} for t in turns for p in t["prompts"]] == [
            {k: prompt[k] for k in ("turn", "id", "text", "attachments")}
            for prompt in want["prompts"]
        ]
        assert [
            (
                turn["turn"],
                turn["outcome"].replace("open", "interrupted"),
                turn["replies"][-1]["text"] if turn["replies"] else None,
            )
            for turn in turns
        ] == [(turn["turn"], turn["endReason"], turn["finalReply"]) for turn in want["turns"]]
        assert sum(turn["tokens"] for turn in turns) == sum(want["tokenUsage"].values())
        active = {p["id"] for t in turns if t["state"] == "active" for p in t["prompts"][:1]}
        firsts = {p["id"] for t in turns for p in t["prompts"][:1]}
        assert active == firsts.intersection(want["modelVisibleMessageIds"])


def test_context(expected, ask):
    for key, want in expected.items():
        messages = ask("context", key)["messages"]
        assert [message["id"] for message in messages] == want["modelVisibleMessageIds"]
