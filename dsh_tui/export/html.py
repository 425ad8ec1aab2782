"""A document as one HTML page, with no script and nothing to load.

Alternatives are radio buttons, and the style sheet hides those that are not chosen. Side branches
nest as the tree's lanes do, so a long run of forks stays within the depth that browsers parse.
"""

from __future__ import annotations

import base64
import hashlib
import html
from collections.abc import Iterator
from importlib import resources

from markdown_it.token import Token

from dsh_tui import i18n
from dsh_tui.export.document import Card, Choice, Document, DocumentTurn, facts
from dsh_tui.export.prose import Parser, flattened
from dsh_tui.i18n import tr
from dsh_tui.text import count, dotted, escape_controls, masked, one_line
from dsh_tui.views import wording
from dsh_tui.views.changes import shown
from dsh_tui.views.file_diff import notes_on
from dsh_tui.views.files import lines_changed
from dsh_tui.views.patch import readable

_UNFOLDED = 300
"""A file's diff of more lines than this is folded at first."""
_PROSE = Parser(html=False)
_PROSE.disable("entity")


def page(document: Document) -> str:
    style = resources.files(__package__).joinpath("html.css").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    title = _text(one_line(document.session.label))
    lines = (
        "<!doctype html>",
        f'<html lang="{i18n.current()}"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{style}</style></head><body>",
        f"<header><h1>{title}</h1><p>{_text(document.about)}</p>",
        *(f'<p class="failure">{_text(problem)}</p>' for problem in document.problems),
        "</header><main>",
        *_lanes(document),
        "</main>" + "".join(_final_diff(document)) + "</body></html>\n",
    )
    return "\n".join(lines)


def _text(text: str) -> str:
    return html.escape(escape_controls(text), quote=False)


def _lanes(document: Document) -> Iterator[str]:
    depth = 0
    for entry in document.written():
        row = entry.row
        yield "</div>" * (depth - row.lane + row.opens)
        depth = row.lane
        if entry.choice:
            yield from _tab(entry, entry.choice)
        if entry.read:
            turn = entry.read[0]
            yield f'<article class="{turn.state}">'
            name = tr("Turn {number}", number=turn.number)
            yield f"<h2>{name} <small>{_text(facts(turn))}</small></h2>"
            yield from map(_card, document.cards(entry))
            yield "</article>"
        if ending := document.ending(entry):
            yield f'<p class="end">{_text(ending)}</p>'


def _final_diff(document: Document) -> Iterator[str]:
    """It stands outside the lanes, so that no choice at a fork hides it."""
    if not (diff := document.diff):
        return
    yield f'\n<article class="diff"><h2>{_text(document.diff_title)}</h2>\n'
    yield from (f"<p>{_text(line)}</p>\n" for line in diff.about)
    for file, pieces in diff.each():
        lines = [each for each in readable(file.path, pieces) if each[0] != "head"]
        about = dotted(lines_changed(file.added, file.removed), *notes_on(pieces))
        head = (
            f"<b>{file.status[0].upper()} {_text(shown(file.path))}</b> <span>{_text(about)}</span>"
        )
        if not lines:
            yield f"<p>{head}</p>\n"
            continue
        yield f"<details{' open' * (len(lines) <= _UNFOLDED)}><summary>{head}</summary><pre>"
        yield from (f'<span class="{kind}">{_text(line)}\n</span>' for kind, line in lines)
        yield "</pre></details>\n"
    yield "</article>"


def _tab(entry: DocumentTurn, choice: Choice) -> Iterator[str]:
    """The last alternative has no lane of its own: it is whatever follows the fork."""
    fork, name = f"f{choice.fork}", f"f{choice.fork}-{choice.number}"
    if choice.number == 1:
        yield f'<div class="fork"><p>{count(choice.among, "alternative")}</p>'
    node, turn = entry.row.node, entry.read[0] if entry.read else None
    notes = (
        node.cut and tr("cut"),
        node.origin and wording.origin_word(node.origin),
        entry.session.label,
    )
    about = one_line(dotted(*notes), 60)
    preview = one_line(wording.preview(turn), 80) if turn else tr("No turn of its own")
    yield f'<input type="radio" name="{fork}" id="{name}"{" checked" if choice.chosen else ""}>'
    yield f'<label for="{name}"><b>{choice.number}</b><span>{_text(preview)}</span>'
    yield f"<small>{_text(about)}</small></label>"
    yield '<div class="lane">' if entry.row.opens else "</div>"


def _card(card: Card) -> str:
    head = f"<b>{_text(card.label)}</b> <span>{_text(card.about)}</span>"
    draw = _prose if card.kind in ("reply", "rewrite", "original") else _verbatim
    body = "".join(draw(text) for text in card.texts if text.strip())
    if card.kind in ("prompt", "reply", "rewrite"):
        return f'<section class="{card.kind}"><h3>{head}</h3>{body}</section>'
    if not body:
        return f'<p class="{card.kind}">{head}</p>'
    return f'<details class="{card.kind}"><summary>{head}</summary>{body}</details>'


def _verbatim(text: str) -> str:
    return "<pre>" + _text(text).strip("\n") + "</pre>"


def _prose(text: str) -> str:
    tokens = _PROSE.whole(escape_controls(text))
    if tokens is None:
        return _verbatim(text)
    address = ""
    for token in flattened(tokens):
        if token.type == "link_open":
            address = "" if token.markup == "autolink" else str(token.attrs["href"])
        _disarm(token, address)
    # Parsing decodes the escapes in an address, which may stand for control characters.
    drawn = masked(_PROSE.renderer.render(tokens, _PROSE.options, {}))
    return f'<div class="prose">{drawn}</div>'


def _disarm(token: Token, address: str) -> None:
    """Turn links and images into text that names their address, as the screen does."""
    text = None
    match token.type:
        case "link_open":
            text = ""
        case "link_close":
            text = address and f" ({address})"
        case "image":
            text = f"[image: {token.content}] ({token.attrs['src']})"
        case "definition":
            text = f"[{token.meta['label']}]: {token.meta['url']} {token.meta['title']}\n"
        case "heading_open" | "heading_close":
            # A reply's headings rank below the page's own.
            token.tag = f"h{min(6, int(token.tag[1]) + 3)}"
        case "th_open" | "td_open" if token.attrs:
            # The policy allows no inline style.
            token.attrs = {"class": str(token.attrs["style"]).removeprefix("text-align:")}
    if text is not None:
        token.type, token.content = "text", escape_controls(text)
