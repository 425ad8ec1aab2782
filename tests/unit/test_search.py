"""Search: what matches, what is one hit, and that the cache changes no result."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path
from unittest.mock import ANY

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.actions import search as searching
from dsh_tui.actions.home import Home
from dsh_tui.actions.search import search
from dsh_tui.cache import search_index, search_pages
from dsh_tui.model.calls.tools import spelled_out
from dsh_tui.model.search import Query, find
from dsh_tui.model.tree import Tree
from dsh_tui.sources.jsonl.follower import Follower
from dsh_tui.sources.source import transcripts
from dsh_tui.userdata.places import Places
from tests.dsh.test_damage import backwards, checksum, lost_start, repeated, three
from tests.support.logs import Log
from tests.unit.test_corpus import CORPUS


@pytest.fixture
def where(call):
    return lambda *words: [(hit["session"], hit["turn"]) for hit in call("search", *words)]


def hits(home, text, **options):
    return [hit for step in search(home, Query(text, **options)) for hit in step.hits]


def cache_files(home, kind=""):
    return sorted(home.places.cache.glob(f"search-*/*{kind}"))


def last_reply(log, home):
    return log.read(home).turns[-1].replies[-1].id


@pytest.mark.parametrize(
    ("typed", "turns"),
    [
        ("车", [1]),
        ("购物车", [1]),
        (" \ufeffSTRASSE\r\n", [2]),
        ("οδοσ", [2]),
        ("%", [3]),
        ("_", [3]),
        ('"q" \\n', [3]),
        (".*[", [3]),
        ("-", [3]),
        ("1.0", []),
        ("be good", []),
        ("surfaceOp", []),
    ],
)
def test_text_is_literal_in_any_case(home, where, typed, turns):
    Log("a").turns("看看购物车", "Straße ΟΔΟΣ", '100% a_b "q" \\n .*[ -', "plain").write(home)
    assert where(typed) == where(typed) == [("a", turn) for turn in turns]


def test_json_is_newest_first_and_a_title_has_no_turn(home, call):
    Log("a").turn("cart cart", "cart").turns("x" * 99 + "Cart" + "y" * 99).write(home)
    Log("b").turns("other").title("The cart").write(home)
    assert call("search", "cart") == [
        {"session": "b", "turn": None, "snippet": "The cart"},
        {"session": "a", "turn": 2, "snippet": f"…{'x' * 24}Cart{'y' * 56}…"},
        {"session": "a", "turn": 1, "snippet": "cart cart"},
    ]


def test_a_shared_turn_is_named_by_the_session_that_ran_it(home, where):
    source = Log("a").turns("same one", "same two")
    path = source.write(home)
    source.fork("b", before=2).turns("same two").write(home)
    source.fork("c", before=2).write(home)
    assert where("same") == [("b", 2), ("a", 2), ("a", 1)]
    path.unlink()
    assert where("same") == [("b", 2), ("b", 1)]


def test_tools_and_roles(home, where):
    calls = [("bash", {"command": 'echo "词"'}, "word out")]
    Log("a").turn("word", "no").turn("no", "word").turn("x", calls=calls).title("word").write(home)
    assert where("word") == [("a", None), ("a", 2), ("a", 1)]
    assert where("word", "--tools") == [("a", None), ("a", 3), ("a", 2), ("a", 1)]
    for turn, role in enumerate(["user", " Assistant", "tool"], 1):
        assert where("word", "--role", role) == [("a", turn)]
    assert where('echo "词"', "--tools") == [("a", 3)]


def test_projects(home, where, tmp_path, monkeypatch):
    for name, cwd in {"a": "/w/shop", "b": "/w/shop/api", "c": "/w/shop2", "d": tmp_path}.items():
        Log(name, cwd).turns("word").write(home)
    for project in ("shop", " SHOP/ ", "/w/shop", "w/shop"):
        assert where("word", "--project", project) == [("b", 1), ("a", 1)]
    assert where("word", "--project", "/shop") == []
    monkeypatch.chdir(tmp_path)
    assert where("word", "--project", ".") == [("d", 1)]


def test_dates_are_local_and_include_both_ends(home, where):
    log = Log("a").turns("word", "word", "word")
    starts = (event for event in log.events if event["type"] == "turn/start")
    for event, day in zip(starts, (1, 2, 3), strict=True):
        event["time"] = int(datetime(2026, 3, day, 23, 30).timestamp() * 1000)
    log.write(home)
    assert where("word", "--since", " 2026-03-02", "--until", "2026-03-02") == [("a", 2)]
    assert where("word", "--until", "2026-03-02t23:00") == [("a", 1)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([" \ufeff "], "blank"),
        (["\udcff"], "UTF-8"),
        (["x", "--since", "March"], "is not a date"),
        (["x", "--since", "2026-03-02", "--until", "2026-03-01"], "before"),
        (["x", "--role", "cat"], "--role"),
        (["x", "--project", " "], "project"),
    ],
)
def test_bad_input_names_its_cause(call, words, cause):
    assert cause in call("search", *words, status=1 if cause == "UTF-8" else 2)["error"]["message"]


def test_a_rewrite_is_searched_where_it_is_in_force(home, opened_home, where):
    source = Log("a").turn("one", "old words")
    source.fork("b", before=2).write(home)
    reply = last_reply(source, home)
    assert where("new") == []
    opened_home.rewrites.put("b", reply, "ß new words")
    (hit,) = hits(opened_home, "new")
    assert (hit.session.id, hit.kind, hit.snippet) == ("b", "rewrite", ("ß ", "new", " words"))
    assert where("old") == where("words") == [("a", 1)]
    opened_home.rewrites.put("b", reply, None)
    assert where("new") == []


def test_what_cannot_be_searched_is_named(home, opened_home):
    opened_home.rewrites.put("a", last_reply(Log("a").turns("word"), home), "new")
    next(opened_home.rewrites.directory.iterdir()).write_text("{")
    Log("b").path(home).write_bytes(b"noise")
    Log("c").path(home).mkdir()
    for _ in range(2):
        steps = list(search(opened_home, Query("word")))
        assert sum(len(step.hits) for step in steps) == 1
        assert sum(len(step.gaps) for step in steps) == 3


def test_people_get_one_safe_line_for_each_hit(home, call):
    Log("a").turn("word\n\x1b[2J\ud800", "no").title("two\nlines\x07").write(home)
    assert [line.split() for line in call("search", "word", plain=True).splitlines()] == [
        ["a", "two", "lines␇", "/p"],
        [ANY, "1", "prompt", "word", "␛[2J<U+D800>"],
    ]


def test_steps_come_newest_first_and_can_be_dropped(home, opened_home):
    os.utime(Log("old").turns("word").write(home), (1, 1))
    Log("new").turns(*["word"] * 70).write(home)
    steps = search(opened_home, Query("word"))
    assert next(steps).done == 1
    steps.close()
    assert [file.suffix or file.name for file in cache_files(opened_home)] == [
        ".text",
        "prefilters",
    ]
    steps = [step for step in search(opened_home, Query("word")) if step.hits]
    assert [(s.done, s.total, s.hits[0].session.id, s.hits[0].spot.number) for s in steps] == [
        (1, 2, "new", 70),
        (2, 2, "old", 1),
    ]


def test_the_cache_is_private_used_and_forgetful(home, opened_home, where, monkeypatch):
    log = Log("a").turns("word")
    log.write(home)
    where("word", "--tools")
    path = log.turns("word").write(home)
    assert where("word") == [("a", 2), ("a", 1)]
    text, prefilter = cache_files(opened_home)
    modes = [each.stat().st_mode & 0o777 for each in (prefilter, text, text.parent)]
    assert modes == [0o600, 0o600, 0o700]
    monkeypatch.delattr(searching, "read_prefilter")
    monkeypatch.delattr(search_index, "read_pages")
    assert where("word") == [("a", 2), ("a", 1)]
    path.unlink()
    assert where("word") == cache_files(opened_home) == []


@pytest.mark.parametrize("kind", ["prefilters", ".text"])
def test_a_damaged_or_unwritable_cache_changes_nothing(home, opened_home, monkeypatch, kind):
    monkeypatch.setattr(search_pages, "_PAGE_TURNS", 1)
    Log("a").turns("word", "word").write(home)
    expected = hits(opened_home, "word")
    (file,) = cache_files(opened_home, kind)
    sound = file.read_bytes()
    for at in range(len(sound)):
        for damaged in (sound[:at], sound[:at] + bytes([sound[at] ^ 0x81]) + sound[at + 1 :]):
            file.write_bytes(damaged)
            assert hits(opened_home, "word") == expected
            assert file.read_bytes() == sound
    file.unlink()
    file.mkdir()
    assert hits(opened_home, "word") == expected
    shutil.rmtree(opened_home.places.cache)
    opened_home.places.cache.touch()
    assert hits(opened_home, "word") == expected


def test_a_full_cache_keeps_to_its_limit_and_takes_in_new_logs(home, opened_home, monkeypatch):
    monkeypatch.setattr(search_index, "LIMIT", 4000)
    for number in range(30):
        os.utime(Log(f"s{number}").turns(f"word {number}.").write(home), (number, number))
        assert len(hits(opened_home, "word")) == number + 1
        kept = [file.read_bytes() for file in cache_files(opened_home)]
        assert sum(map(len, kept)) <= 4000
        assert any(f"word {number}.".encode() in each for each in kept)


def test_processes_share_the_cache(home, call):
    for number in range(40):
        Log(f"s{number}").turns("word").write(home)
    command = [sys.executable, "-m", "dsh_tui", "search", "word", "--json"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    answers = [json.loads(each.communicate()[0]) for each in running]
    assert answers == [call("search", "word")] * 3
    assert len(answers[0]) == 40


def held_to_a_full_read(home, needle, tools):
    """Check the hits, cold and warm, against every node of the tree. Return how many there are."""
    paths = [log.address for log in home.sources.sessions()]
    sessions = {path: Follower(path).read() for path in paths}
    tree, needle, nodes, texts = Tree(sessions.values()), needle.casefold(), {}, {}
    for path, session in sessions.items():
        rewrites = home.rewrites.in_force(session.id)
        nodes[session.id, None, session.updated] = session.id
        texts[session.id, None, session.updated] = [session.title or ""]
        for turn, body in transcripts(Follower(path), [turn for turn in session.turns if turn.key]):
            said = [prompt.paragraphs for prompt in body.prompts]
            said += [text for r in body.replies for text in (r.text, rewrites.get(r.id, ""))]
            for each in body.calls if tools else ():
                said += [f"{each.name}\n{spelled_out(each.arguments)}"]
                said += [each.result.text] if each.result else []
            nodes[session.id, turn.number, turn.time] = tree.node_of(turn).id
            texts[session.id, turn.number, turn.time] = said
    expected = {nodes[at] for at in texts if any(needle in t.casefold() for t in texts[at])}
    found = hits(home, needle, tools=tools)
    assert hits(home, needle, tools=tools) == found
    places = [(hit.session.id, hit.spot.number, hit.spot.time) for hit in found]
    assert sorted(map(nodes.get, places)) == sorted(expected)
    for hit, at in zip(found, places, strict=True):
        assert any(hit.snippet.match in text for text in texts[at])
        assert needle in hit.snippet.match.casefold()
    return len(found)


LETTERS = 'aAsßİ车%"\\\n\ud83d'
WORDS = st.text(st.sampled_from(LETTERS), min_size=1, max_size=6)
NEEDLES = st.text(st.sampled_from(LETTERS), min_size=1, max_size=2).map(str.strip).filter(bool)
MOVES = st.sampled_from(["turn", "turn", "call", "fork", "title", "rewrite", "damage"])


@given(st.lists(st.tuples(MOVES, st.integers(0, 99), WORDS, WORDS, NEEDLES), min_size=5))
def test_the_fast_path_finds_what_a_full_read_does(moves):
    with tempfile.TemporaryDirectory() as root, pytest.MonkeyPatch.context() as patch:
        patch.setattr(search_pages, "_PAGE_TURNS", 2)
        home = Path(root)
        opened_home, logs = Home(Places.of(home, home / "state", home / "cache")), [Log("s0")]
        for clock, (move, pick, one, two, needle) in enumerate(moves, 1):
            log = logs[pick % len(logs)]
            if move == "fork":
                logs.append(log := log.fork(f"s{clock}", before=1 + pick % (log.number + 1)))
            elif move == "title":
                log.title(one)
            elif move == "rewrite" and log.number:
                replies = [said for turn in log.read(home).turns for said in turn.replies]
                for reply in replies[pick % 3 :: 3]:
                    opened_home.rewrites.put(log.header["id"], reply.id, one)
            else:
                log.turn(one, two, [("bash", {"x": two}, one * 2)] if move == "call" else ())
            frames = log.frames()
            if move == "damage":
                frames[1 + pick % (len(frames) - 1)] = b"noise"
            log.path(home).write_bytes(b"".join(frames))
            os.utime(log.path(home), (clock, clock))
            held_to_a_full_read(opened_home, needle, tools=pick % 2 == 0)


@given(WORDS, NEEDLES)
def test_a_span_is_the_least_text_that_holds_the_match(text, needle):
    if span := find(needle := needle.casefold(), text):
        match = text[slice(*span)]
        assert needle in match.casefold()
        assert needle not in match[:-1].casefold()
        assert needle not in match[1:].casefold()
    assert bool(span) == (needle in text.casefold())


@pytest.mark.parametrize("damage", [checksum, lost_start, backwards, repeated])
def test_damaged_logs(home, opened_home, damage):
    log = three("a", "/p")
    log.fork("b", before=3).write(home)
    log.path(home).write_bytes(b"".join(damage(log)))
    assert held_to_a_full_read(opened_home, "o", tools=True) >= 2


@pytest.mark.skipif(not CORPUS.is_dir(), reason="set DSH_TURNS_CORPUS to a corpus of homes")
@pytest.mark.parametrize("name", ["v4", "v3", "v0", "mixed"])
def test_logs_of_every_format(home, name):
    opened_home = Home(Places.find(str(CORPUS / name / "home")))
    for tools in (False, True):
        assert all(held_to_a_full_read(opened_home, needle, tools) for needle in ("e", "."))


def test_a_reply_matches_as_it_is_written_and_as_it_is_shown(home, where):
    Log("a").turn("2**3", "Call `total()` for **all** items: 2*3").write(home)
    assert where("total() for all") == where("**all**") == where("2*3") == [("a", 1)]
    assert where("23") == []


def test_blank_text_lists_the_sessions_of_a_month_or_a_project(home, where):
    Log("b", "/other").turns("three").write(home)
    (log := Log("a", "/shop").turns("one", "two")).write(home)
    month = datetime.fromtimestamp(log.read(home).updated / 1000).strftime("%Y-%m")
    assert sorted(where("", "--since", month, "--until", month)) == [("a", 2), ("b", 1)]
    assert where(" ", "--project", "shop") == [("a", 2)]
    assert where("", "--until", "1999-2") == []


def test_a_label_is_found_after_the_session_it_was_made_in_is_deleted(home, call, where):
    source = Log("a").turns("one", "two")
    source.write(home)
    source.fork("b", before=2).write(home)
    call("label", "b", "keeper", "--turn", 1)
    shutil.rmtree(next(home.glob("sessions/*/b")))
    assert where("keeper") == [("a", 1)]


def test_a_label_stays_with_its_reply_where_a_turn_was_answered_twice(home, call, where):
    for name in "ab":
        log = Log(name).turn("one")
        for event in log.events:
            event["time"] = 5
            if event["type"] == "user/message":
                event["data"]["id"] = "shared"
        log.write(home)
    call("label", "b", "keeper", "--turn", 1)
    assert where("keeper") == [("b", 1)]
