"""The renderers of tools. A tool with no row in `RENDERERS` is shown by `_plain`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dsh_tui.i18n import tr
from dsh_tui.model.calls import tools
from dsh_tui.model.calls.diffs import counts, diffs_of, unified
from dsh_tui.model.transcript import ToolCall
from dsh_tui.ui.widgets.lines import Span


class Rendered(NamedTuple):
    about: str
    """What the call is about, at the end of its row."""
    success: Sequence[Span] = ()
    """What follows the tool's name if the call worked."""
    diff: Sequence[str] = ()
    """Lines that an open call shows in place of its arguments and result."""


def _plain(call: ToolCall) -> Rendered:
    return Rendered(tools.main_argument(tools.arguments_of(call.arguments)))


def _shell(call: ToolCall) -> Rendered:
    if tools.arguments_of(call.arguments).get("run_in_background"):
        return _plain(call)
    return _plain(call)._replace(success=[(" " + tr("exit 0"), "good")])


def _writer(call: ToolCall) -> Rendered:
    diffs = diffs_of(call)
    lines = counts(diffs, diff := unified(diffs))
    success = [(f" +{lines[0]}", "good"), (f" −{lines[1]}", "error")] if lines else []
    return _plain(call)._replace(success=success, diff=diff)


RENDERERS: dict[str, Callable[[ToolCall], Rendered]] = {
    **dict.fromkeys(tools.SHELLS, _shell),
    **dict.fromkeys(tools.WRITERS, _writer),
}


def render(call: ToolCall) -> Rendered:
    return RENDERERS.get(call.name, _plain)(call)
