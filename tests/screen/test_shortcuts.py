"""What is done for speed ends in the same result as the plain way."""

import random
import subprocess
import sys

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from dsh_tui.actions.search import search
from dsh_tui.cache.search_pages import read_prefilter
from dsh_tui.log import skimming
from dsh_tui.model.search import Query
from dsh_tui.sources.jsonl import follower
from dsh_tui.sources.source import transcripts
from dsh_tui.text import escape_controls
from dsh_tui.ui.textual_patches.text_area import row_starts
from dsh_tui.ui.widgets.transcript.view import _LIVE_CODE, Growing
from dsh_tui.views.blocks import blocks
from tests.dsh.test_damage import backwards, checksum, lost_start, repeated, three
from tests.support.logs import Log, noise
from tests.support.visit import visit


def alone(script, *arguments):
    """Run a script in a process that has one thread, as forking needs."""
    return subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)


AHEAD = """
import os, sys
from dsh_tui import codec
from dsh_tui.sources.jsonl import follower
from dsh_tui.sources.source import transcripts
from dsh_tui.sources.jsonl.follower import Follower
path, more, fate = sys.argv[1:]
follower._LARGE, follower._AHEAD_SECONDS, parent, read = 0, 0, os.getpid(), Follower._read

def spy(self, going_on, *rest):
    if os.getpid() == parent:
        print("on" if going_on else "anew", end=" ")
    elif fate == "dies":
        os._exit(1)
    return read(self, going_on, *rest)

def same():
    ours, plain = (each.read().turns for each in (log, Follower(path)))
    assert len({tuple((t.key, t.index, t.replies) for t in each) for each in (ours, plain)}) == 1
    bodies = [[body.parts for _, body in transcripts(log, [t])] for t in ours]
    assert bodies == [[body.parts] for _, body in transcripts(log, plain)]
    return len(ours)

Follower._read = spy
(log := Follower(path)).read_ahead()
assert same() == 30
with open(path, "ab") as file:
    file.write(bytes.fromhex(more))
assert same() == 31
"""


@pytest.mark.parametrize("lines_in_a_frame", [3, 1000])
@pytest.mark.parametrize(("fate", "first"), [("lives", "on"), ("dies", "anew")])
def test_a_log_that_was_begun_ahead_is_read_on_from_there(home, fate, first, lines_in_a_frame):
    log = Log().turns(*(noise(5000) for _ in range(30)))
    log.path(home).write_bytes(b"".join(log.frames(lines_in_a_frame)))
    old = len(log.lines())
    more = b"".join(log.turn("more").frames(size=1)[old:])
    assert alone(AHEAD, log.path(home), more.hex(), fate) == f"{first} anew on anew "


SPREAD = """
import os
from dsh_tui.cache.parallel import spread
from dsh_tui.sources.source import SessionRef
os.cpu_count, parent = lambda: 2, os.getpid()
logs = [SessionRef(str(n), (0, 0, 0)) for n in range(40)]

def work(log):
    if os.getpid() != parent and log.address == "9":
        os._exit(1)
    return log.address, os.getpid() == parent

results = list(spread(work, logs))
assert [name for name, _ in results] == [log.address for log in logs]
print(*(name for name, by_parent in results if by_parent))
dropped = spread(lambda log: bytes(1 << 20), logs)
next(dropped), dropped.close()
try:
    os.wait()
except ChildProcessError:
    print("no child is left")
"""


def test_the_parent_does_what_a_dead_child_left():
    assert alone(SPREAD) == "9 13 17 21 25 29 33 37\nno child is left\n"


@pytest.mark.parametrize("damage", [Log.frames, backwards, checksum, lost_start, repeated])
@pytest.mark.parametrize("room", [0, 1 << 20])
def test_kept_events_give_the_turns_that_a_second_reading_does(home, monkeypatch, damage, room):
    (path := (log := three("a", "/p")).path(home)).write_bytes(b"".join(damage(log)))
    monkeypatch.setattr(follower, "_KEPT_BYTES", room)

    def read(keep):
        log = follower.Follower(str(path), keep)
        return [(turn, body.parts) for turn, body in transcripts(log, log.read().turns)]

    assert read(keep=True) == read(keep=False) != []


@pytest.mark.parametrize("step", [1, 7, 100, 1 << 16])
def test_a_prefilter_has_every_whole_line_wherever_the_log_is_cut(home, monkeypatch, step):
    monkeypatch.setattr(skimming, "_STEP", step)
    log = Log("a").turn("First", "**one**", [("bash", {"x": "tool"}, "output")]).turn("Last", "two")
    path, data = log.path(home).with_name("session.v4.jsonl"), b"".join(log.lines())
    for end in range(len(log.lines()[0]), len(data) + 1, 13):
        path.write_bytes(data[:end])
        whole = data[: data.rfind(b"\n", 0, end)].decode()
        words = [word for word in ("First", "one", "Last", "two") if word in whole]
        prefilter = read_prefilter(follower.Follower(str(path)))
        assert prefilter.cover_json == b'"a"'
        assert set(prefilter.folded.decode().split()) <= {word.lower() for word in words}
        assert set(prefilter.folded.decode().split()) >= {word.lower() for word in words[:-1]}
    assert not prefilter.may_hold("output")


@pytest.mark.parametrize(
    "filler", [b"x" * (1 << 20), b'{"type":"step/end"}'.ljust(1 << 20) + b"\n"]
)
def test_skimming_gives_up_on_a_log_that_is_past_a_limit(home, filler):
    path = Log("a").turns("one").write(home)
    with path.open("ab") as file:
        file.write(zstandard.compress(filler) * 2000)
    assert read_prefilter(follower.Follower(str(path))).cover_json == b'""'


