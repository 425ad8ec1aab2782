from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from rich.text import Text

from dsh_tui.ui.widgets.transcript.code import learn
from dsh_tui.ui.widgets.transcript.markdown import draw_markdown
from dsh_tui.views.blocks import blocks
from dsh_tui.views.wrapping import wrap


def drawn(source, width=30):
    lines = (
        line for block in blocks(source) for line in draw_markdown(block.text, width, Console())
    )
    return [line.plain.rstrip() for line in lines]


def test_chinese_fills_its_lines_and_keeps_punctuation_off_their_start():
    lines = wrap(Text("用 Decimal 来算钱，不要用浮点数。"), 16)
    assert [line.plain.rstrip() for line in lines] == ["用 Decimal 来算", "钱，不要用浮点", "数。"]


@given(st.text("ab 字，（\n"), st.integers(2, 12))
def test_wrapping_fits_and_loses_nothing(source, width):
    lines = [line.plain.rstrip() for line in wrap(Text(source), width)]
    assert all(Text(line).cell_len <= width for line in lines)
    assert "".join("".join(lines).split()) == "".join(source.split())


def test_code_keeps_its_blank_lines_and_is_highlighted():
    source = "Try:\n```python\ndef f():\n\n    pass\n```\n1. a\n\n   b\n2. [c](http://d)"
    assert drawn(source) == [
        "Try:",
        "│ def f():",
        "│",
        "│     pass",
        "",
        "1. a",
        "   b",
        "2. c (http://d)",
    ]
    learn("python")
    (code,) = draw_markdown("```python\ndef f(): pass\n```", 30, Console())
    assert len({span.style for span in code.spans}) > 3


def test_a_huge_code_block_is_cut_into_pieces_that_are_still_code():
    rows = [f"# line {number}" for number in range(2000)]
    source = "\n".join(["```sh", *rows, "```"])
    assert max(len(block.text) for block in blocks(source)) < 4000
    assert drawn(source) == [f"│ {row}" for row in rows]
