"""Searching, comparing, labelling and copying, on the screen and the command line."""

import base64
import shutil

import pytest

from dsh_tui.model.diff.words import differences
from dsh_tui.text import told_apart
from dsh_tui.views.diff_lines import DiffLines, portions
from dsh_tui.views.pairs import Section
from tests.conftest import PIXEL
from tests.support.logs import Log
from tests.support.shop import LONG, shop
from tests.support.terminal import at_a_terminal
from tests.support.visit import visit


@pytest.fixture(autouse=True)
def _shop(home, tmp_path, monkeypatch):
    shop(home)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TMUX", raising=False)


async def test_search_as_you_type_filters_and_lands_on_the_match(opened_home):
    async with visit(opened_home) as user:
        await user.press("s", "购")
        await user.see("1 hit ─", "看看购物车")
        await user.retype("100%")
        await user.see("1 hit ─", "Blog · blog")
        await user.retype("TOTAL")
        await user.see("3 hits ─")
        await user.press("ctrl+o")
        await user.choose("Role", "assistant")
        await user.see("1 hit · assistant")
        await user.press("ctrl+o")
        await user.choose("Clear the filters")
        await user.press("ctrl+o")
        await user.choose("Since")
        await user.see("A day such as")
        await user.press(*"soon", "enter")
        await user.see("'SOON' is not a date")
        await user.press("escape")
        await user.retype("line 33")
        await user.see("Nothing matches. ^t adds")
        await user.press("ctrl+t")
        await user.see("2 hits · with tools")
        await user.press("down", "enter")
        await user.at("2 Round the total.")
        await user.see("“line 33”: 1 of 2 turns")
        await user.until(lambda: user.highlighted == ["match", "match", "line 33"])
        await user.press("n")
        await user.at("Use cents")
        await user.press("escape")
        await user.until(lambda: user.highlighted == [])
        await user.press("escape")
        await user.see("2 hits")


async def test_find_steps_through_a_long_turn_and_round_the_conversation(home, opened_home):
    reply = "\n\n".join(f"{'针 ' * (n % 30 == 0)}paragraph {n}" for n in range(1, 61))
    Log("long").turns("no", "a 针").turn("later", reply).turn("none").write(home)
    async with visit(opened_home, "long") as user:
        await user.press("/", "针", "enter")
        await user.at("2 a 针")
        await user.press("n")
        await user.see("针 paragraph 30", "2 of 2 turns")
        await user.press("n")
        await user.see("针 paragraph 60")
        await user.press("N")
        await user.see("针 paragraph 30")
        await user.press("N")
        await user.at("2 a 针")
        await user.press("/", *"qx", "enter")
        await user.see("No turn here has “qx”")


async def test_pick_the_best_of_four_attempts(opened_home, call):
    async with visit(opened_home, "a", (120, 40)) as user:
        await user.press("T")
        await user.see("4 alternatives", "Failures↑")
        await user.at("Cart (3)")
        await user.press("G")
        await user.at("Cart (2)")
        await user.press("k", "m", "k", "*", "c")
        await user.see("▸ 1 shared turn", "- Round the total.", "│ + Round the total half up.")
        assert {"half up", "四舍五入", "十进制"} <= set(user.highlighted)
        await user.press("j", "space")
        await user.see("1 看看购物车")
        await user.press("f")
        await user.see("M cart.py", "- round(x)", "+ Decimal(x)")
        await user.press("escape", "escape", "enter")
        await user.at("@ Cart (1) · ★")
    assert call("labels") == [{"session": "b", "turn": None, "label": "", "star": True}]


async def test_a_mark_is_compared_with_any_turn_even_of_another_conversation(opened_home):
    async with visit(opened_home, "a") as user:
        await user.press("m")
        await user.at("◆")
        await user.press("escape")
        await user.press("/", *"Blog", "enter")
        await user.at("部署博客")
        await user.press("c")
        await user.see("0 shared turns", "- 看看购物车", "+ 部署博客")
        await user.press("t")
        await user.see("only the last turns", "- Thanks.")


async def test_detail_levels_diffs_exit_status_and_jumps(opened_home):
    async with visit(opened_home, "a", (120, 60)) as user:
        await user.press("g", "}")
        await user.at("2 Round the total.")
        await user.see("edit +1 −1 cart.py", "bash exit 1 pytest", "1 failed")
        await user.press("tab", *"jjjjjj", "space")
        await user.see("line 20", "36 more lines; | opens the pager")
        assert "line 21" not in user.text
        await user.press("d")
        await user.lose("pytest")
        await user.see("no tools", "四舍五入")
        await user.press("d")
        await user.lose("四舍五入")
        await user.press("d", "escape", "}")
        await user.at("Use cents")
        await user.press("}")
        await user.see("No failure below")
        await user.press("k")
        await user.see("write +1 −0 test_cart.py", "bash exit 0")


