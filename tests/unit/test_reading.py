"""Reading logs whole, in part, while they grow, and when they are damaged."""

import json
import random

import zstandard
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.log import frames
from dsh_tui.log.frames import Lines, Position
from dsh_tui.sources.jsonl import follower
from dsh_tui.sources.jsonl.follower import Follower
from dsh_tui.sources.source import transcripts
from tests.support.logs import Log

SAMPLE = (
    Log().turn("你好\u2028there", calls=[("edit", {"file_path": "a.py"})]).turns("two", "three")
)
PLAIN, PACKED = b"".join(SAMPLE.lines()), b"".join(SAMPLE.frames())


def batches(data, compressed, start=None, size=200):
    return list(Lines(lambda at, n: data[at : at + n], compressed, start or Position(), size))


def prefilter(session):
    return [(turn.number, turn.preview, turn.outcome, turn.files) for turn in session.turns]


def test_a_log_cut_at_any_byte_gives_whole_lines_from_its_start():
    for data, compressed in ((PLAIN, False), (PACKED, True)):
        for end in range(len(data) + 1):
            read = b"".join(batch.content for batch in batches(data[:end], compressed))
            assert PLAIN.startswith(read)
            assert read[-1:] in (b"", b"\n")
        assert read == PLAIN


def test_reading_can_start_again_at_any_batch_even_inside_one_large_frame(monkeypatch):
    monkeypatch.setattr(frames, "_FEED", 64)
    lines = [b"%d %s\n" % (number, b"x" * (number % 900)) for number in range(1500)]
    data = zstandard.compress(b"".join(lines))
    found = batches(data, True)

    assert len(found) > 3
    for index, batch in enumerate(found):
        rest = b"".join(each.content for each in found[index:])
        assert b"".join(each.content for each in batches(data, True, batch.at)) == rest


@given(st.booleans(), st.lists(st.floats(0, 1), max_size=8))
def test_a_log_that_grows_in_any_pieces_ends_as_if_read_whole(tmp_path_factory, packed, cuts):
    data = PACKED if packed else PLAIN
    path = tmp_path_factory.mktemp("log") / f"session.v4.jsonl{'.zstd' * packed}"
    follower, seen = Follower(str(path)), []
    for end in [*sorted(int(cut * len(data)) for cut in cuts), len(data)]:
        path.write_bytes(data[:end])
        seen.append((session := follower.read(), prefilter(session)))

    assert prefilter(session) == prefilter(Follower(str(path)).read())
    assert all(prefilter(earlier) == then for earlier, then in seen)
    assert [
        body.replies[0].text for _, body in transcripts(Follower(str(path)), session.turns)
    ] == [
        "Re: 你好\u2028there",
        "Re: two",
        "Re: three",
    ]


def test_following_reads_only_the_new_bytes(home):
    log = Log().turns("one")
    path = log.write(home)
    follower, size, events = Follower(str(path)), path.stat().st_size, len(log.events)
    follower.read()
    added = zstandard.compress(b"".join(log.turns("two").lines()[1 + events :]))
    with path.open("r+b") as file:
        file.write(bytes(size) + added)

    assert [turn.preview for turn in follower.read().turns] == ["one", "two"]


def test_a_log_that_shrinks_is_read_afresh(home):
    follower = Follower(str(Log().turns("one", "two").write(home)))
    follower.read()
    Log().turns("uno").write(home)
    assert [turn.preview for turn in follower.read().turns] == ["uno"]


def test_lines_of_a_torn_frame_are_forgotten_once_dsh_has_written_over_it(home):
    log = Log().turns("one")
    path, events = log.write(home), len(log.events)
    sound, added = path.read_bytes(), b"".join(log.turns("two").lines()[1 + events :])
    packer = zstandard.ZstdCompressor().compressobj()
    torn = packer.compress(added) + packer.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
    path.write_bytes(sound + torn)
    follower = Follower(str(path))
    assert [turn.preview for turn in follower.read().turns] == ["one", "two"]

    # The new lines are as long as the lost ones, so nothing in them looks like damage.
    again = b"".join(log.turns("three").lines()[1 + events :]).replace(b"two", b"dos")
    path.write_bytes(sound + zstandard.compress(again))
    assert [turn.preview for turn in follower.read().turns] == ["one", "dos", "three"]


def test_one_bad_file_hides_no_other(home, call):
    Log("session-good").turns("one").write(home)
    Log("session-empty").path(home).write_bytes(b"")
    Log("session-noise").path(home).write_bytes(b"not zstd at all" * 9)
    Log("session-future", version=5).write(home)

    assert {row["id"]: [p["code"] for p in row["problems"]] for row in call("list")} == {
        "session-good": [],
        "session-empty": ["empty"],
        "session-noise": ["bad-frame"],
        "session-future": ["newer-format"],
    }


