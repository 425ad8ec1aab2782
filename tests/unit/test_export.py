import base64
import hashlib
import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dsh_tui.export.markdown import _quoted
from tests.support.logs import Log

AWKWARD = [
    "<script>alert(1)</script></div></pre><!--",
    "![picture](https://example.invalid/a.png) [link](javascript:alert(1))",
    "````\nan open fence",
    "# Turn 99\n\n---\n\n[name]: https://example.invalid/",
    "\x1b[2J\x9b\u202e\ud800\r# lone return",
    "<https://example.invalid/%1B%E2%80%AE>\n\n```&#x202e;\ncode\n```",
    "> " * 40 + "<img src=deep>",
    '```"><img src=x>\ncode\n```\n\n| a |\n|--:|\n| <b> |',
]


class Page(HTMLParser):
    """A page's tags, its text, and how deep it nests."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.text, self.open, self.depth = [], "", [], 0
        self.feed(source)
        assert not self.open

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag not in ("meta", "input", "br", "hr"):
            self.open.append(tag)
            self.depth = max(self.depth, len(self.open))

    def handle_startendtag(self, tag, attrs):
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data

    @property
    def chosen(self):
        return [attrs["id"] for _, attrs in self.tags if "checked" in attrs]


def structure(source):
    """Return the top headings of some Markdown, which must have nothing live in it."""
    found = {}
    tokens = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").parse(source, found)
    kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
    assert not kinds & {"html_block", "html_inline", "image"}
    assert not found.get("references")
    opened = (n for n, t in enumerate(tokens) if t.type == "heading_open" and not t.level)
    return [tokens[n + 1].content for n in opened]


@pytest.fixture
def branches(home):
    a = Log().turns("one", "two", "three")
    a.fork("session-b", 2).turns("deux").write(home)
    a.turn("again", cutting="three").title("Counting").write(home)


def test_a_branch_leaves_out_the_others_and_its_cut_turns(branches, call):
    def exported(*arguments):
        return [turn["prompts"][0]["text"] for turn in call("export", *arguments)["turns"]]

    assert exported("a") == ["one", "two", "again"]
    assert exported("a@3") == ["one", "two", "three"]
    assert exported("b", "--all") == ["one", "two", "three", "again", "deux"]
    assert structure(call("export", "b", plain=True)) == ["one", "Turn 1", "Turn 2"]


def test_json_has_turns_as_shown_and_the_tree(branches, call):
    turns = call("export", "a", "--all")["turns"]
    assert turns[0].items() >= call("show", "a")["turns"][0].items()
    nodes = call("tree", "a")["nodes"]
    for key in ("id", "parent", "sessions"):
        assert [turn[key] for turn in turns] == [node[key] for node in nodes]


def test_markdown_names_each_alternative(branches, call):
    assert structure(call("export", "a", "--all", plain=True)) == [
        *("Counting", "Turn 1", "Fork 1, after turn 1: alternative 1 of 2", "Turn 2"),
        *("Fork 2, after turn 2: alternative 1 of 2", "Turn 3"),
        *("Fork 2, after turn 2: alternative 2 of 2", "Turn 4"),
        *("Fork 1, after turn 1: alternative 2 of 2", "Turn 2"),
    ]


@pytest.mark.parametrize(
    ("name", "chosen"),
    [("a", ["f1-1", "f2-2"]), ("a@3", ["f1-1", "f2-1"]), ("b", ["f2-2", "f1-2"])],
)
def test_the_page_opens_on_the_named_branch(branches, call, name, chosen):
    assert Page(call("export", name, "--all", "--format", "html")).chosen == chosen


def test_many_forks_do_not_nest_the_page_deeply(home, call):
    log = Log().turns(*map(str, range(40)))
    log.write(home)
    for number in range(1, 40):
        log.fork(f"session-f{number}", number).turns("other").write(home)
    page = Page(call("export", "a", "--all", "--format", "html"))
    assert len(page.chosen) == 39
    assert page.depth < 16


@pytest.mark.parametrize("form", ["md", "html"])
def test_rewrites_are_shown_as_such(branches, call, form):
    call("rewrite", "b", "--turn", 1, "--text", "Put right.")
    alone = call("export", "b", "--format", form)
    assert re.search(r"\(rewritten\).*Put right\..*Original reply.*Re: one", alone, re.DOTALL)
    assert "Put right." not in call("export", "a", "--format", form)
    whole = call("export", "a", "--all", "--format", form)
    assert re.search(r"Re: one.*\(rewritten\).*in one \(session-b\).*Put right", whole, re.DOTALL)
    sessions = call("export", "a", "--all")["sessions"]
    assert [list(each["rewrites"].values()) for each in sessions] == [[], ["Put right."]]


@pytest.mark.parametrize("text", AWKWARD)
def test_log_text_stays_text(home, call, text):
    log = Log().turn(text, text, [(text, {"command": text}, text)]).turn("after").title(text)
    log.fork("session-b", 2).turn(text).write(home)
    log.write(home)
    printed = {
        form: call("export", "a", "--all", "--format", form, plain=True)
        for form in ("md", "html", "json")
    }
    assert not re.search("[\x1b\x9b\u202e\r]", "".join(printed.values()))
    assert json.loads(printed["json"])["turns"][0]["replies"][0]["text"] == text
    assert [head[:4] for head in structure(printed["md"])[1:]] == ["Turn", "Fork"] * 2 + ["Turn"]
    tags = Page(printed["html"]).tags
    assert not {tag for tag, _ in tags} & {"script", "img", "a", "link", "iframe"}
    allowed = {
        "class",
        "id",
        "for",
        "name",
        "type",
        "checked",
        "lang",
        "charset",
        "content",
        "http-equiv",
    }
    assert {name for _, attrs in tags for name in attrs} <= allowed


_MARKUP = ["\n", "\n", "\t", "    ", "```", "`", "<b>", "<!--", "![a]", "(b)", "[a]: b", "- ", "|"]


@given(st.lists(st.sampled_from([*_MARKUP, "# ", "=", "> ", "\\", "x"]), min_size=1).map("".join))
def test_no_text_leaves_its_quote(text):
    assert structure(f"# before\n\n{_quoted(text)}\n\n# after") == ["before", "after"]


def test_replies_are_drawn_and_lose_no_address(home, call):
    reply = "**Bold** [docs](https://a.invalid) ![p](https://b.invalid)\n\n[x]: https://c.invalid"
    Log().turn("one", reply).write(home)
    page = Page(call("export", "a", "--format", "html"))
    assert ("strong", {}) in page.tags
    assert re.findall(r"https://(\w)\.invalid", page.text) == ["a", "b", "c"]


def test_the_policy_allows_the_style_sheet_alone(branches, call):
    source = call("export", "a", "--format", "html")
    style = re.search("<style>(.*)</style>", source, re.DOTALL)[1]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    assert f"default-src 'none'; style-src 'sha256-{digest}';" in source
    assert "url(" not in style


def test_a_file_is_never_overwritten(branches, call, tmp_path):
    path = tmp_path / "out.html"
    assert call("export", "a", "-o", path) == {"path": str(path)}
    written = path.read_text("utf-8")
    assert written.startswith("<!doctype html>")
    error = call("export", "b", "-o", path, status=1)["error"]
    assert (error["code"], path.read_text("utf-8")) == ("write-failed", written)
    assert "exists" in error["message"]
    error = call("export", "a", "-o", tmp_path / "no" / "out.md", status=1)["error"]
    assert "No such file" in error["message"]


@pytest.mark.parametrize("form", ["md", "html", "json"])
def test_blank_and_damaged_logs(home, call, form):
    Log("blank").write(home)
    assert call("export", "blank", "--all", "--format", form)
    log = Log().turns("one", "two", "three")
    del log.events[log.index_of("Re: two") - 1]
    log.write(home)
    document = call("export", "a", "--format", form, plain=True)
    assert "Re: three" in document
    assert "In turn 2" in document