def test_show_has_the_same_levels(call):
    levels = {
        d: call("show", "a", "--detail", d, plain=True) for d in ("prompts", "no-tools", "all")
    }
    assert ["Assistant:" in text for text in levels.values()] == [False, True, True]
    assert ["bash pytest (exit 1)" in text for text in levels.values()] == [False, False, True]


async def test_labels_and_stars_show_in_the_tree_and_are_found(opened_home, call):
    async with visit(opened_home, "b", (120, 30)) as user:
        await user.press("B")
        await user.choose("Label")
        await user.see("Label this branch")
        await user.press(*"最好", "enter")
        await user.at("@ Cart (1) · 最好")
        await user.press("g", "*", "L", *"[b]start", "enter")
        await user.at("★ [b]start")
        await user.press(")")
        await user.at("最好")

    assert "★ [b]start" in call("tree", "d", plain=True)
    assert [(hit["session"], hit["turn"]) for hit in call("search", "最好")] == [("b", None)]
    assert [hit["turn"] for hit in call("search", "[B]START")] == [1]
    assert [hit["turn"] for hit in call("search", "--starred", "")] == [1]
    assert call("search", "--starred", "total") == []
    assert call("label", "a", "x" * 201, status=1)["error"]["code"] == "text-too-large"
    call("label", "c", " \r\n", "--turn", 1)
    assert call("star", "d", "--turn", 1, "--off")["star"] is False
    assert ([mark["label"] for mark in call("labels", "a")], call("labels", "z")) == (["最好"], [])


async def test_copy_takes_the_source_and_saving_never_overwrites(opened_home, tmp_path):
    async with visit(opened_home, "a") as user:
        sent = []
        user.app.write_to_terminal = sent.append
        await user.press("g", "y")
        await user.choose("sum(prices)")
        await user.see("Sent to the clipboard")
        assert sent == [f"\x1b]52;c;{base64.b64encode(b'sum(prices)' + bytes([10])).decode()}\a"]
        for _ in range(2):
            await user.press("y", "s")
            await user.see("Save as")
            await user.press("enter")
        await user.see("File exists")
        await user.press("escape", "S")
        await user.see("Export")
        await user.press(*"jjj", "enter")
        await user.see("Save as")
        await user.press("enter")
        await user.see("Wrote")
    assert (tmp_path / "reply.md").read_text() == "总价算错了。\n\n```python\nsum(prices)\n```"
    assert "Use floats." in (tmp_path / "a.html").read_text()


def test_extract_prints_source_text(call):
    assert call("extract", "a", "code", "--turn", 1, plain=True) == "sum(prices)\n"
    assert call("extract", "a", "output", "--turn", 2, "--number", 2)["text"].startswith(LONG)
    call("rewrite", "a", "--turn", 3, "--text", "**new**")
    assert call("extract", "a", "reply", plain=True) == "**new**"
    assert call("extract", "a", "code", status=1)["error"]["code"] == "not-found"


def test_an_attachment_is_saved_under_its_name(cart):
    saved = cart.cli("extract", cart.id, "attachment")["path"]
    assert saved == str(cart.project / "pixel.png")
    assert (cart.project / "pixel.png").read_bytes() == base64.b64decode(PIXEL["data"])
    cart.fails("write-failed", "extract", cart.id, "attachment")


def test_the_pager_gets_all_of_an_output_and_no_escape(world):
    Log("p").turn("one", calls=[("bash", {"command": "ls"}, f"{LONG}\x1b[2J")]).write(world.home)
    world.environ["PAGER"] = f"sh -c 'cat > {world.root}/paged; echo done'"
    with at_a_terminal(world, "p") as (_, expect):
        expect("Rewrite", "|")
        expect("done")
    assert f"{LONG}␛[2J" in (world.root / "paged").read_text()


