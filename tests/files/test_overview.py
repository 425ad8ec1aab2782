"""Each turn's figures, and the mark of where the disk is, in the tree and by command."""

import difflib
import json
import random
import shutil

import pytest
from msgspec.structs import replace

from dsh_tui.actions.files import moving
from dsh_tui.actions.files.history import History
from dsh_tui.actions.files.overview import of_tree
from dsh_tui.actions.home import Home
from dsh_tui.actions.watch import Watch
from dsh_tui.cli.main import main
from dsh_tui.model.calls.lines import LineCount
from dsh_tui.model.files.parts import Point, parts_of
from dsh_tui.model.files.records import Move
from dsh_tui.userdata.jsonfile import JsonFile
from tests.support.projects import files_in, put
from tests.support.visit import visit

CREATED = "<content>\nCreated file\n</content>"


@pytest.fixture
def run(capsys):
    def run(*arguments):
        assert main(list(arguments)) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in arguments else out

    return run


@pytest.fixture
def forked(played, run):
    """Session a has four turns, of which the third changes nothing, and b another second."""
    put(played.project, {"a.txt": "one\ntwo\n"})
    a = played.turn(played.start(), {"a.txt": "one\n2\n3\n"})
    played.turn(a, {"new.txt": "x\n", "a.txt": None})
    played.turn(a, {})
    played.turn(a, {"new.txt": "y\n"})
    run("checkout", "a@1")
    played.turn(played.fork(a, "session-b", 2), {"b.txt": "b\n"})
    return played


def marked(run, name):
    return [turn["turn"] for turn in run("show", name, "--json")["changes"] if turn["on_disk"]]


def hunks(old, new):
    groups = difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(3)
    return [(old[g[0][1] : g[-1][2]], new[g[0][3] : g[-1][4]]) for g in groups]


def test_lines_that_are_edited_again_count_as_in_the_diff_of_the_whole_turn():
    for seed in range(300):
        chance = random.Random(seed)
        first = now = [f"line {n}\n" for n in range(30)]
        lines = LineCount("f")
        for edit in range(chance.randint(1, 8)):
            start = chance.randrange(len(now))
            written = [f"edit {edit}.{n}\n" for n in range(chance.randint(0, 3))]
            then, now = now, [*now[:start], *written, *now[start + chance.randint(0, 3) :]]
            for old, new in hunks(then, now):
                lines.change("".join(old), "".join(new))
        found = lines.result()
        expected = len(set(now) - set(first)), len(set(first) - set(now))
        assert ((found.added, found.removed) if found else (0, 0)) == expected, seed


def test_a_line_that_moves_is_removed_and_added():
    lines = LineCount("f")
    lines.change("a\nb\nc\n", "b\nc\na\n")
    assert lines.result() == ("f", "modified", 1, 1, True)


def test_recorded_turns_have_the_figures_of_the_changes_command(forked, run):
    turns = run("show", "a", "--json")["changes"]
    for turn in turns:
        expected = run("changes", "a", "--turn", str(turn["turn"]), "--json")
        assert turn == turn | expected | {"recorded": True, "problem": None}
    assert [len(turn["files"]) for turn in turns] == [1, 2, 0, 1]
    assert "● 2 Turn 2  2 files +1 −3\n" in run("tree", "a")
    assert "   D a.txt  −3\n   A new.txt  +1\n" in run("show", "a")


def test_unrecorded_turns_have_them_from_the_log(played, run):
    def write(path, content, said=CREATED):
        return "write", {"file_path": path, "content": content}, said

    patch = "*** Begin Patch\n*** Update File: p.txt\n@@\n a\n-b\n+c\n+d\n*** End Patch"
    again = {"file_path": str(played.project / "n.txt"), "old_string": "1", "new_string": "0\n1"}
    log = played.start()
    log.turn("Create", calls=[write("n.txt", "1\n2\n"), ("edit", again)])
    log.turn("Patch", calls=[("apply_patch", {"input": patch})])
    log.turn("Not ours", calls=[write("../out.txt", "x\n"), write(".env", "KEY=1\n")])
    log.turn("Fail", calls=[(*write("n.txt", "x\n", "No."), True)])
    log.turn("Shell", calls=[("bash", {"command": "make"}), write("s.txt", "s")])
    log.write(played.home.places.home)
    turns = run("show", "a", "--json")["changes"]
    for turn in turns:
        expected = run("changes", "a", "--turn", str(turn["turn"]), "--json")
        assert turn == turn | expected | {"recorded": False, "problem": None}
    assert run("tree", "a").splitlines()[:4] == [
        "● 1 Create  1 file +3",
        "● 2 Patch  1 file +2 −1",
        "● 3 Not ours",
        "● 4 Fail",
    ]
    assert "● 5 Shell  1 file +1 ±? · on disk" in run("tree", "a")
    assert "±? · shell changes not recorded" in run("show", "a")


def test_a_conversation_that_is_not_known_to_have_touched_a_file_has_no_mark(played, run):
    log = played.turn(played.start(), {})
    log.turn("Look", calls=[("bash", {"command": "ls"})]).write(played.home.places.home)
    assert run("tree", "a", "--json")["disk"] is None
    assert "disk" not in run("tree", "a")


