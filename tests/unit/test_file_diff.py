"""A file's diff as rows."""

import re
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.model.files.diffs import Sides, chained, counted
from dsh_tui.model.files.records import File
from dsh_tui.views.file_diff import FileDiff


def file(text, mode=stat.S_IFREG | 0o644):
    return File(mode, text.encode())


def drawn(*sides, width=0, styled=False, path="a.py"):
    diff = FileDiff(path, [Sides(*sides)])
    diff.colour()
    return diff.notes, [row for block in diff.blocks for row in diff.draw(block, width, styled)]


def shown(*sides, **how):
    notes, rows = drawn(*sides, **how)
    return [*notes, *(row.plain.rstrip() for row in rows)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (None, file(""), ["The file is empty."]),
        (file("\0a"), file("\0abc"), ["A binary file of 2 → 4 bytes"]),
        (file("a"), file("a", stat.S_IFREG | 0o755), ["Mode 644 → 755"]),
        (None, file("a\n", stat.S_IFREG | 0o755), ["It is executable.", "1 + a"]),
        (file("a", stat.S_IFLNK), file("b", stat.S_IFLNK), ["The link's target: a → b"]),
        (file("a\nb\n"), file("a\r\nb\r\n"), ["Only the line ends differ: LF → CRLF"]),
        (file("a\r\nbc\r\n"), file("a\r\nbc\n"), ["1 1   a", "2   - bc[-␍-]", "  2 + bc"]),
        (file("a\r\n"), file("a\r\nb\r\n"), ["1 1   a", "  2 + b"]),
        (
            file("a\n"),
            file("a"),
            ["1   - a", "  1 + a", "    \\ No newline at the end of the file"],
        ),
    ],
)
def test_odd_files(old, new, expected):
    assert shown(old, new) == expected


def test_a_long_line_is_shown_where_it_changes():
    line = ",".join(f"x{n}" for n in range(50_000)) + "\n"
    old, part, new, _ = shown(file(line), file(line.replace("x30000", "y")))
    assert re.search(r"- ….*\[-x30000-\].*…$", old)
    start = line.index("x30000")
    assert part.endswith(f"Characters {start - 59:,}–{start + 66:,} of {len(line) - 1:,}")
    assert "{+y+}" in new
    assert len(old) < 200


def test_a_hunk_inside_a_long_string_is_coloured_as_one():
    text = 'x = """\n' + "if a:\n" * 20 + 'if b:\n"""\n'
    _, rows = drawn(file(text), file(text.replace("if b", "if c")), styled=True)
    roles = {span.style for row in rows for span in row.spans}
    assert "string" in roles
    assert "keyword" not in roles


_TEXTS = st.lists(st.sampled_from(["a", "bb", " ", "\t", "\n", "\n", "\r\n", "价"]), max_size=400)


@given(_TEXTS.map("".join), _TEXTS.map("".join), st.sampled_from([24, 76, 120, 121]))
def test_each_changed_line_is_shown_under_its_number_and_rows_fit(old, new, width):
    sides = file(f"{old}\n"), file(f"z{new}\n")
    rows = [row.plain for row in drawn(*sides, styled=True)[1]]
    for side, sign in enumerate("-+"):
        lines = sides[side].data.decode().split("\n")
        found = [m for row in rows if (m := re.fullmatch(rf" *(\d+) +\{sign} (.*)", row))]
        assert len(found) == counted([Sides(*sides)])[1 - side]
        assert all(m[2].rstrip("␍") == lines[int(m[1]) - 1].rstrip("\r") for m in found)
    wrapped = drawn(*sides, width=width, styled=True)[1]
    assert max(row.cell_len for row in wrapped) <= width
    if width < 100:
        for letter in "ab价":
            kept = (row.plain for row in wrapped if "equal" not in row.plain)
            assert "".join(kept).count(letter) == sum(
                row.count(letter) for row in rows if "equal" not in row
            )


def test_logged_pieces_that_follow_on_each_other_become_one():
    a, b, c = (file(f"{letter}\n") for letter in "abc")
    assert chained([Sides(a, b, False), Sides(b, c, False)]) == [Sides(a, c, False)]
    assert chained([Sides(a, None), Sides(None, a)]) == []
