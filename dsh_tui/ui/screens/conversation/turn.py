"""What the pane beside the tree shows for the row under the cursor."""

from __future__ import annotations

from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Fault
from dsh_tui.model.grammar import refused
from dsh_tui.model.session import Session
from dsh_tui.model.transcript import Detail
from dsh_tui.text import dotted, one_line
from dsh_tui.ui import keymap
from dsh_tui.ui.screens.conversation.state import ConversationState
from dsh_tui.ui.widgets.transcript.layout import TurnDisplay
from dsh_tui.ui.widgets.transcript.turn import Loaded, TurnPane
from dsh_tui.views import tallies
from dsh_tui.views.wording import caption, fault_text

DETAILS: dict[Detail, str] = {
    "all": "",
    "no-tools": N_("no tools"),
    "prompts": N_("prompts only"),
}


def show_turn(pane: TurnPane, state: ConversationState, editing: str | None) -> None:
    """`editing` is the id of the message in the editor, or None while that is closed."""
    node, session, turn = state.node, state.session, state.turn
    if turn is None or state.fault:
        pane.explain(one_line(session.label), _explanation(session, state.fault))
        return
    conversation, snapshot = state.conversation, state.snapshot
    siblings = snapshot.tree.siblings(node)
    place = f"‹ {siblings.index(node) + 1}/{len(siblings)} ›" if len(siblings) > 1 else ""
    run, raw = state.runs.get(session.id), state.raw and editing is None
    running = state.is_live(session) and turn is session.turns[-1]
    source, copy = node.nearest_copy(session.id)
    tally = state.tally(session, turn)

    def read() -> Loaded:
        spans = [session.preamble, turn] if turn is session.turns[0] else [turn]
        return Loaded(
            conversation.transcript(source, copy),
            conversation.origin(snapshot.tree, node),
            list(conversation.reader(session.id).raw(spans)) if raw else None,
        )

    def display(loaded: Loaded) -> TurnDisplay:
        return TurnDisplay(
            turn,
            loaded.body,
            origin=loaded.origin,
            raw=loaded.raw,
            overlays=snapshot.overlays[session.id],
            queued=session.queued,
            detail=state.detail,
            needle=state.needle,
            in_tools=state.in_tools,
            running=running,
            stream=run.stream if run and running else None,
            editing=editing or "",
            subagents=conversation.subagents,
            tally=tally,
        )

    form = tr("raw events") if raw else tr(DETAILS[state.detail])
    title = dotted(caption(turn, place=place), form, tallies.gap(tally, turn))
    key = conversation.addresses.get(session.id), turn, node.origin, raw
    pane.load(title, turn if raw else copy, key, read, display)


def _explanation(session: Session, fault: Fault | None) -> str:
    if fault is None:
        key = keymap.of("prompt")
        hint = tr("This session has no turn of its own yet. {key} sends it one.", key=key)
        return " ".join(fault_text(each) for each in session.damage) or hint
    advice = tr("{key} makes a new session of its sound turns.", key=keymap.of("rescue"))
    if refused(fault):
        advice = tr("DSH will refuse this log. {remedy}", remedy=advice)
    return f"{fault_text(fault)}\n\n{advice if session.turns else ''}"