def test_odd_text_and_foreign_events_are_kept_exactly(home, call):
    odd = "half \ud83d pair \x1b[2J \x9b \u202e [/b]"
    log = Log().turn(odd).add("plugin:x/y", {"message": 1, "turn": "no"}, ignorable=True)
    log.title(odd).turns("two").write(home)

    for _ in ("cold", "cached"):
        assert call("list")[0]["title"] == odd
    shown = call("show", "a")
    assert (shown["turns"][0]["prompts"][0]["text"], shown["problems"]) == (odd, [])
    for command in (["list"], ["show", "a"], ["tree", "a"], ["context", "a"]):
        assert "half <U+D83D> pair ␛[2J <U+009B> <U+202E> [/b]" in call(*command, plain=True)


def test_a_line_past_the_limit_is_passed_over_and_named(home, monkeypatch):
    monkeypatch.setattr(frames, "MAX_LINE", 1 << 20)
    session = Log().turn("one", random.Random(1).randbytes(1 << 20).hex()).turns("two").read(home)
    assert [turn.preview for turn in session.turns] == ["one", "two"]
    assert [fault.code for fault in session.faults] == ["too-large"]


def test_json_nested_500_deep_is_read(home, call):
    nested = json.loads("[" * 500 + "]" * 500)
    Log().turn("one", calls=[("t", {"deep": nested})]).add(
        "plugin:x", nested, ignorable=True
    ).write(home)
    assert call("show", "a")["problems"] == []
    assert call("events", "a")[-1]["data"] == nested


def test_browsing_writes_nothing_under_the_home_and_the_cache_changes_no_result(home, call):
    log = Log().turns("one")
    log.write(home)
    before = sorted(home.rglob("*"))
    first = call("list")
    for command in ("show", "tree", "context"):
        call(command, "a")
    assert sorted(home.rglob("*")) == before

    for file in home.parent.glob("cache/dsh-turns/*"):
        file.write_bytes(b'{"version": 1, "entr')
    assert call("list") == first
    log.title("Renamed").write(home)
    assert call("list")[0]["title"] == "Renamed"


@given(st.integers(0, len(PACKED)))
def test_a_log_cut_at_any_byte_gives_a_prefix_of_the_same_turns(tmp_path_factory, end):
    path = tmp_path_factory.mktemp("log") / "session.v4.jsonl.zstd"
    path.write_bytes(PACKED)
    whole = Follower(str(path)).read()
    path.write_bytes(PACKED[:end])
    part = Follower(str(path)).read()

    ended = [turn for turn in prefilter(part) if turn[2] != "open"]
    assert ended == prefilter(whole)[: len(ended)]
    keys = [turn.key for turn in part.turns if turn.key]
    assert keys == [turn.key for turn in whole.turns[: len(keys)]]
    assert len(part.turns) <= len(ended) + 1
    assert [fault.code for fault in part.faults] in ([], ["empty"])


def test_the_tail_of_a_large_log_has_the_same_last_turns_as_the_whole(home, monkeypatch):
    monkeypatch.setattr(follower, "_TAIL", 4000)
    monkeypatch.setattr(follower, "_LARGE", 32_000)
    log = Log().turns(*map(str, range(80))).turn("again", cutting="78")
    path = str(log.write(home))
    tail, whole = Follower(path).tail(), Follower(path).read()

    def facts(turns):
        return [
            (t.key, t.state, body.replies, t.faults)
            for t, body in transcripts(Follower(path), turns)
        ]

    assert 3 <= len(tail.turns) < 20
    assert facts(tail.turns) == facts(whole.turns[-len(tail.turns) :])


@given(st.lists(st.tuples(st.integers(0, 3000), st.booleans(), st.booleans()), max_size=12))
def test_frames_of_any_kind_read_the_same_in_runs_as_one_by_one(shapes):
    lines = [
        b"%d %s\n" % (size, random.Random(size).randbytes(size).hex().encode())
        for size, *_ in shapes
    ]
    lines = [
        line * 50 if size % 5 == 0 else line for line, (size, *_) in zip(lines, shapes, strict=True)
    ]
    data = b"".join(
        zstandard.ZstdCompressor(write_checksum=checked, write_content_size=sized).compress(line)
        for line, (_, checked, sized) in zip(lines, shapes, strict=True)
    )
    for size in (1, frames.BATCH):
        assert b"".join(b.content for b in batches(data, True, size=size)) == b"".join(lines)
    assert frames._whole_frames(data) == len(data)
