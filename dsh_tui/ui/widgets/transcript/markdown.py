"""A block of Markdown as lines of text."""

from __future__ import annotations

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dsh_tui.ui.widgets.transcript.code import draw_code
from dsh_tui.views.wrapping import wrap

# HTML and entities stay as they were written: a reply is text, not a page.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.disable("entity")
_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline"}


def draw_markdown(source: str, width: int, console: Console) -> list[Text]:
    lines = _children(SyntaxTreeNode(_PARSER.parse(source)), width, console, spaced=True)
    # A link definition parses to nothing, and should still be seen.
    return lines or wrap(Text(source, "muted"), width)


def _children(node: SyntaxTreeNode, width: int, console: Console, spaced: bool) -> list[Text]:
    lines: list[Text] = []
    for child in node.children:
        if lines and spaced:
            lines.append(Text())
        lines += _block(child, width, console)
    return lines


def _block(node: SyntaxTreeNode, width: int, console: Console) -> list[Text]:
    match node.type:
        case "heading":
            return wrap(Text.assemble(_inline(node), style="heading"), width)
        case "fence" | "code_block":
            language = node.info.strip().partition(" ")[0]
            return _indent(draw_code(node.content, language, width - 2), "│ ", "│ ", "faint")
        case "blockquote":
            return _indent(_children(node, width - 2, console, True), "▎ ", "▎ ", "muted")
        case "bullet_list" | "ordered_list":
            lines = []
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                mark = "• " if node.type == "bullet_list" else f"{number}. "
                inner = _children(item, width - len(mark), console, False) or [Text()]
                lines += _indent(inner, mark, " " * len(mark), "muted")
            return lines
        case "table":
            return _table(node, width, console)
        case "hr":
            return [Text("─" * width, "faint")]
        case _:
            return wrap(_inline(node), width)


def _indent(lines: list[Text], first: str, rest: str, role: str) -> list[Text]:
    return [Text.assemble((rest if n else first, role), line) for n, line in enumerate(lines)]


def _inline(node: SyntaxTreeNode) -> Text:
    if node.type in ("softbreak", "hardbreak"):
        return Text("\n")
    if node.type in ("text", "code_inline"):
        return Text(node.content, "code" if node.type == "code_inline" else "")
    text = Text.assemble(*map(_inline, node.children), style=_STYLES.get(node.type, ""))
    address = str(node.attrs.get("href") or node.attrs.get("src") or "")
    if address and address != text.plain:
        return Text.assemble(text, (f" ({address})", "muted"))
    return text


def _table(node: SyntaxTreeNode, width: int, console: Console) -> list[Text]:
    head, *body = (
        [_inline(c) for c in row.children] for part in node.children for row in part.children
    )
    if 5 * len(head) > width:
        # Rich would drop the columns that do not fit.
        return [line for row in (head, *body) for line in wrap(Text(" | ").join(row), width)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="faint")
    for cell in head:
        table.add_column(cell, overflow="fold")
    for row in body:
        table.add_row(*row)
    rows = console.render_lines(table, console.options.update_width(width), pad=False)
    return [Text.assemble(*((part.text, part.style or "") for part in row)) for row in rows]
