"""The words for turns, faults and calls: on the screen, in a terminal and in a document."""

from __future__ import annotations

from dsh_tui.i18n import Wording, tr, worded
from dsh_tui.log.events import Block, Fault
from dsh_tui.model.calls import tools
from dsh_tui.model.listing import Summary
from dsh_tui.model.origins import Origin
from dsh_tui.model.session import PREVIEW, Turn
from dsh_tui.model.transcript import ToolCall
from dsh_tui.model.tree import Tree
from dsh_tui.text import dotted, duration, one_line, short_id, short_number


def name_text(name: Wording) -> str:
    """Word the name of a session, or a turn's preview."""
    return name if isinstance(name, str) else one_line(worded(name), PREVIEW)


def preview(turn: Turn) -> str:
    return name_text(turn.preview)


def facts(turn: Turn, *notes: object, figures: bool = True) -> str:
    """Return what stands beside a turn's number, with any `notes` after its state."""
    return dotted(
        turn.state != "active" and tr(turn.state),
        *notes,
        turn.route and one_line(turn.route.model),
        figures and turn.elapsed and duration(turn.elapsed),
        figures and turn.tokens and tr("{tokens} tokens", tokens=short_number(turn.tokens)),
    )


def caption(turn: Turn, *notes: object, place: str = "", figures: bool = True) -> str:
    return dotted(
        tr("Turn {number}", number=turn.number), place, facts(turn, *notes, figures=figures)
    )


def origin_word(origin: Origin) -> str:
    """A row that says "cut" has been cut, so the one that took its place says otherwise."""
    words = {"cut": tr("in place"), "reply-edit": tr("reply edit")}
    return words.get(origin.kind) or tr(origin.kind)


def fault_text(fault: Fault) -> str:
    text = " ".join(worded(part) for part in (fault.why, fault.note) if part)
    return f"{worded(fault.place)} {text[0].lower()}{text[1:]}" if fault.place else text


def fault_row(tree: Tree, session_id: str, fault: Fault) -> str:
    """Return the text of a fault's row, which names its session if there are several."""
    whose = f"{short_id(session_id)}: " if len(tree.sessions) > 1 else ""
    return f"✗ {whose}{one_line(fault_text(fault), 300)}"


def trouble_word(summary: Summary) -> str:
    """Return a word or two for what is wrong with a log, if anything is."""
    newer = tr("format v{format}", format=summary.format)
    words = {"sqlite-store": tr("in SQLite"), "newer-format": newer}
    return next((words.get(f.code, tr("damaged")) for f in summary.faults if f.is_damage), "")


def call_failure(call: ToolCall) -> str:
    """Return what stands behind the name of a call that failed."""
    if code := call.exit_code:
        return " " + tr("(exit {exit_code})", exit_code=code)
    return " " + tr("(failed)") if call.failed else ""


def call_line(call: ToolCall) -> str:
    about = one_line(tools.main_argument(tools.arguments_of(call.arguments)))
    return f"{one_line(call.name)} {about}".rstrip() + call_failure(call)


def attachment_name(block: Block) -> str:
    """Return a few words that name an attached image or file."""
    facts = block.attachment or {}
    name = f"{tr(block.type)} {facts.get('name') or ''}".rstrip()
    return f"{name} {facts['width']}×{facts.get('height')}" if "width" in facts else name
