"""Reading a branch or a conversation into a document."""

from __future__ import annotations

from dsh_tui.actions.compare import Chosen
from dsh_tui.actions.home import Home
from dsh_tui.export.document import Document, compose
from dsh_tui.export.html import page
from dsh_tui.export.json import as_json
from dsh_tui.export.markdown import markdown
from dsh_tui.model.tree import Tree

WRITERS = {"md": markdown, "html": page, "json": as_json}


def document_of(home: Home, chosen: Chosen, whole: bool) -> Document:
    conversation, session = chosen.conversation, chosen.branch.session
    tree = home.tree(conversation, session) if whole else Tree([session])
    rewrites = {session_id: home.rewrites.texts(session_id) for session_id in tree.sessions}
    return compose(tree, session, chosen.end_in(tree), whole, conversation.turns, rewrites)
