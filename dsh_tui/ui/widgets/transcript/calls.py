"""A tool call as pieces. What differs from tool to tool is in `tools.py`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dsh_tui.i18n import tr
from dsh_tui.model.calls.tools import spelled_out
from dsh_tui.model.transcript import ToolCall
from dsh_tui.text import one_line
from dsh_tui.ui.widgets.lines import Span
from dsh_tui.ui.widgets.transcript.folds import INSIDE, Folds
from dsh_tui.ui.widgets.transcript.tools import render
from dsh_tui.ui.widgets.transcript.view import Piece, row, text_pieces
from dsh_tui.views.wording import attachment_name


def call_pieces(
    call: ToolCall, folds: Folds, fold: str, found: bool, running: bool
) -> Iterator[Piece]:
    about, success, diff = render(call)
    mark, is_open = folds.mark(fold, found)
    spans = [mark, (one_line(call.name), "bold"), *_outcome(call, success, running)]
    if call.approval == "allowed-once":
        spans.append((" " + tr("approved"), "warning"))
    yield row(*spans, (f" {one_line(about)}", "muted"), fold=fold)
    inside = Piece("prose", margin=INSIDE, fold=fold)
    result = call.result.text if call.result else ""
    if not is_open:
        if call.failed:
            tail = "\n".join(result.rstrip()[-300:].split("\n")[-3:])
            yield from text_pieces(inside._replace(style="error"), tail)
        return
    changed, spelled = "\n".join(diff), spelled_out(call.arguments)
    if diff:
        yield from folds.long(inside._replace(kind="diff"), changed)
    # What was searched for may be in the part of a file that a `write` left as it was.
    if not diff or (call.logged and folds.holds(spelled) and not folds.holds(changed)):
        yield from folds.long(inside, spelled)
    # An edit that worked says only that it did.
    if result and (not diff or call.failed or folds.holds(result)):
        yield from folds.long(inside._replace(style="error" if call.failed else "muted"), result)
    for block in call.result.attachments if call.result else ():
        yield from text_pieces(inside._replace(style="accent"), f"+ {attachment_name(block)}")


def _outcome(call: ToolCall, success: Sequence[Span], running: bool) -> Sequence[Span]:
    if call.result is None:
        return [(" " + tr("running"), "accent") if running else (" " + tr("no result"), "warning")]
    if call.approval == "rejected":
        return [(" " + tr("rejected"), "error")]
    if call.failed:
        how = tr("exit {exit_code}", exit_code=call.exit_code) if call.exit_code else tr("failed")
        return [(f" {how}", "error")]
    return success
