"""Editing the user's patch file, which must come back byte for byte."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.errors import UserError
from dsh_tui.host import install
from dsh_tui.host.patch import plugin_in, with_row, without_row
from dsh_tui.sources.dsh_config import parse_patch
from dsh_tui.userdata.places import digest

PLUGIN = '/家/a "b" # c/index.mjs'
ROW = {"insert": [{"id": f"dsh-turns-{digest(PLUGIN)[:8]}", "name": PLUGIN}]}
BODIES = [
    "[]",
    "[ ]  # none yet",
    '[{"id": "a", "config": {"b": [1]}}]',
    "[\n  {id: a},\n  {id: b}\n]",
    "- id: a\n  config:\n    root: !!js process.env.X + '/y'  # 注释",
    "  - id: a\n  - id: b",
    "- id: a\n  config:\n    text: |+\n      - not a row\n",
    "- &first {id: a}\n- *first\n...",
]


@given(
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["", "# 我的设置 [mine]\n\n", "---\n", "# - a\n--- # start\n"]),
    st.sampled_from(BODIES),
    st.sampled_from(["", "\n", "\n\n# end"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_layout_takes_the_row_first_and_comes_back(mark, head, body, tail, end):
    text = (mark + head + body + tail).replace("\n", end)
    connected = with_row(text, PLUGIN)
    assert parse_patch(connected) == [ROW, *parse_patch(text)]
    assert (plugin_in(connected), without_row(connected)) == (PLUGIN, text)


@pytest.mark.parametrize("text", [None, "", "# nothing yet\n", "# no newline"])
def test_a_file_without_rows_comes_back(text):
    assert without_row(with_row(text, PLUGIN)) == text


def test_what_the_user_changed_meanwhile_stays_and_dsh_can_still_read_it():
    assert without_row(with_row(None, PLUGIN) + "- id: a\n") == "- id: a\n"
    assert without_row(with_row(None, PLUGIN) + "# a note") == "# a note\n[]\n"
    assert without_row(with_row("- id: a\n", PLUGIN).replace("- id: a\n", "")) == "[]\n"


@pytest.mark.parametrize(
    "data",
    [b"a: b\n", b"- [unclosed\n", b"\xff\xfe-\x00", b"- insert:\n  - {id: dsh-turns, name: x}\n"],
)
def test_a_file_that_cannot_be_edited_safely_is_named_and_left(home, opened_home, data):
    home.mkdir()
    (home / "cordis.patch.yml").write_bytes(data)
    with pytest.raises(UserError, match=r"cordis\.patch\.yml"):
        install.install(opened_home.places, agent_tool=False)
    assert (home / "cordis.patch.yml").read_bytes() == data


def test_a_link_stays_a_link_and_its_file_keeps_its_mode(home, opened_home):
    home.mkdir()
    (real := home.parent / "dotfile.yml").write_text("[]\n")
    real.chmod(0o640)
    (home / "cordis.patch.yml").symlink_to(real)

    install.install(opened_home.places, agent_tool=False)
    install.install(opened_home.places, agent_tool=True)
    assert real.read_text().count("insert") == 1
    assert len(list((home / "dsh-turns/bridge").iterdir())) == 1
    install.uninstall(opened_home.places)
    assert (home / "cordis.patch.yml").is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("[]\n", 0o640)