def test_the_mark_follows_moves(forked, run):
    assert (marked(run, "a"), marked(run, "b")) == ([], [2])
    assert "(on disk: turn 2 of Turn 1)" in run("show", "a")
    run("checkout", "a@3")
    assert (marked(run, "a"), marked(run, "b")) == ([3], [])
    tree = run("tree", "b", "--json")
    (node,) = [node for node in tree["nodes"] if node["on_disk"]]
    assert (node["prompt"], tree["disk"]) == ("Turn 3", {"at": "turn", "node": node["id"]})
    run("checkout", "a@1", "--before")
    assert run("tree", "a").endswith("(on disk: before the first turn)\n")
    run("checkout", "--undo")
    assert marked(run, "a") == [3]


def test_siblings_piled_on_each_other_match_no_turn_even_if_one_is_hidden(forked, run):
    forked.turn(forked.fork(forked.logs["session-a"], "session-c", 2), {"c.txt": "c\n"})
    run("hide", "c")
    assert run("tree", "a", "--json")["disk"] == {"at": "elsewhere", "node": None}
    assert run("tree", "a").endswith("(the files on disk match no turn)\n")


def test_the_marked_turns_are_those_to_which_a_move_has_nothing_to_do(played):
    home, shell = played.home, [("bash", {"command": "work"})]
    write = [("write", {"file_path": "f", "content": "f"}, CREATED)]
    a = played.start().turn("1", calls=write).turn("2").turn("3", calls=shell, steer="3b")
    a.turn("4", calls=shell)
    a.fork("session-b", 3).turn("other 3", calls=shell).turn("other 4").write(home.places.home)
    a.turn("5", calls=shell, cutting="3b").turn("6").write(home.places.home)
    conversation, session = home.named("a")
    tree, history = home.tree(conversation, session), History.of(home, conversation, session)
    keys, seen = sorted(history.parts), set()
    for choice in range(1 << len(keys)):
        last = Move(0, {key for n, key in enumerate(keys) if choice >> n & 1}, {})
        JsonFile(played.store.moves / "1/move.json", Move).write(last)
        expected = {
            tree.node_of(turn).id
            for each in tree.sessions.values()
            for turn in each.turns
            if not history.way_to(Point(each, turn), played.store, last)
        }
        assert of_tree(home, conversation, tree).disk(session.id).nodes == expected
        seen |= expected
    assert seen == tree.nodes.keys()


async def test_the_screen_follows_what_other_processes_move_and_record(forked, run):
    conversation, session = forked.home.named("a")
    point = conversation, Point(session, session.turns[1])
    async with visit(Home(forked.home.places), "a") as user:
        await user.see("on disk", "2 files +1 −3")
        assert "on disk" not in user.cursor
        await user.press("k", "k")
        await user.at("2 files")
        # Turn 3 has the same files, but the cursor is where the user is looking.
        await moving.carry_out(forked.home, await moving.plan(forked.home, *point), False)
        await user.at("on disk")
        await user.see("2 files +1 −3  a.txt, new.txt")
        await user.press("tab", "g", "space")
        await user.see("D a.txt  −3", "A new.txt  +1")
        forked.turn(forked.logs["session-b"], {"b.txt": "1\n2\n3\n4\n5\n"})
        await user.see("1 file +5", "the files on disk match no turn")


async def test_the_border_names_a_marked_turn_that_is_out_of_view(played):
    log = played.turn(played.start(), {"f": "1\n"})
    log.turns(*map(str, range(2, 31))).write(played.home.places.home)
    async with visit(played.home, "a") as user:
        await user.at("on disk")
        await user.press("g")
        await user.see("on disk: turn 30 · ↓")


async def test_the_border_names_another_branch_in_plain_text(played):
    a = played.turn(played.start(), {"f": "1\n"})
    b = played.fork(a, "session-b", 2).turns(*map(str, range(2, 31)))
    played.turn(b.title("[/b]\x1b[2J"), {"f": "2\n"})
    async with visit(played.home, "a") as user:
        await user.press("g")
        await user.see("on disk: turn 31 of [/b]␛[2J")


@pytest.mark.parametrize("size", [(80, 24), (160, 12)], ids=["narrow", "wide"])
async def test_rows(forked, snapshot, size):
    log = forked.logs["session-b"]
    log.turn("A long prompt " * 9, calls=[("bash", {"command": "make"})])
    log.turn("把账单按分平分", calls=[("bash", {"command": "make"})])
    forked.turn(log, {"c.txt": "c\n"})
    session = forked.home.named("b")[1]
    key = parts_of(session, session.turns[-1])[0].key
    forked.store.save(key, replace(forked.store.record(key), after="", changes=[], flaw="late"))
    async with visit(forked.home, "b", size) as user:
        await user.see("+1 −3")
        await user.settle()
        assert "\n".join(line.rstrip() for line in user.text.splitlines()[:11]) == snapshot


@pytest.mark.parametrize("damaged", ["turns/*.json", "moves/*/move.json"])
async def test_a_store_that_cannot_be_read_does_not_stop_browsing(forked, damaged):
    next(forked.store.path.glob(damaged)).write_text("{")
    async with visit(forked.home, "a") as user:
        await user.see("Cannot read", "Re: Turn 4", "1 file +")
        assert "on disk" not in user.text


def test_browsing_writes_nothing_starts_no_git_and_notices_a_store_that_goes(
    forked, run, monkeypatch
):
    home = forked.home
    before = files_in(home.places.home)
    monkeypatch.delattr("subprocess.Popen")
    run("tree", "a")
    watch = Watch(home, home.conversation("a"))
    assert len(watch.poll().files.records) == 5
    assert watch.poll() is None
    assert files_in(home.places.home) == before
    shutil.rmtree(forked.store.path)
    assert not watch.poll().files.records
