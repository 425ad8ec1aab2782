"""Lining up sequences that are too long for difflib."""

from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.model.diff.align import align


def test_a_passage_that_stands_twice_is_no_anchor():
    refrain = [f"refrain {n}" for n in range(80)]
    verse = [f"verse {n}" for n in range(10)]
    left = ["old start", *refrain, *verse, *refrain, "old end"]
    right = ["new start", *refrain, *verse, "new end"]
    assert [each.left for each in align(left, right) if each.same] == [[*refrain, *verse]]


@given(st.text("abc", min_size=70, max_size=200), st.text("abc", min_size=70, max_size=200))
def test_the_stretches_make_up_both_sides_and_the_equal_ones_are_equal(left, right):
    stretches = align(left, right)
    assert "".join(each.left for each in stretches) == left
    assert "".join(each.right for each in stretches) == right
    assert all(each.left == each.right for each in stretches if each.same)
