"""Reading a branch or a conversation into a document."""

from __future__ import annotations

from dataclasses import replace

from dsh_tui.actions.compare import Chosen
from dsh_tui.actions.files.changes import Changes
from dsh_tui.actions.files.history import History
from dsh_tui.actions.home import Home
from dsh_tui.export.document import Document, FinalDiff, compose
from dsh_tui.export.html import page
from dsh_tui.export.json import as_json
from dsh_tui.export.markdown import markdown
from dsh_tui.model.files.parts import Point
from dsh_tui.model.tree import Tree

WRITERS = {"md": markdown, "html": page, "json": as_json}


def document_of(home: Home, chosen: Chosen, whole: bool, with_diff: bool = False) -> Document:
    conversation, session = chosen.conversation, chosen.branch.session
    tree = home.tree(conversation, session) if whole else Tree([session])
    rewrites = {session_id: home.rewrites.texts(session_id) for session_id in tree.sessions}
    document = compose(tree, session, chosen.end_in(tree), whole, conversation.turns, rewrites)
    return replace(document, diff=_final_diff(home, chosen)) if with_diff else document


def _final_diff(home: Home, chosen: Chosen) -> FinalDiff:
    session = chosen.branch.session
    history = History.of(home, chosen.conversation, session)
    changes = Changes(history, Point(session, None), chosen.point)
    return FinalDiff(changes.files, changes.diffs, changes.complete, changes.gaps)
