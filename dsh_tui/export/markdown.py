"""A document as Markdown. Log text stands in a quote or a fence, which it cannot leave."""

from __future__ import annotations

import re
from collections.abc import Iterator

from markdown_it.token import Token

from dsh_tui.export.document import Card, Document, facts
from dsh_tui.export.prose import Parser, flattened
from dsh_tui.i18n import N_, tr
from dsh_tui.text import escape_controls
from dsh_tui.views.changes import shown
from dsh_tui.views.file_diff import notes_on
from dsh_tui.views.files import lines_changed
from dsh_tui.views.patch import readable

_PARSER = Parser(html=True)
_MAY_REACH_OUT = re.compile(r"<|\][(:]")
_REACHING = ("html_block", "html_inline", "image", "definition")
_FOOTNOTE = re.compile(r"\[\^[^\]\n]{1,100}\]:")


def markdown(document: Document) -> str:
    return "\n\n".join(block for block in _blocks(document) if block) + "\n"


def _blocks(document: Document) -> Iterator[str]:
    yield f"# {_inline(document.session.label)}"
    yield from map(_inline, (document.about, *document.problems))
    level = "###" if any(entry.choice for entry in document.entries) else "##"
    for entry in document.written():
        if choice := entry.choice:
            where = tr("at the start")
            if parent := entry.row.node.parent:
                where = tr("after turn {number}", number=next(iter(parent.copies.values())).number)
            heading = N_("Fork {fork}, {where}: alternative {number} of {among}")
            yield "## " + tr(heading, where=where, **choice._asdict())
        if entry.read:
            turn = entry.read[0]
            yield f"{level} " + tr("Turn {number}", number=turn.number)
            yield _emphasis(facts(turn))
        for card in document.cards(entry):
            yield from _card(card)
        yield _emphasis(document.ending(entry))
    if diff := document.diff:
        yield f"## {_inline(document.diff_title)}"
        yield from map(_inline, diff.about)
        for file, pieces in diff.each():
            lines = lines_changed(file.added, file.removed)
            yield f"**{_inline(shown(file.path))}** {lines}".rstrip()
            yield from map(_emphasis, notes_on(pieces))
            yield _fenced("\n".join(line for _, line in readable(file.path, pieces)), "diff")


def _card(card: Card) -> Iterator[str]:
    name = _inline(card.label) or tr("Tool")
    yield f"**{name}** {_inline(card.about)}".rstrip()
    enclose = _fenced if card.kind in ("tool", "failure") else _quoted
    yield from (enclose(escape_controls(text).strip("\n")) for text in card.texts if text.strip())


def _inline(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#|~$]", r"\\\g<0>", " ".join(escape_controls(text).split()))


def _emphasis(text: str) -> str:
    return f"*{_inline(text)}*" if text.strip() else ""


def _fenced(text: str, language: str = "") -> str:
    runs = re.findall("```+", text) if "```" in text else ()
    fence = "`" * max([3, *(len(run) + 1 for run in runs)])
    return f"{fence}{language}\n{text}\n{fence}"


def _quoted(text: str) -> str:
    """A quote ends whatever was opened in it, but for HTML, and does not keep images out."""
    quote = "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))
    if _MAY_REACH_OUT.search(text):
        tokens = _PARSER.whole(quote)
        if tokens is None or _FOOTNOTE.search(text) or any(map(_reaches_out, flattened(tokens))):
            return _fenced(text)
    return quote


def _reaches_out(token: Token) -> bool:
    if token.type == "link_open":
        return not re.match(r"https?:|mailto:|[^:]*$", str(token.attrs["href"]))
    return token.type in _REACHING
