"""Reading a branch or a conversation into a document."""

from __future__ import annotations

from dsh_tui.actions.compare import Chosen
from dsh_tui.actions.workbench import Workbench
from dsh_tui.export.data import as_json
from dsh_tui.export.document import Document, compose
from dsh_tui.export.markdown import markdown
from dsh_tui.export.page import page
from dsh_tui.model.tree import Tree

WRITERS = {"md": markdown, "html": page, "json": as_json}


def document_of(bench: Workbench, chosen: Chosen, whole: bool) -> Document:
    family, session = chosen.family, chosen.branch.session
    tree = bench.tree(family, session) if whole else Tree([session])
    rewrites = {session_id: bench.rewrites.texts(session_id) for session_id in tree.sessions}
    end = chosen.end_in(tree)
    return compose(
        tree,
        session,
        end,
        whole,
        family.turns,
        rewrites,
    )