def test_the_context_of_each_request_is_what_real_dsh_sent(cart):
    def sent(request):
        """Return the texts of a request. DSH itself adds the words that announce an image."""
        blocks = (block for message in request.messages for block in message["content"])
        inner = (
            part for b in blocks for part in (b["content"] if b["type"] == "tool_result" else [b])
        )
        texts = [part["text"] for part in inner if part["type"] == "text"]
        system = request.body["system"]
        head = system if isinstance(system, str) else "".join(part["text"] for part in system)
        return "".join([head, *(text for text in texts if not text.startswith('Image "'))])

    def context(*options):
        return cart.cli("context", cart.id, *options)["messages"]

    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "First rewrite")
    cart.cli("truncate", cart.id, "--turn", 3, "--text", "write b.py", "--yes")
    cart.cli("rewrite", cart.id, "--turn", 1, "--text", "Second rewrite")
    cart.cli("send", cart.id, "--text", "six " * 400)
    assert {"injected", "rewrite", "tool", "system"} <= {each["kind"] for each in context()}
    assert "── cut" in cart.run("context", cart.id).stdout.decode()
    cart.cli("send", cart.id, "--text", "/compact")
    upcoming = context()
    cart.cli("send", cart.id, "--text", "seven")

    moments = [("--turn", 5, "--step", 1), ("--turn", 5), ("--turn", 6), ("--turn", "last")]
    views = [context(*moment) for moment in moments]
    assert ["".join(each["text"] for each in view) for view in views] == list(
        map(sent, cart.requests)
    )
    assert (views[-1][: len(upcoming)], upcoming[1]["kind"]) == (upcoming, "summary")
    whole = cart.cli("context", cart.id)
    assert sum(whole["sizes"].values()) == sum(each["size"] for each in whole["messages"])
    cart.fails("not-found", "context", cart.id, "--turn", 5, "--step", 3)


async def test_the_context_view_labels_its_parts_and_steps_through_turns(home, opened_home, call):
    log = Log("k").turns("one", "two", "three").turn("trois", cutting="three").summarise("one")
    log.write(home)
    call("rewrite", "k", "--turn", 2, "--text", "changed")
    async with visit(opened_home, "k", (120, 30)) as user:
        await user.press("v")
        await user.see("To be sent next", "summary  SUMMARY", "rewrite  changed", "Turns were cut")
        await user.press("h", "h")
        await user.see("Sent in turn 3", "prompt   three", "reply    Re: two", "prompt 33%")
    assert "cut" not in [each["kind"] for each in call("context", "k")["messages"]]


def test_ctrl_c_belongs_to_the_pager(world):
    Log("p").turn("one").write(world.home)
    world.environ["PAGER"] = "sh -c 'kill -INT $PPID; echo done'"
    with at_a_terminal(world, "p") as (process, expect):
        expect("Rewrite", "|")
        expect("done")
        expect("Rewrite", "?")
        expect("Close")
        assert process.poll() is None


def test_keys_typed_ahead_go_to_the_dialog_that_they_were_meant_for(world):
    Log("p").turns("one", "two").write(world.home)
    with at_a_terminal(world, "p") as (_, expect):
        expect("Rewrite", "kLquick\r")
        world.until(lambda: expect.drain() or world.cli("labels"))
    assert [(each["turn"], each["label"]) for each in world.cli("labels")] == [(1, "quick")]


async def test_a_marked_session_that_is_deleted_is_named(home, opened_home):
    async with visit(opened_home, "a") as user:
        await user.press("l")
        await user.at("half up")
        await user.press("m", "h")
        shutil.rmtree(next(home.glob("sessions/*/b")))
        await user.lose("half up")
        await user.press("c")
        await user.see("The session b has been deleted.")


async def test_sorting_keeps_the_cursor_on_its_attempt(opened_home):
    async with visit(opened_home, "a", (120, 40)) as user:
        await user.press("T")
        await user.at("Cart (3)")
        await user.press("G", "h")
        await user.see("Tools↑")
        await user.at("Cart (2)")


def test_edits_of_one_file_differ_in_a_comparison(call):
    lines = call("diff", "a", "b", plain=True).partition("── M cart.py")[2].splitlines()
    assert [line[0] for line in lines if "(x" in line] == ["-", "+"]


def test_a_long_section_is_drawn_in_portions_with_every_line():
    old, new = ("\n".join(f"{word}{n}" for n in range(120)) for word in "ab")
    section, sheet = Section("You", differences(old, new)), DiffLines(120, styled=True)
    parts = [sheet.section(part) for part in portions(section)]
    assert max(map(len, parts)) <= 51
    assert [row for part in parts for row in part] == sheet.section(section)


def test_prompts_that_start_alike_show_where_they_differ():
    assert told_apart(["Please round it up", "Please round it down"]) == ["… it up", "… it down"]
    assert told_apart(["Round up", "Round down"]) == ["Round up", "Round down"]