@pytest.mark.parametrize("key", [b',"message":{', b',"content":[', b'},"surfaceOp"'])
def test_a_reply_is_found_wherever_its_line_has_a_stream(home, opened_home, key):
    lines = (log := Log("a").turn("one", "needle").turn("two")).lines()
    old = next(line for line in lines if b"needle" in line)
    new = old.replace(key, b',"stream":[{"text":"piece"}]' + key, 1)
    assert new != old
    log.path(home).write_bytes(zstandard.compress(b"".join(lines).replace(old, new)))
    steps = search(opened_home, Query("needle"))
    assert [hit.spot.number for step in steps for hit in step.hits] == [1]


def test_a_search_says_so_when_lost_lines_may_have_held_the_text(home, opened_home):
    frames = (log := Log("a").turns("one", "needle", "three")).frames(size=1)
    lost = (frame for frame in frames if b"needle" not in zstandard.decompress(frame, 9999))
    log.path(home).write_bytes(b"".join(lost))
    gaps = [gap for step in search(opened_home, Query("needle")) for gap in step.gaps]
    assert gaps == [f"{log.path(home)}: Not all of the log can be read."]


def test_a_log_that_was_given_up_on_is_not_read_on_when_it_grows(home):
    path = (log := Log("a").turns("one")).write(home)
    with path.open("ab", buffering=0) as file:
        file.write(zstandard.compress(b"junk\n" * 120))
        (followed := follower.Follower(str(path))).read()
        old = len(log.lines())
        file.write(b"".join(log.turn("two").frames(size=1)[old:]))
    assert followed.read() == follower.Follower(str(path)).read()


MARKDOWN = ["word ", "\n", "\n\n", "\r\n", "`", "```", "~~~", "- ", "  ", "x" * 300]


@given(st.lists(st.sampled_from(MARKDOWN), max_size=60), st.integers(1, 9))
def test_a_stream_is_cut_as_its_whole_text_would_be(parts, step):
    text, growing = "".join(parts), Growing()
    for end in [*range(0, len(text), step), len(text), len(text) // 2]:
        whole = [block[:2] for block in blocks(escape_controls(text[:end]), code=_LIVE_CODE)]
        assert [(piece.text, piece.spaced) for piece in growing.pieces(text[:end])] == whole


@given(st.text("ab 车\t+W", max_size=60), st.integers(4, 12))
def test_the_editors_rows_fit_and_keep_words_whole(line, width):
    starts = [0, *row_starts(line, width)]
    rows = [line[a:b] for a, b in zip(starts, [*starts[1:], len(line)], strict=True)]
    assert "".join(rows) == line
    assert all(0 < cell_len(row.expandtabs(4)) <= width for row in rows if line)
    for row, following in zip(rows, rows[1:], strict=False):  # noqa: RUF007
        in_a_word = {row[-1], following[0]}.isdisjoint(" 车\t")
        assert not in_a_word or (len(row) == width and set(row).isdisjoint(" 车\t"))


async def test_a_long_line_is_edited_where_its_cursor_is_drawn(home, opened_home):
    Log("s").turn("购物车 total\t" * 3000 + "end.", "ok").write(home)
    async with visit(opened_home, "s") as user:
        await user.press("e", "left", "!")
        await user.see("end!.")
        await user.press("shift+left", "shift+left", "车")
        await user.see("en车.")
        await user.press("up", "home", "Q")
        await user.see("Q")
        assert user.app.screen.editor.text.replace("Q", "") == "购物车 total\t" * 3000 + "en车."


def test_marks_take_no_room_and_stay_with_their_character():
    assert row_starts("e\u0301" * 6, 4) == [8]
    assert row_starts("a" + "❤\ufe0f" * 3, 4) == [3]


async def test_the_cursor_steps_over_a_character_with_its_marks(home, opened_home):
    Log("s").turn("xe\u0301y", "ok").write(home)
    async with visit(opened_home, "s") as user:
        await user.press("e", "left", "left", "Q", "right", "R")
        await user.see("xQe\u0301Ry")


async def test_the_editors_rows_stay_right_through_any_edits_and_undoing(home, opened_home):
    Log("s").turn("one", "ok").write(home)
    chance = random.Random(1)
    async with visit(opened_home, "s") as user:
        await user.press("e")
        editor = user.app.screen.editor
        await user.paste("line\n" * 30)
        await user.press("ctrl+z")
        assert editor.text == "one"
        keys = ["ctrl+z", "ctrl+z", "ctrl+y", "up", "shift+up", "backspace", "enter", "a", "ctrl+u"]
        for _ in range(120):
            if chance.random() < 0.2:
                await user.paste(chance.choice(["购物车 " * 30, "line\n" * 12]))
            await user.press(chance.choice(keys))
            lines, rows = editor.document.lines, editor.wrapped_document
            starts = [row_starts(line, editor.wrap_width) for line in lines]
            assert [rows.get_offsets(n) for n in range(len(lines))] == starts
            assert rows.height == len(lines) + sum(map(len, starts))


async def test_a_turn_that_is_appended_below_a_full_pane_comes_into_view(home, opened_home):
    (log := Log("s").turns(*map(str, range(40)))).write(home)
    async with visit(opened_home, "s") as user:
        await user.settle()
        log.turn("appended").write(home)
        await user.see("41 appended")
        await user.at("40 39")
